//! What a review is given, and what it gives back.

use std::sync::Arc;

use crate::{
    agent::AgentError,
    config::{Config, ConfigError},
    git::Repo,
    model::{
        Diff, Estimate, Placed, Progress, Receipt, ReviewOptions, Severity, Thread, ThreadId,
        Verification,
    },
    worktree::ApplyError,
};

pub struct Job {
    pub diff: Arc<Diff>,
    /// None for a patch outside any repository.
    pub repo: Option<Repo>,
    pub config: Arc<Config>,
    pub options: ReviewOptions,
    /// The review's threads so far, in every state.
    pub existing: Vec<Placed>,
    pub cache: Arc<dyn Cache>,
}

/// Keeps results between runs. Losing one costs a request, so neither call can fail.
pub trait Cache: Send + Sync {
    fn get(&self, key: &[u8; 32]) -> Option<String>;
    fn put(&self, key: &[u8; 32], value: &str);
}

#[derive(Debug, Clone)]
pub enum Update {
    /// A thread that did not exist before.
    Found(Thread),
    /// The pipeline's view of a thread, perhaps one of an earlier run. It never overrides a
    /// person's decision. `dropped` is the reason to drop a proposed thread; without one, a
    /// dropped thread is proposed again.
    Verdict {
        id: ThreadId,
        verification: Verification,
        severity: Severity,
        dropped: Option<String>,
    },
    /// An outdated finding of an earlier run has been raised `again`, where its code is now.
    Moved {
        id: ThreadId,
        again: Thread,
    },
    Progress(Progress),
    Notice(String),
}

impl Update {
    /// For a caller that keeps the threads in memory. Returns the one that is new or changed.
    pub fn apply(self, threads: &mut Vec<Thread>) -> Option<&Thread> {
        match self {
            Self::Found(thread) => Some(threads.push_mut(thread)),
            Self::Verdict { id, verification, severity, dropped } => {
                let thread = threads.iter_mut().rfind(|thread| thread.id == id)?;
                thread.judge(verification, severity, dropped);
                Some(thread)
            }
            Self::Moved { id, again } => {
                let thread = threads.iter_mut().rfind(|thread| thread.id == id)?;
                thread.follow(&again);
                Some(thread)
            }
            Self::Progress(_) | Self::Notice(_) => None,
        }
    }
}

pub(super) type Report = Arc<dyn Fn(Update) + Send + Sync>;

#[derive(Debug, Clone)]
pub enum Ending {
    /// Also how a stopped or capped run ends, with [`Receipt::incomplete`] set.
    Reviewed(Receipt),
    /// No request was made.
    TooCostly(Estimate),
}

/// A review fails only before its first request; later trouble is in the receipt.
#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error(transparent)]
    Agent(#[from] AgentError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Worktree(#[from] ApplyError),
    #[error("{0}")]
    Refused(String),
}
