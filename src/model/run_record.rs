//! What one review did, for whoever measures the reviewer.

use std::ops::AddAssign;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{AgentUsage, CoverageStatus, Receipt, ThreadId, Usage, Verbosity};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    /// The same however often the record is read, and different for every run.
    pub id: String,
    pub started: Timestamp,
    pub duration_ms: u64,
    pub head: String,
    pub outcome: RunOutcome,
    /// Why it is not complete.
    pub reason: Option<String>,
    pub verbosity: Verbosity,
    /// Turns, tokens and cost, for each agent on each model.
    pub agents: Vec<AgentUsage>,
    /// Files, by what the run did with them.
    pub reviewed: usize,
    pub cached: usize,
    pub skipped: usize,
    pub failed: usize,
    /// Comments that it posted.
    pub posted: usize,
    /// Earlier comments that it marked as fixed.
    pub fixed: usize,
    pub dropped: Dropped,
    /// The ids of the runs that were joined into this one, and so count no longer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
}

/// What a receipt and a saved review keep of the record of their run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunStamp {
    pub id: String,
    pub started: Timestamp,
    pub duration_ms: u64,
    pub dropped: Dropped,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunOutcome {
    Complete,
    /// Some files were not reviewed.
    Incomplete,
    /// It ended with an error, or every file failed.
    #[default]
    Failed,
    /// No review, but a fix, an answer or the like. Only its cost counts.
    Other,
}

/// How many of a run's own findings each stage kept from being posted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dropped {
    /// Not on a line of the change.
    pub misplaced: usize,
    /// Said already, in this run or on the pull request.
    pub duplicate: usize,
    pub refuted: usize,
    /// Too minor for the verbosity.
    pub minor: usize,
    pub over_budget: usize,
}

impl RunRecord {
    /// Of a run with this receipt, which ends now unless the receipt is stamped.
    pub fn of(receipt: &Receipt, head: &str, started: Timestamp) -> Self {
        let [reviewed, cached, skipped, failed] = {
            use CoverageStatus::*;
            [Reviewed, Cached, Skipped, Failed].map(|status| receipt.count(status))
        };
        let ending = Self::ending(head, started);
        let stamp = receipt.run.clone().unwrap_or_else(|| ending.stamp());
        Self {
            id: stamp.id,
            started: stamp.started,
            duration_ms: stamp.duration_ms,
            outcome: match receipt.incomplete {
                None => RunOutcome::Complete,
                Some(_) if reviewed + cached == 0 => RunOutcome::Failed,
                Some(_) => RunOutcome::Incomplete,
            },
            reason: receipt.incomplete.clone(),
            agents: receipt.agents.clone(),
            reviewed,
            cached,
            skipped,
            failed,
            ..ending
        }
    }

    pub fn stamp(&self) -> RunStamp {
        let &Self { started, duration_ms, dropped, .. } = self;
        RunStamp { id: self.id.clone(), started, duration_ms, dropped }
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.agents.iter().for_each(|agent| total += agent.usage);
        total
    }

    /// Whether another model took over from one that failed.
    pub fn failed_over(&self) -> bool {
        self.agents.iter().filter(|bill| !bill.success).any(|failed| {
            self.agents
                .iter()
                .any(|other| other.agent == failed.agent && other.model != failed.model)
        })
    }

    /// Of a run that ends now, and has failed unless it says otherwise.
    pub fn ending(head: &str, started: Timestamp) -> Self {
        let duration = Timestamp::now().duration_since(started).as_millis();
        Self {
            id: ThreadId::random().to_string(),
            duration_ms: u64::try_from(duration).unwrap_or(0),
            head: head.to_owned(),
            started,
            ..Self::default()
        }
    }
}

impl AddAssign for Dropped {
    fn add_assign(&mut self, other: Self) {
        self.misplaced = self.misplaced.saturating_add(other.misplaced);
        self.duplicate = self.duplicate.saturating_add(other.duplicate);
        self.refuted = self.refuted.saturating_add(other.refuted);
        self.minor = self.minor.saturating_add(other.minor);
        self.over_budget = self.over_budget.saturating_add(other.over_budget);
    }
}
