//! The reviewer of a pipeline. It keeps nothing on disk: the pull request is its memory.

mod body;
mod budget;
mod delivery;
mod fallback;
mod labels;
mod memory;
mod notes;
mod record;
mod reports;
mod reviewing;
mod scene;
mod sifting;
mod summary;
mod tags;

use jiff::Timestamp;

pub use delivery::{as_it_stands, post, post_failure};
pub use record::runs;
pub use reports::check_checkout;
pub use reviewing::{Sitting, review};

pub use crate::model::{Dropped, RunOutcome, RunRecord};
use crate::{
    config::{Config, Env},
    forge::{self, ForgeError, Pipeline},
    model::{Placed, Pull, Receipt, Verbosity},
    pull::Open,
    review::{CHECKS_ONLY, ReviewError, Trace},
};

pub type Result<T, E = BotError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum BotError {
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Review(#[from] ReviewError),
    /// Nothing was posted, and the newer head needs a run of its own.
    #[error("{0}")]
    Superseded(String),
    #[error("{0}")]
    Refused(String),
}

/// A review of the open head, ready to be posted.
#[derive(Debug, Clone)]
pub struct Reviewed {
    /// Every thread that the review raised, the dropped ones too.
    pub findings: Vec<Placed>,
    pub receipt: Receipt,
    /// Markdown for the description's comment.
    pub description: Option<String>,
    trace: Trace,
    started: Timestamp,
    /// Whether the pull request has a description of just this change.
    is_described: bool,
    saved: record::Saved,
    /// Whether it is only the reports of linters.
    is_lint: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// In place of the configured one. A label can raise it.
    pub verbosity: Option<Verbosity>,
    pub remove_error_comment: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Delivered {
    /// What happened, for the user.
    pub line: String,
    pub posted: usize,
    pub held: usize,
    pub fixed: usize,
    /// The review as it now stands, with what earlier runs found. Its threads are in `threads`.
    pub receipt: Receipt,
    pub threads: Vec<Placed>,
    /// What could not be done besides, such as a label.
    pub warnings: Vec<String>,
    /// Workflow commands to print, if the token could not post.
    pub annotations: Vec<String>,
}

impl Reviewed {
    /// For a review that did not start from what the pull request remembers.
    pub fn new(findings: Vec<Placed>, receipt: Receipt) -> Self {
        let (trace, started) = (Trace::default(), Timestamp::now());
        let saved = record::Saved::default();
        Self {
            findings,
            receipt,
            description: None,
            trace,
            started,
            is_described: false,
            saved,
            is_lint: false,
        }
    }

    /// Whether no model had a part in it, so that it cannot make up for a review that is missing.
    fn is_mechanical(&self) -> bool {
        let mut reasons = self.receipt.coverage.iter().map(|file| file.reason.as_deref());
        self.is_lint || reasons.any(|reason| reason == Some(CHECKS_ONLY))
    }

    /// Whether a description would say something new.
    pub fn lacks_description(&self) -> bool {
        !self.is_described && self.receipt.incomplete.is_none() && !self.trace.reviewed.is_empty()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { verbosity: None, remove_error_comment: true }
    }
}

/// Fails if this job was started for another head. Whoever approved the job has not seen this one.
pub fn check_job(open: &Open, config: &Config) -> Result<()> {
    match pipeline_of(&open.pull, &config.env).and_then(|job| job.head) {
        Some(head) => check_head(&open.pull, &head, "this job was started for"),
        None => Ok(()),
    }
}

/// Whether this process is a pipeline's job for the pull request.
pub fn is_job(open: &Open, env: &Env) -> bool {
    pipeline_of(&open.pull, env).is_some()
}

/// Fails before anything is paid for that could never be posted.
pub fn check_token(open: &Open) -> Result<()> {
    let forge = open.pull.repository.kind.name();
    let variable = format!("{}_TOKEN", forge.to_uppercase());
    let refusal = || BotError::Refused(format!("posting on {forge} needs a token; set {variable}"));
    open.forge.git_source().authorization.map(drop).ok_or_else(refusal)
}

fn check_head(pull: &Pull, expected: &str, role: &str) -> Result<()> {
    if pull.head.commit.eq_ignore_ascii_case(expected) {
        return Ok(());
    }
    Err(BotError::Superseded(format!(
        "{role} {}, and the head of {} is now {}; nothing was posted, so review the new head",
        short(expected),
        pull.reference(),
        short(&pull.head.commit),
    )))
}

/// The running job, if it is for `pull`.
fn pipeline_of(pull: &Pull, env: &Env) -> Option<Pipeline> {
    let job = forge::pipeline(env).ok()??;
    let is_same = job.repository.path.eq_ignore_ascii_case(&pull.repository.path);
    (is_same && job.number == pull.number).then_some(job)
}

fn short(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}
