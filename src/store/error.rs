//! What can go wrong with the store, in words that say what to do.

use std::{io, path::PathBuf};

use rusqlite::ErrorCode;

use crate::model::{RunId, ThreadId};

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Each message is complete: there is no further source to print.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no home folder to keep records in; set REVDECK_DATA_DIR")]
    NoHome,
    #[error("cannot write to {}: {cause}; set REVDECK_DATA_DIR to a writable folder", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{} was written by a newer revdeck; upgrade to use it", .0.display())]
    Newer(PathBuf),
    #[error("{} is damaged; move it away to start afresh", .0.display())]
    Damaged(PathBuf),
    #[error("the disk that holds revdeck's records is full; free some space")]
    Full,
    #[error("the disk that holds revdeck's records fails, or you are over a quota on it; check it")]
    Disk,
    #[error("another process keeps revdeck's records locked; try again")]
    Busy,
    #[error("cannot use revdeck's records: {0}")]
    Database(String),
    #[error("there is no thread {0}; it may have been deleted")]
    NoThread(ThreadId),
    #[error("this working tree has no run {0}; `revdeck runs` lists them")]
    NoRun(RunId),
    #[error("only your own comments can be deleted; dismiss a finding instead")]
    NotYours,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::SystemIoFailure) => Self::Disk,
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Database(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Database(error.to_string())
    }
}
