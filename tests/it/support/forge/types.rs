//! What tests tell a forge and what they see on it, in the same words for each forge.

use revdeck::model::{ForgeKind, PullState};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Account {
    /// A member, who opens the pull requests.
    Author,
    /// Another member.
    Reviewer,
    /// The token of a pipeline. On GitHub that is the one of Actions, with `pull-requests: write`
    /// and `contents: read`: it has no `/user` and cannot approve, resolve, push or merge.
    Bot,
    /// A token that can only read, such as the one that Actions gives to a fork.
    ReadOnly,
    /// No member: may comment and open pull requests from a fork, and nothing more.
    Outsider,
}

/// Where a comment goes. Lines are those of the new file, except in `Old`.
#[derive(Debug, Clone, Copy)]
pub enum At<'a> {
    Pull,
    /// Gitea has no such comments, and gets one on line 1.
    File(&'a str),
    Line(&'a str, u32),
    /// Gitea keeps the last line only.
    Range(&'a str, u32, u32),
    Old(&'a str, u32),
}

/// A published comment, or the body of a review, as a browser would show it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Seen {
    pub id: u64,
    /// The id of the first comment of its thread.
    pub thread: u64,
    pub author: String,
    pub body: String,
    pub path: Option<String>,
    /// Only for a range.
    pub start_line: Option<u32>,
    /// Where it is now, or where it last was if it is outdated.
    pub line: Option<u32>,
    pub is_old_side: bool,
    pub is_resolved: bool,
    pub is_outdated: bool,
    /// The emoji, by GitHub's name where it has one, and who gave it.
    pub reactions: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SeenPull {
    /// With the prefix that marks a draft on GitLab and Gitea.
    pub title: String,
    pub description: String,
    pub state: PullState,
    pub is_draft: bool,
    pub head: String,
    pub base_branch: String,
    /// Sorted.
    pub labels: Vec<String>,
}

/// Ways in which one server differs from the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    /// Without a token, neither the API nor git shows the repository.
    Private,
    /// GitHub: the token of Actions has `contents: write` and may approve.
    MightyBot,
    /// GitLab 17.9: no `too_large` flag, and `bulk_publish` ignores its parameters.
    OldGitLab,
    /// GitLab: the next `bulk_publish` posts the first draft, keeps them all and answers 500.
    PublishBreaksOnce,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    /// Nothing is left for an hour.
    Hourly,
    /// `Retry-After` gives these seconds.
    Burst(u32),
}

impl Account {
    pub const ALL: [Self; 5] =
        [Self::Author, Self::Reviewer, Self::Bot, Self::ReadOnly, Self::Outsider];

    pub(super) fn login(self, kind: ForgeKind) -> &'static str {
        match (self, kind) {
            (Self::Author, _) => "author",
            (Self::Reviewer, _) => "reviewer",
            (Self::Outsider, _) => "outsider",
            (Self::Bot | Self::ReadOnly, ForgeKind::GitHub) => "github-actions[bot]",
            (Self::Bot, ForgeKind::GitLab) => "project_7_bot_5f1c",
            (Self::Bot, ForgeKind::Gitea) => "bot",
            (Self::ReadOnly, _) => "reader",
        }
    }

    pub(super) fn is_member(self) -> bool {
        matches!(self, Self::Author | Self::Reviewer)
    }
}

impl<'a> At<'a> {
    /// The path, and the first and last line.
    pub(super) fn parts(self) -> Option<(&'a str, Option<(u32, u32)>)> {
        match self {
            Self::Pull => None,
            Self::File(path) => Some((path, None)),
            Self::Line(path, line) | Self::Old(path, line) => Some((path, Some((line, line)))),
            Self::Range(path, first, last) => Some((path, Some((first, last)))),
        }
    }
}
