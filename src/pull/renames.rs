//! A file that a pull request adds and then renames has only its last name in the diff.

use std::collections::HashMap;

use super::Open;
use crate::model::{Anchor, Target, Thread, ThreadId};

impl Open {
    /// Gives each thread the name that its file has now, from the one that it had at the head
    /// beside it. Returns the anchors that have changed.
    pub(super) fn follow_renames<'a>(
        &self,
        threads: impl Iterator<Item = (&'a str, &'a mut Thread)>,
    ) -> Vec<(ThreadId, Anchor)> {
        let (head, mut pushes, mut moves) = (&self.pull.head.commit, HashMap::new(), Vec::new());
        for (then, Thread { id, anchor, .. }) in threads {
            if then == head || anchor.is_whole() || self.diff.file(&anchor.path).is_some() {
                continue;
            }
            let since = pushes.entry(then).or_insert_with(|| {
                self.repo.open_commits(&Target::default(), String::new(), then, head).ok()
            });
            let file = since.as_ref().and_then(|since| since.file(&anchor.path));
            if let Some(file) = file.filter(|file| file.path != anchor.path) {
                anchor.path.clone_from(&file.path);
                moves.push((*id, anchor.clone()));
            }
        }
        moves
    }
}
