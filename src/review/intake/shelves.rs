//! The claims of one file, kept so that a newcomer meets only the few that can concern it.

use std::collections::HashMap;

use super::claim::{Claim, DRIFT};
use crate::model::{Lines, MarkKey, Origin, Place};

/// Lines to a shelf.
const STRETCH: u32 = 8;
/// A claim on more shelves than this goes on [`Shelf::Anywhere`] instead.
const MOST_STRETCHES: u32 = 32;
/// Claims to a shelf. Later ones, as on the one line of a minified file, meet only their repeats.
const ROOM: usize = 100;

#[derive(Default)]
pub struct Shelves {
    open: HashMap<Shelf, Vec<usize>>,
    /// What a shelf had no room for, by its words.
    surplus: HashMap<(Shelf, MarkKey), Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shelf {
    All,
    /// Where the code is, or was last seen.
    Stretch(u32),
    /// Claims on the whole file, or on much of it.
    Anywhere,
    /// Code that is gone, by its hash.
    Lost(MarkKey),
    /// Claims with no lines, by the hash of their reason, which names the line that was reported.
    Reason(MarkKey),
}

impl Shelves {
    pub fn add(&mut self, index: usize, claim: &Claim) {
        let mut put = |shelf| match self.open.entry(shelf).or_default() {
            open if open.len() < ROOM => open.push(index),
            _ => claim
                .word_keys()
                .for_each(|key| self.surplus.entry((shelf, key)).or_default().push(index)),
        };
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

    /// Among these are the claims that have a [`Claim::site`] for `new` and were not refused.
    pub fn around(&self, new: &Claim) -> Vec<usize> {
        match new.placed.lines().and_then(|lines| stretches(lines, DRIFT)) {
            Some(near) => {
                self.read(new, near.chain([Shelf::Anywhere, Shelf::Lost(hash(new.code()))]))
            }
            None => self.read(new, [Shelf::All, Shelf::Anywhere]),
        }
    }

    /// Among these are the claims on the lines of `new`, and those with none and the same reason.
    /// An agent's reason may differ from one run to the next, so its refused finding meets all.
    pub fn at_place_of(&self, new: &Claim) -> Vec<usize> {
        let thread = new.thread();
        let reason = thread.reason.as_deref().map(|reason| Shelf::Reason(hash(reason)));
        match new.placed.lines().map(|lines| stretches(lines, 0)) {
            _ if new.is_refused() && matches!(thread.origin, Origin::Agent { .. }) => {
                self.read(new, [Shelf::All])
            }
            Some(Some(here)) => self.read(new, here.chain([Shelf::Anywhere]).chain(reason)),
            Some(None) => self.read(new, [Shelf::All]),
            None => self.read(new, reason),
        }
    }

    /// In order, and each once.
    fn read(&self, new: &Claim, shelves: impl IntoIterator<Item = Shelf>) -> Vec<usize> {
        let mut indexes = Vec::new();
        for (shelf, open) in shelves.into_iter().filter_map(|it| self.open.get_key_value(&it)) {
            indexes.extend(open);
            if open.len() == ROOM {
                let surplus = new.word_keys().filter_map(|key| self.surplus.get(&(*shelf, key)));
                indexes.extend(surplus.flatten());
            }
        }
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

fn hash(text: &str) -> MarkKey {
    MarkKey::of(&[text.as_bytes()])
}
