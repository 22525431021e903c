//! Turns findings into threads: anchored to the diff, and told apart from what is already known.

mod anchoring;
mod claim;
mod meaning;
mod memory;
mod search;
mod shelves;
mod snippet;
mod suggestion;
mod vocabulary;

use std::sync::Arc;

use jiff::Timestamp;

pub(super) use self::anchoring::lines_between;
use self::{
    anchoring::Anchoring,
    claim::Claim,
    memory::{Match, Memory},
};
use crate::model::{Diff, Finding, Placed, Severity, State, Thread, ThreadId};

/// The door that every finding comes through, whether from an agent, a check or an import.
pub struct Intake {
    anchoring: Anchoring,
    memory: Memory,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Admission {
    /// Proposed, or dropped with a reason.
    New(Thread),
    /// Another wording of the thread `into`, which this run has thereby raised again. `duplicate`
    /// is new and dropped. `raise_to` is the severity that `into` should now have, if higher.
    Merged { duplicate: Thread, into: ThreadId, raise_to: Option<Severity> },
    /// This very finding is already a thread, in whatever state. There is nothing to store.
    Repeat(ThreadId),
}

impl Intake {
    pub fn new(diff: Arc<Diff>, existing: Vec<Placed>) -> Self {
        Self { memory: Memory::new(&diff, existing), anchoring: Anchoring::new(diff) }
    }

    pub fn admit(&mut self, finding: Finding) -> Admission {
        let placed = self.place(finding);
        self.adopt(placed)
    }

    /// As [`Self::admit`], for a finding that is known elsewhere by `id`.
    pub fn admit_as(&mut self, id: ThreadId, finding: Finding) -> Admission {
        let mut placed = self.place(finding);
        placed.thread.id = id;
        self.adopt(placed)
    }

    /// As [`Self::admit`], for a finding that has its place already.
    pub fn adopt(&mut self, placed: Placed) -> Admission {
        let mut claim = Claim::new(placed, true);
        let admission = match self.memory.find(&claim) {
            Some(Match::Repeat(id)) => return Admission::Repeat(id),
            Some(Match::Duplicate(survivor)) => {
                let duplicate = &mut claim.placed.thread;
                merge(duplicate, survivor);
                let is_worse = survivor.state.is_open() && duplicate.severity > survivor.severity;
                let (into, raise_to) = (survivor.id, duplicate.severity.filter(|_| is_worse));
                if let Some(survivor) = self.memory.thread_mut(into) {
                    survivor.severity = survivor.severity.max(raise_to);
                }
                Admission::Merged { duplicate: duplicate.clone(), into, raise_to }
            }
            None => Admission::New(claim.thread().clone()),
        };
        self.memory.add(claim.thread().anchor.path.clone(), claim);
        admission
    }

    /// Whether the finding `id` was outdated, and has now moved to where it was raised `again`.
    pub fn bring_back(&mut self, id: ThreadId, again: &Thread) -> bool {
        self.memory.bring_back(id, again).is_some()
    }

    /// Takes note of what a later stage has made of a thread.
    pub fn update(&mut self, thread: &Thread) {
        if let Some(known) = self.memory.thread_mut(thread.id) {
            (known.state, known.merged_into) = (thread.state, thread.merged_into);
            known.reason.clone_from(&thread.reason);
        }
    }

    /// Whether a merged duplicate is about code that is there, and no other thread would absorb it.
    pub fn stands_alone(&self, id: ThreadId) -> bool {
        self.memory.stands_alone(id)
    }

    /// The thread that `finding` would be, if it were news.
    pub fn place(&mut self, mut finding: Finding) -> Placed {
        let landing = self.anchoring.land(&finding);
        suggestion::settle(&mut finding, &landing);
        let reason = landing.refusal.map(|refusal| refusal.reason(&finding));

        let state = if reason.is_some() { State::Dropped } else { State::Proposed };
        let thread = Thread::proposed(landing.anchor, finding, Timestamp::now());
        Placed::as_anchored(Thread { state, reason, ..thread })
    }
}

/// Drops `duplicate` in favour of `survivor`.
pub fn merge(duplicate: &mut Thread, survivor: &Thread) {
    let Thread { id, state, reason, .. } = survivor;
    let reason = match reason {
        _ if state.is_open() => format!("duplicate of {id}"),
        Some(reason) => format!("duplicate of {id}, which was {}: {reason}", state.name()),
        None => format!("duplicate of {id}, which was {}", state.name()),
    };
    (duplicate.state, duplicate.reason) = (State::Dropped, Some(reason));
    duplicate.merged_into = Some(*id);
}
