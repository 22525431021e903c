//! What a series of patches shows of one file: its net edits, and gaps where it shows nothing.

use std::{iter, ops::Range};

use super::hunk::{Edit, Edits, Line};
use crate::model::{Change, Text, TextDiff, Whitespace};

/// Unknown lines go on for ever after the last row.
#[derive(Default)]
pub struct Overlay<'a>(Vec<Row<'a>>);

#[derive(Clone, Copy)]
enum Row<'a> {
    Unknown(u64),
    Known(Edit<'a>),
}

impl<'a> Overlay<'a> {
    /// Lays one more patch over these rows. None if it contradicts them or itself.
    pub fn then(self, hunks: impl Iterator<Item = Edits<'a>>) -> Option<Self> {
        let mut pass =
            Pass { ahead: self.0.into_iter().rev().collect(), done: Vec::new(), line: 0 };
        for hunk in hunks {
            pass.skip(hunk.start.checked_sub(pass.line)?);
            for edit in hunk {
                let (Edit::Keep(line) | Edit::Remove(line)) = edit else {
                    pass.done.push(Row::Known(edit));
                    continue;
                };
                let row = match (pass.take(1), edit) {
                    (Row::Known(Edit::Keep(known) | Edit::Add(known)), _) if known != line => {
                        return None;
                    }
                    (Row::Known(Edit::Add(_)), Edit::Remove(_)) => continue,
                    (added @ Row::Known(Edit::Add(_)), _) => added,
                    _ => Row::Known(edit),
                };
                pass.done.push(row);
            }
        }
        pass.done.extend(pass.ahead.into_iter().rev());
        Some(Self(pass.done))
    }

    pub fn into_diff(self, whitespace: Whitespace) -> TextDiff {
        let mut diff = TextDiff { old: Text::default(), new: Text::default(), changes: Vec::new() };
        let is_change = |row: &Row| matches!(row, Row::Known(Edit::Remove(_) | Edit::Add(_)));
        for rows in self.0.chunk_by(|a, b| is_change(a) == is_change(b)) {
            let (old_start, new_start) = (diff.old.line_count(), diff.new.line_count());
            rows.iter().for_each(|row| push(*row, &mut diff));
            if !rows.iter().any(is_change) {
                continue;
            }
            let whole = Change {
                old: old_start..diff.old.line_count(),
                new: new_start..diff.new.line_count(),
            };
            let (old, new) = (part(&diff.old, &whole.old), part(&diff.new, &whole.new));
            match whitespace {
                Whitespace::Exact => diff.changes.extend((old != new).then_some(whole)),
                Whitespace::Ignore => {
                    let inner = TextDiff::new(old, new, whitespace);
                    let shift = |lines: &Range<u32>, by| lines.start + by..lines.end + by;
                    let shifted = |part: &Change| Change {
                        old: shift(&part.old, old_start),
                        new: shift(&part.new, new_start),
                    };
                    diff.changes.extend(inner.changes.iter().map(shifted));
                }
            }
        }
        diff
    }
}

/// A move down the rows, counting the lines of the file as the earlier patches left it.
struct Pass<'a> {
    /// In reverse.
    ahead: Vec<Row<'a>>,
    done: Vec<Row<'a>>,
    line: u64,
}

impl<'a> Pass<'a> {
    fn skip(&mut self, lines: u64) {
        let goal = self.line + lines;
        while self.line < goal {
            let row = self.take(goal - self.line);
            self.done.push(row);
        }
    }

    /// The next row that is still in the file, cut to at most `lines`.
    fn take(&mut self, lines: u64) -> Row<'a> {
        let is_gone = |row: &mut Row| matches!(row, Row::Known(Edit::Remove(_)));
        self.done.extend(iter::from_fn(|| self.ahead.pop_if(is_gone)));
        let row = match self.ahead.pop().unwrap_or(Row::Unknown(lines)) {
            Row::Unknown(count) if count > lines => {
                self.ahead.push(Row::Unknown(count - lines));
                Row::Unknown(lines)
            }
            row => row,
        };
        self.line += if let Row::Unknown(count) = row { count } else { 1 };
        row
    }
}

fn part(text: &Text, lines: &Range<u32>) -> Text {
    let mut part = Text::default();
    lines.clone().for_each(|line| part.push_line(text.raw_line(line)));
    part
}

fn push(row: Row, diff: &mut TextDiff) {
    let write = |text: &mut Text, line: Line| {
        // An empty line with no newline would read as unknown.
        let end: &[u8] = if line.has_newline || line.text.is_empty() { b"\n" } else { b"" };
        text.push_line(&[line.text, end].concat());
    };
    match row {
        Row::Unknown(count) => {
            [&mut diff.old, &mut diff.new]
                .into_iter()
                .for_each(|text| text.skip_to(text.line_count() + count as u32));
        }
        Row::Known(Edit::Keep(line)) => {
            [&mut diff.old, &mut diff.new].into_iter().for_each(|text| write(text, line))
        }
        Row::Known(Edit::Remove(line)) => write(&mut diff.old, line),
        Row::Known(Edit::Add(line)) => write(&mut diff.new, line),
    }
}
