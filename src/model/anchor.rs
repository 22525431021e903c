//! Where a thread points, and how that place is found again after the code moves.

use std::{borrow::Cow, fmt, ops::Range};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{FileDiff, RepoPath, Text};

/// Lines remembered on each side of a quote.
const NEIGHBOURS: u32 = 6;
/// A quote with this many letters and digits is taken to be the same code wherever it moves.
const DISTINCTIVE: usize = 24;
/// More lines than this are not written twice by chance.
const MOST_CHANCE_LINES: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: RepoPath,
    /// None for the file as a whole.
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Old,
    #[default]
    New,
}

/// Line numbers as people count them: from 1, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lines {
    pub start: u32,
    pub end: u32,
}

/// Quoted lines, with enough about their surroundings to tell them from an identical twin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub side: Side,
    /// Where the quote was when it was taken.
    pub lines: Lines,
    /// The lines joined by `\n`, whatever ends them in the file.
    #[serde(with = "super::lossless")]
    quote: Vec<u8>,
    /// Hashes of the neighbouring lines, nearest first.
    above: Vec<u32>,
    below: Vec<u32>,
    /// The best score that another copy of the quote had.
    rival: Option<u32>,
    /// This copy's position among those with the very same neighbours, and their number.
    rank: (u32, u32),
}

/// Where an anchor is in one particular diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Lines(Side, Lines),
    File,
    /// The file is in the diff and the quoted code is not in the file.
    Outdated,
    /// The file is not in the diff.
    Elsewhere,
}

impl Anchor {
    pub fn file(path: RepoPath) -> Self {
        Self { path, span: None }
    }

    /// For what is said about the change as a whole. Its place is always `Elsewhere`.
    pub fn whole() -> Self {
        Self::file(RepoPath::new(""))
    }

    pub fn is_whole(&self) -> bool {
        self.path.as_bytes().is_empty()
    }

    /// Returns an anchor if `text` has all of `lines`.
    pub fn lines(path: RepoPath, side: Side, lines: Lines, text: &Text) -> Option<Self> {
        Some(Self { path, span: Some(Span::new(side, lines, text)?) })
    }

    /// `src/cache.rs:42-43`, as the lines were when it was taken.
    pub fn location(&self) -> String {
        self.location_at(self.span.as_ref().map(|span| span.lines))
    }

    pub fn location_at(&self, lines: Option<Lines>) -> String {
        match lines {
            Some(lines) => format!("{}:{lines}", self.path),
            None if self.is_whole() => "the whole change".to_owned(),
            None => self.path.to_string(),
        }
    }

    /// Finds this anchor in its file's diff.
    pub fn place(&self, file: &FileDiff) -> Place {
        let Some(span) = &self.span else { return Place::File };
        file.text()
            .and_then(|diff| span.locate(diff.text(span.side)))
            .map_or(Place::Outdated, |lines| Place::Lines(span.side, lines))
    }
}

impl Lines {
    /// The lines between `a` and `b`, in either order.
    pub fn new(a: u32, b: u32) -> Self {
        Self { start: a.min(b), end: a.max(b) }
    }

    pub fn single(line: u32) -> Self {
        Self::new(line, line)
    }

    pub fn from_indexes(indexes: Range<u32>) -> Self {
        Self { start: indexes.start + 1, end: indexes.end }
    }

    /// The same lines as indexes into a [`Text`].
    pub fn indexes(self) -> Range<u32> {
        self.start.saturating_sub(1)..self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end {
            write!(f, "{}", self.start)
        } else {
            write!(f, "{}-{}", self.start, self.end)
        }
    }
}

impl Span {
    /// Returns a span if `text` has all of `lines`.
    pub fn new(side: Side, lines: Lines, text: &Text) -> Option<Self> {
        let indexes = lines.indexes();
        if lines.start == 0 || indexes.is_empty() || !indexes.clone().all(|i| text.is_known(i)) {
            return None;
        }
        let mut span = Self {
            side,
            lines,
            quote: bstr::join("\n", indexes.clone().map(|index| text.line(index))),
            above: hashes_above(text, indexes.start).collect(),
            below: hashes_below(text, indexes.end).collect(),
            rival: None,
            rank: (0, 1),
        };
        let full_score = span.full_score();
        for (score, copy) in span.copies(text) {
            if copy != indexes {
                span.rival = span.rival.max(Some(score));
                if score == full_score {
                    span.rank.0 += u32::from(copy.start < indexes.start);
                    span.rank.1 += 1;
                }
            }
        }
        Some(span)
    }

    pub fn quote(&self) -> Cow<'_, str> {
        self.quote.to_str_lossy()
    }

    /// Whether `lines` of `text` are the quoted text.
    pub fn is_at(&self, text: &Text, lines: Lines) -> bool {
        self.quote.split(|byte| *byte == b'\n').eq(lines.indexes().map(|index| text.line(index)))
    }

    /// Where the quoted code is in `text`. Returns nothing rather than guess between copies.
    pub fn locate(&self, text: &Text) -> Option<Lines> {
        let copies = self.copies(text);
        let best = copies.iter().map(|(score, _)| *score).max()?;
        let leaders: Vec<_> = copies.iter().filter(|(score, _)| *score == best).collect();
        let (nth, twins) = self.rank;
        let found = match leaders[..] {
            _ if twins > 1 => {
                let all_still_there = best == self.full_score() && leaders.len() == twins as usize;
                leaders.get(nth as usize).copied().filter(|_| all_still_there)?
            }
            [only] if self.rival.is_some_and(|rival| best > rival) => only,
            [only] if self.rival.is_none() && (best > 0 || self.stands_alone(&only.1)) => only,
            _ => return None,
        };
        (!self.was_rewritten(text, &found.1)).then(|| Lines::from_indexes(found.1.clone()))
    }

    /// Whether the quote's old place is still in `text` with other code in it, so that `copy` is
    /// only the same words somewhere else. Code that was moved leaves no such trace.
    fn was_rewritten(&self, text: &Text, copy: &Range<u32>) -> bool {
        let Some((nearest, depth)) = self.above.iter().zip(1..).find(|(hash, _)| **hash != 0)
        else {
            return false;
        };
        let follows =
            |start: &u32| start.checked_sub(depth).is_some_and(|at| text.line_hash(at) == *nearest);
        if copy.len() > MOST_CHANCE_LINES || follows(&copy.start) {
            return false;
        }
        let above = |start: &u32| shared(&self.above, hashes_above(text, *start));
        let below = |end| shared(&self.below, hashes_below(text, end));
        let places = (0..text.line_count()).filter(follows);
        let Some(place) = places.max_by_key(above).filter(|it| above(it) > above(&copy.start))
        else {
            return false;
        };
        if text.line_hash(place) == self.below.first().copied().unwrap_or(0) {
            return false;
        }
        let limit = if place < copy.start { copy.start } else { text.line_count() };
        let below_place = (place + 1..=limit.min(place + NEIGHBOURS)).map(below).max().unwrap_or(0);
        // Otherwise lines may merely have been added above it.
        let indent = |index| text.line(index).find_not_byteset(" \t");
        let leaves_block = |index| indent(index).is_some_and(|it| Some(it) < indent(copy.start));
        let is_apart = copy.start < place || (place..copy.start).any(leaves_block);
        below_place + u32::from(is_apart) > below(copy.end)
    }

    /// Whether a copy with all-new neighbours is still, beyond fair doubt, the quoted code.
    fn stands_alone(&self, copy: &Range<u32>) -> bool {
        let substance = self.quote.iter().filter(|c| c.is_ascii_alphanumeric() || !c.is_ascii());
        *copy == self.lines.indexes() || substance.count() >= DISTINCTIVE
    }

    /// Every occurrence of the quote, with the number of neighbours that it shares with ours.
    fn copies(&self, text: &Text) -> Vec<(u32, Range<u32>)> {
        let quoted: Vec<&[u8]> = self.quote.split(|byte| *byte == b'\n').collect();
        let length = quoted.len() as u32;
        let is_copy = |start: &u32| {
            quoted.iter().zip(*start..).all(|(line, i)| text.line(i) == *line && text.is_known(i))
        };
        // The longest line is the least likely to be found elsewhere.
        let longest = quoted.iter().copied().zip(0..).max_by_key(|(line, _)| line.len());
        let (sought, offset) = longest.unwrap_or_default();
        let starts = text.lines_equal_to(sought).into_iter().flat_map(|at| at.checked_sub(offset));
        starts
            .filter(is_copy)
            .map(|start| {
                let score = shared(&self.above, hashes_above(text, start))
                    + shared(&self.below, hashes_below(text, start + length));
                (score, start..start + length)
            })
            .collect()
    }

    fn full_score(&self) -> u32 {
        self.above.iter().chain(&self.below).filter(|hash| **hash != 0).count() as u32
    }
}

/// How many of `ours` appear in `theirs` in order, so that an inserted line costs only one.
fn shared(ours: &[u32], theirs: impl Iterator<Item = u32>) -> u32 {
    let ours = &ours[..ours.len().min(NEIGHBOURS as usize)];
    let mut longest = [0; NEIGHBOURS as usize + 1];
    for hash in theirs {
        let mut diagonal = 0;
        for (index, our) in ours.iter().enumerate() {
            let matched = diagonal + u32::from(*our == hash && hash != 0);
            diagonal = longest[index + 1];
            longest[index + 1] = matched.max(diagonal).max(longest[index]);
        }
    }
    longest[ours.len()]
}

fn hashes_above(text: &Text, start: u32) -> impl Iterator<Item = u32> {
    (0..start).rev().take(NEIGHBOURS as usize).map(|index| text.line_hash(index))
}

fn hashes_below(text: &Text, end: u32) -> impl Iterator<Item = u32> {
    (end..text.line_count()).take(NEIGHBOURS as usize).map(|index| text.line_hash(index))
}
