//! Tells whether a receipt is for the change that is open now.

use std::sync::{Arc, OnceLock};

use crate::{
    agent::map_in_parallel,
    model::{Contents, Diff, FileChange, FileDiff, MarkKey, Whitespace},
    store::Fingerprint,
};

/// Notes each file as a review first reads it. Reading them again afterwards would cost as much
/// once more, and could see edits that the review did not.
pub(super) struct Witness {
    diff: Arc<Diff>,
    digests: Vec<OnceLock<u64>>,
}

impl Witness {
    pub fn new(diff: Arc<Diff>) -> Arc<Self> {
        Arc::new(Self { digests: vec![OnceLock::new(); diff.files.len()], diff })
    }

    /// The same diff, read through this witness.
    pub fn diff(self: &Arc<Self>) -> Arc<Diff> {
        Arc::new(Diff { contents: self.clone(), ..Diff::clone(&self.diff) })
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let contents = self.digests.iter().map(|digest| digest.get().copied()).collect();
        Fingerprint { paths: paths(&self.diff), contents }
    }
}

impl Contents for Witness {
    fn load(&self, file: &FileChange, whitespace: Whitespace) -> FileDiff {
        let loaded = self.diff.contents.load(file, whitespace);
        if let Some(index) = self.diff.position(&file.path) {
            self.digests[index].get_or_init(|| digest(file, &loaded));
        }
        loaded
    }

    fn is_current(&self, file: &FileChange) -> bool {
        self.diff.contents.is_current(file)
    }
}

pub(super) fn matches(fingerprint: &Fingerprint, diff: &Diff) -> bool {
    if fingerprint.paths != paths(diff) {
        return false;
    }
    let differs = OnceLock::new();
    map_in_parallel(
        &Vec::from_iter(diff.files.iter().zip(&fingerprint.contents)),
        |(file, seen)| {
            if differs.get().is_none()
                && seen.is_some_and(|it| it != digest(file, &diff.load(file)))
            {
                let _ = differs.set(());
            }
        },
    );
    differs.get().is_none()
}

fn paths(diff: &Diff) -> u64 {
    MarkKey::of(&Vec::from_iter(diff.files.iter().map(|file| file.path.as_bytes()))).0
}

fn digest(file: &FileChange, loaded: &FileDiff) -> u64 {
    match loaded.text() {
        Some(text) => MarkKey::of(&[text.old.bytes(), text.new.bytes()]).0,
        None => loaded.mark_keys(file).last().map_or(0, |key| key.0),
    }
}
