//! The description that goes with a posted review.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use super::Errand;
use crate::{
    config::Config,
    model::{AgentUsage, Consent, Event, Locked, Patch, ReviewOptions, Thread, ThreadId, Usage},
    publish::bot::Reviewed,
    workflow::writers::{Context, Host, describe},
};

/// Keeps the count for the caps. A describer asks nothing and changes nothing.
struct Unattended {
    spent: Mutex<Usage>,
    bills: Mutex<Vec<AgentUsage>>,
}

impl Errand {
    /// The review stands without a description, and the next run tries again.
    pub(super) async fn describe(
        &self,
        config: &Config,
        options: &ReviewOptions,
        reviewed: &mut Reviewed,
    ) {
        let spent = reviewed.receipt.usage().into();
        let host = Arc::new(Unattended { spent, bills: Mutex::default() });
        let cx = Context {
            config: Arc::new(config.clone()),
            repo: self.open.repo.clone(),
            model: options.model.clone(),
            effort: options.effort,
            cancel: self.cancel.clone(),
            cache: self.cache.clone(),
            host: host.clone(),
        };
        match describe(&cx, &self.open.diff).await {
            Ok(description) => reviewed.description = Some(description.markdown()),
            Err(error) => {
                self.board.emit(Event::Notice(format!("warning: no description: {error}")))
            }
        }
        reviewed.receipt.agents.append(&mut host.bills.locked());
    }
}

impl Host for Unattended {
    fn output(&self, line: &str) {
        tracing::info!("{line}");
    }

    fn doing(&self, _activity: &str) {}

    fn charge(&self, more: Usage) {
        *self.spent.locked() += more;
    }

    fn bill(&self, bills: &[AgentUsage]) {
        self.bills.locked().extend_from_slice(bills);
    }

    fn spent(&self) -> Usage {
        *self.spent.locked()
    }

    fn confirm(&self, _about: Consent) -> BoxFuture<'_, Option<bool>> {
        Box::pin(async { None })
    }

    fn approve(&self, _patch: Patch) -> BoxFuture<'_, Option<Patch>> {
        Box::pin(async { None })
    }

    fn apply(&self, _patch: Patch, _continues: bool) -> BoxFuture<'_, Result<(), String>> {
        Box::pin(async { Err("a description changes no file".to_owned()) })
    }

    fn mark_fixed(&self, _threads: &[ThreadId]) {}

    fn add_threads(&self, _threads: Vec<Thread>) {}
}
