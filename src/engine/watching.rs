//! Tells the worker when the files or the store change.

use std::{mem, sync::mpsc::Sender};

use jiff::Timestamp;

use super::{
    Message,
    failure::{Failure, Result},
    view::View,
};
use crate::{
    git::{self, Repo},
    model::{Diff, Revision},
    store::{self, News, Store},
};

pub(super) struct Watching {
    worker: Sender<Message>,
    is_paused: bool,
    /// While reloads are held: whether one is due.
    held: Option<bool>,
    files: Option<git::Watcher>,
    /// With the store's generation when it was last read.
    store: Option<(store::Watcher, i64)>,
    /// When the threads that are shown were last compared with the store.
    compared: Timestamp,
}

impl Watching {
    pub fn new(worker: Sender<Message>) -> Self {
        Self {
            worker,
            is_paused: false,
            held: None,
            files: None,
            store: None,
            compared: Timestamp::UNIX_EPOCH,
        }
    }

    pub fn has_files(&self) -> bool {
        self.files.is_some()
    }

    pub fn has_store(&self) -> bool {
        self.store.is_some()
    }

    /// Watches `repo`, or with none, pauses. Returns true if that ends a pause.
    pub fn files(&mut self, repo: Option<&Repo>) -> Result<bool> {
        let was_paused = mem::replace(&mut self.is_paused, repo.is_none());
        let worker = self.worker.clone();
        self.files = match (repo, self.files.take()) {
            (None, _) => None,
            (Some(_), Some(running)) => Some(running),
            (Some(repo), None) => {
                Some(repo.watch(move || drop(worker.send(Message::FilesChanged)))?)
            }
        };
        Ok(was_paused && !self.is_paused)
    }

    /// Returns true if a reload has been put off.
    pub fn hold(&mut self, holds: bool) -> bool {
        mem::replace(&mut self.held, holds.then_some(false)) == Some(true)
    }

    /// Notes that a reload is due, if it must wait.
    pub fn puts_off(&mut self) -> bool {
        self.held.as_mut().map(|is_due| *is_due = true).is_some()
    }

    pub fn store(&mut self, store: &Store) -> Result<()> {
        let worker = self.worker.clone();
        let watcher = store.watch(move |news| {
            let _ = worker.send(match news {
                News::Reviews => Message::StoreChanged,
                News::Runs => Message::RunsChanged,
            });
        });
        let watcher = watcher.map_err(|error| {
            Failure::new(format!("cannot watch for threads from other processes: {error}"))
        })?;
        self.store = Some((watcher, store.generation()?));
        Ok(())
    }

    /// Whether this process has shown all that it has written. Most of what it hears from the store
    /// is the echo of a key, and reading every thread again would hold up the next one.
    pub fn shows_own_writes(&mut self, view: &View, store: &Store) -> Result<bool> {
        let since = mem::replace(&mut self.compared, Timestamp::now());
        let (count, written) = store.latest_threads(&view.review, since)?;
        Ok(since <= self.compared && view.board.is_settled_with(count, &written))
    }

    /// Whether another process has written since this was last asked.
    pub fn others_wrote(&mut self, store: &Store) -> Result<bool> {
        let now = store.generation()?;
        Ok(self.store.as_mut().is_some_and(|(_, seen)| mem::replace(seen, now) != now))
    }
}

/// Whether the files changed after `diff` was opened, as they may before a watcher has started.
pub(super) fn is_stale(repo: &Repo, diff: &Diff) -> bool {
    let is_same = |fresh: Diff| {
        fresh.files == diff.files
            && fresh.old == diff.old
            && diff.files.iter().all(|file| diff.contents.is_current(file))
    };
    matches!(diff.new, Revision::Worktree | Revision::Index)
        && !repo.open(&diff.target).is_ok_and(is_same)
}
