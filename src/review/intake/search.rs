//! Finds quoted code in a file, however it was indented or wrapped.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem::{self, Finder};

use super::snippet;
use crate::model::{Lines, Text, stand_in};

/// The most lines that a `...` in a quote may stand for.
const LONGEST_GAP: usize = 200;

/// A text with its whitespace taken out.
pub struct Squeezed {
    bytes: Vec<u8>,
    /// Where each line starts, then the length of `bytes`.
    bounds: Vec<u32>,
}

/// One place where a quote occurs.
#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    pub lines: Lines,
    /// How much of the first line comes before the quote and of the last line after it, in
    /// squeezed bytes.
    pub margins: (usize, usize),
}

impl Squeezed {
    pub fn new(text: &Text) -> Self {
        let mut bytes = Vec::with_capacity(text.bytes().len());
        let mut bounds = vec![0];
        for index in 0..text.line_count() {
            if text.is_known(index) {
                squeeze_into(&mut bytes, text.line(index));
            } else {
                // Squeezed quotes have no newline, so none matches across a patch's missing lines.
                bytes.push(b'\n');
            }
            bounds.push(bytes.len() as u32);
        }
        Self { bytes, bounds }
    }

    /// Every occurrence of `quote`, in order. One that is not there as it stands may have gaps.
    pub fn find(&self, quote: &str) -> Vec<Occurrence> {
        let literal = self.find_parts(&[squeeze(quote.as_bytes())]);
        if !literal.is_empty() {
            return literal;
        }
        let lines: Vec<&str> = quote.lines().collect();
        let parts = lines.split(|line| snippet::is_gap(line)).map(|part| {
            let part = part.concat();
            squeeze(part.trim_end().trim_end_matches("...").trim_end_matches('…').as_bytes())
        });
        self.find_parts(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>())
    }

    fn find_parts(&self, parts: &[Vec<u8>]) -> Vec<Occurrence> {
        let Some((first, rest)) = parts.split_first().filter(|(first, _)| !first.is_empty()) else {
            return Vec::new();
        };
        let (finder, mut from, mut found) = (Finder::new(first), 0, Vec::new());
        while let Some(offset) = finder.find(&self.bytes[from..]) {
            let start = from + offset;
            let end = rest.iter().try_fold(start + first.len(), |after, part| {
                let limit = (self.line_at(after) + LONGEST_GAP).min(self.bounds.len() - 1);
                let window = &self.bytes[after..self.bounds[limit] as usize];
                Some(after + memmem::find(window, part)? + part.len())
            });
            found.extend(end.map(|end| self.occurrence(start..end)));
            // Copies of several lines can overlap, and one a line is enough.
            from = self.bounds[self.line_at(start) + 1] as usize;
        }
        found
    }

    fn occurrence(&self, bytes: Range<usize>) -> Occurrence {
        let (first, last) = (self.line_at(bytes.start), self.line_at(bytes.end - 1));
        let before = bytes.start - self.bounds[first] as usize;
        Occurrence {
            lines: Lines::from_indexes(first as u32..last as u32 + 1),
            margins: (before, self.bounds[last + 1] as usize - bytes.end),
        }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.bounds.partition_point(|start| *start as usize <= offset) - 1
    }
}

impl Occurrence {
    pub fn is_whole_lines(&self) -> bool {
        self.margins == (0, 0)
    }
}

/// `code` without whitespace and the invisible characters that a model would not copy.
pub fn squeeze(code: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(code.len());
    squeeze_into(&mut bytes, code);
    bytes
}

pub fn survives_squeezing(c: char) -> bool {
    !c.is_whitespace() && stand_in(c).is_none()
}

fn squeeze_into(bytes: &mut Vec<u8>, code: &[u8]) {
    if code.is_ascii() {
        bytes.extend(code.iter().filter(|byte| byte.is_ascii_graphic()));
    } else {
        bytes.extend(code.chars().filter(|c| survives_squeezing(*c)).collect::<String>().bytes());
    }
}
