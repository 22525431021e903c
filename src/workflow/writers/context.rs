//! What a step needs from the run that it is part of.

use std::{collections::HashMap, sync::Arc};

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::{
    agent::{AgentError, Halt},
    config::{Config, Env},
    git::Repo,
    llm::LlmError,
    model::{
        AgentUsage, Consent, Effort, Patch, RunId, Setback, Thread, ThreadId, Usage,
        secrets::Masker, visible,
    },
    review::Cache,
};

#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub repo: Repo,
    /// Replaces every agent's own.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub cancel: CancellationToken,
    pub cache: Arc<dyn Cache>,
    pub host: Arc<dyn Host>,
}

/// The user, the journal and the review, as one step sees them. Texts are safe to print.
pub trait Host: Send + Sync {
    /// One line of the step's log.
    fn output(&self, line: &str);
    /// Soon replaced by the next: `reading src/cache.rs`.
    fn doing(&self, activity: &str);
    /// More of the text that `agent` is writing; None once it has stopped.
    fn writing(&self, _agent: &str, _more: Option<&str>) {}
    fn charge(&self, more: Usage);
    /// What some finished work has cost, for the statistics. It has been charged already.
    fn bill(&self, _bills: &[AgentUsage]) {}
    /// `model` had a part in what the step gives.
    fn credit(&self, _model: &str) {}
    /// What the whole run has used, which the caps apply to.
    fn spent(&self) -> Usage;
    /// None when nobody is there to ask.
    fn confirm(&self, about: Consent) -> BoxFuture<'_, Option<bool>>;
    /// The patch without the files that the user rejects; None if that is all of them.
    fn approve(&self, patch: Patch) -> BoxFuture<'_, Option<Patch>>;
    /// Journals and writes. The threads that the patch names stay as they are, and undoing it
    /// reopens them. One that `continues` the last patch is undone together with it.
    fn apply(&self, patch: Patch, continues: bool) -> BoxFuture<'_, Result<(), String>>;
    /// Keeps other runs from fixing `threads`. Returns those that another run already has.
    fn claim(&self, _threads: &[ThreadId]) -> Result<HashMap<ThreadId, RunId>, String> {
        Ok(HashMap::new())
    }
    fn mark_fixed(&self, threads: &[ThreadId]);
    /// Notes on each thread why a fix did not settle it.
    fn leave_open(&self, _setbacks: &[(ThreadId, Setback)]) {}
    /// New findings, anchored in the working tree.
    fn add_threads(&self, threads: Vec<Thread>);
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("the run was stopped")]
    Cancelled,
    /// There is no model, a cap was reached, or an agent gave up.
    #[error("{0}")]
    Incomplete(String),
    /// A fix has run its course and left a thread open.
    #[error("{0}")]
    Unresolved(String),
    #[error("{0}")]
    Failed(String),
}

impl Context {
    pub fn masker(&self) -> Masker {
        Masker::new(self.config.secret_values())
    }

    /// The settings for a review, which starts its own count although the caps are for the run.
    pub(in crate::workflow) fn with_what_is_left(&self) -> Arc<Config> {
        let (mut config, spent) = (Config::clone(&self.config), self.host.spent());
        let limits = &mut config.settings.limits;
        limits.max_cost = (limits.max_cost - spent.cost).max(0.0);
        limits.max_tokens = limits.max_tokens.saturating_sub(spent.tokens());
        Arc::new(config)
    }

    /// For commands, which start at the top of the working tree.
    pub fn env_at_root(&self) -> Env {
        let mut env = self.config.env.clone();
        env.cwd = self.repo.root().to_owned();
        env
    }

    /// In the pipeline of a pull request, the working tree is a stranger's and holds the keys.
    pub fn is_ci_review(&self) -> bool {
        self.config.project.trusted
    }

    /// Logs text that may come from anywhere.
    pub fn say(&self, text: &str) {
        visible(&self.masker().mask(text)).lines().for_each(|line| self.host.output(line));
    }
}

impl WriteError {
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl From<Halt> for WriteError {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Cancelled => Self::Cancelled,
            halt => Self::Incomplete(halt.to_string()),
        }
    }
}

impl From<LlmError> for WriteError {
    fn from(error: LlmError) -> Self {
        match error {
            LlmError::Setup(_) => Self::failed(error),
            error => Halt::from(error).into(),
        }
    }
}

impl From<AgentError> for WriteError {
    fn from(error: AgentError) -> Self {
        Self::failed(error)
    }
}
