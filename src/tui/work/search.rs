//! Finds a pattern in every line that the diff shows.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use regex::bytes::Regex;

use super::Product;
use crate::model::{CONTEXT_LINES, Diff, Side, TextDiff, Whitespace};

const BATCH: Duration = Duration::from_millis(40);

#[derive(Clone)]
pub struct Search {
    pub id: u64,
    /// Gone when the user has moved on, which ends the search.
    pub pattern: Weak<Regex>,
    pub diff: Arc<Diff>,
    pub whitespace: Whitespace,
    /// The file to start with.
    pub first: usize,
    /// The unchanged lines that the user has opened, by file.
    pub revealed: Arc<HashMap<usize, Vec<Range<u32>>>>,
}

/// A line that matches. Hits sort in the order of the unified view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    /// The new line, or for a removed line the one that follows it.
    pub new: u32,
    /// The removed line, else `u32::MAX`.
    pub old: u32,
}

impl Hit {
    pub fn on_new(line: u32) -> Self {
        Self { new: line, old: u32::MAX }
    }

    pub fn line(self) -> (Side, u32) {
        if self.old == u32::MAX { (Side::New, self.new) } else { (Side::Old, self.old) }
    }
}

impl Search {
    pub(super) fn run(&self, deliver: &dyn Fn(Product)) -> Option<Product> {
        let batch = |files| Product::Found { search: self.id, files };
        let (mut files, mut since, mut any_hit) = (Vec::new(), Instant::now(), false);
        for file in (self.first..self.diff.files.len()).chain(0..self.first) {
            let pattern = self.pattern.upgrade()?;
            let content = self.diff.contents.load(self.diff.files.get(file)?, self.whitespace);
            let revealed = self.revealed.get(&file).map_or(&[][..], Vec::as_slice);
            let hits =
                content.text().map(|text| hits(text, revealed, &pattern)).unwrap_or_default();
            // The user is waiting for the first hit; the rest only complete the count.
            let is_awaited = !hits.is_empty() && !any_hit;
            any_hit |= !hits.is_empty() && file != self.first;
            files.push((file, hits));
            if is_awaited || since.elapsed() > BATCH {
                deliver(batch(std::mem::take(&mut files)));
                since = Instant::now();
            }
        }
        Some(batch(files))
    }
}

fn hits(text: &TextDiff, revealed: &[Range<u32>], pattern: &Regex) -> Vec<Hit> {
    let shown =
        text.hunks(CONTEXT_LINES).into_iter().map(|hunk| hunk.new).chain(revealed.iter().cloned());
    let new =
        shown.flat_map(|lines| lines.start..lines.end.min(text.new.line_count())).map(Hit::on_new);
    let old = text
        .changes
        .iter()
        .flat_map(|change| change.old.clone().map(|old| Hit { new: change.new.start, old }));
    let matches = |hit: &Hit| {
        let (side, index) = hit.line();
        text.text(side).is_known(index) && pattern.is_match(text.text(side).line(index))
    };
    let mut hits: Vec<Hit> = new.chain(old).filter(matches).collect();
    hits.sort_unstable();
    hits.dedup();
    hits
}
