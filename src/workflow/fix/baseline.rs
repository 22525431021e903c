//! How the gates stood before a fix, so that an old failure is not blamed on it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::Patch,
    workflow::{
        gates::{Complaints, Outcome, Status},
        writers::{Context, unified},
    },
};

/// By command, the gates that failed.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline(BTreeMap<String, Complaints>);

impl Baseline {
    pub fn of(outcomes: Vec<Outcome>) -> Self {
        let failed = outcomes.into_iter().filter(|gate| gate.status == Status::Fail);
        Self(failed.map(|gate| (gate.command, gate.complaints)).collect())
    }

    /// For a later run that goes on from the `first` patch, when the files are no longer as then.
    pub fn remember(&self, cx: &Context, first: &Patch) {
        if let Ok(text) = serde_json::to_string(self) {
            cx.cache.put(&key(first), &text);
        }
    }

    pub fn recall(cx: &Context, first: &Patch) -> Self {
        let text = cx.cache.get(&key(first));
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// Marks the gates that fail with complaints that are all old.
    pub fn excuse(&self, outcomes: &mut [Outcome]) {
        for gate in outcomes.iter_mut().filter(|gate| !gate.complaints.is_silent()) {
            let then = self.0.get(&gate.command);
            gate.failed_before = gate.status == Status::Fail
                && then.is_some_and(|then| gate.complaints.are_among(then));
        }
    }
}

fn key(patch: &Patch) -> [u8; 32] {
    blake3::derive_key("revdeck gates before a fix", &unified(patch))
}
