//! What the visible text of a comment says, for when its markers do not count.
//!
//! A colleague may publish with revdeck too. Anyone can write a marker, so only what every reader
//! of the forge sees is used here.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::marker::SUGGESTED;
use crate::model::{Lines, Side, Span, Text};

/// A suggestion that the forge could not apply, and that is therefore shown as a diff.
pub(super) struct ShownChange {
    removed: Vec<String>,
    /// As a thread holds it.
    pub code: String,
    /// Where it is in the comment, with the line that announces it.
    pub range: Range<usize>,
}

impl ShownChange {
    pub fn find(comment: &str) -> Option<Self> {
        Parser::new(comment).into_offset_iter().find_map(|(event, range)| match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if &*info == "diff" => {
                let start = comment[..range.start].trim_end().strip_suffix(SUGGESTED)?.len();
                let block = Vec::from_iter(comment[range.clone()].lines());
                let rows = block.get(1..block.len().checked_sub(1)?)?;
                let signed =
                    |sign| Vec::from_iter(rows.iter().filter_map(|it| it.strip_prefix(sign)));
                let (removed, added) = (signed("-"), signed("+"));
                let is_whole = !removed.is_empty() && removed.len() + added.len() == rows.len();
                is_whole.then(|| Self {
                    removed: removed.into_iter().map(str::to_owned).collect(),
                    code: if added == [""] { "\n".to_owned() } else { added.join("\n") },
                    range: start..range.end,
                })
            }
            _ => None,
        })
    }

    /// The lines of `text` that end at `last`, if they are the ones that it removes.
    pub fn lines(&self, last: u32, text: &Text) -> Option<Lines> {
        let first = last.checked_sub(u32::try_from(self.removed.len() - 1).ok()?)?;
        let span = Span::new(Side::New, Lines::new(first, last), text)?;
        let quote = span.quote();
        let found = quote.split('\n').map(|line| line.trim_end_matches('\r'));
        found.eq(self.removed.iter().map(String::as_str)).then_some(span.lines)
    }
}

/// For a comment that starts by quoting another: the [`gist`] of the quotation, and the answer.
/// That keeps a quotation of several lines, which may be a choice of what to answer.
pub(super) fn quotation(text: &str) -> Option<(String, &str)> {
    let (first, rest) = text.strip_prefix('>')?.split_once('\n')?;
    let answer = if rest.starts_with('\n') { rest.trim_start() } else { text };
    Some((gist(first)?, answer))
}

/// The same for a line however its Markdown is escaped. None if it has no words.
pub(super) fn gist(line: &str) -> Option<String> {
    let words = line.replace("&lt;", "").replace("&amp;", "");
    Some(String::from_iter(words.chars().filter(|it| it.is_alphanumeric())))
        .filter(|it| !it.is_empty())
}
