//! A file's change as a model reads it: masked, numbered, and cut into parts that fit a request.

use std::{borrow::Cow, fmt::Write};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::cache::Key;
use crate::model::{
    CONTEXT_LINES, FileChange, Hunk, Side, Text, TextDiff, secrets::Masker, visible, visible_line,
};

/// What a row's number, sign and newline are taken to cost. Real numbers would make the cuts, and
/// so the cache keys, move with a rebase.
const GUTTER_BYTES: usize = 7;
/// Finding a heading can mean scanning to the top of the file, so a flood of hunks gets none.
const MAX_HEADINGS: usize = 200;
const MAX_HEADING_CHARS: usize = 120;

/// All of a file's change, or a run of its hunks, or a run of one hunk's lines.
pub(crate) struct Part {
    pub text: String,
    /// Of the path, the changed lines and their context, and not of where in the file they are.
    pub(super) key: Key,
    /// Where each `@@` row points.
    pub starts: Vec<Start>,
}

/// Line numbers, from 1.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Start {
    pub old: u32,
    pub new: u32,
}

/// A change with its secrets masked.
pub(crate) struct Masked<'a> {
    title: String,
    diff: Cow<'a, TextDiff>,
    unmasked: &'a TextDiff,
}

struct Row<'a> {
    sign: char,
    at: Start,
    code: Cow<'a, str>,
    /// Decides the cuts and the key, since what is masked depends on the files seen before.
    source: Cow<'a, [u8]>,
    /// Holds more of the line in the row before.
    continues: bool,
}

#[derive(Default)]
struct Draft {
    rows: String,
    content: blake3::Hasher,
    bytes: usize,
    starts: Vec<Start>,
}

/// `body` between tags that it cannot contain, since they hold its own hash.
pub(crate) fn fenced(tag: &str, body: &str) -> String {
    let hash = blake3::hash(body.as_bytes()).to_hex();
    format!("<{tag}-{0}>\n{body}</{tag}-{0}>", &hash[..12])
}

impl<'a> Masked<'a> {
    pub fn new(file: &FileChange, diff: &'a TextDiff, masker: &Masker) -> Self {
        let masked = match (mask(&diff.old, masker), mask(&diff.new, masker)) {
            (None, None) => Cow::Borrowed(diff),
            (old, new) => Cow::Owned(TextDiff {
                old: old.unwrap_or_else(|| diff.old.clone()),
                new: new.unwrap_or_else(|| diff.new.clone()),
                changes: diff.changes.clone(),
            }),
        };
        Self { title: title(file, diff), diff: masked, unmasked: diff }
    }

    /// Cuts between hunks where that is enough, then between lines, and at worst within one.
    pub fn parts(&self, room: usize) -> Vec<Part> {
        let mut drafts = Vec::new();
        let mut draft = Draft::default();
        let hunks = self.diff.hunks(CONTEXT_LINES);
        for hunk in &hunks {
            let mut rows = self.rows(hunk, room.saturating_sub(GUTTER_BYTES).max(4));
            // Enough to tell whether the hunk fits.
            let first = Vec::from_iter(rows.by_ref().take(room / GUTTER_BYTES + 1));
            let mut wanted: usize = first.iter().map(Row::bytes).sum();
            for (index, row) in first.into_iter().chain(rows).enumerate() {
                if draft.bytes > 0 && draft.bytes + wanted.max(row.bytes()) > room {
                    drafts.push(std::mem::take(&mut draft));
                }
                if index == 0 || draft.bytes == 0 {
                    let heading = (hunks.len() <= MAX_HEADINGS).then(|| self.heading(row.at));
                    draft.open(row.at, &heading.flatten().unwrap_or_default());
                }
                draft.push(&row);
                wanted = 0;
            }
        }
        drafts.push(draft);
        let count = drafts.len();
        let finish = |(draft, number): (Draft, usize)| {
            let nth = if count > 1 { format!(", part {number} of {count}") } else { String::new() };
            Part {
                text: format!("File: {}{nth}\n{}", self.title, draft.rows),
                key: Key::of(&[self.title.as_bytes(), draft.content.finalize().as_bytes()]),
                starts: draft.starts,
            }
        };
        drafts.into_iter().zip(1..).map(finish).collect()
    }

    /// Made one at a time, since a hunk may have millions.
    fn rows(&self, hunk: &Hunk, width: usize) -> impl Iterator<Item = Row<'_>> {
        let mut runs = Vec::new();
        let mut unchanged_from = hunk.new.start;
        for change in &self.diff.changes[hunk.changes.clone()] {
            let unchanged = unchanged_from..change.new.start;
            runs.extend([(' ', unchanged), ('-', change.old.clone()), ('+', change.new.clone())]);
            unchanged_from = change.new.end;
        }
        runs.push((' ', unchanged_from..hunk.new.end));
        let lines = runs.into_iter().flat_map(|(sign, lines)| lines.map(move |it| (sign, it)));
        let mut next = Start { old: hunk.old.start + 1, new: hunk.new.start + 1 };
        lines.flat_map(move |(sign, index)| {
            let (at, side) = (next, if sign == '-' { Side::Old } else { Side::New });
            next.old += u32::from(sign != '+');
            next.new += u32::from(sign != '-');
            let code = readable(self.diff.text(side).line(index));
            if code.len() <= width {
                let source = self.unmasked.text(side).line(index).into();
                let row = Row { sign, at, code, source, continues: false };
                return Some(row).into_iter().chain(Vec::new());
            }
            let pieces = chunks(&code, width).enumerate().map(|(nth, chunk)| Row {
                sign,
                at,
                code: chunk.to_owned().into(),
                source: chunk.as_bytes().to_vec().into(),
                continues: nth > 0,
            });
            None.into_iter().chain(Vec::from_iter(pieces))
        })
    }

    fn heading(&self, at: Start) -> Option<String> {
        let line = self.diff.heading(Side::New, at.new - 1)?;
        Some(readable(line).chars().take(MAX_HEADING_CHARS).collect())
    }
}

impl Row<'_> {
    fn bytes(&self) -> usize {
        self.source.len() + GUTTER_BYTES
    }
}

impl Draft {
    fn open(&mut self, at: Start, heading: &str) {
        let row = format!("@@ -{} +{} @@ {heading}", at.old, at.new);
        self.rows += row.trim_end();
        self.rows.push('\n');
        self.content.update(b"@\n");
        self.starts.push(at);
    }

    fn push(&mut self, row: &Row) {
        let Row { sign, at, code, source, continues } = row;
        let width = at.new.ilog10() as usize + 1;
        // Writing to a string cannot fail.
        let _ = match (continues, sign) {
            (true, _) => write!(self.rows, "{:width$} ", "…"),
            (_, '-') => write!(self.rows, "{:width$} ", ""),
            _ => write!(self.rows, "{} ", at.new),
        };

        self.rows.push(*sign);
        self.rows.extend([code, "\n"]);
        self.content.update(&[*sign as u8]).update(source).update(b"\n");
        self.bytes += row.bytes();
    }
}

/// The path, and what the rows cannot show.
fn title(file: &FileChange, diff: &TextDiff) -> String {
    let mut remarks = file.remarks();
    let is_crlf = |text: &Text| text.raw_line(0).ends_with(b"\r\n");
    let is_ended = |text: &Text| text.bytes().ends_with(b"\n");
    let (old, new) = (&diff.old, &diff.new);
    let remark = match (&file.old, &file.new) {
        (None, _) => Some("new file"),
        (_, None) => Some("deleted"),
        _ if old.bytes().is_empty() || new.bytes().is_empty() => None,
        _ if is_ended(old) != is_ended(new) => Some("the final newline was added or removed"),
        _ if is_crlf(old) != is_crlf(new) => Some("the line ends changed"),
        _ => None,
    };
    remarks.extend(remark.map(str::to_owned));
    let remarks: String = remarks.iter().map(|remark| format!(" ({remark})")).collect();
    visible_line(&format!("{}{remarks}", file.path)).into_owned()
}

/// The text with the same lines and no secrets, if it had any.
fn mask(text: &Text, masker: &Masker) -> Option<Text> {
    let whole = text.bytes().to_str_lossy();
    let Cow::Owned(masked) = masker.mask(&whole) else { return None };
    let mut result = Text::default();
    let known = (0..text.line_count()).filter(|index| text.is_known(*index));
    for (index, line) in known.zip(masked.split_inclusive('\n')) {
        result.skip_to(index);
        result.push_line(line.as_bytes());
    }
    Some(result)
}

/// A line with nothing in it that could pass for the end of a row.
fn readable(line: &[u8]) -> Cow<'_, str> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    match line.to_str_lossy() {
        Cow::Borrowed(line) => visible(line),
        Cow::Owned(line) => visible(&line).into_owned().into(),
    }
}

/// `width` is at least 4, the length of the longest character.
fn chunks(mut text: &str, width: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let chunk;
        (chunk, text) = text.split_at(text.floor_char_boundary(width));
        (!chunk.is_empty()).then_some(chunk)
    })
}
