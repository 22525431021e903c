//! Serves the verbs of a review's life.

use std::{path::PathBuf, sync::Arc};

use super::desk::{Desk, worded};
use crate::{
    model::{Diff, Event, Reply, RunMode, Subject, Target, ThreadId},
    pull::Open,
    store::{Author, StoreError},
    workflow::lifecycle::Keeper,
};

impl Keeper for Desk {
    fn offer(&self, target: Target) {
        if self.mode == RunMode::Attended {
            self.board.emit(Event::Offered(target));
        }
    }

    fn seen_head(&self, open: &Open) -> Result<Option<String>, String> {
        worded(self.grounds(&open.diff).store.seen_head(&open.review_name()))
    }

    fn see_head(&self, open: &Open) -> Result<(), String> {
        worded(self.grounds(&open.diff).store.see_head(&open.review_name(), &open.pull.head.commit))
    }

    fn has_drafted_summary(&self, open: &Open) -> Result<bool, String> {
        let drafts = worded(self.grounds(&open.diff).store.drafts(&open.review(), |_, _| false))?;
        Ok(drafts.iter().any(|draft| matches!(draft.subject, Subject::Summary(_))))
    }

    fn draft_reply(&self, thread: ThreadId, reply: Reply) -> Result<(), String> {
        let is_replaced = |it: &Reply| it.is_undecided && it.origin.name() == reply.origin.name();
        let drafted = self.store.change_threads(&[thread], Author::Program, |thread, _| {
            thread.replies.retain(|earlier| !is_replaced(earlier));
            thread.replies.push(reply.clone());
        });
        match drafted {
            Err(StoreError::NoThread(_)) => Ok(()),
            drafted => worded(drafted).map(drop),
        }
    }

    fn archive(&self, diff: &Diff, name: &str, text: &str) -> Result<PathBuf, String> {
        let written = self.grounds(diff).store.write_archive(name, text);
        written.map_err(|error| format!("cannot write {name}.md in the data directory: {error}"))
    }

    fn retire(&self, diff: Arc<Diff>, threads: &[ThreadId]) -> Result<(), String> {
        let (view, store) = worded(self.view(diff, drop))?;
        worded(store.retire(&view.review, threads))
    }
}
