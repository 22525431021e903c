//! What each run did, kept on the pull request for whoever measures the reviewer.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::memory::{pack, unpack};
use crate::{
    forge::Conversation,
    model::{AgentUsage, ForgeKind, ThreadId, Usage, Verbosity},
    pull::marker::{self, Marker},
};

const RUNS: &str = "runs";
/// Characters of a comment that the records may take. The oldest give way.
const ROOM: usize = 6000;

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

/// The latest runs on a pull request, oldest first: about fifty, so read them now and then.
pub fn runs(
    conversation: &Conversation,
    kind: ForgeKind,
    bot_accounts: &[String],
) -> Vec<RunRecord> {
    let notes = conversation.discussions.iter().flat_map(|discussion| &discussion.notes);
    let markers = notes.flat_map(|note| marker::read(note, kind, bot_accounts));
    let lists = markers.filter_map(|marker| match marker {
        Marker::Record { name, data } if name == RUNS => {
            serde_json::from_slice::<Vec<RunRecord>>(&unpack(&data)?).ok()
        }
        _ => None,
    });
    let mut runs = Vec::from_iter(lists.flatten());
    runs.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
    runs.dedup_by(|a, b| a.id == b.id);
    runs
}

impl RunRecord {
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
    pub(super) fn ending(head: &str, started: Timestamp) -> Self {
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

/// The marker for as many of the latest `runs` as there is room for.
pub(super) fn marker(mut runs: &[RunRecord]) -> String {
    loop {
        let data = pack(&serde_json::to_vec(runs).unwrap_or_default());
        match runs {
            [_, newer @ ..] if data.len() > ROOM => runs = newer,
            _ => return marker::write(&Marker::Record { name: RUNS.to_owned(), data }),
        }
    }
}
