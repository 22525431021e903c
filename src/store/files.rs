//! The files beside the database: locks between processes, and the one that announces a change.

use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    path::Path,
};

use notify::{
    EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode},
};

use super::{Result, Store, StoreError};

/// Written after each commit. The database's own files change before a commit can be read.
const CHANGED: &str = "changed";
/// The same for runs, which change too often to have every thread read again.
const RUNS_CHANGED: &str = "runs-changed";
/// Locked, shared, by every running review.
const REVIEWING: &str = "reviewing.lock";
const EDITING: &str = "editing.lock";

/// Held until it is dropped or its process dies.
pub struct Lock(Option<File>);

/// What has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    /// Threads or marks were written, or a review has ended.
    Reviews,
    Runs,
}

/// Stops on drop.
pub struct Watcher {
    _notifications: Option<RecommendedWatcher>,
}

impl Store {
    /// Calls `changed` when a process, this one included, has news.
    pub fn watch(&self, changed: impl Fn(News) + Send + 'static) -> notify::Result<Watcher> {
        let Some(dir) = &self.dir else { return Ok(Watcher { _notifications: None }) };
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let Ok(event) = event else { return };
                let is_on = |name: &str| event.paths.iter().any(|path| path.ends_with(name));
                match event.kind {
                    // A killed review announces nothing, but the system closes its lock.
                    EventKind::Access(AccessKind::Close(AccessMode::Write)) if is_on(REVIEWING) => {
                        changed(News::Reviews);
                    }
                    EventKind::Access(_) => {}
                    _ => [News::Reviews, News::Runs]
                        .into_iter()
                        .filter(|news| is_on(news.file()) || event.need_rescan())
                        .for_each(&changed),
                }
            })?;
        watcher.watch(dir, RecursiveMode::NonRecursive)?;
        Ok(Watcher { _notifications: Some(watcher) })
    }

    /// Shows other processes that a review is running.
    pub fn lock_for_review(&self) -> Result<Lock> {
        self.dir
            .as_ref()
            .map_or(Ok(Lock(None)), |dir| lock(&dir.join(REVIEWING), File::lock_shared))
    }

    /// Lets one process at a time apply, undo or recover a patch.
    pub fn lock_for_editing(&self) -> Result<Lock> {
        self.dir.as_ref().map_or(Ok(Lock(None)), |dir| lock(&dir.join(EDITING), File::lock))
    }

    /// Keeps reviews from starting, unless one is running.
    pub(super) fn lock_out_reviews(&self) -> Option<Lock> {
        match File::open(self.dir.as_ref()?.join(REVIEWING)) {
            Ok(file) => file.try_lock().ok().map(|()| Lock(Some(file))),
            Err(_) => Some(Lock(None)),
        }
    }

    pub(super) fn announce(&self, news: News) {
        if let Some(dir) = &self.dir {
            // Without this, other cockpits see the change at their next reload.
            let _ = open_private(&dir.join(news.file())).and_then(|mut file| file.write_all(b"\n"));
        }
    }
}

impl News {
    fn file(self) -> &'static str {
        match self {
            Self::Reviews => CHANGED,
            Self::Runs => RUNS_CHANGED,
        }
    }
}

impl Lock {
    /// For when there is nothing to lock, or it is held some other way.
    pub fn none() -> Self {
        Self(None)
    }

    /// The lock lasts until this file is closed by every process that has it.
    pub fn into_file(mut self) -> Option<File> {
        self.0.take()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child that is between fork and exec would otherwise keep the lock a moment longer.
        let _ = self.0.as_ref().map(File::unlock);
    }
}

/// Opens `path`, creating it if need be, and locks it as `how` does.
pub fn lock(path: &Path, how: fn(&File) -> io::Result<()>) -> Result<Lock> {
    let locked = open_private(path).and_then(|file| how(&file).map(|()| Lock(Some(file))));
    locked.map_err(unwritable(path))
}

/// Opens a file for writing, and creates it for this user alone.
pub(super) fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

pub(super) fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |cause| match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => StoreError::Full,
        _ => StoreError::Unwritable { path: path.to_owned(), cause },
    }
}
