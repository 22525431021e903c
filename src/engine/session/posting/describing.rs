//! The description that goes with a posted review.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use super::Errand;
use crate::{
    config::Config,
    model::{Consent, Locked, Patch, ReviewOptions, Thread, ThreadId, Usage},
    publish::bot::Reviewed,
    workflow::writers::{Context, Host, describe},
};

/// Keeps the count for the caps. A describer asks nothing and changes nothing.
struct Unattended(Mutex<Usage>);

impl Errand {
    /// A description that was asked for and cannot be written leaves the review incomplete.
    pub(super) async fn describe(
        &self,
        config: &Config,
        options: &ReviewOptions,
        reviewed: &mut Reviewed,
    ) {
        let cx = Context {
            config: Arc::new(config.clone()),
            repo: self.open.repo.clone(),
            model: options.model.clone(),
            effort: options.effort,
            cancel: self.cancel.clone(),
            cache: self.cache.clone(),
            host: Arc::new(Unattended(reviewed.receipt.usage().into())),
        };
        match describe(&cx, &self.open.diff).await {
            Ok(description) => {
                reviewed.description = Some(description.markdown());
                reviewed.receipt.agents.extend(description.bills);
            }
            Err(error) => {
                reviewed.receipt.incomplete =
                    Some(format!("the description was not written: {error}"));
            }
        }
    }
}

impl Host for Unattended {
    fn output(&self, line: &str) {
        tracing::info!("{line}");
    }

    fn doing(&self, _activity: &str) {}

    fn charge(&self, more: Usage) {
        *self.0.locked() += more;
    }

    fn spent(&self) -> Usage {
        *self.0.locked()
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
