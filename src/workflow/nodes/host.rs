//! A node's log, bill, questions and edits, as its agents, fixes and gates reach them.

use std::collections::HashMap;

use futures_util::future::BoxFuture;
use tokio::task::block_in_place;

use super::Seat;
use crate::{
    model::{
        AgentUsage, Consent, Decision, Locked, Patch, RunId, RunMode, Setback, Thread, ThreadId,
        Usage, visible, visible_line,
    },
    workflow::{ledger::append, writers::Host},
};

/// Counts a question as open for as long as it lives.
struct Asking<'a>(&'a Seat);

impl Seat {
    /// None when nobody is there to ask.
    pub async fn ask(&self, about: Consent) -> Option<Decision> {
        let _asking = Asking::new(self);
        self.stage.setting.site.ask(about).await
    }

    fn note_failure(&self, result: Result<(), String>) {
        result.unwrap_or_else(|why| self.output(&self.stage.safe(&why)));
    }
}

impl<'a> Asking<'a> {
    fn new(seat: &'a Seat) -> Option<Self> {
        (seat.order().mode == RunMode::Attended).then(|| {
            seat.stage.ledger.change(seat.row, |node| node.questions += 1);
            Self(seat)
        })
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.stage.ledger.change(self.0.row, |node| node.questions -= 1);
    }
}

impl Host for Seat {
    fn output(&self, line: &str) {
        self.stage.ledger.log(self.row, line);
        self.stage.setting.site.print(&self.stage.ledger.node(self.row).id, line);
    }

    fn doing(&self, activity: &str) {
        let activity = visible_line(&self.stage.masker.mask(activity)).into_owned();
        self.stage.ledger.change(self.row, |node| node.activity = activity);
    }

    fn writing(&self, agent: &str, more: Option<&str>) {
        self.stage.ledger.change(self.row, |node| match more {
            Some(more) => append(node.writing.entry(agent.to_owned()).or_default(), &visible(more)),
            None => drop(node.writing.remove(agent)),
        });
    }

    fn charge(&self, more: Usage) {
        self.spend(|usage| *usage += more);
    }

    fn bill(&self, bills: &[AgentUsage]) {
        if !self.has_receipt {
            self.stage.setting.site.bill(bills);
        }
    }

    fn credit(&self, model: &str) {
        self.models.locked().insert(model.to_owned());
    }

    fn spent(&self) -> Usage {
        self.stage.ledger.spent()
    }

    fn confirm(&self, about: Consent) -> BoxFuture<'_, Option<bool>> {
        Box::pin(async { Some(self.ask(about).await? == Decision::Yes) })
    }

    fn approve(&self, mut patch: Patch) -> BoxFuture<'_, Option<Patch>> {
        Box::pin(async move {
            self.doing("waiting for approval");
            match self.ask(Consent::Patch(patch.clone())).await {
                None | Some(Decision::Yes) => {}
                Some(Decision::No | Decision::Text(_)) => patch.edits.clear(),
                Some(Decision::Files(kept)) => patch.edits.retain(|edit| kept.contains(&edit.path)),
            }
            if patch.edits.is_empty() {
                self.rejected.get_or_init(|| ());
            }
            Some(patch).filter(|patch| !patch.edits.is_empty())
        })
    }

    fn apply(&self, patch: Patch, continues: bool) -> BoxFuture<'_, Result<(), String>> {
        Box::pin(async move { block_in_place(|| self.stage.setting.site.apply(patch, continues)) })
    }

    fn claim(&self, threads: &[ThreadId]) -> Result<HashMap<ThreadId, RunId>, String> {
        block_in_place(|| self.stage.setting.site.claim(threads))
    }

    fn mark_fixed(&self, threads: &[ThreadId]) {
        self.note_failure(self.stage.setting.site.mark_fixed(threads));
    }

    fn leave_open(&self, setbacks: &[(ThreadId, Setback)]) {
        self.note_failure(self.stage.setting.site.leave_open(setbacks));
    }

    fn add_threads(&self, threads: Vec<Thread>) {
        self.note_failure(self.stage.setting.site.add_threads(&threads));
    }
}
