//! The `suggestion` block of a comment, whether typed here or read from a forge.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{ForgeKind, Lines};

pub struct Suggestion {
    /// What follows the opening fence, such as `suggestion:-2+0`.
    pub info: String,
    /// Without its final newline. Empty text deletes the lines.
    pub code: String,
    /// Where the block is in the comment.
    pub range: Range<usize>,
}

impl Suggestion {
    /// The first in a comment. One in a quotation is someone else's.
    pub fn find(comment: &str) -> Option<Self> {
        let (mut found, mut quotations) = (None::<Self>, 0);
        for (event, range) in Parser::new(comment).into_offset_iter() {
            match (event, &mut found) {
                (Event::Start(Tag::BlockQuote(_)), _) => quotations += 1,
                (Event::End(TagEnd::BlockQuote(_)), _) => quotations -= 1,
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), None) => {
                    let language = info.split([':', ' ']).next().unwrap_or_default();
                    if quotations == 0 && language.eq_ignore_ascii_case("suggestion") {
                        found = Some(Self { info: info.to_string(), code: String::new(), range });
                    }
                }
                (Event::Text(text), Some(found)) => found.code += &text,
                (Event::End(TagEnd::CodeBlock), Some(_)) => break,
                _ => {}
            }
        }
        let mut found = found?;
        // Without its newline, one blank line could not be told from none.
        if found.code != "\n" && found.code.ends_with('\n') {
            found.code.pop();
        }
        Some(found)
    }

    /// The lines that it replaces, in a comment on `lines`. On GitLab only its offsets count.
    pub fn lines(&self, lines: Lines, kind: ForgeKind) -> Lines {
        if kind != ForgeKind::GitLab {
            return lines;
        }
        let offsets = self.info.split_once(":-").and_then(|(_, offsets)| {
            let (above, below) = offsets.split_once('+')?;
            Some((above.parse().ok()?, below.trim().parse().ok()?))
        });
        let (above, below) = offsets.unwrap_or((0, 0));
        Lines::new(lines.end.saturating_sub(above).max(1), lines.end.saturating_add(below))
    }

    /// `comment` without the block that was found at `range`.
    pub fn cut(comment: &str, range: &Range<usize>) -> String {
        let (before, after) = (&comment[..range.start], &comment[range.end..]);
        format!("{}\n\n{}", before.trim_end(), after.trim_start()).trim().to_owned()
    }
}
