//! Finds each thread's place in a diff. Every function here loads a file at most once.

use std::collections::BTreeMap;

use crate::{
    agent::map_in_parallel,
    model::{Anchor, Diff, FileChange, FileDiff, Place, Placed, Thread},
};

/// One anchor's place in a diff.
pub struct Found {
    pub place: Place,
    /// Whether the quoted lines are among those that the diff adds or removes.
    pub is_changed: bool,
    /// The anchor as it would be taken now, if its code has new neighbours or a new path.
    pub fresher: Option<Anchor>,
}

/// Leaves the anchors as they are.
pub fn place(diff: &Diff, threads: Vec<Thread>) -> Vec<Placed> {
    let found = find(diff, threads.iter().map(|thread| &thread.anchor));
    threads.into_iter().zip(found).map(|(thread, it)| Placed { thread, place: it.place }).collect()
}

/// As [`place`], and anchors each thread afresh. An outdated one only follows its file.
pub fn reanchor(diff: &Diff, threads: Vec<Thread>) -> Vec<Placed> {
    let found = find(diff, threads.iter().map(|thread| &thread.anchor));
    let renew = |(mut thread, found): (Thread, Found)| {
        if let Some(anchor) = found.fresher {
            thread.anchor = anchor;
        } else if let Some(file) = diff.file(&thread.anchor.path) {
            thread.anchor.path.clone_from(&file.path);
        }
        Placed { thread, place: found.place }
    };
    threads.into_iter().zip(found).map(renew).collect()
}

/// One for each of `anchors`, in their order.
pub fn find<'a>(diff: &Diff, anchors: impl IntoIterator<Item = &'a Anchor>) -> Vec<Found> {
    let (mut found, mut by_file) = (Vec::new(), BTreeMap::<usize, Vec<_>>::new());
    for (index, anchor) in anchors.into_iter().enumerate() {
        found.push(Found { place: Place::Elsewhere, is_changed: false, fresher: None });
        if let Some(file) = diff.position(&anchor.path) {
            by_file.entry(file).or_default().push((index, anchor));
        }
    }
    let in_files = map_in_parallel(&Vec::from_iter(by_file), |(file, anchors)| {
        let file = &diff.files[*file];
        let loaded = diff.load(file);
        Vec::from_iter(anchors.iter().map(|(index, it)| (*index, find_in(file, &loaded, it))))
    });
    for (index, in_file) in in_files.into_iter().flatten() {
        found[index] = in_file;
    }
    found
}

fn find_in(file: &FileChange, loaded: &FileDiff, anchor: &Anchor) -> Found {
    let place = anchor.place(loaded);
    let (is_changed, now) = match (place, loaded.text()) {
        (Place::Lines(side, lines), Some(text)) => (
            text.touches(side, lines),
            Anchor::lines(file.path.clone(), side, lines, text.text(side)),
        ),
        (Place::File, _) => (false, Some(Anchor::file(file.path.clone()))),
        _ => (false, None),
    };
    Found { place, is_changed, fresher: now.filter(|now| now != anchor) }
}
