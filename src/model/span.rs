//! Quoted lines, and how they are found again after the code moves.

use std::{borrow::Cow, cmp::Reverse, ops::Range};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Lines, Side, Text, nesting::Home};

/// Lines remembered on each side of a quote.
const NEIGHBOURS: u32 = 6;
/// A quote with this many letters and digits is taken to be the same code wherever it moves.
const DISTINCTIVE: usize = 24;
/// More lines than this are not written twice by chance.
const MOST_CHANCE_LINES: usize = 2;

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    home: Option<Box<Home>>,
}

/// One copy of a quote, after the number of neighbours that it shares with the quote.
type Occurrence = (u32, Range<u32>);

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
            home: None,
        };
        let full_score = span.full_score();
        let mut others = span.copies(text);
        others.retain(|(_, copy)| *copy != indexes);
        others.sort_by_key(|(score, _)| Reverse(*score));
        span.rival = others.first().map(|(score, _)| *score);
        for (_, twin) in others.iter().take_while(|(score, _)| *score == full_score) {
            span.rank.0 += u32::from(twin.start < indexes.start);
            span.rank.1 += 1;
        }
        let others = others.iter().map(|(_, copy)| copy.start);
        span.home = Home::new(text, indexes.start, others).map(Box::new);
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
        let found = self.sole_at_home(text, &copies).or_else(|| {
            self.best_by_neighbours(&copies).filter(|copy| !self.is_stranger(text, copy))
        })?;
        (!self.was_rewritten(text, found)).then(|| Lines::from_indexes(found.clone()))
    }

    /// Whether the quote is in `text` with all its neighbours, and they are enough to go by.
    pub fn is_intact_in(&self, text: &Text) -> bool {
        let is_telling = self.full_score() > 1 || self.is_distinctive();
        is_telling && self.copies(text).iter().any(|(score, _)| *score == self.full_score())
    }

    fn sole_at_home<'a>(&self, text: &Text, copies: &'a [Occurrence]) -> Option<&'a Range<u32>> {
        let home = self.home.as_ref()?;
        let mut own = copies.iter().filter(|(_, copy)| home.is_own(text, copy.start));
        let (score, copy) = own.next().filter(|_| own.next().is_none())?;
        (*score > 0 || self.stands_alone(copy)).then_some(copy)
    }

    fn best_by_neighbours<'a>(&self, copies: &'a [Occurrence]) -> Option<&'a Range<u32>> {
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
        Some(&found.1)
    }

    /// Whether `copy` is in another function or block, with no sign of having been moved there.
    fn is_stranger(&self, text: &Text, copy: &Range<u32>) -> bool {
        let Some(home) = &self.home else { return false };
        let has_moved = || match self.neighbour_above(text, copy.start) {
            Some(neighbour) => text.lines_equal_to(text.line(neighbour)).len() == 1,
            None => self.is_distinctive(),
        };
        home.is_of_copy(text, copy.start)
            || (home.is_left(text, copy.start) && !has_moved())
            || (!self.is_distinctive() && self.is_among_strangers(home, text, copy))
    }

    /// Whether the quote's block has another heading, and most of its other lines are new too.
    fn is_among_strangers(&self, home: &Home, text: &Text, copy: &Range<u32>) -> bool {
        let near = (copy.start.saturating_sub(NEIGHBOURS)..copy.start)
            .chain(copy.end..copy.end.saturating_add(NEIGHBOURS).min(text.line_count()));
        let worded = near.filter(|at| text.line(*at).iter().any(u8::is_ascii_alphanumeric));
        let company = home.new_company(text, copy.start, worded);
        let known = company.iter().filter(|it| self.above.contains(it) || self.below.contains(it));
        company.len() > 1 && known.count() * 3 < company.len()
    }

    /// The index of the quote's nearest neighbour above, if the line at `start` has that too.
    fn neighbour_above(&self, text: &Text, start: u32) -> Option<u32> {
        let (nearest, depth) = self.above.iter().zip(1..).find(|(hash, _)| **hash != 0)?;
        start.checked_sub(depth).filter(|at| text.line_hash(*at) == *nearest)
    }

    /// Whether the quote's old place is still in `text` with other code in it, so that `copy` is
    /// only the same words somewhere else. Code that was moved leaves no such trace.
    fn was_rewritten(&self, text: &Text, copy: &Range<u32>) -> bool {
        let follows = |start: &u32| self.neighbour_above(text, *start).is_some();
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
        *copy == self.lines.indexes() || self.is_distinctive()
    }

    fn is_distinctive(&self) -> bool {
        self.quote.iter().filter(|c| c.is_ascii_alphanumeric() || !c.is_ascii()).count()
            >= DISTINCTIVE
    }

    fn copies(&self, text: &Text) -> Vec<Occurrence> {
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
