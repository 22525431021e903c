//! A file's bytes, addressed by line.

use std::{fmt, ops::Range};

use super::line_index::LineIndex;

/// Files above this size get a placeholder instead of a diff.
pub const MAX_TEXT_BYTES: u64 = 32 << 20;

/// One version of a text file. Lines are indexed from 0; an index past the end gives no bytes.
///
/// A patch file shows only parts of a file. The lines that it leaves out are *unknown*: they keep
/// their place and have no bytes, which no real line does.
#[derive(Clone, PartialEq, Eq)]
pub struct Text {
    bytes: Vec<u8>,
    /// Where each line starts, then the length of `bytes`.
    bounds: Vec<u32>,
    pub(super) index: LineIndex,
}

impl Text {
    /// `bytes` must be under 4 GiB; callers stop far earlier, at [`MAX_TEXT_BYTES`].
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut bounds = Vec::with_capacity(memchr::memchr_iter(b'\n', &bytes).count() + 2);
        bounds.push(0);
        bounds.extend(memchr::memchr_iter(b'\n', &bytes).map(|newline| newline as u32 + 1));
        if bytes.last().is_some_and(|last| *last != b'\n') {
            bounds.push(bytes.len() as u32);
        }
        Self { bytes, bounds, index: LineIndex::default() }
    }

    /// Appends one line, with its terminator if it has one.
    pub fn push_line(&mut self, line: &[u8]) {
        self.bytes.extend_from_slice(line);
        self.bounds.push(self.bytes.len() as u32);
        self.index = LineIndex::default();
    }

    /// Appends unknown lines until the text has `line_count` lines.
    pub fn skip_to(&mut self, line_count: u32) {
        let wanted = self.bounds.len().max(line_count as usize + 1);
        self.bounds.resize(wanted, self.bytes.len() as u32);
        self.index = LineIndex::default();
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn line_count(&self) -> u32 {
        self.bounds.len() as u32 - 1
    }

    /// The bytes of `lines`, terminators included.
    pub fn slice(&self, lines: Range<u32>) -> &[u8] {
        let end = lines.end.min(self.line_count());
        let start = lines.start.min(end);
        &self.bytes[self.bounds[start as usize] as usize..self.bounds[end as usize] as usize]
    }

    /// One line with its terminator.
    pub fn raw_line(&self, index: u32) -> &[u8] {
        self.slice(index..index.saturating_add(1))
    }

    /// One line without its `\n` or `\r\n`.
    pub fn line(&self, index: u32) -> &[u8] {
        let raw = self.raw_line(index);
        match raw.strip_suffix(b"\n") {
            Some(line) => line.strip_suffix(b"\r").unwrap_or(line),
            None => raw,
        }
    }

    pub fn is_known(&self, index: u32) -> bool {
        !self.raw_line(index).is_empty()
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new(text.into())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Text({} lines)", self.line_count())
    }
}
