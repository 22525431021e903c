//! Workflows and their runs, as a front end sees them.

use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Effort, Patch, RepoPath, ReviewOptions, Severity, Target, ThreadId, Usage};

/// A workflow that can be started by name.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WorkflowInfo {
    pub name: String,
    pub description: String,
    /// `packaged`, `user` or `project`.
    pub source: &'static str,
    pub file: String,
    /// In the order of the file.
    pub inputs: Vec<WorkflowInput>,
    /// Why it cannot run: it is not valid, or not trusted yet.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize)]
pub struct WorkflowInput {
    pub name: String,
    pub description: String,
    #[serde(flatten)]
    pub kind: InputKind,
    /// A value must be given.
    pub required: bool,
    pub default: Option<String>,
    /// The file whose text is the value, unless one is given.
    pub file: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[serde(tag = "type", content = "values", rename_all = "lowercase")]
pub enum InputKind {
    #[default]
    String,
    /// `true` or `false`.
    Boolean,
    Number,
    Enum(Vec<String>),
}

/// What to run, and how.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunOrder {
    pub work: Work,
    /// The change that a verb works on; by default the one that is open. A workflow names its own,
    /// and takes this only for a pull request that it leaves unnamed.
    pub target: Option<Target>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub mode: RunMode,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Workflow {
        /// None for `workflow.default`.
        name: Option<String>,
        /// An input that is left out takes its default.
        inputs: BTreeMap<String, String>,
        /// Inputs whose value is the text of a file. These win over `inputs`.
        files: BTreeMap<String, PathBuf>,
    },
    Review(ReviewOptions),
    Fix(FixOrder),
    Changelog {
        /// By default the project's changelog.
        file: Option<String>,
        dry_run: bool,
    },
    Describe,
    Life(super::LifeOrder),
    Plan(super::plan::PlanOrder),
    /// One request to one agent.
    Agent {
        id: String,
        request: String,
    },
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct FixOrder {
    /// Findings or comments, by id or the start of one. With none, every open one.
    pub threads: Vec<String>,
    /// Without `threads`, leaves out the findings below this.
    pub severity: Option<Severity>,
    /// How often the agent may try, the first time included.
    pub attempts: Option<u32>,
    /// Changes nothing, and sends the patch as `Event::Proposed`.
    pub dry_run: bool,
}

/// How a fix that is in the files has left a thread open.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setback {
    /// The fix broke something.
    pub is_regressed: bool,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunMode {
    /// Sends a [`Question`] before each edit, command of an agent, or gates on a stranger's work.
    Attended,
    /// The command is its own consent, so nothing is asked.
    Headless,
    /// As `Headless`, in a process of its own. The request ends once that has started.
    Background,
}

/// Counts up within a project, so it is short to type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(pub u32);

/// A run at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub id: RunId,
    /// The workflow, or the verb.
    pub name: String,
    /// Never `Waiting` or `Skipped`.
    pub state: RunState,
    /// Whether it has a process of its own, and so goes on when the cockpit closes.
    pub is_detached: bool,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// Each comes after all that it needs.
    pub nodes: Vec<Arc<NodeRun>>,
    /// The result as text for a person, once there is one: a description, a table of verdicts.
    pub output: String,
    /// Why it failed.
    pub error: Option<String>,
    /// The run that this one takes up again.
    #[serde(default)]
    pub rerun_of: Option<RunId>,
    /// Stands for the working tree as a run that fell short has left it.
    #[serde(default)]
    pub tree: Option<String>,
    /// The threads that no other run may fix while this one lasts.
    #[serde(default)]
    pub fixing: Vec<ThreadId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NodeRun {
    pub id: String,
    /// The action, or the agent.
    pub does: String,
    /// Positions in [`WorkflowRun::nodes`].
    pub needs: Vec<usize>,
    pub state: RunState,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub usage: Usage,
    /// The latest thing worth saying; once it has ended, its result or its trouble in one line.
    pub activity: String,
    /// The end of what it has printed, then its answer. Safe to print.
    pub log: String,
    /// Its result comes from an earlier run, and cost nothing in this one.
    pub is_reused: bool,
    /// By agent, the end of what it is writing at this moment. Safe to print.
    #[serde(default)]
    pub writing: BTreeMap<String, String>,
    /// How many of its questions have no answer yet.
    #[serde(default)]
    pub questions: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    Waiting,
    Running,
    Succeeded,
    /// Its `if` was false, or a node that it needs did not succeed.
    Skipped,
    Failed,
    /// A fix has run its course and left a thread open.
    Unresolved,
    /// A cap was reached, no model is configured, or an agent failed.
    Incomplete,
    Cancelled,
    /// The user turned its edit down.
    Rejected,
    /// Its process died.
    Interrupted,
}

/// A run waits for the answer. Several may be open at once.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub id: QuestionId,
    pub run: RunId,
    pub about: Consent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct QuestionId(pub u64);

/// What a run wants to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Consent {
    /// Apply this.
    Patch(Patch),
    /// Run this shell command for an agent.
    Command(String),
    /// Run these commands on commits that someone else wrote.
    Gates { head: String, authors: Vec<String>, commands: Vec<String> },
    /// Start a review that is expected to cost this much.
    Review(super::Estimate),
    /// Not a wish but a question, answered by [`Decision::Text`].
    Choice(super::plan::Inquiry),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    Yes,
    No,
    /// Only these files of a patch.
    Files(Vec<RepoPath>),
    /// One of the options, or other words.
    Text(String),
}

impl RunOrder {
    /// From the cockpit, on what it has open.
    pub fn attended(work: Work) -> Self {
        Self { work, target: None, model: None, effort: None, mode: RunMode::Attended }
    }
}

impl Work {
    pub fn fix(threads: &[ThreadId]) -> Self {
        let threads = threads.iter().map(ThreadId::to_string).collect();
        Self::Fix(FixOrder { threads, ..FixOrder::default() })
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(
            self,
            Self::Fix(FixOrder { dry_run: true, .. }) | Self::Changelog { dry_run: true, .. }
        )
    }
}

impl WorkflowRun {
    /// `Waiting` while it has a question for the user.
    pub fn shown_state(&self) -> RunState {
        let is_asking = self.nodes.iter().any(|node| node.shown_state() != node.state);
        if is_asking && self.state == RunState::Running { RunState::Waiting } else { self.state }
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.nodes.iter().for_each(|node| total += node.usage);
        total
    }

    pub fn elapsed(&self, now: Timestamp) -> Duration {
        between(self.started, self.ended.unwrap_or(now))
    }
}

impl NodeRun {
    pub fn waiting(id: String, does: String, needs: Vec<usize>) -> Self {
        Self {
            id,
            does,
            needs,
            state: RunState::Waiting,
            started: None,
            ended: None,
            usage: Usage::default(),
            activity: String::new(),
            log: String::new(),
            is_reused: false,
            writing: BTreeMap::new(),
            questions: 0,
        }
    }

    /// `Waiting` while it has a question.
    pub fn shown_state(&self) -> RunState {
        match (self.state, self.questions) {
            (RunState::Running, 1..) => RunState::Waiting,
            (state, _) => state,
        }
    }

    /// None until it starts.
    pub fn elapsed(&self, now: Timestamp) -> Option<Duration> {
        Some(between(self.started?, self.ended.unwrap_or(now)))
    }
}

impl RunState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Unresolved => "unresolved",
            Self::Incomplete => "incomplete",
            Self::Cancelled => "cancelled",
            Self::Rejected => "rejected",
            Self::Interrupted => "interrupted",
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Waiting | Self::Running)
    }

    /// Whether it ended short of its result, so that a rerun has something to do.
    pub fn fell_short(self) -> bool {
        self.has_ended() && !matches!(self, Self::Succeeded | Self::Skipped)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn between(start: Timestamp, end: Timestamp) -> Duration {
    end.duration_since(start).try_into().unwrap_or_default()
}
