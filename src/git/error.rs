//! What can go wrong with a repository, in words that say what to do.

use std::{fmt::Display, path::PathBuf};

use crate::model::RepoPath;

pub(super) type Result<T, E = GitError> = std::result::Result<T, E>;

/// Each message is complete: there is no further source to print.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("{} is not in a git repository; run revdeck inside one, or give it a patch file", .0.display())]
    NotARepository(PathBuf),
    #[error("{} is a bare repository; run revdeck in a clone or worktree of it", .0.display())]
    Bare(PathBuf),
    #[error("unknown revision `{0}`; name a branch, tag or commit, and put paths after `--`")]
    UnknownRevision(String),
    #[error("`{base}` and `{head}` have no merge base{} compare them directly with `{base}..{head}`",
        if *.shallow { " in this shallow clone; run `git fetch --unshallow`, or" } else { ";" })]
    NoMergeBase { base: String, head: String, shallow: bool },
    #[error("{0} changed after it was shown; reload and try again")]
    Stale(RepoPath),
    #[error("{0}")]
    Refused(String),
    #[error("cannot {action}: {cause}")]
    Failed { action: String, cause: String },
}

/// Names what was being done when a library call failed.
pub(super) trait Context<T> {
    /// `action` completes "cannot …".
    fn doing(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn doing(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| GitError::failed(action, cause))
    }
}

impl GitError {
    pub(super) fn failed(action: impl Display, cause: impl Display) -> Self {
        Self::Failed { action: action.to_string(), cause: format!("{cause:#}") }
    }
}
