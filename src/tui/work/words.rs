//! Which words of a changed line differ from the line that it replaces.

use std::ops::Range;

use super::syntax::MAX_LINE_BYTES;
use crate::model::{TextDiff, changes_between};

/// Lines of each side to compare, in one block of changes.
const MAX_LINES: usize = 400;
/// How many added lines to try as the counterpart of a removed one.
const CANDIDATES: usize = 6;
/// Lines with less in common are different lines, and marking their words is only noise.
const MIN_SHARED: f32 = 0.45;

/// A removed line and the added line that it became, each with the byte ranges that differ.
pub struct Rewrite {
    pub old: (u32, Vec<Range<u32>>),
    pub new: (u32, Vec<Range<u32>>),
}

pub fn compare(diff: &TextDiff, change: u32) -> Vec<Rewrite> {
    let Some(change) = diff.changes.get(change as usize) else { return Vec::new() };
    if change.old.is_empty() {
        return Vec::new();
    }
    let added: Vec<_> =
        change.new.clone().take(MAX_LINES).map(|i| (i, Words::of(diff.new.line(i)))).collect();
    let mut unpaired = &added[..];
    let mut marked = Vec::new();
    for old_index in change.old.clone().take(MAX_LINES) {
        let old = Words::of(diff.old.line(old_index));
        let mut best: Option<(usize, Comparison)> = None;
        for (position, (_, new)) in unpaired.iter().enumerate().take(CANDIDATES) {
            let comparison = Comparison::of(&old, new);
            // A later line must be clearly better, since taking it passes over the earlier ones.
            if comparison.shared >= best.as_ref().map_or(MIN_SHARED, |(_, best)| best.shared + 0.15)
            {
                let is_close = comparison.shared > 0.85;
                best = Some((position, comparison));
                if is_close {
                    break;
                }
            }
        }
        if let Some((position, comparison)) = best {
            marked.push(Rewrite {
                old: (old_index, comparison.old),
                new: (unpaired[position].0, comparison.new),
            });
            unpaired = &unpaired[position + 1..];
        }
    }
    marked
}

/// A line cut into words, runs of spaces and single marks.
struct Words<'a> {
    line: &'a [u8],
    /// Where each starts, then the end of the line.
    bounds: Vec<u32>,
}

struct Comparison {
    /// The share of each line's printing characters that the other has too, averaged. A line
    /// that only grew scores over a half.
    shared: f32,
    old: Vec<Range<u32>>,
    new: Vec<Range<u32>>,
}

impl<'a> Words<'a> {
    fn of(line: &'a [u8]) -> Self {
        let line = if line.len() > MAX_LINE_BYTES { &[] } else { line };
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let continues = |a: u8, b: u8| {
            let inside_character = b & 0xc0 == 0x80;
            // Two-byte letters are of alphabets with spaces between words; wider ones stand alone.
            let is_letter = |byte| is_word(byte) || (0x80..0xe0).contains(&byte);
            inside_character
                || (is_letter(a) && is_letter(b))
                || (a == b && a.is_ascii_whitespace())
        };
        let starts = (0..line.len()).filter(|at| *at == 0 || !continues(line[at - 1], line[*at]));
        Self { line, bounds: starts.chain([line.len()]).map(|at| at as u32).collect() }
    }

    fn iter(&self) -> impl Iterator<Item = &'a [u8]> {
        self.bounds.windows(2).map(|pair| &self.line[pair[0] as usize..pair[1] as usize])
    }

    /// The bytes of some runs of words. Runs that only a space parts are joined.
    fn ranges(&self, runs: impl Iterator<Item = Range<u32>>) -> Vec<Range<u32>> {
        let mut ranges: Vec<Range<u32>> = Vec::new();
        for run in runs.filter(|run| !run.is_empty()) {
            let range = self.bounds[run.start as usize]..self.bounds[run.end as usize];
            match ranges.last_mut() {
                Some(last) if self.ink(last.end..range.start) == 0 => last.end = range.end,
                _ => ranges.push(range),
            }
        }
        ranges
    }

    fn ink(&self, range: Range<u32>) -> usize {
        self.line[range.start as usize..range.end as usize]
            .iter()
            .filter(|byte| !byte.is_ascii_whitespace())
            .count()
    }
}

impl Comparison {
    fn of(old: &Words<'_>, new: &Words<'_>) -> Self {
        let changes = changes_between(old.iter(), new.iter());
        let removed = old.ranges(changes.iter().map(|change| change.old.clone()));
        let added = new.ranges(changes.iter().map(|change| change.new.clone()));
        let sizes = [old, new].map(|words| words.ink(0..words.line.len() as u32) as f32);
        let common =
            sizes[0] - removed.iter().map(|range| old.ink(range.clone())).sum::<usize>() as f32;
        let shared = match sizes {
            [0.0, 0.0] => MIN_SHARED,
            [a, b] => (common / a.max(1.0) + common / b.max(1.0)) / 2.0,
        };
        Self { shared, old: removed, new: added }
    }
}
