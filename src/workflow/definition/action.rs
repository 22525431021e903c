//! The built-in actions: their options, and the fields of their results.

use super::value::Kind::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    ChangeSource,
    Review,
    Describe,
    Changelog,
    Fix,
    Gates,
    Write,
    GitDiff,
    HasDiff,
    GitAdd,
    GitCommit,
    GitBranch,
    GitPush,
    CodeQualityReport,
    ReviewThreshold,
    PostComment,
    PostReviewComments,
    CreateChangeRequest,
}

pub type Options = &'static [(&'static str, Kind)];

pub struct Signature {
    pub options: Options,
    /// Of each group, one must be given. `input` and `writes` stand for the node's own fields.
    pub required: &'static [&'static [&'static str]],
    /// Empty when the result is text.
    pub fields: &'static [&'static str],
    /// What it does that needs trust and a turn.
    pub effect: Option<&'static str>,
}

pub const RUN_OPTIONS: Options = &[("timeoutSeconds", Count), ("readOnly", Flag)];
const PLATFORM: (&str, Kind) = ("platform", OneOf(&["github", "gitlab", "gitea"]));

#[rustfmt::skip]
const ACTIONS: [(&str, Action, Signature); 18] = [
    ("change-source", Action::ChangeSource, reads(
        &[("type", OneOf(&["local", "auto", "git-range", "pr", "github-pr", "gitlab-mr",
                          "gitea-pr"])),
          ("staged", Flag), ("from", Name), ("to", Name), ("owner", Text), ("repo", Text),
          ("pr", Text), ("project", Text), ("projectId", Text), ("mr", Text), ("mrIid", Text)],
        &["name", "files", "filesWithDiffs", "context", "staged"])),
    ("review", Action::Review, reads(
        &[("source", Change)],
        &["issues", "summary", "filesReviewed", "changeSummary", "usage", "setAside", "complete",
          "incompleteReason", "coverage", "metadata", "timestamp"])),
    ("describe", Action::Describe, reads(
        &[("source", Change), ("post", Flag), ("postDescription", Flag)],
        &["type", "title", "summary", "walkthrough", "labels", "recommendations"])),
    ("changelog", Action::Changelog, acts("edits the changelog",
        &[("source", Change), ("path", Path), ("version", Text)], &[], &[])),
    ("fix", Action::Fix, acts("edits files and runs the gates",
        &[("source", Change), ("review", Review), ("severity", Severity), ("maxIterations", Count),
          ("gates", Flag), ("instructions", Text)],
        &[], &["success", "findings", "regressions", "gates", "rounds", "files", "applied",
               "response", "incomplete"])),
    ("gates", Action::Gates, acts("runs the gates", &[], &[], &["passed", "gates"])),
    ("write", Action::Write, Signature { required: &[&["input"], &["writes"]], ..reads(&[], &[]) }),
    ("git-diff", Action::GitDiff, reads(&[("staged", Flag)], &[])),
    ("has-diff", Action::HasDiff, reads(&[("path", Paths), ("paths", Paths)], &["changed", "files"])),
    ("git-add", Action::GitAdd, acts("stages files",
        &[("path", Paths), ("paths", Paths)], &[&["path", "paths"]], &["paths"])),
    ("git-commit", Action::GitCommit, acts("commits",
        &[("message", Text), ("path", Paths), ("paths", Paths)],
        &[&["message"]], &["commit", "message", "paths"])),
    ("git-branch", Action::GitBranch, acts("creates a branch and switches to it",
        &[("name", Name), ("from", Name), ("force", Flag)], &[&["name"]], &["branch", "from"])),
    ("git-push", Action::GitPush, acts("pushes",
        &[("remote", Name), ("branch", Name), ("remoteBranch", Name), ("setUpstream", Flag),
          ("force", Flag)],
        &[], &["remote", "branch", "remoteBranch"])),
    ("code-quality-report", Action::CodeQualityReport, acts("writes a Code Quality report",
        &[("review", Review), ("path", Path)], &[], &["path", "issues"])),
    ("review-threshold", Action::ReviewThreshold, reads(
        &[("review", Review), ("severity", Severity), ("minIssues", Count)],
        &["matched", "count", "severity", "minIssues"])),
    ("post-comment", Action::PostComment, acts("posts a comment",
        &[("source", Change), PLATFORM, ("owner", Text), ("repo", Text), ("pr", Text),
          ("project", Text), ("projectId", Text), ("mr", Text), ("mrIid", Text), ("marker", Text),
          ("body", Text)],
        &[&["body", "input"]], &["platform", "projectId", "prNumber", "marker", "operation"])),
    ("post-review-comments", Action::PostReviewComments, acts("posts findings",
        &[("source", Change), ("review", Review), ("removeErrorComment", Flag)],
        &[], &["platform", "projectId", "prNumber", "issues", "posted"])),
    ("create-change-request", Action::CreateChangeRequest, acts("opens a pull or merge request",
        &[PLATFORM, ("owner", Text), ("repo", Text), ("project", Text), ("sourceBranch", Name),
          ("head", Name), ("targetBranch", Name), ("base", Name), ("title", Text), ("body", Text),
          ("draft", Flag), ("reuseExisting", Flag)],
        &[&["title"], &["sourceBranch", "head"], &["targetBranch", "base"]],
        &["platform", "number", "url", "sourceBranch", "targetBranch", "operation"])),
];

impl Action {
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_lowercase().as_str() {
            "create-pr" | "create-mr" => Some(Self::CreateChangeRequest),
            name => ACTIONS.iter().find(|row| row.0 == name).map(|row| row.1),
        }
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        ACTIONS.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        ACTIONS[self as usize].0
    }

    pub fn signature(self) -> &'static Signature {
        &ACTIONS[self as usize].2
    }

    pub fn takes_change(self) -> bool {
        self.signature().options.iter().any(|(_, kind)| *kind == Change)
    }

    pub fn takes_input(self) -> bool {
        matches!(self, Self::Write | Self::PostComment | Self::Fix)
    }

    /// The artifact that an option names when it is left out.
    pub fn usual_artifact(self, kind: Kind) -> Option<&'static str> {
        match (self, kind) {
            (Self::PostComment, _) | (Self::Fix, Review) => None,
            (_, Change) => Some("change"),
            (_, Review) => Some("review"),
            _ => None,
        }
    }
}

// An action finds its row by its number.
const _: () = {
    let mut row = 0;
    while row < ACTIONS.len() {
        assert!(ACTIONS[row].1 as usize == row);
        row += 1;
    }
};

const fn reads(options: Options, fields: &'static [&'static str]) -> Signature {
    Signature { options, required: &[], fields, effect: None }
}

const fn acts(
    effect: &'static str,
    options: Options,
    required: &'static [&'static [&'static str]],
    fields: &'static [&'static str],
) -> Signature {
    Signature { options, required, fields, effect: Some(effect) }
}
