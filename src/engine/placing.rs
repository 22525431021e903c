//! Finds each thread's place in a diff.

use std::collections::BTreeMap;

use crate::{
    agent::map_in_parallel,
    model::{Anchor, Diff, FileChange, FileDiff, Place, Placed, Revision, Side, Thread},
};

/// One thread's place in a diff.
pub(super) struct Found {
    pub place: Place,
    /// Whether the quoted lines are among those that the diff adds or removes.
    pub is_changed: bool,
    /// The anchor as it would be taken now, if its code has new neighbours or a new path.
    pub fresher: Option<Anchor>,
}

/// The place of an anchor that was taken from this very diff.
pub(super) fn as_anchored(diff: &Diff, anchor: &Anchor) -> Place {
    match (diff.file(&anchor.path), &anchor.span) {
        (None, _) => Place::Elsewhere,
        (Some(_), None) => Place::File,
        (Some(_), Some(span)) => Place::Lines(span.side, span.lines),
    }
}

/// Looks for each anchor, and loads each file once.
pub(super) fn find(diff: &Diff, anchors: &[&Anchor]) -> Vec<Found> {
    let mut by_file: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, anchor) in anchors.iter().enumerate() {
        if let Some(file) = diff.position(&anchor.path) {
            by_file.entry(file).or_default().push(index);
        }
    }
    let elsewhere = |_| Found { place: Place::Elsewhere, is_changed: false, fresher: None };
    let mut found: Vec<Found> = anchors.iter().map(elsewhere).collect();
    let in_files = map_in_parallel(&Vec::from_iter(by_file), |(file, indexes)| {
        let file = &diff.files[*file];
        let loaded = diff.load(file);
        Vec::from_iter(indexes.iter().map(|&i| (i, find_in(file, &loaded, anchors[i]))))
    });
    for (index, in_file) in in_files.into_iter().flatten() {
        found[index] = in_file;
    }
    found
}

/// Places `threads`, looking only for those that `known` has no answer for. Also returns the
/// indexes of the threads whose anchors it renewed.
///
/// Only the working tree renews anchors: it is where the code goes on changing, and an anchor
/// that keeps up with it outlasts any number of small edits.
pub(super) fn place(
    diff: &Diff,
    threads: Vec<Thread>,
    known: impl Fn(&Thread) -> Option<Place>,
) -> (Vec<Placed>, Vec<usize>) {
    let known: Vec<Option<Place>> = threads.iter().map(known).collect();
    let unknown = threads.iter().zip(&known).filter(|(_, place)| place.is_none());
    let anchors: Vec<&Anchor> = unknown.map(|(thread, _)| &thread.anchor).collect();
    let mut found = find(diff, &anchors).into_iter();
    let mut renewed = Vec::new();
    let placed =
        threads.into_iter().zip(known).enumerate().filter_map(|(index, (thread, known))| {
            let mut placed = Placed { thread, place: known.unwrap_or(Place::Elsewhere) };
            if known.is_none() {
                let found = found.next()?;
                placed.place = found.place;
                if let Some(anchor) = found.fresher.filter(|_| diff.new == Revision::Worktree) {
                    placed.thread.anchor = anchor;
                    renewed.push(index);
                }
            }
            Some(placed)
        });
    (placed.collect(), renewed)
}

fn find_in(file: &FileChange, loaded: &FileDiff, anchor: &Anchor) -> Found {
    let place = anchor.place(loaded);
    let (is_changed, now) = match (place, loaded.text()) {
        (Place::Lines(side, lines), Some(text)) => {
            let quoted = lines.indexes();
            let is_changed = text.changes.iter().any(|change| {
                let changed = if side == Side::Old { &change.old } else { &change.new };
                changed.start.max(quoted.start) < changed.end.min(quoted.end)
            });
            (is_changed, Anchor::lines(file.path.clone(), side, lines, text.text(side)))
        }
        (Place::File, _) => (false, Some(Anchor::file(file.path.clone()))),
        _ => (false, None),
    };
    Found { place, is_changed, fresher: now.filter(|now| now != anchor) }
}
