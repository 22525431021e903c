//! Finds the releases in a changelog: Markdown, reStructuredText or plain text.

use std::{fmt, ops::Range, sync::LazyLock};

use bstr::ByteSlice;
use regex::Regex;

/// A heading that starts with a version, perhaps after the project's name, or with a date.
static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\W*(?:[\w@/.-]+[ @])?\W*v?(\d+(?:\.\d+)+(?:[-+.]?[a-z0-9]+)*|\d{4}-\d\d-\d\d)")
});
static UNRELEASED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(unreleased|not yet released|upcoming|in progress|in development|tbd)\b",
        r"|^\W*(v?next( release| version)?|main|master|head|dev)\W*$",
    ))
});
/// Without markup, only these can be told from prose.
static PLAIN_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\[?((version |v)?\d+\.\d+|unreleased\W*$)"));
static LINK_TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[[^\]]+\]: "));

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Release {
    Unreleased,
    /// In lower case, without a `v`.
    Version(String),
}

pub struct Section {
    /// None under a heading that ends the release before it and names no other.
    pub release: Option<Release>,
    /// Indexes of lines, from the heading on.
    pub lines: Range<usize>,
}

impl Release {
    pub fn named(version: Option<&str>) -> Self {
        match version.map(str::trim).filter(|version| !version.is_empty()) {
            None => Self::Unreleased,
            Some(version) => {
                Self::of_heading(version).unwrap_or_else(|| Self::Version(version.to_lowercase()))
            }
        }
    }

    fn of_heading(heading: &str) -> Option<Self> {
        // A link's address says nothing about the release.
        let heading = heading.split("](").next().unwrap_or(heading);
        if UNRELEASED.is_match(heading) {
            return Some(Self::Unreleased);
        }
        Some(Self::Version(VERSION.captures(heading)?[1].to_lowercase()))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreleased => f.write_str("unreleased changes"),
            Self::Version(version) => write!(f, "version {version}"),
        }
    }
}

/// The sections from the first release on. A heading that holds the name of `wanted` counts as its
/// own, whatever that looks like.
pub fn sections(lines: &[&[u8]], wanted: Option<&Release>) -> Vec<Section> {
    let lines = Vec::from_iter(lines.iter().map(|line| line.to_str_lossy()));
    let text = |index: usize| lines.get(index).map_or("", |line| line.trim_end());
    let has_markup = (0..lines.len()).any(|index| {
        heading(text(index), text(index + 1)).and_then(|(_, it)| Release::of_heading(it)).is_some()
    });
    let (mut found, mut level, mut in_code) = (Vec::<Section>::new(), 0, false);
    for index in 0..lines.len() {
        let line = text(index);
        in_code ^= line.trim_start().starts_with("```");
        let plain = (!has_markup && PLAIN_HEADING.is_match(line)).then_some((0, line));
        let Some((depth, title)) = heading(line, text(index + 1)).or(plain).filter(|_| !in_code)
        else {
            continue;
        };
        let is_named = |release: &&Release| {
            let mut words = title.split([' ', '[', ']']);
            matches!(release, Release::Version(it) if words.any(|word| word.eq_ignore_ascii_case(it)))
        };
        let release = Release::of_heading(title).or_else(|| wanted.filter(is_named).cloned());
        if release.is_some() || (!found.is_empty() && depth <= level) {
            level = depth;
            found.last_mut().into_iter().for_each(|last| last.lines.end = index);
            found.push(Section { release, lines: index..lines.len() });
        }
    }
    if let Some(last) = found.last_mut() {
        let is_footer =
            |index: &usize| text(*index).is_empty() || LINK_TARGET.is_match(text(*index));
        let footer = last.lines.clone().rev().take_while(is_footer);
        let first_link = footer.filter(|index| !text(*index).is_empty()).last();
        last.lines.end = first_link.unwrap_or(last.lines.end);
    }
    found
}

/// Its depth and text, if `line` is a heading with `#` before it or a rule under it.
pub fn heading<'a>(line: &'a str, next: &str) -> Option<(usize, &'a str)> {
    let title = line.trim_start_matches('#');
    if title.len() < line.len() && title.starts_with(' ') {
        return Some((line.len() - title.len(), title.trim()));
    }
    let depth = rule_depth(next)?;
    let is_text =
        !line.is_empty() && !line.starts_with([' ', '-', '*']) && rule_depth(line).is_none();
    is_text.then_some((depth, line))
}

pub fn rule_depth(line: &str) -> Option<usize> {
    let is_made_of = |c: char| line.len() >= 3 && line.chars().all(|other| other == c);
    Some("=-~^".chars().position(is_made_of)? + 1)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}
