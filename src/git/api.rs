use std::path::{Path, PathBuf};

use super::error::{GitError, Result};
use crate::{
    config::Env,
    model::{Commit, Diff, FileChange, FileDiff, RepoPath, Revision, Staging, Target},
};

#[derive(Clone)]
pub struct Repo(PathBuf);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub common_dir: PathBuf,
    /// As `host/owner/name`, without credentials; origin first.
    pub remotes: Vec<String>,
    pub branch: Option<String>,
}

#[derive(Clone)]
pub struct Snapshot(Vec<RepoPath>);
pub struct Watcher(());

fn soon<T>() -> Result<T> {
    Err(GitError::Refused("not built yet".into()))
}

impl Repo {
    pub fn discover(env: &Env) -> Result<Self> {
        Ok(Self(env.cwd.clone()))
    }
    pub fn root(&self) -> &Path {
        &self.0
    }
    pub fn identity(&self) -> Result<Identity> {
        soon()
    }
    pub fn open(&self, _: &Target) -> Result<Diff> {
        soon()
    }
    pub fn branch_of(&self, _: &Target) -> Option<String> {
        None
    }
    pub fn commits(&self, _: &Diff) -> Result<Vec<Commit>> {
        soon()
    }
    pub fn snapshot(&self, _: &Revision) -> Result<Snapshot> {
        soon()
    }
    pub fn resolve(&self, _: &str) -> Result<Revision> {
        soon()
    }
    pub fn stage(&self, _: &Diff, _: &Staging) -> Result<()> {
        soon()
    }
    pub fn unstage(&self, _: &Diff, _: &Staging) -> Result<()> {
        soon()
    }
    pub fn watch(&self, _: impl Fn() + Send + 'static) -> Result<Watcher> {
        soon()
    }
}

impl Snapshot {
    pub fn paths(&self) -> &[RepoPath] {
        &self.0
    }
    pub fn read(&self, _: &RepoPath) -> Result<Vec<u8>> {
        soon()
    }
}

pub fn open_patch(_: &Target, _: &Env) -> Result<Diff> {
    soon()
}

pub fn unified(_: &FileChange, diff: &FileDiff) -> Vec<u8> {
    diff.text().map(|text| text.unified(3)).unwrap_or_default()
}
