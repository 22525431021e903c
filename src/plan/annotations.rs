//! Comments on a plan. They are threads of a review whose only file is `PLAN.md`.

use std::path::PathBuf;

use super::{Folder, PLAN_FILE, Plans, Result, snapshot::Snapshot};
use crate::{
    config::read_text,
    model::{
        Diff, FileEdit, Origin, Patch, Revision, State, Text, Thread, ThreadId, plan::Annotation,
    },
    store::{Author, ReviewKey},
    workflow::writers::diff_of,
};

/// Stored, so the form must not change.
pub fn review_name(plan: &str) -> String {
    format!("plan:{plan}")
}

impl Folder {
    /// The plan as a change that adds one file.
    pub fn diff(&self) -> Result<Diff> {
        let text = read_text(&self.path()).map_err(super::PlanError::of)?.unwrap_or_default();
        let edit =
            FileEdit { path: PLAN_FILE.into(), before: None, after: Some(text.into()), mode: None };
        let patch = Patch { title: format!("plan {}", self.id), edits: vec![edit], fixes: vec![] };
        // It is in no working tree, so nothing may stage it or take it for a project's own PLAN.md.
        Ok(Diff { old: Revision::Empty, new: Revision::Patch, ..diff_of(&patch) })
    }
}

impl Plans {
    /// Those that have not been worked in, in the order of their lines.
    pub(super) fn annotations(&self, plan: &Snapshot) -> Result<Vec<Annotation>> {
        let text = Text::from(plan.document.text.as_str());
        let annotation = |thread: Thread| {
            let span = thread.anchor.span.as_ref();
            let lines = span.and_then(|span| span.locate(&text));
            let replies = thread.replies.iter().map(|reply| reply.body.clone());
            let said = Vec::from_iter([thread.editable_text()].into_iter().chain(replies));
            Annotation {
                id: thread.id.to_string(),
                line: lines.map(|lines| lines.start),
                stale: span.is_some() && lines.is_none(),
                quote: span.map(|span| span.quote().into_owned()).unwrap_or_default(),
                text: said.join("\n\n"),
            }
        };
        let mut annotations =
            Vec::from_iter(self.open_threads(&plan.id)?.into_iter().map(annotation));
        annotations.sort_by_key(|annotation| annotation.line);
        Ok(annotations)
    }

    /// Resolves those of `worked_in` that nobody has edited or answered since.
    pub(super) fn acknowledge(&self, plan: &Snapshot, worked_in: &[Annotation]) -> Result<usize> {
        let mut now = self.annotations(plan)?;
        now.retain(|it| worked_in.iter().any(|done| done.id == it.id && done.text == it.text));
        let ids = self.open_threads(&plan.id)?.into_iter().map(|thread| thread.id);
        let is_done = |id: &ThreadId| now.iter().any(|it| it.id == id.to_string());
        let ids = Vec::from_iter(ids.filter(is_done));
        self.store
            .change_threads(&ids, Author::Program, |thread, _| thread.state = State::Resolved)?;
        Ok(ids.len())
    }

    /// Deleting a plan's folder leaves its annotations in the store, for the next plan of that id.
    pub(super) fn forget_annotations(&self, plan: &str) -> Result<()> {
        let review = review_key(plan);
        let threads = self.store.threads(&review)?;
        for thread in threads.iter().filter(|thread| thread.origin == Origin::User) {
            self.store.delete_comment(&review, thread.id)?;
        }
        Ok(())
    }

    fn open_threads(&self, plan: &str) -> Result<Vec<Thread>> {
        let mut threads = self.store.threads(&review_key(plan))?;
        threads.retain(|thread| thread.state.is_open());
        Ok(threads)
    }
}

fn review_key(plan: &str) -> ReviewKey {
    ReviewKey { name: review_name(plan), worktree: PathBuf::new(), loose: None }
}
