//! Pull and merge requests, in the same shape whichever forge holds them.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::RepoPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    /// Forgejo too.
    Gitea,
}

/// A repository on a forge.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hosted {
    pub kind: ForgeKind,
    /// Where a browser finds the forge, without a final slash: `https://github.com`.
    pub server: String,
    /// `owner/name`, or `group/subgroup/name`.
    pub path: String,
}

/// A pull request as the user names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum PullName {
    /// That of the running pipeline, else of the branch that is checked out.
    Current,
    /// In the repository that the remote names.
    Number(u64),
    Branch(String),
    Url(String),
    /// On the server that the settings give for that forge.
    In {
        kind: ForgeKind,
        path: String,
        number: u64,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub repository: Hosted,
    pub number: u64,
    pub url: String,
    /// Without the prefix that marks a draft.
    pub title: String,
    pub description: String,
    pub author: String,
    pub state: PullState,
    pub is_draft: bool,
    pub base: Tip,
    pub head: Tip,
    /// The path of the repository that holds the head branch, if that is a fork. GitLab's lists
    /// give its number instead.
    pub fork: Option<String>,
    /// Only if the forge says which commit it is.
    pub merge_base: Option<String>,
    pub labels: Vec<String>,
    /// The accounts that have been asked for a review.
    pub reviewers: Vec<String>,
    pub updated: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tip {
    pub branch: String,
    /// A full id. A list of pull requests may leave that of the base empty.
    pub commit: String,
}

/// One job or status of CI.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    pub url: Option<String>,
}

/// From best to worst, so that the state of a set of checks is its maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckState {
    Skipped,
    Passed,
    Running,
    Failed,
}

/// What a review says of the whole change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Comment,
    Approve,
    RequestChanges,
}

/// Where someone's review of a pull request stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stance {
    pub author: String,
    pub verdict: Verdict,
    /// The head that was reviewed, if the forge says.
    pub commit: Option<String>,
}

/// The link between a thread or reply and the comment that stands for it on a forge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Posted {
    pub discussion: DiscussionId,
    pub note: NoteId,
    pub author: String,
    /// Whether the token's account wrote it, and so may edit or delete it.
    pub is_yours: bool,
    pub url: Option<String>,
    pub reactions: Vec<Reaction>,
}

/// Means something only to the forge client that made it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DiscussionId(pub String);

/// Means something only to the forge client that made it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NoteId(pub String);

/// Everyone who gave one emoji to one comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reaction {
    /// GitHub's name where it has one (`+1`, `heart`), else the forge's own (`three`).
    pub emoji: String,
    pub accounts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FilePatch {
    pub path: RepoPath,
    pub old_path: RepoPath,
    /// From the first `@@`. None for a binary, a pure rename or a diff that the forge finds too large.
    pub hunks: Option<String>,
}

impl PullName {
    /// `12`, `#12`, `!12` or an address.
    pub fn parse(word: &str) -> Option<Self> {
        let digits = word.strip_prefix(['#', '!']).unwrap_or(word);
        let number = digits.parse().ok().filter(|_| digits.bytes().all(|b| b.is_ascii_digit()));
        number.map(Self::Number).or(word.contains("://").then(|| Self::Url(word.trim().into())))
    }
}

impl ForgeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
            Self::Gitea => "Gitea",
        }
    }
}

impl Pull {
    /// `#12`, or `!12` on GitLab.
    pub fn reference(&self) -> String {
        let sign = if self.repository.kind == ForgeKind::GitLab { '!' } else { '#' };
        format!("{sign}{}", self.number)
    }
}

impl Verdict {
    pub const ALL: [Self; 3] = [Self::Comment, Self::Approve, Self::RequestChanges];

    pub fn name(self) -> &'static str {
        match self {
            Self::Comment => "comment",
            Self::Approve => "approve",
            Self::RequestChanges => "request changes",
        }
    }
}

impl Reaction {
    /// Those that every forge has.
    pub const COMMON: [&str; 8] =
        ["+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes"];
}

impl fmt::Display for Hosted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.server, self.path)
    }
}
