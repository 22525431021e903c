//! Gets an agent's patch into the files exactly once, whenever the process dies.

use std::collections::HashSet;

use super::{Go, Outcome, commit};
use crate::{
    model::{Patch, RepoPath, plan::StepStatus},
    plan::{
        document::{Phase, Task},
        folder::hash,
        state::{PatchRecord, PhaseRecord},
    },
    workflow::writers::{Context, WriteError, approve},
    worktree,
};

impl Go<'_> {
    /// Records the part of `patch` that the user approves, applies it, and completes its task.
    pub(super) async fn land(
        &self,
        cx: &Context,
        phase: &str,
        task: Option<&str>,
        patch: Patch,
    ) -> Outcome {
        let approved = approve(cx, patch).await?;
        let patch = approved.ok_or(WriteError::Incomplete("its patch was rejected".to_owned()))?;
        let plan = self.folder.read()?;
        if !plan.document.is_broken() {
            super::check_branch(&plan, &cx.repo)?;
        }
        if self.commits {
            commit::check_untouched(&plan, phase, &patch, cx)?;
        }
        let kept = self.folder.keep(&patch, task)?;
        self.record(phase, |record| record.patches.push(kept.clone()))?;
        let paths = Vec::from_iter(patch.edits.iter().map(|edit| edit.path.to_text().into_owned()));
        match cx.host.apply(patch, false).await {
            Ok(()) => self.record(phase, |record| confirm(record, &kept, true))?,
            Err(why) => {
                self.record(phase, |record| record.patches.retain(|it| *it != kept))?;
                return Err(WriteError::Failed(why));
            }
        }
        cx.host.doing(&format!("changed {}", paths.join(", ")));
        Ok(())
    }

    /// Squares the uncommitted phases with the files: after a kill, an `undo` or a `git restore`.
    pub(super) async fn recover_patches(&self) -> Outcome {
        let records = self.folder.read()?.state.phases;
        for record in records.iter().filter(|record| !record.status.is_done()) {
            for kept in record.patches.iter().filter(|kept| !kept.is_applied) {
                if kept.edits.iter().all(|edit| self.is_on_disk(&edit.path, &edit.before)) {
                    let patch = self.folder.patch(kept)?;
                    self.cx.host.apply(patch, false).await.map_err(WriteError::Failed)?;
                }
                let is_whole =
                    kept.edits.iter().all(|edit| self.is_on_disk(&edit.path, &edit.after));
                self.record(&record.id, |record| confirm(record, kept, is_whole))?;
            }
        }
        self.forget_undone()
    }

    /// A task whose patch has been taken back is to be done again, unless its phase is committed.
    fn forget_undone(&self) -> Outcome {
        let undone = self.folder.change(|plan| {
            let phases = &mut plan.state.phases;
            let first = phases.iter().rposition(|it| it.commit.is_some()).map_or(0, |at| at + 1);
            let (mut built_on, mut undone) = (HashSet::new(), Vec::new());
            let all_patches = phases[first..].iter().flat_map(|record| &record.patches);
            let mut so_far = Vec::from_iter(all_patches.flat_map(|patch| patch.edits.clone()));
            for record in phases[first..].iter_mut().rev() {
                for at in (0..record.patches.len()).rev() {
                    let edits = &record.patches[at].edits;
                    let was_once = |path: &RepoPath| {
                        so_far
                            .iter()
                            .any(|it| it.path == *path && self.is_on_disk(path, &it.before))
                    };
                    let is_back = edits.iter().all(|edit| {
                        !built_on.contains(&edit.path)
                            && !self.is_on_disk(&edit.path, &edit.after)
                            && was_once(&edit.path)
                    });
                    so_far.truncate(so_far.len() - edits.len());
                    if !is_back {
                        built_on.extend(edits.iter().map(|it| it.path.clone()));
                        continue;
                    }
                    record.status = StepStatus::Pending;
                    if let Some(task) = record.patches.remove(at).task {
                        record.tasks.remove(&task);
                        undone.push((record.id.clone(), task));
                    }
                }
            }
            let mark = |of: &Phase, task: &Task| match undone
                .iter()
                .any(|(phase, id)| *phase == of.id && *id == task.id)
            {
                true => StepStatus::Pending,
                false => task.mark,
            };
            plan.rewrite(plan.document.showing(&[], mark));
            Ok(undone)
        })?;
        undone.iter().rev().try_for_each(|(phase, task)| {
            let message =
                format!("{task}: its patch is no longer in the files, so it is done again");
            self.seat.say(&message);
            self.log("task", Some(phase), Some(task), &message)
        })
    }

    fn is_on_disk(&self, path: &RepoPath, contents: &Option<String>) -> bool {
        worktree::read(self.cx.repo.root(), path)
            .is_ok_and(|it| it.as_deref().map(hash) == *contents)
    }
}

/// A patch that is not whole in the files still makes them the phase's, but finishes no task.
fn confirm(record: &mut PhaseRecord, kept: &PatchRecord, is_whole: bool) {
    record.patches.iter_mut().filter(|it| *it == kept).for_each(|it| it.is_applied = true);
    if let Some(task) = kept.task.as_ref().filter(|_| is_whole) {
        let task = record.tasks.entry(task.clone()).or_default();
        (task.status, task.is_by_worker) = (StepStatus::Completed, true);
    }
}
