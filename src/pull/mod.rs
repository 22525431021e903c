//! A pull request on this machine: its commits, its configuration and its threads.

pub mod marker;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::{
    config::{Config, ConfigError, Env},
    forge::{Conversation, Forge, ForgeError},
    git::{GitError, Repo},
    model::{Diff, Pull, PullName, Thread},
    store::{ReviewKey, Store, StoreError},
};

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

/// A pull request at one head, with its commits at hand.
#[derive(Clone)]
pub struct Open {
    pub forge: Arc<dyn Forge>,
    pub pull: Pull,
    /// Holds the commits: the user's clone, or a cache with no files checked out.
    pub repo: Repo,
    /// The user's clone of this project, if revdeck runs in one.
    pub clone: Option<Repo>,
    /// From the merge base to the head. Its target names the pull request by its address.
    pub diff: Arc<Diff>,
}

/// Reads the pull request from the forge, and fetches the commits that are missing.
pub async fn open(
    _config: &Config,
    _here: Option<&Repo>,
    _name: &PullName,
    _paths: &[String],
    _cancel: &CancellationToken,
) -> Result<Open> {
    Err(unavailable())
}

/// The forge's discussions as threads.
pub fn threads(_open: &Open, _conversation: &Conversation, _bots: &[String]) -> Vec<Thread> {
    Vec::new()
}

/// Merges the forge's discussions with the review's own threads.
pub fn sync(
    _store: &Store,
    _review: &ReviewKey,
    _open: &Open,
    _conversation: &Conversation,
    _bots: &[String],
) -> Result<()> {
    Err(unavailable())
}

impl Open {
    /// The configuration of the base commit.
    pub fn config(&self, _env: &Env) -> Result<Config> {
        Err(unavailable())
    }

    pub fn review_name(&self) -> String {
        format!("pull:{}", self.pull.url)
    }

    pub fn review(&self) -> ReviewKey {
        ReviewKey { name: self.review_name(), worktree: self.home().root().into(), loose: None }
    }

    /// The repository whose records hold the review: the clone, else the cache.
    pub fn home(&self) -> &Repo {
        self.clone.as_ref().unwrap_or(&self.repo)
    }

    /// The clone, if it has the head branch checked out. Only there may files be edited.
    pub fn checkout(&self) -> Result<&Repo> {
        Err(unavailable())
    }
}

fn unavailable() -> PullError {
    PullError::Refused("pull requests cannot be opened yet".to_owned())
}
