//! Reads the repository: targets, changed files, blobs and history.

mod api;
mod error;

pub use api::{Identity, Repo, Snapshot, Watcher, open_patch, unified};
pub use error::GitError;
