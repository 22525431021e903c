//! The fixed parts of a posted comment, and how its words are read back from between them.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{Identity, Marker, is_marker, parse, strip};
use crate::model::Severity;

/// Starts the paragraph of a finding's solution.
pub const FIX: &str = "**Fix:**";
/// Stands above a suggestion that the forge cannot apply, which is shown as a diff.
pub const SUGGESTED: &str = "Suggested change:";
/// Starts a section of a summary, and is followed by the place that it is about.
pub const PLACE: &str = "📍 ";
/// Ends a part of a long text, if another follows.
pub const CONTINUED: &str = "*Continued in the next comment.*";
/// Starts each line of small print.
pub const FOOTER: &str = "<sub>";

/// What a comment of ours says, without its small print.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Words {
    pub title: String,
    pub body: String,
    pub solution: String,
    pub suggestion: Option<String>,
}

/// The first line of a finding. `title` is Markdown of one line.
pub fn heading(severity: Severity, title: &str) -> String {
    format!("{}{title}**", badge(severity))
}

/// The last line of a person's review.
pub fn review_footer(head: &str) -> String {
    format!("{FOOTER}Reviewed {head:.7} with revdeck</sub>")
}

/// It says nothing of its own, so it can be passed over whoever posted it.
pub fn is_review_footer(line: &str) -> bool {
    let head = line.split(' ').nth(1).filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()));
    head.is_some_and(|head| line == review_footer(head))
}

/// Whether a comment of ours holds only a part of its text.
pub fn is_continued(body: &str) -> bool {
    body.lines().any(|line| line == CONTINUED)
}

/// The threads inside a summary, each with its own text. The summary's author must be trusted.
pub fn sections(body: &str) -> Vec<(Identity, Words)> {
    let (mut found, mut lines) = (Vec::new(), Vec::new());
    for line in body.lines() {
        match parse(line) {
            Some(Marker::Thread(identity)) => {
                // A section starts at the line that says where it belongs.
                let start = lines.iter().position(|line: &&str| line.starts_with(PLACE));
                let text = lines[start.map_or(0, |start| start + 1)..].join("\n");
                found.push((identity, Words::of(without_quote(text.trim_start()))));
                lines.clear();
            }
            _ if is_marker(line) => lines.clear(),
            _ => lines.push(line),
        }
    }
    found
}

impl Words {
    /// Reads a comment or reply that has our marker.
    pub fn of(body: &str) -> Self {
        let text = strip(body);
        let mut text = match text.rsplit_once("\n\n") {
            Some((rest, last)) if last.starts_with(FOOTER) => rest,
            _ => &text,
        };
        let mut words = Self::default();
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let title = Severity::ALL.iter().find_map(|severity| first.strip_prefix(&badge(*severity)));
        if let Some(title) = title.and_then(|title| title.strip_suffix("**")) {
            (words.title, text) = (unescaped(title), rest);
        }
        if let Some((rest, code)) = last_suggestion(text) {
            (words.suggestion, text) = (Some(code), rest);
        }
        let solution = text.rsplit_once(&format!("\n{FIX}")).filter(|_| title.is_some());
        let (body, solution) = solution.unwrap_or((text, ""));
        (words.body, words.solution) = (body.trim().to_owned(), solution.trim().to_owned());
        words
    }
}

fn badge(severity: Severity) -> String {
    let (dot, name) = match severity {
        Severity::Critical => ('🔴', "Critical"),
        Severity::High => ('🟠', "High"),
        Severity::Medium => ('🟡', "Medium"),
        Severity::Low => ('⚪', "Low"),
    };
    format!("{dot} **{name}: ")
}

fn unescaped(title: &str) -> String {
    let words = format!("x {title}");
    let pieces = Parser::new(&words).into_offset_iter().filter_map(|(event, range)| match event {
        Event::Text(text) => Some(text.into_string()),
        Event::Code(_) => Some(words[range].to_owned()),
        _ => None,
    });
    String::from_iter(pieces).split_off(1).trim().to_owned()
}

fn without_quote(text: &str) -> &str {
    let is_quote = text.starts_with("> ```");
    text.split_once("\n\n").filter(|_| is_quote).map_or(text, |(_, rest)| rest)
}

/// The text before the suggestion that ends `text`, and its code.
fn last_suggestion(text: &str) -> Option<(&str, String)> {
    let (info, range) = Parser::new(text).into_offset_iter().find_map(|event| match event {
        (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), range)
            if range.end == text.len() =>
        {
            Some((info, range))
        }
        _ => None,
    })?;
    let (before, lines) = (text[..range.start].trim_end(), Vec::from_iter(text[range].lines()));
    let code = lines.get(1..lines.len().checked_sub(1)?)?;
    if info.starts_with("suggestion") {
        return Some((before, code.join("\n")));
    }
    let added = Vec::from_iter(code.iter().filter_map(|line| line.strip_prefix('+')));
    Some((before.strip_suffix(SUGGESTED).filter(|_| &*info == "diff")?, added.join("\n")))
}
