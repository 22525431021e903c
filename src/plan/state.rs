//! What has happened to a plan. It is kept beside `PLAN.md`, so that an editor which saves an old
//! copy of the text cannot make finished work look undone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{
    RepoPath,
    plan::{CiWatch, GateResult, Inquiry, PlanStatus, StepStatus},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    /// The id without its date and ticket.
    pub slug: String,
    pub status: PlanStatus,
    pub revision: u32,
    /// Of the words at that revision.
    pub digest: String,
    pub commits: Option<bool>,
    pub blocker: Option<String>,
    pub questions: Vec<Inquiry>,
    /// What the planner has been told and has not yet worked in.
    pub briefing: Vec<String>,
    /// Also those that have since been taken out of the text: their commits are still watched.
    pub phases: Vec<PhaseRecord>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PhaseRecord {
    pub id: String,
    /// Work that began before the phase was renamed still reports to these.
    pub former_ids: Vec<String>,
    pub status: StepStatus,
    pub blocker: Option<String>,
    pub tasks: BTreeMap<String, TaskRecord>,
    /// Oldest first.
    pub patches: Vec<PatchRecord>,
    pub gates: Vec<GateResult>,
    pub repairs: u32,
    /// Set before `git commit` runs, so that a commit which was never recorded is looked for.
    pub is_committing: bool,
    pub commit: Option<String>,
    pub is_pushed: bool,
    pub ci: Option<CiWatch>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskRecord {
    pub status: StepStatus,
    pub note: String,
    pub replans: u32,
    /// Otherwise, if it is completed, its changes are whatever differs within its scopes.
    pub is_by_worker: bool,
}

/// Recorded before it is applied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PatchRecord {
    /// None for a repair.
    pub task: Option<String>,
    pub title: String,
    pub is_applied: bool,
    pub edits: Vec<EditRecord>,
}

/// The contents are named by their hashes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditRecord {
    pub path: RepoPath,
    pub before: Option<String>,
    pub after: Option<String>,
    pub mode: Option<u32>,
}

impl State {
    pub fn phase(&self, id: &str) -> Option<&PhaseRecord> {
        self.phases.iter().find(|record| record.is_called(id))
    }

    pub fn phase_mut(&mut self, id: &str) -> &mut PhaseRecord {
        let at = self.phases.iter().position(|record| record.is_called(id)).unwrap_or_else(|| {
            self.phases.push(PhaseRecord { id: id.to_owned(), ..PhaseRecord::default() });
            self.phases.len() - 1
        });
        &mut self.phases[at]
    }

    pub fn task_mut(&mut self, phase: &str, task: &str) -> &mut TaskRecord {
        self.phase_mut(phase).tasks.entry(task.to_owned()).or_default()
    }
}

impl PhaseRecord {
    fn is_called(&self, id: &str) -> bool {
        self.id == id || self.former_ids.iter().any(|former| former == id)
    }

    /// With repeats.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.patches.iter().flat_map(|patch| &patch.edits).map(|edit| &edit.path)
    }
}
