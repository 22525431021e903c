//! Findings that were told apart when they were raised, and have since come to the same place, as
//! when a fix is undone.

use std::collections::HashMap;

use super::failure::Result;
use crate::{
    model::{Place, Placed, State, Thread, Verification},
    review::intake,
    store::{Author, Store},
};

/// Drops each finding that nobody has touched and that another repeats word for word.
pub(super) fn merge(store: &Store, threads: &mut [Placed]) -> Result<()> {
    for (copy, survivor) in pairs(threads) {
        let (id, survivor) = (threads[copy].thread.id, threads[survivor].thread.clone());
        // Asked first, since even a write that changes nothing makes other processes read again.
        if store.is_undecided(id)? {
            let merge = |thread: &mut Thread, decided: bool| {
                if !decided {
                    intake::merge(thread, &survivor);
                }
            };
            for merged in store.change_threads(&[id], Author::Program, merge)? {
                threads[copy].thread = merged;
            }
        }
    }
    Ok(())
}

/// Indexes of a copy, and of the thread that stands for it.
fn pairs(threads: &[Placed]) -> Vec<(usize, usize)> {
    let is_untouched = |index: &usize| {
        let thread = &threads[*index].thread;
        thread.is_untouched() && thread.verification != Verification::Checking
    };
    let mut alike = HashMap::<_, Vec<usize>>::new();
    for (index, Placed { thread, place }) in threads.iter().enumerate() {
        let stands =
            thread.severity.is_some() && !matches!(thread.state, State::Dropped | State::Fixed);
        if let (Place::Lines(side, lines), true) = (place, stands) {
            let place = (&thread.anchor.path, *side, lines.start, lines.end);
            alike.entry((place, thread.origin.name(), &thread.title)).or_default().push(index);
        }
    }
    let mut pairs = Vec::new();
    for mut group in alike.into_values() {
        group.sort_by_key(is_untouched);
        let [first, others @ ..] = &group[..] else { continue };
        let is_same = |index: &usize| threads[*index].thread.body == threads[*first].thread.body;
        let copies = others.iter().filter(|index| is_untouched(index) && is_same(index));
        pairs.extend(copies.map(|copy| (*copy, *first)));
    }
    pairs
}
