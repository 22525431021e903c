//! One SQLite database for each project, shared by its worktrees, clones and processes.

mod archive;
mod drafts;
mod error;
mod files;
mod marks;
mod open;
mod patches;
mod plans;
mod pulls;
mod runs;
mod scorebook;
mod stats;
mod talks;
mod threads;
mod workflows;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use jiff::Timestamp;
use rusqlite::{Connection, Transaction};

use error::Result;

use crate::model::Locked;
pub use error::StoreError;
pub use files::{Lock, News, Watcher, lock};
pub use open::ProjectKey;
pub use patches::{Recorded, Stage};
pub use pulls::{Heard, Merge, Remembered};
pub use runs::Fingerprint;
pub use scorebook::{Batch, Reading, Scorebook, TABLES, figure};
pub use threads::{Author, Stray};

/// Every call is one short transaction, so clones can be used from any thread.
#[derive(Clone)]
pub struct Store {
    db: Arc<Mutex<Connection>>,
    /// None for a store in memory.
    dir: Option<PathBuf>,
    /// The folder of the store that this is a copy of.
    copied_from: Option<PathBuf>,
}

/// Which of a project's reviews is meant, and from where it is seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReviewKey {
    /// Stored, so the forms must not change: `branch:main`.
    pub name: String,
    pub worktree: PathBuf,
    /// Set when the change is in no branch yet, so that what is said about it can follow it.
    pub loose: Option<Loose>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loose {
    /// The commit that the work is compared with; none before the first one.
    pub base: Option<String>,
}

impl Store {
    /// A number that changes whenever another process has written.
    pub fn generation(&self) -> Result<i64> {
        Ok(self.db().pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        // A transaction rolls back as a panic unwinds, so the connection is still sound.
        self.db.locked()
    }

    /// Runs `change` with the write lock held from its first read, then tells other processes.
    fn write<T>(&self, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.write_as(News::Reviews, change)
    }

    fn write_as<T>(&self, news: News, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut db = self.db();
        let tx = db.transaction()?;
        let value = change(&tx)?;
        tx.commit()?;
        self.announce(news);
        Ok(value)
    }
}

impl ReviewKey {
    /// Starts the name of a branch's review.
    pub const BRANCH: &str = "branch:";

    pub fn of_branch(branch: &str) -> String {
        format!("{}{branch}", Self::BRANCH)
    }

    fn worktree(&self) -> &[u8] {
        self.worktree.as_os_str().as_encoded_bytes()
    }

    fn worktree_if_loose(&self) -> Option<&[u8]> {
        self.loose.as_ref().map(|_| self.worktree())
    }
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn days_ago(days: i64) -> i64 {
    now() - days * 24 * 60 * 60 * 1000
}
