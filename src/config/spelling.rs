//! What a name that is not known may have been meant as.

/// Jaro-Winkler likeness, from 0 to 1, above which a name is likely to be the one meant.
const CLOSE: f64 = 0.85;
/// More names than this are no help as a list.
const MOST_LISTED: usize = 30;
/// Comparing takes time that grows with the product of the lengths.
const MOST_COMPARED: usize = 64;

/// Says that `wrong` is not a `kind`, and what is: all of a few names, or the nearest of many.
pub fn unknown<'a>(kind: &str, wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(names);
    let hint = match ranked(wrong, names.iter().copied()) {
        None => "there are none".to_owned(),
        Some((likeness, name)) if likeness > CLOSE => format!("did you mean `{name}`?"),
        Some((_, name)) if names.len() > MOST_LISTED => format!("the nearest is `{name}`"),
        Some(_) => format!("use one of {}", names.join(", ")),
    };
    format!("unknown {kind} `{wrong}`; {hint}")
}

/// The start of a sentence of advice: "did you mean x? If not, ". Empty when no name is close.
pub fn did_you_mean<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    close_to(wrong, names).map(|name| format!("did you mean {name}? If not, ")).unwrap_or_default()
}

pub fn close_to<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    ranked(wrong, names).filter(|(likeness, _)| *likeness > CLOSE).map(|(_, name)| name)
}

/// However far it is.
pub(super) fn nearest<'a>(
    wrong: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    ranked(wrong, names).map(|(_, name)| name)
}

fn ranked<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<(f64, &'a str)> {
    let folded = |name: &str| String::from_iter(name.chars().take(MOST_COMPARED)).to_lowercase();
    let wrong = folded(wrong);
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&wrong, &folded(name)), name));
    scored.max_by(|a, b| a.0.total_cmp(&b.0))
}
