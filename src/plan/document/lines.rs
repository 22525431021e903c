//! Tells what each line of Markdown is. It goes by lines and not by Markdown's block rules, under
//! which one space too many or too few turns a task into something else without a word.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+•–]|\d{1,9}[.)])(?:\s+|$)"));
static CHECKBOX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[-*+•–]|\d{1,9}[.)])?\s*\\?\[\s*([^\s\\\]]?)\s*\\?\]([^(\[:].*|$)")
});
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(#{1,6})\s*(.*?)(?:\s+#+)?$"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"<!--.*?-->"));

pub struct Line {
    /// In columns.
    pub indent: usize,
    pub kind: Kind,
    /// Without its `#`, bullet, checkbox and comments.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Also a comment, or a rule.
    Blank,
    Heading(usize),
    /// Makes a heading of the line above.
    Underline,
    /// With what is between the brackets.
    Checkbox(Option<char>),
    Bullet,
    Prose,
    Code,
}

/// Also gives the index of a fence or comment that never ends, and so hides all that follows it.
pub fn classify(text: &str) -> (Vec<Line>, Option<usize>) {
    let mut lines = Vec::<Line>::new();
    let mut open: Option<(usize, String)> = None;
    for (index, raw) in text.lines().enumerate() {
        let blanks = raw.chars().take_while(|c| c.is_whitespace());
        let indent = blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let spaced = raw.replace('\u{a0}', " ");
        let trimmed = spaced.trim();
        let (kind, text) = match &open {
            Some((_, end)) if end == "-->" => {
                open.take_if(|_| trimmed.contains("-->"));
                (Kind::Blank, String::new())
            }
            Some((_, fence)) => {
                let closes =
                    trimmed.starts_with(fence) && trimmed.trim_matches(['`', '~']).is_empty();
                open.take_if(|_| closes);
                (Kind::Code, trimmed.to_owned())
            }
            None if let Some(fence) = fence(&BULLET.replace(trimmed, "")) => {
                open = Some((index, fence));
                (Kind::Code, trimmed.to_owned())
            }
            None => match COMMENT.replace_all(trimmed, "").trim() {
                rest if rest.starts_with("<!--") => {
                    open = Some((index, "-->".to_owned()));
                    (Kind::Blank, String::new())
                }
                rest if let Some(level) = rule(rest) => {
                    let above = lines.last_mut().filter(|it| it.kind == Kind::Prose);
                    // A rule right below a field or a sentence is only a rule.
                    let above = above.filter(|it| level == 1 || !it.text.contains(' '));
                    let kind = above.map_or(Kind::Blank, |above| {
                        above.kind = Kind::Heading(level);
                        Kind::Underline
                    });
                    (kind, String::new())
                }
                rest => shape(rest, indent),
            },
        };
        lines.push(Line { indent, kind, text });
    }
    (lines, open.map(|(index, _)| index))
}

/// `line` with spaces in place of its comments, so that every position stays the same.
pub fn uncommented(line: &str) -> String {
    COMMENT.replace_all(line, |comment: &Captures| " ".repeat(comment[0].len())).into_owned()
}

/// `Key: value`, with or without emphasis on the key. The key is in lower case.
pub fn field(text: &str) -> Option<(String, &str)> {
    let (key, value) = text.split_once(':')?;
    let name = key.trim_matches(|c: char| c.is_whitespace() || "*_".contains(c));
    let is_key = name.len() <= 30 && name.chars().all(|c| c.is_alphabetic() || " -_".contains(c));
    // The value may start with a glob, so stars go only if the key left some open.
    let opening = &key[..key.len() - key.trim_start_matches(['*', '_']).len()];
    let value = match key.trim_end().ends_with(['*', '_']) {
        true => value,
        false => value.strip_prefix(opening).unwrap_or(value),
    };
    is_key.then(|| (super::slug(name).replace('-', " "), value.trim()))
}

/// A title without the emphasis around it, and without a remark after that.
pub fn plain(text: &str) -> &str {
    let inside = |marks| Some(text.strip_prefix(marks)?.split_once(marks)?.0.trim());
    ["**", "__", "~~"].into_iter().find_map(inside).map_or(text, plain)
}

/// The items of a list on one line. If any are in backticks, the words around those are remarks.
pub fn items(text: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0_u32, false);
    let parts = text.split(|c| {
        match c {
            '`' => is_quoted ^= true,
            '{' | '(' => depth += 1,
            '}' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        matches!(c, ',' | ';') && depth == 0 && !is_quoted
    });
    let mut items = Vec::new();
    for part in parts.map(str::trim) {
        match part.starts_with('`') {
            true => items.extend(part.split('`').skip(1).step_by(2).map(|it| it.trim().into())),
            false => items.push(unescaped(part.split(" (").next().unwrap_or(part)).into_owned()),
        }
    }
    items.retain(|item: &String| !is_nothing(item));
    items
}

pub fn is_nothing(value: &str) -> bool {
    let word = value.trim_matches(|c: char| c.is_whitespace() || ".`_()-–—".contains(c));
    ["", "none", "n/a", "nothing"].iter().any(|nothing| word.eq_ignore_ascii_case(nothing))
}

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns of this module are valid")
}

/// Formatters put a backslash before `*` and `_`.
fn unescaped(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([*_\[\]])"));
    ESCAPE.replace_all(text, "$1")
}

fn fence(text: &str) -> Option<String> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (fence, rest) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains(mark)).then(|| fence.to_owned())
}

/// The level of the heading that a line of `=` or `-` would make of the text above it.
fn rule(text: &str) -> Option<usize> {
    let is_all = |mark| text.len() >= 3 && text.chars().all(|c| c == mark);
    [('=', 1), ('-', 2)].into_iter().find_map(|(mark, level)| is_all(mark).then_some(level))
}

fn shape(text: &str, indent: usize) -> (Kind, String) {
    if text.is_empty() {
        (Kind::Blank, String::new())
    } else if let Some(found) = HEADING.captures(text).filter(|_| indent < 4) {
        (Kind::Heading(found[1].len()), found[2].to_owned())
    } else if let Some(found) = CHECKBOX.captures(text) {
        (Kind::Checkbox(found[1].chars().next()), found[2].trim().to_owned())
    } else if let Some(bullet) = BULLET.find(text) {
        (Kind::Bullet, text[bullet.end()..].to_owned())
    } else {
        (Kind::Prose, text.to_owned())
    }
}
