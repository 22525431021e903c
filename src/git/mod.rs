//! Reads the repository: targets, changed files, blobs and history.
//!
//! A target resolves to two revisions (`scope`). The paths that differ between them come from the
//! trees and the index (`compare`) and from one walk of the working tree (`walk`); `changes` puts
//! those together. File contents are read only when asked for (`contents`). Only `stage` changes
//! the index, and only `fetch` brings in commits.

mod ancestry;
mod attributes;
mod base;
mod bulk;
mod cache;
mod changes;
mod checkout;
mod compare;
mod contents;
mod error;
mod fetch;
mod history;
mod identity;
mod index;
mod objects;
mod pair;
mod parallel;
mod patch;
mod pathspec;
mod refs;
mod renames;
mod repo;
mod scope;
mod snapshot;
mod stage;
mod stamp;
mod submodule;
mod unified;
mod walk;
mod watch;

pub use contents::is_binary;
pub use error::GitError;
pub use fetch::Remote;
pub use identity::Identity;
pub use patch::{open_patch, split_patch};
pub use repo::Repo;
pub use snapshot::Snapshot;
pub use unified::unified;
pub use watch::Watcher;
