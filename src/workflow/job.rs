//! Work whose steps are written in Rust and not in a file: a plan, or a verb of a review's life.

use async_trait::async_trait;

use super::{
    Action, Product, Seat,
    definition::{Node, Step, Template},
    writers::WriteError,
};

/// As a run, it has a log, a cost, questions, a rerun, and a process of its own if asked for one.
#[async_trait]
pub trait Job: Send + Sync {
    /// At least one, each after all that it needs. The result of the last is that of the run.
    fn steps(&self) -> Vec<JobStep>;

    /// Does the step at position `step`. Never called for a built-in action.
    async fn perform(&self, step: usize, seat: &Seat) -> Result<Product, WriteError>;
}

pub struct JobStep(pub(super) Node);

/// What else may run while a step does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// It changes the repository, so it waits for the others that do.
    Alone,
    /// It counts against `limits.concurrency`.
    Shared,
}

impl JobStep {
    /// `does` is shown beside `id`. A rerun keeps the result while both stay the same.
    pub fn own(id: &str, does: &str, pace: Pace) -> Self {
        Self(Node::new(id, Step::Own { does: does.to_owned(), pace, is_kept: true }))
    }

    /// A built-in action on the order's target. `with` is taken as it is, and not as templates.
    pub fn action(id: &str, action: Action, with: &[(&str, &str)]) -> Self {
        let given = action.signature().options.iter().filter_map(|&(name, kind)| {
            let (_, text) = with.iter().find(|(key, _)| *key == name)?;
            Some((name, kind, Template::literal(*text)))
        });
        Self(Node { options: given.collect(), ..Node::new(id, Step::Action(action)) })
    }

    /// Positions of earlier steps, which must all succeed first.
    pub fn after(mut self, needs: impl IntoIterator<Item = usize>) -> Self {
        self.0.needs.extend(needs);
        self
    }

    /// A rerun does this step again, and so all that need it, even if it has succeeded.
    pub fn never_kept(mut self) -> Self {
        if let Step::Own { is_kept, .. } = &mut self.0.step {
            *is_kept = false;
        }
        self
    }
}
