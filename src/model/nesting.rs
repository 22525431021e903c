//! Which blocks a line of code stands in, as far as indentation tells.

use std::collections::HashMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{MarkKey, Text};

const DEEPEST: usize = 16;
const MOST_OTHERS: usize = 8;

/// The headings of one text: the lines that have others indented below them.
pub(super) struct Nesting {
    /// For each line, the index of its heading, or its own if it has none.
    parents: Vec<u32>,
    /// How many headings have each hash.
    counts: HashMap<u32, u32>,
}

/// The blocks around a quote, which tell it from the same words in another function. Anchors store
/// these, so the recipe must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Home {
    /// Stands for all its headings together.
    address: u32,
    /// The hashes of those that no other block of the file had.
    landmarks: Vec<u32>,
    /// Whether the quote was there only once.
    is_sole: bool,
    /// The addresses of its likeliest copies.
    others: Vec<u32>,
}

impl Nesting {
    pub fn of(text: &Text) -> Self {
        let (mut parents, mut counts) = (Vec::new(), HashMap::new());
        // Each with its indentation, and whether it has been counted.
        let mut open: Vec<(u32, usize, bool)> = Vec::new();
        for index in 0..text.line_count() {
            let line = text.line(index);
            let indent = line.find_not_byteset(" \t");
            let code = indent.map(|indent| (indent, &line[indent..]));
            // Comments and the preprocessor's lines are often flush left.
            let code = code.filter(|(_, it)| !it.starts_with(b"#") && !it.starts_with(b"//"));
            let mut opened = None;
            match code {
                // The end of a long signature belongs to its start.
                Some((indent, code)) if b")]{}".contains(&code[0]) || code == b"where" => {
                    open.truncate(open.partition_point(|it| it.1 <= indent));
                }
                Some((indent, _)) => {
                    open.truncate(open.partition_point(|it| it.1 < indent));
                    opened = Some((index, indent, false));
                }
                None if !text.is_known(index) => open.clear(),
                None => {}
            }
            if let Some((heading, _, is_counted @ false)) =
                open.last_mut().filter(|_| code.is_some())
            {
                *counts.entry(text.line_hash(*heading)).or_default() += 1;
                *is_counted = true;
            }
            parents.push(open.last().filter(|_| code.is_some()).map_or(index, |it| it.0));
            open.extend(opened);
        }
        Self { parents, counts }
    }
}

impl Home {
    /// For a quote that starts at `start`, and whose other `copies` start there, likeliest first.
    /// None at the top level.
    pub fn new(text: &Text, start: u32, copies: impl Iterator<Item = u32>) -> Option<Self> {
        headings(text, start).next()?;
        let is_unique = |hash: &u32| text.nesting().counts.get(hash) == Some(&1);
        let landmarks = headings(text, start).filter(is_unique).collect();
        let mut home =
            Self { address: address(text, start), landmarks, is_sole: true, others: Vec::new() };
        for other in copies.map(|copy| address(text, copy)) {
            if other == home.address {
                home.is_sole = false;
            } else if home.others.len() < MOST_OTHERS && !home.others.contains(&other) {
                home.others.push(other);
            }
        }
        Some(home)
    }

    /// Whether the quote had no copy in its blocks, and `start` is in just those.
    pub fn is_own(&self, text: &Text, start: u32) -> bool {
        self.is_sole && address(text, start) == self.address
    }

    /// Whether `start` is where a copy was already.
    pub fn is_of_copy(&self, text: &Text, start: u32) -> bool {
        self.others.contains(&address(text, start))
    }

    /// Whether `start` is outside a block that the quote was in, and that `text` still has.
    pub fn is_left(&self, text: &Text, start: u32) -> bool {
        let mut standing =
            self.landmarks.iter().filter(|it| text.nesting().counts.contains_key(it));
        standing.any(|landmark| headings(text, start).all(|heading| heading != *landmark))
    }

    /// If a block that the quote was in is gone, the hashes of the other lines of `near` in the block
    /// that stands in its place around `start`. They tell a new name from a new function.
    pub fn new_company(
        &self,
        text: &Text,
        start: u32,
        near: impl Iterator<Item = u32>,
    ) -> Vec<u32> {
        let is_gone = |landmark| !text.nesting().counts.contains_key(landmark);
        let around = Vec::from_iter(ancestors(text, start));
        let block = around.iter().rfind(|it| !self.landmarks.contains(&text.line_hash(**it)));
        let Some(block) = block.filter(|_| self.landmarks.iter().any(is_gone)) else {
            return Vec::new();
        };
        let inside =
            near.filter(|at| !around.contains(at) && ancestors(text, *at).any(|it| it == *block));
        inside.map(|at| text.line_hash(at)).collect()
    }
}

/// The hashes of the headings above a line, innermost first.
fn headings(text: &Text, index: u32) -> impl Iterator<Item = u32> {
    ancestors(text, index).map(|it| text.line_hash(it))
}

fn ancestors(text: &Text, index: u32) -> impl Iterator<Item = u32> {
    let parent =
        |index: &u32| text.nesting().parents.get(*index as usize).copied().filter(|it| it != index);
    std::iter::successors(parent(&index), parent).take(DEEPEST)
}

fn address(text: &Text, index: u32) -> u32 {
    MarkKey::of(&[&Vec::from_iter(headings(text, index).flat_map(u32::to_le_bytes))]).0 as u32
}
