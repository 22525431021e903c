//! A pull request on this machine: its commits, its configuration and its threads.

mod commits;
mod find;
pub mod marker;
mod open;
mod plain;
mod refresh;
mod renames;
mod since;

mod sync;
mod told;

pub use find::{Found, Project, list};
pub use open::{Open, open, review_address};
pub use refresh::{first_page, read_threads, refresh, remember};

pub use sync::digest;
pub use told::{threads, unquoted_threads};

use crate::{config::ConfigError, forge::ForgeError, git::GitError, store::StoreError};

pub type Result<T, E = PullError> = std::result::Result<T, E>;

/// Each message names the cause and the cure.
#[derive(Debug, thiserror::Error)]
pub enum PullError {
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{0}")]
    Refused(String),
}
