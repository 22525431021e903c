//! The verbs of a review's life, from opening a pull request to merging it.

use serde::{Deserialize, Serialize};

use super::Publication;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LifeOrder {
    pub verb: LifeVerb,
    /// On the branch's own review, with no forge.
    pub is_local: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum LifeVerb {
    New(Opening),
    Edit,
    /// As `New` if the branch has no pull request, then gates, checks and the reviewers.
    Auto(Opening),
    Address {
        /// Commits the fixes, and pushes nothing.
        commit: bool,
        /// Runs the gates on a fix that someone else asked for, with nobody there to read it first.
        gates: bool,
    },
    Publish(Release),
    /// Writes a local review to a file, and starts the branch afresh.
    Archive,
    Merge {
        method: MergeMethod,
        /// The start of the commit that was reviewed.
        head: Option<String>,
        /// No check is to be expected, though the base has some.
        unchecked: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Opening {
    pub base: Option<String>,
    pub title: Option<String>,
    /// Pushes the branch first.
    pub push: bool,
}

/// A publication, and what follows it.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Release {
    pub publication: Publication,
    /// The start of the commit that was reviewed.
    pub head: Option<String>,
    pub ready: bool,
    pub close: bool,
    /// Sends nothing, and gives the preview.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

impl LifeVerb {
    pub fn name(&self) -> &'static str {
        match self {
            Self::New(_) => "new",
            Self::Edit => "edit",
            Self::Auto(_) => "auto",
            Self::Address { .. } => "address",
            Self::Publish(_) => "publish",
            Self::Archive => "complete",
            Self::Merge { .. } => "merge",
        }
    }
}
