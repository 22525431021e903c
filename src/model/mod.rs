//! The types that every layer shares. Nothing here does I/O.

pub mod action;
mod anchor;
mod diff;
mod file_diff;
mod finding;
mod known_ids;
mod lifecycle;
mod line_diff;
mod line_index;
mod locked;
mod lossless;
mod nesting;
mod patch;
mod path;
pub mod plan;
mod posting;
mod protocol;
mod pull;
mod pull_protocol;
mod run;
mod run_record;
pub mod secrets;
mod span;
pub mod stats;
mod suggestion;
pub mod talk;
mod target;
mod text;
mod thread;
mod turn;
mod visible;
mod workflow;

pub use anchor::{Anchor, Lines, Place, Side};
pub use diff::{
    Bulk, Commit, Contents, Diff, Entry, FileChange, Files, Mode, Revision, Staged, Status,
};
pub use file_diff::{FileDiff, MarkKey};
pub use finding::{Category, Finding, Severity};
pub use known_ids::KnownIds;
pub use lifecycle::{LifeOrder, LifeVerb, MergeMethod, Opening, Release};
pub use line_diff::{CONTEXT_LINES, Change, Hunk, TextDiff, Whitespace, changes_between};
pub use locked::Locked;
pub use patch::{FileEdit, Patch};
pub use path::RepoPath;
pub use posting::{PostOrder, PostResult, PostSource, SavedReport, Verbosity};
pub use protocol::{Draft, Event, Outcome, Request, Staging, Subject, Ticket};
pub use pull::{
    Check, CheckState, DiscussionId, FilePatch, ForgeKind, Hosted, NoteId, Posted, Pull, PullName,
    PullState, Reaction, Stance, Tip, Verdict,
};
pub use pull_protocol::{Outgoing, Preview, Publication, PullEvent, PullPage, PullRequest};
pub use run::{
    AgentUsage, Coverage, CoverageStatus, Effort, Estimate, Progress, Receipt, ReviewOptions,
    Shard, Usage,
};
pub use run_record::{Dropped, RunOutcome, RunRecord, RunStamp};
pub use span::Span;
pub use suggestion::Suggestion;
pub use target::{Scope, Target};
pub use text::{MAX_TEXT_BYTES, Text};
pub use thread::{Origin, Placed, Reply, ReplyKey, State, Thread, ThreadId, Verification};
pub use visible::{stand_in, visible, visible_line};
pub use workflow::{
    Consent, Decision, FixOrder, InputKind, NodeRun, Question, QuestionId, RunId, RunMode,
    RunOrder, RunState, Setback, Work, WorkflowInfo, WorkflowInput, WorkflowRun,
};
