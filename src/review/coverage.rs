//! Keeps the status of every file, and reports progress as it changes.

use std::sync::{Arc, Mutex, MutexGuard};

use super::{Update, job::Report};
use crate::{
    agent::{Activity, Halt},
    model::{Coverage, CoverageStatus, Diff, FileChange, Locked, Progress, visible_line},
};

pub(super) struct Tracker {
    report: Report,
    state: Mutex<State>,
}

struct State {
    files: Vec<Coverage>,
    /// For each file, the pieces that are not yet reviewed or given up.
    waiting: Vec<usize>,
    progress: Progress,
}

impl Tracker {
    /// Every file starts as failed, so that no path through the pipeline can leave one looking
    /// clean that was not read.
    pub fn new(diff: &Diff, report: Report) -> Arc<Self> {
        let unread = |file: &FileChange| Coverage {
            path: file.path.clone(),
            status: CoverageStatus::Failed,
            reason: Some(Halt::Cancelled.to_string()),
        };
        let files = diff.files.iter().map(unread).collect();
        let waiting = vec![0; diff.files.len()];
        Arc::new(Self {
            report,
            state: State { files, waiting, progress: Progress::default() }.into(),
        })
    }

    /// Settles a file that no reviewer will see.
    pub fn leave_out(&self, file: usize, status: CoverageStatus, reason: &str) {
        let file = &mut self.state().files[file];
        (file.status, file.reason) = (status, Some(visible_line(reason).into_owned()));
    }

    /// Counts a file as under review, with `waiting` pieces that the cache does not have.
    pub fn expect(&self, file: usize, waiting: usize) {
        let mut state = self.state();
        let status = if waiting == 0 { CoverageStatus::Cached } else { CoverageStatus::Reviewed };
        (state.files[file].status, state.files[file].reason) = (status, None);
        state.waiting[file] = waiting;
        state.progress.total += 1;
        state.progress.done += usize::from(waiting == 0);
    }

    /// Records the end of one piece of each of `files`, with the reason if it failed.
    pub fn settle(&self, files: impl Iterator<Item = usize>, failure: Option<&str>) {
        let mut state = self.state();
        for index in files {
            let file = &mut state.files[index];
            if let Some(reason) = failure.filter(|_| file.status != CoverageStatus::Failed) {
                (file.status, file.reason) = (CoverageStatus::Failed, Some(reason.to_owned()));
            }
            state.waiting[index] -= 1;
            match (state.waiting[index], state.files[index].status) {
                (0, CoverageStatus::Failed) => state.progress.failed += 1,
                (0, _) => state.progress.done += 1,
                _ => {}
            }
        }
        (self.report)(Update::Progress(state.progress.clone()));
    }

    pub fn status(&self, file: usize) -> CoverageStatus {
        self.state().files[file].status
    }

    pub fn observe(&self, activity: Activity) {
        let mut state = self.state();
        match activity {
            Activity::Notice(notice) => return (self.report)(Update::Notice(notice)),
            Activity::Doing(doing) => state.progress.activity = doing,
            Activity::Spent(total) => state.progress.usage = total,
        }
        (self.report)(Update::Progress(state.progress.clone()));
    }

    /// Every file's status and, if any failed, one line that says so.
    pub fn conclude(&self) -> (Vec<Coverage>, Option<String>) {
        let files = self.state().files.clone();
        let failed: Vec<_> = files.iter().filter(|f| f.status == CoverageStatus::Failed).collect();
        let incomplete = failed.first().map(|first| {
            let reason = first.reason.as_deref().unwrap_or_default().trim_end_matches('.');
            let which = match failed.len() {
                1 => format!("{} was", visible_line(&first.path.to_text())),
                count => format!("{count} of {} files were", files.len()),
            };
            format!("{which} not reviewed: {reason}. Review again to do only what is left")
        });
        (files, incomplete)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.locked()
    }
}
