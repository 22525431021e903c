//! What the verbs need from the engine, beyond what every run does.

use std::{path::PathBuf, sync::Arc};

use crate::{
    model::{Diff, Reply, Target, ThreadId},
    pull::Open,
};

/// Each may block. Errors are sentences for the user.
pub trait Keeper {
    /// Has the cockpit, if one started the run, show this change.
    fn offer(&self, target: Target);

    /// The head that the user last looked at on this machine.
    fn seen_head(&self, open: &Open) -> Result<Option<String>, String>;

    fn see_head(&self, open: &Open) -> Result<(), String>;

    /// Whether the user has left a summary in the cockpit's preview.
    fn has_drafted_summary(&self, open: &Open) -> Result<bool, String>;

    /// Takes the place of any earlier draft by the same agent that nobody has accepted.
    fn draft_reply(&self, thread: ThreadId, reply: Reply) -> Result<(), String>;

    /// Writes a new Markdown file among the records of the review that `diff` belongs to.
    fn archive(&self, diff: &Diff, name: &str, text: &str) -> Result<PathBuf, String>;

    /// Takes threads out of that review for good, with its viewed marks.
    fn retire(&self, diff: Arc<Diff>, threads: &[ThreadId]) -> Result<(), String>;
}
