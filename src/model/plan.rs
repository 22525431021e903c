//! Plans as a front end sees them, what it asks about them, and what the engine reports.

use std::{fmt, path::PathBuf, str::FromStr, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::finding::parse_name;

/// A plan is named by its id or its slug. An empty name means the unfinished plan of this branch.
#[derive(Debug, Clone)]
pub enum PlanRequest {
    /// Sends `All`.
    List,
    /// As `List`, and from then on sends `One` whenever a plan changes, whoever changed it.
    Watch,
    /// Sends `One`. A broken plan is sent too, with its problems.
    Load(String),
    /// Makes a draft with no phases from the template, and sends `One`.
    Init(NewPlan),
    /// Replaces the text of a plan that is still at `revision`, and sends `One`. The annotations
    /// whose ids are in `applied` are resolved.
    Write { plan: String, markdown: String, revision: u32, applied: Vec<String> },
    /// Records work that is done outside `go`, and sends `One`. `task` is `TASK` or `PHASE/TASK`.
    SetTask { plan: String, task: String, status: StepStatus, note: String },
    /// Adds a line to the progress log, and sends `One`.
    Log { plan: String, message: String },
}

#[derive(Debug, Clone)]
pub enum PlanEvent {
    /// Newest first, in place of those known so far.
    All(Vec<Arc<PlanInfo>>),
    One(Arc<PlanInfo>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NewPlan {
    pub slug: String,
    /// By default the one that is checked out.
    pub branch: Option<String>,
    /// By default the one in the branch's name, if any.
    pub ticket: Option<String>,
}

/// The verbs that are runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PlanOrder {
    New {
        plan: NewPlan,
        prompt: String,
    },
    /// The first of `words` may name the plan; the others are instructions.
    Update {
        words: Vec<String>,
        branch: Option<String>,
    },
    Finalize {
        plan: String,
    },
    Go {
        plan: String,
        commits: Option<bool>,
    },
}

/// A plan at one moment. Its JSON is public. Its texts are as people and models wrote them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanInfo {
    pub id: String,
    pub title: String,
    pub branch: String,
    pub status: PlanStatus,
    /// Grows with every change to the words, a hand edit included.
    pub revision: u32,
    /// Of `PLAN.md`.
    pub path: PathBuf,
    /// Whether a live process is writing the plan or carrying it out.
    pub running: bool,
    /// Whether `go` commits. None until someone has said.
    pub commits: Option<bool>,
    pub blocker: Option<String>,
    /// What the planner asked and nobody has answered.
    pub questions: Vec<Inquiry>,
    /// Those that have not been worked in.
    pub annotations: Vec<Annotation>,
    pub problems: Vec<Problem>,
    pub phases: Vec<PhaseInfo>,
    /// The end of the progress log, oldest first.
    pub log: Vec<LogEntry>,
    pub markdown: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PhaseInfo {
    pub id: String,
    pub title: String,
    pub line: u32,
    pub objective: String,
    pub status: StepStatus,
    pub blocker: Option<String>,
    pub tasks: Vec<TaskInfo>,
    /// Of the latest round.
    pub gates: Vec<GateResult>,
    /// How often an agent has tried to make the gates pass.
    pub repairs: u32,
    /// What its patches changed.
    pub files: Vec<String>,
    pub commit: Option<String>,
    pub ci: Option<CiWatch>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskInfo {
    pub id: String,
    pub title: String,
    pub line: u32,
    pub status: StepStatus,
    pub dependencies: Vec<String>,
    pub file_scopes: Vec<String>,
    /// Its lines of the plan, below the title.
    pub text: String,
    /// What was done, or what blocks it.
    pub note: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GateResult {
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
}

/// The checks of one pushed commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CiWatch {
    pub commit: String,
    pub status: CheckStatus,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pending,
    Pass,
    Fail,
    Skip,
}

/// A question with answers to choose from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inquiry {
    pub question: String,
    /// The recommended one first.
    #[serde(default)]
    pub options: Vec<String>,
    /// Only one of the options will do.
    #[serde(skip)]
    pub is_closed: bool,
}

/// A comment on lines of a plan.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Annotation {
    pub id: String,
    /// None for the plan as a whole, and for one that is stale.
    pub line: Option<u32>,
    /// The lines that it was made on are no longer in the plan.
    pub stale: bool,
    pub quote: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub line: u32,
    pub weight: Weight,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    Warning,
    /// Fine in a draft, but `finalize` and `go` refuse it.
    Gap,
    Error,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    pub version: u32,
    pub event_id: String,
    pub timestamp: Timestamp,
    pub plan_revision: u32,
    pub kind: String,
    pub actor: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    #[default]
    Draft,
    Ready,
    InProgress,
    Blocked,
    Completed,
}

/// Of a phase or a task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    #[default]
    Pending,
    InProgress,
    Blocked,
    Completed,
    Skipped,
}

impl PlanInfo {
    pub fn is_broken(&self) -> bool {
        self.problems.iter().any(|problem| problem.weight == Weight::Error)
    }
}

impl PlanStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Ready => "ready",
            Self::InProgress => "in_progress",
            Self::Blocked => "blocked",
            Self::Completed => "completed",
        }
    }
}

impl StepStatus {
    pub const ALL: [Self; 5] =
        [Self::Pending, Self::InProgress, Self::Blocked, Self::Completed, Self::Skipped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::Blocked => "blocked",
            Self::Completed => "completed",
            Self::Skipped => "skipped",
        }
    }

    /// Nothing comes after these.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Completed | Self::Skipped)
    }
}

impl FromStr for StepStatus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_name("status", text, &Self::ALL, Self::name)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PLAN.md:{}: {}", self.line, self.message)
    }
}
