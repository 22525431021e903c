//! What a run needs from the engine.

use std::{collections::HashMap, sync::Arc};

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::{
    config::Config,
    git::Repo,
    model::{
        AgentUsage, Consent, Decision, Diff, Patch, Placed, Progress, ReviewOptions, RunId,
        Setback, Thread, ThreadId,
    },
    pull::Open,
    review::{Cache, Ending},
};

/// Where a run takes place.
pub struct Setting {
    pub config: Arc<Config>,
    pub repo: Repo,
    /// revdeck runs in no repository, and `repo` is an empty one that only holds the runs.
    pub is_outside: bool,
    pub cancel: CancellationToken,
    pub cache: Arc<dyn Cache>,
    pub site: Arc<dyn Site>,
}

/// All but `ask` and `sync` may block. Errors are sentences for the user.
pub trait Site: super::lifecycle::Keeper + Send + Sync {
    /// Stores the ledger now, so that a finished node is not repeated if the process dies.
    fn save(&self);

    /// A line that a node has printed.
    fn print(&self, node: &str, line: &str);

    /// A line for the runner of a pipeline, which must stand as it is.
    fn announce(&self, line: &str);

    /// None when nobody is there to ask.
    fn ask(&self, about: Consent) -> BoxFuture<'_, Option<Decision>>;

    /// Counts work that is no review in the statistics.
    fn bill(&self, bills: &[AgentUsage]);

    /// Hands over the patch of a dry run.
    fn propose(&self, patch: Patch);

    /// A patch that `continues` the last one is undone with it.
    fn apply(&self, patch: Patch, continues: bool) -> Result<(), String>;

    /// The agents' patches for any of `threads` that have not been undone, oldest first.
    fn attempts(&self, threads: &[ThreadId]) -> Result<Vec<Patch>, String>;

    /// Says where the review of a pull request is kept, before anything is done with its diff.
    fn enter(&self, open: &Open) -> Result<(), String>;

    /// Reads the threads of a pull request from its forge into its review.
    fn sync<'a>(&'a self, open: &'a Open, bots: &'a [String]) -> BoxFuture<'a, Result<(), String>>;

    /// Reviews `diff` and stores the findings. Returns all the threads of its review.
    fn review(
        &self,
        diff: Arc<Diff>,
        config: Arc<Config>,
        options: ReviewOptions,
        cancel: CancellationToken,
        progress: Box<dyn Fn(Progress) + Send + Sync>,
    ) -> Result<(Ending, HashMap<ThreadId, Placed>), String>;

    /// The threads of the review that `diff` belongs to.
    fn threads(&self, diff: Arc<Diff>) -> Result<Vec<Placed>, String>;

    /// Adds another tool's report. Returns a line about it, and the threads that stand for it.
    fn import(&self, diff: Arc<Diff>, report: &str) -> Result<(String, Vec<ThreadId>), String>;

    /// Keeps other runs from fixing `threads`. Returns those that another run already has.
    fn claim(&self, threads: &[ThreadId]) -> Result<HashMap<ThreadId, RunId>, String>;

    fn mark_fixed(&self, threads: &[ThreadId]) -> Result<(), String>;

    fn leave_open(&self, setbacks: &[(ThreadId, Setback)]) -> Result<(), String>;

    /// Adds findings on the working tree.
    fn add_threads(&self, threads: &[Thread]) -> Result<(), String>;
}
