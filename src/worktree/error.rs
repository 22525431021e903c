//! Why an edit was refused or failed.

use std::io;

use crate::model::{MAX_TEXT_BYTES, RepoPath};

/// Each message is complete: there is no further source to print.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("this thread has no suggestion to apply")]
    NoSuggestion,
    #[error("this thread is fixed already; nothing was written")]
    Fixed,
    #[error("the suggestion is not on lines of the new {0}, so there is nothing to replace")]
    NoLines(RepoPath),
    #[error("{0} already reads as suggested")]
    NoChange(RepoPath),
    #[error("{0} changed after this edit was proposed; nothing was written")]
    Stale(RepoPath),
    #[error("{0} has since been edited in the same place; nothing was undone")]
    Overwritten(RepoPath),
    #[error("{0} has since been moved or deleted; nothing was undone")]
    Missing(RepoPath),
    #[error(
        "{0} is not UTF-8, and it is unclear how to spell the suggestion in it; edit it by hand"
    )]
    Encoding(RepoPath),
    #[error("{0} is too large to read: the limit is {limit} MiB", limit = MAX_TEXT_BYTES >> 20)]
    TooLarge(RepoPath),
    #[error("refusing to touch {path}: {reason}")]
    Forbidden { path: RepoPath, reason: &'static str },
    #[error("cannot read {path}: {cause}")]
    Read { path: RepoPath, cause: io::Error },
    #[error("cannot write {path}: {cause}")]
    Write { path: RepoPath, cause: io::Error },
}
