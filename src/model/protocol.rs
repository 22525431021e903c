//! What a front end asks of the engine, and what the engine reports.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Anchor, Change, Commit, Decision, Diff, Estimate, MarkKey, Patch, Placed, PostOrder,
    PostResult, Progress, PullEvent, PullRequest, Question, QuestionId, Receipt, ReplyKey,
    RepoPath, ReviewOptions, RunId, RunMode, RunOrder, State, Target, TextDiff, ThreadId,
    WorkflowInfo, WorkflowRun,
    plan::{PlanEvent, PlanRequest},
    stats::{StatsEvent, StatsRequest},
    talk::{TalkEvent, TalkRequest, Topic},
};

/// Names one request. Each ends in exactly one [`Event::Done`] with its ticket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// Requests are served in order, except that a review or a run goes on beside those that follow.
#[derive(Debug, Clone)]
pub enum Request {
    /// Resolves the target and sends `Opened`. Touches nothing but git. Opening one commit keeps
    /// the review that was open.
    Open(Target),
    /// Sends `Threads`, `Marks` and `Drafts`; then, after `Done`, the last `Reviewed` receipt if
    /// it is of this same change, else `Unreviewed`. From then on every `Opened` is followed by them.
    LoadReview,
    /// Sends `Threads`, once, and nothing else of the review.
    LoadThreads,
    /// Opens the current target again. If that fails, the old diff stays.
    Reload,
    /// Starts or stops reloading when files, the index or HEAD change. Threads that other
    /// processes add or change are sent from the first `Watch` on, either way.
    Watch(bool),
    /// Puts off the reloads of `Watch`, or stops doing so. A comment that is being typed then stays
    /// in its review, even if another branch is checked out meanwhile.
    Hold(bool),
    /// Sends `Commits`: those of the current target or, for uncommitted work, of the branch.
    ListCommits,
    /// Sends `Agents`.
    ListAgents,
    Review(ReviewOptions),
    /// Stops the running review, and any headless run; what they found is kept.
    Cancel,
    /// Saves the text as a comment, edit, reply or dismissal, and forgets its draft.
    Submit(Draft),
    SaveDraft(Draft),
    DiscardDraft(Subject),
    Decide {
        threads: Vec<ThreadId>,
        state: State,
        reason: Option<String>,
    },
    /// Removes a comment of your own.
    Delete(ThreadId),
    /// Removes a reply of your own, or one that an agent drafted for you.
    DeleteReply(ThreadId, ReplyKey),
    /// Sends `Proposed` with the thread's suggestion, fitted to the file on disk.
    ProposeSuggestion(ThreadId),
    /// Sends `Proposed` with a line for the project's instructions, from a dismissed finding.
    ProposeRule(ThreadId),
    Apply(Patch),
    /// Takes back the last patch applied in this worktree.
    Undo,
    /// Leaves the last patch in place for good, so that `Undo` reaches the one before it.
    KeepPatch,
    /// Completes or takes back a patch whose process died while writing it. A run does so itself.
    Recover,
    /// Sends `Marks`.
    Mark {
        keys: Vec<MarkKey>,
        viewed: bool,
    },
    Stage(Staging),
    Unstage(Staging),
    /// Adds the findings of a DRS, SARIF or Code Quality report.
    Import(Vec<u8>),
    /// As `Import`, from a file.
    ImportFile(PathBuf),
    /// Sends `Workflows`.
    ListWorkflows,
    /// Starts a run, or fails at once if anything is wrong with it. Sends `Run` as it starts and
    /// as it changes, and ends when the run does. Any number can go on at once.
    Start(RunOrder),
    /// As `Start`, for a run that fell short. The new run keeps the results of the finished nodes.
    Rerun(RunId, RunMode),
    /// Stops a run, whichever process it is in.
    CancelRun(RunId),
    /// Sends `Runs`.
    ListRuns,
    /// Sends `Run`.
    LoadRun(RunId),
    /// Sends `Envelope`.
    LoadEnvelope(RunId),
    /// Holds up every later request until a run of another process has ended.
    AwaitRun(RunId),
    /// Carries out the background run that this process was started for.
    TakeOver(RunId),
    Answer(QuestionId, Decision),
    /// Reviews the open pull request, or reads saved reviews of it, and posts what it lacks.
    /// Sends `Progress` and `Thread` on the way, then `Posted`.
    Post(PostOrder),
    Pull(PullRequest),
    Plan(PlanRequest),
    Talk(TalkRequest),
    Stats(StatsRequest),
}

#[derive(Debug, Clone)]
pub enum Event {
    /// `root` is the top of the working tree; a patch outside any repository has none.
    Opened {
        diff: Arc<Diff>,
        root: Option<PathBuf>,
    },
    /// Every thread of the review, in place of those known so far.
    Threads(Vec<Placed>),
    /// One thread, new or changed.
    Thread(Box<Placed>),
    Marks(HashSet<MarkKey>),
    Drafts(Vec<Draft>),
    /// Oldest first.
    Commits(Vec<Commit>),
    /// The id and description of each reviewer that [`ReviewOptions::agents`] can name.
    Agents(Vec<(String, String)>),
    Estimate(Estimate),
    Progress(Progress),
    Reviewed(Receipt),
    /// The review's last receipt, if it has one, is not of the change that is open now.
    Unreviewed(Option<Receipt>),
    Proposed(Patch),
    /// Sorted by name.
    Workflows(Vec<WorkflowInfo>),
    /// The latest runs of this working tree, newest first, in place of those known so far.
    Runs(Vec<Arc<WorkflowRun>>),
    /// One run, new or changed, at most twenty times a second. After a `Watch` those of other
    /// processes are sent too, starting with any that are running.
    Run(Arc<WorkflowRun>),
    /// The inputs and every result of a run, as the JSON for scripts.
    Envelope(String),
    /// Answered by `Request::Answer`.
    Question(Question),
    /// The run has stopped waiting for this answer.
    Withdrawn(QuestionId),
    /// A run of this engine has applied a patch, which takes one `Undo` of its own.
    Edited,
    /// A run of this engine has a change ready to be read, which takes an `Open`.
    Offered(Target),
    Posted(Box<PostResult>),
    Pull(PullEvent),
    Plan(PlanEvent),
    Talk(TalkEvent),
    Stats(StatsEvent),
    /// Something the user should know that stops nothing.
    Notice(String),
    Done {
        ticket: Ticket,
        outcome: Outcome,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// With a line for the user, if there is anything to say.
    Finished(Option<String>),
    /// What went wrong and what to do.
    Failed(String),
    Cancelled,
}

/// Text being typed, saved as it grows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub subject: Subject,
    pub text: String,
}

/// What a draft will become. There is one draft for each subject.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Comment(Anchor),
    Edit(ThreadId),
    Reply(ThreadId),
    EditReply(ThreadId, ReplyKey),
    /// The reason for dismissing a finding.
    Dismissal(ThreadId),
    /// Your words above a review of the pull request at this URL. They stay a draft until published.
    Summary(String),
    /// For an agent. It is sent as [`TalkRequest::Ask`], and never submitted.
    Question(Topic),
}

/// What to move into or out of the index.
#[derive(Debug, Clone)]
pub enum Staging {
    File(RepoPath),
    /// Some changes of a file, with the texts as the user saw them.
    Changes {
        path: RepoPath,
        seen: Arc<TextDiff>,
        changes: Vec<Change>,
    },
}
