//! What one review did, for whoever measures the reviewer.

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
    /// Of a run that ends now with this receipt.
    pub fn of(receipt: &Receipt, head: &str, started: Timestamp) -> Self {
        let [reviewed, cached, skipped, failed] = {
            use CoverageStatus::*;
            [Reviewed, Cached, Skipped, Failed].map(|status| receipt.count(status))
        };
        let ending = Self::ending(head, started);
        Self {
            id: receipt.run.clone().unwrap_or(ending.id.clone()),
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
