//! What is read from a forge and sent to it, beyond the pull request itself.

use jiff::Timestamp;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::model::{DiscussionId, Lines, NoteId, Reaction, RepoPath, Side, Stance, Verdict};
pub use crate::model::{FilePatch, MergeMethod};

/// What the forge's API can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Abilities {
    pub ranges: bool,
    pub file_comments: bool,
    pub suggestions: bool,
    pub resolving: bool,
}

pub struct GitSource {
    pub url: String,
    /// The value of an `Authorization` header, for this URL only.
    pub authorization: Option<SecretString>,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// Oldest first. The body of a review and a general comment are discussions with no spot.
    pub discussions: Vec<Discussion>,
    /// The latest of each reviewer.
    pub stances: Vec<Stance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Discussion {
    pub id: DiscussionId,
    pub spot: Option<Spot>,
    /// The head that the spot's lines are counted in.
    pub commit: Option<String>,
    pub is_resolved: bool,
    /// The forge says that its code has changed. Not every forge can tell.
    pub is_outdated: bool,
    /// Oldest first and never empty. Notes that are not published yet are left out.
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spot {
    /// The new path, on either side of a rename.
    pub path: RepoPath,
    /// None for the file as a whole.
    pub lines: Option<(Side, Lines)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: NoteId,
    pub author: String,
    pub is_yours: bool,
    pub body: String,
    pub url: Option<String>,
    pub created: Timestamp,
    /// None if they take a request of their own.
    pub reactions: Option<Vec<Reaction>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Submission {
    /// The head that was reviewed.
    pub commit: String,
    pub verdict: Verdict,
    pub body: String,
    pub comments: Vec<Remark>,
    /// Hidden text that every body of ours holds. It tells a pending review or draft that a dead
    /// run left from one that the user made elsewhere, which is never touched.
    pub signature: &'static str,
}

/// A new comment on a file or on lines.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    pub position: Position,
    /// Counts as posted if the account has the same text on the same file.
    pub body: String,
}

/// A place that the forge's own patch has.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Position {
    pub path: RepoPath,
    pub old_path: RepoPath,
    /// The first and last row, within one hunk. None for the file as a whole.
    pub rows: Option<(Row, Row)>,
}

/// A row of a hunk, with both running counters, even that of a side which the line is not on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row {
    pub kind: RowKind,
    pub old: u32,
    pub new: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Context,
    Added,
    Removed,
}

/// A pull request to open.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proposal {
    pub title: String,
    pub body: String,
    pub head: String,
    /// The path of the repository that holds `head`, if that is a fork.
    pub fork: Option<String>,
    pub base: String,
    pub is_draft: bool,
}
