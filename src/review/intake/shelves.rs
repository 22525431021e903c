//! The claims of one file, kept so that a newcomer meets only the few that can concern it.

use std::collections::HashMap;

use super::claim::{Claim, DRIFT};
use crate::model::{Lines, MarkKey, Origin, Place};

/// Lines to a shelf.
const STRETCH: u32 = 8;
/// A claim on more shelves than this goes on [`Shelf::Anywhere`] instead.
const MOST_STRETCHES: u32 = 32;

#[derive(Default)]
pub struct Shelves(HashMap<Shelf, Vec<usize>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shelf {
    All,
    /// Where the code is, or was last seen.
    Stretch(u32),
    /// Claims on the whole file, or on much of it.
    Anywhere,
    /// Code that is gone, by its hash.
    Lost(u64),
    /// Claims with no lines, by the hash of their reason, which names the line that was reported.
    Reason(u64),
}

impl Shelves {
    pub fn add(&mut self, index: usize, claim: &Claim) {
        let mut put = |shelf| self.0.entry(shelf).or_default().push(index);
        put(Shelf::All);
        match claim.placed.lines().map(|lines| stretches(lines, 0)) {
            Some(Some(stretches)) => stretches.for_each(&mut put),
            // It stands for nothing, and a linter's report may have thousands.
            None if claim.is_refused() => {}
            _ => put(Shelf::Anywhere),
        }
        if claim.placed.place == Place::Outdated {
            put(Shelf::Lost(hash(claim.code())));
        }
        if let (None, Some(reason)) = (claim.placed.lines(), &claim.thread().reason) {
            put(Shelf::Reason(hash(reason)));
        }
    }

    /// Holds every claim that has a [`Claim::site`] for `new` and was not refused.
    pub fn around(&self, new: &Claim) -> Vec<usize> {
        match new.placed.lines().and_then(|lines| stretches(lines, DRIFT)) {
            Some(near) => self.read(near.chain([Shelf::Anywhere, Shelf::Lost(hash(new.code()))])),
            None => self.read([Shelf::All]),
        }
    }

    /// Holds every claim that is on the lines of `new`, or has none and the same reason. An agent's
    /// reason may differ from one run to the next, so its refused finding meets all.
    pub fn at_place_of(&self, new: &Claim) -> Vec<usize> {
        let thread = new.thread();
        let reason = thread.reason.as_deref().map(|reason| Shelf::Reason(hash(reason)));
        match new.placed.lines().map(|lines| stretches(lines, 0)) {
            _ if new.is_refused() && matches!(thread.origin, Origin::Agent { .. }) => {
                self.read([Shelf::All])
            }
            Some(Some(here)) => self.read(here.chain([Shelf::Anywhere]).chain(reason)),
            Some(None) => self.read([Shelf::All]),
            None => self.read(reason),
        }
    }

    /// In order, and each once.
    fn read(&self, shelves: impl IntoIterator<Item = Shelf>) -> Vec<usize> {
        let lists = shelves.into_iter().filter_map(|shelf| self.0.get(&shelf));
        let mut indexes = Vec::from_iter(lists.flatten().copied());
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }
}

/// The shelves within `reach` of `lines`. None if they are too many.
fn stretches(lines: Lines, reach: u32) -> Option<impl Iterator<Item = Shelf>> {
    let first = lines.start.saturating_sub(reach) / STRETCH;
    let last = lines.end.saturating_add(reach) / STRETCH;
    (last.saturating_sub(first) < MOST_STRETCHES).then(|| (first..=last).map(Shelf::Stretch))
}

fn hash(text: &str) -> u64 {
    MarkKey::of(&[text.as_bytes()]).0
}
