//! Which change to look at, as the user asked for it.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::PullName;

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Target {
    pub scope: Scope,
    /// Git pathspecs, relative to the directory that revdeck started in.
    pub paths: Vec<String>,
    /// The branch to compare a pull request with, in place of its own base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_branch: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub enum Scope {
    /// Uncommitted work; else the branch against its base or upstream; else nothing.
    #[default]
    Auto,
    /// As `Auto`, but the last commit in place of nothing.
    AutoOrLastCommit,
    /// Staged, unstaged and untracked changes against HEAD.
    Uncommitted,
    Staged,
    /// The index against the working tree, with untracked files.
    Unstaged,
    /// The working tree against its merge base with a revision.
    Since(String),
    /// From the merge base to `head`: `BASE HEAD` and `A...B`.
    Branch {
        base: String,
        head: String,
    },
    /// `A..B`
    Between {
        old: String,
        new: String,
    },
    /// One commit against its first parent.
    Commit(String),
    Pull(PullName),
    /// The text of a plan, or with `phase` what that phase has changed.
    Plan {
        plan: String,
        phase: Option<String>,
    },
    PatchFile(PathBuf),
    /// A patch read from standard input.
    PatchText(Arc<[u8]>),
}

impl From<Scope> for Target {
    fn from(scope: Scope) -> Self {
        Self { scope, ..Self::default() }
    }
}
