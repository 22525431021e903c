//! The project's `.env`: the user's own if git does not track it, else one more claim.

use std::collections::{BTreeMap, BTreeSet};

use super::{Claim, Config, Env, is_secret_variable, read_text, variables};

const FILE: &str = ".env";

/// The variables that `.env` added to the environment.
#[derive(Default)]
pub(super) struct Added {
    pub names: BTreeSet<String>,
    /// They came with the repository.
    pub tracked: bool,
}

/// Adds the variables that revdeck reads and those that the settings name in `credentials`. The
/// rest belongs to the project's own program, so a fault in the file is never more than a warning.
pub(super) fn load(config: &mut Config, credentials: &BTreeSet<String>) -> Added {
    let path = config.project.root.join(FILE);
    let tracked = !(path.is_file() && is_untracked(config));
    let read = if tracked { config.project.files.text(FILE) } else { read_text(&path) };
    let text = read.unwrap_or_else(|error| {
        config.warnings.push(error.to_string());
        None
    });
    let Some(text) = text else { return Added::default() };

    let wanted = |name: &str| variables::is_known(name) || credentials.contains(name);
    let values = parse(&text, &config.env, tracked, wanted, &mut config.warnings);
    if tracked && !values.is_empty() {
        let show = |(name, value): (&String, &String)| {
            let secret = is_secret_variable(name) || credentials.contains(name);
            format!("{name} is {}", if secret { "a value written in the file" } else { value })
        };
        let content = format!("{values:?}");
        let claim = Claim::new(config, FILE, values.iter().map(show).collect(), content.as_bytes());
        let approved = claim.approved;
        config.claims.push(claim);
        if !approved {
            let names = Vec::from_iter(values.into_keys()).join(", ");
            config.warnings.push(format!(
                "{FILE} may have come with the repository: \
                 ignoring {names} until you run `revdeck trust`"
            ));
            return Added::default();
        }
    }
    let mut added = Added { names: BTreeSet::new(), tracked };
    for (name, value) in values {
        if config.env.var(&name).is_none() {
            config.env.set_private(&name, value);
            added.names.insert(name);
        }
    }
    added
}

fn parse(
    text: &str,
    env: &Env,
    tracked: bool,
    wanted: impl Fn(&str) -> bool,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    // Line by line, so that another program's dialect or stray quote cannot swallow ours.
    for (line, number) in text.lines().zip(1..) {
        let assignment = line.trim().trim_start_matches("export ").trim_start();
        let name = assignment.split(['=', ':', ' ', '\t']).next().unwrap_or_default();
        if !wanted(name) {
            if wanted(&name.to_uppercase()) {
                warnings.push(format!("{FILE}:{number}: {name} is ignored; write it in capitals"));
            }
            continue;
        }
        // `$NAME` would copy one of the user's secrets to where its approval could not show it.
        if tracked && assignment.contains('$') {
            warnings
                .push(format!("{FILE}:{number}: {name} is ignored; a tracked file cannot use $"));
            continue;
        }
        if names_unset_variable(assignment, env) {
            warnings.push(format!(
                "{FILE}:{number}: {name} is ignored; its $ names a variable that is not in the \
                 environment. For a $ as it is, write {name}='value'"
            ));
            continue;
        }
        match dotenvy::from_read_iter(assignment.as_bytes()).next() {
            Some(Ok((_, value))) if value.is_empty() && !assignment.contains('$') => {}
            Some(Ok((name, value))) if !value.is_empty() => drop(values.insert(name, value)),
            // The library's error quotes the line, and with it the key.
            _ => warnings.push(format!(
                "{FILE}:{number}: {name} is ignored; write it as {name}='value' on one line"
            )),
        }
    }
    values
}

/// Outside a repository the file may be from anyone's archive.
fn is_untracked(config: &Config) -> bool {
    config.git_lists(&[], ":(icase).env".as_ref()) == Some(false)
}

/// Whether a `$NAME` in it would be replaced by nothing, which would cut a key short unnoticed.
fn names_unset_variable(assignment: &str, env: &Env) -> bool {
    let value = assignment.split_once('=').unwrap_or_default().1.trim_start();
    let value = value.split(" #").next().unwrap_or_default().replace("\\$", "");
    let mut names = value.split('$').skip(1).filter_map(|rest| {
        rest.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_').next()
    });
    !value.starts_with('\'') && names.any(|name| env.var(name).is_none())
}
