//! What the text of an option or an input may be.

use crate::{
    model::{InputKind, RepoPath, Severity},
    worktree,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Flag,
    Count,
    Severity,
    Path,
    /// Separated by commas or newlines.
    Paths,
    /// A branch, revision or remote.
    Name,
    OneOf(&'static [&'static str]),
    /// The name of an artifact that holds a change.
    Change,
    /// The name of an artifact that holds a review.
    Review,
}

impl Kind {
    /// Empty text stands for the option's default.
    pub fn check(self, text: &str) -> Result<(), String> {
        let text = text.trim();
        let unless = |is_fine: bool, wanted: &str| match is_fine {
            true => Ok(()),
            false => Err(format!("{text:?} is not {wanted}")),
        };
        match self {
            _ if text.is_empty() => Ok(()),
            Self::Text | Self::Change | Self::Review => Ok(()),
            Self::Flag => unless(boolean(text).is_some(), "true or false"),
            Self::Count => unless(text.parse::<u32>().is_ok_and(|n| n > 0), "a number from 1 up"),
            Self::Severity => text.parse::<Severity>().map(drop),
            Self::Path => path(text).map(drop),
            Self::Paths => list(text).filter(|it| *it != ".").try_for_each(|it| path(it).map(drop)),
            // Git would read these as an option, a forced push, or a deletion.
            Self::Name => {
                unless(!text.starts_with(['-', '+']) && !text.contains(':'), "a git name")
            }
            Self::OneOf(names) => unless(
                names.iter().any(|name| name.eq_ignore_ascii_case(text)),
                &format!("one of {}", names.join(", ")),
            ),
        }
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|it| it.eq_ignore_ascii_case(text.trim()));
    match is_among(["true", "1", "yes"]) {
        true => Some(true),
        false => is_among(["false", "0", "no"]).then_some(false),
    }
}

pub fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

/// A path from the top of the repository that stays inside it and out of `.git`.
pub fn path(text: &str) -> Result<RepoPath, String> {
    let text = text.trim();
    let outside = || format!("{text} is outside the repository; give a path from its top");
    let path = RepoPath::normalised(text).ok_or_else(outside)?;
    if text.starts_with('/') || text.starts_with("~/") {
        return Err(outside());
    } else if path.as_bytes().is_empty() {
        return Err(format!("{text:?} names no file"));
    }

    worktree::place("".as_ref(), &path).map_err(|error| error.to_string())?;
    Ok(path)
}

/// The value of an input in its one spelling.
pub fn typed(kind: &InputKind, text: &str) -> Result<String, String> {
    let word = text.trim();
    let (value, wanted) = match kind {
        InputKind::String => return Ok(text.to_owned()),
        _ if word.is_empty() => return Ok(String::new()),
        InputKind::Boolean => (boolean(word).map(|it| it.to_string()), "true or false".to_owned()),
        InputKind::Number => {
            (word.parse().is_ok_and(f64::is_finite).then(|| word.to_owned()), "a number".to_owned())
        }
        InputKind::Enum(values) => {
            let exact = values.iter().find(|value| *value == word);
            let found = exact.or(values.iter().find(|value| value.eq_ignore_ascii_case(word)));
            (found.cloned(), format!("one of {}", values.join(", ")))
        }
    };
    value.ok_or_else(|| format!("{word:?} is not {wanted}"))
}
