//! The findings of one run: each is admitted, given its verdict, ranked and held to the budget.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

use super::{
    Update,
    intake::{Admission, Intake},
    job::Report,
    plan::Piece,
    verifier::{Claim, Verdict, is_refuted},
};
use crate::{
    config::Review,
    model::{
        Category, Diff, Dropped, Finding, Locked, Origin, Placed, Severity, State, Thread,
        ThreadId, Verification,
    },
};

/// Opens the reason of a finding that nothing is wrong with, and that a later run may bring back.
const HELD_BACK: &str = "held back: ";

pub(super) struct Ledger {
    report: Report,
    least_severity: Severity,
    budget: usize,
    verifies: bool,
    /// Updates are sent under this lock, so that each thread's arrive in order.
    books: Mutex<Books>,
}

pub(super) enum Raised {
    /// A proposed thread that is waiting for a verdict, which it is now the caller's duty to get.
    Unchecked(Box<Thread>),
    /// It could not be placed in the change, for this reason.
    Misplaced(String),
    Settled,
}

/// Where this run met a finding.
#[derive(Clone)]
pub(super) struct Source {
    pub piece: Arc<Piece>,
    /// Whether a model said it in this run, and not the cache.
    pub is_fresh: bool,
}

/// The step of the pipeline that dropped a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Anchoring,
    Duplicates,
    Verifier,
    /// `review.minSeverity` or `review.maxFindings`.
    Budget,
}

struct Books {
    intake: Intake,
    threads: HashMap<ThreadId, Thread>,
    /// The threads that this run raised, and how often.
    votes: HashMap<ThreadId, u32>,
    /// Those that this run has sent to the verifier, or has a verdict for.
    examined: HashSet<ThreadId>,
    /// Those that the verifier has seen in this run.
    judged: HashSet<ThreadId>,
    sources: BTreeMap<ThreadId, Source>,
}

impl Stage {
    /// None for a thread that is not dropped.
    pub fn of(thread: &Thread) -> Option<Self> {
        Some(match thread.state {
            State::Dropped if thread.merged_into.is_some() => Self::Duplicates,
            State::Dropped if is_refuted(thread) => Self::Verifier,
            State::Dropped if is_ours(thread) => Self::Budget,
            State::Dropped => Self::Anchoring,
            _ => return None,
        })
    }

    pub fn count_in(self, dropped: &mut Dropped) {
        *match self {
            Self::Anchoring => &mut dropped.misplaced,
            Self::Duplicates => &mut dropped.duplicate,
            Self::Verifier => &mut dropped.refuted,
            Self::Budget => &mut dropped.minor,
        } += 1;
    }
}

impl Ledger {
    pub fn new(diff: Arc<Diff>, existing: Vec<Placed>, settings: &Review, report: Report) -> Self {
        let threads = existing.iter().map(|placed| (placed.thread.id, placed.thread.clone()));
        let books = Books {
            threads: threads.collect(),
            intake: Intake::new(diff, existing),
            votes: HashMap::new(),
            examined: HashSet::new(),
            judged: HashSet::new(),
            sources: BTreeMap::new(),
        };
        Self {
            report,
            least_severity: settings.min_severity.0,
            budget: settings.max_findings,
            verifies: settings.verify,
            books: books.into(),
        }
    }

    /// Reports `finding` at once. `recall` gives the verdict of an earlier run, if there is one.
    pub fn raise(
        &self,
        finding: Finding,
        source: Option<&Source>,
        recall: impl Fn(&Thread) -> Option<Verdict>,
    ) -> Raised {
        let mut books = self.books();
        let placed = books.intake.place(checked_severity(finding));
        let again = placed.thread.clone();
        let admission = books.intake.adopt(placed);
        if let Admission::Repeat(id) | Admission::Merged { into: id, .. } = admission
            && books.intake.bring_back(id, &again)
        {
            books.threads.entry(id).and_modify(|thread| thread.follow(&again));
            (self.report)(Update::Moved { id, again });
        }
        let (mut thread, is_new) = match admission {
            Admission::New(thread) => (thread, true),
            Admission::Repeat(id) => match books.threads.get(&id) {
                Some(thread) => (thread.clone(), false),
                None => return Raised::Settled,
            },
            Admission::Merged { duplicate, into, raise_to } => {
                books.votes.entry(duplicate.id).or_default();
                books.note_source(duplicate.id, source);
                self.publish(&mut books, duplicate);
                let Some(mut thread) = books.threads.get(&into).cloned() else {
                    return Raised::Settled;
                };
                // A severity that the verifier has settled is not raised by a mere repetition.
                if is_ours(&thread) && thread.verification != Verification::Verified {
                    thread.severity = thread.severity.max(raise_to);
                }
                (thread, false)
            }
        };
        *books.votes.entry(thread.id).or_default() += 1;
        books.note_source(thread.id, source);
        let mut raised = match &thread.reason {
            Some(reason) if is_new && thread.state == State::Dropped => {
                Raised::Misplaced(reason.clone())
            }
            _ => Raised::Settled,
        };
        if is_ours(&thread) && matches!(thread.origin, Origin::Agent { .. }) {
            let is_wanted = thread.severity >= Some(self.least_severity);
            if self.verifies
                && is_wanted
                && thread.verification != Verification::Verified
                && books.examined.insert(thread.id)
            {
                thread.verification = Verification::Checking;
                match recall(&thread) {
                    Some(verdict) => verdict.apply(&mut thread),
                    None => raised = Raised::Unchecked(Box::new(thread.clone())),
                }
            }
            self.hold_if_minor(&mut thread);
        }
        self.publish(&mut books, thread);
        raised
    }

    /// Makes `ids` count for the budget, as if this run had raised them.
    pub fn rank_among(&self, ids: &[ThreadId]) {
        let mut books = self.books();
        for id in ids {
            books.votes.entry(*id).or_insert(1);
        }
    }

    pub fn judge(&self, id: ThreadId, verdict: &Verdict) {
        let mut books = self.books();
        if let Some(mut thread) = books.threads.get(&id).cloned() {
            verdict.apply(&mut thread);
            books.judged.insert(id);
            if !thread.state.is_open() || thread.posted.is_none() {
                books.votes.entry(id).or_default();
            }
            self.publish(&mut books, thread);
        }
    }

    /// Notes that the verifier has seen a finding and changed nothing.
    pub fn leave(&self, id: ThreadId) {
        self.books().judged.insert(id);
    }

    /// Counts a finding of an earlier run among this one's, though nobody raises it again.
    pub fn carry(&self, id: ThreadId) {
        self.books().votes.entry(id).or_default();
    }

    /// Reopens the duplicates of refuted findings, since a verdict on one argument does not settle
    /// another. Those that repeat each other come one at a time, so call this until it gives none.
    pub fn heirs(&self) -> Vec<Claim> {
        let mut books = self.books();
        let orphan = |thread: &Thread| {
            let refuted = books.threads.get(&thread.merged_into?)?;
            let is_orphan =
                thread.state == State::Dropped && is_refuted(refuted) && refuted.posted.is_none();
            let source = books.sources.get(&thread.id).or(books.sources.get(&refuted.id))?;
            is_orphan.then(|| (thread.clone(), source.clone()))
        };
        let mut orphans = Vec::from_iter(books.threads.values().filter_map(orphan));
        orphans.sort_by_cached_key(|(thread, _)| rank(thread));
        let mut claims = Vec::new();
        for (mut thread, source) in orphans {
            if !books.intake.stands_alone(thread.id) {
                continue;
            }
            (thread.state, thread.reason, thread.merged_into) = (State::Proposed, None, None);
            books.intake.update(&thread);
            books.votes.entry(thread.id).or_default();
            books.note_source(thread.id, Some(&source));
            if thread.severity >= Some(self.least_severity) {
                thread.verification = Verification::Checking;
                claims.push(Claim::new(thread.clone(), source.piece));
            }
            self.publish(&mut books, thread);
        }
        claims
    }

    pub fn thread(&self, id: ThreadId) -> Option<Thread> {
        self.books().threads.get(&id).cloned()
    }

    pub fn is_judged(&self, id: ThreadId) -> bool {
        self.books().judged.contains(&id)
    }

    /// Where each of the reviewers' findings came from, but for the misplaced and the merged.
    pub fn sources(&self) -> BTreeMap<ThreadId, Source> {
        let books = self.books();
        let counts = |id: &ThreadId| {
            let stage = books.threads.get(id).and_then(Stage::of);
            !matches!(stage, Some(Stage::Anchoring | Stage::Duplicates))
        };
        books
            .sources
            .iter()
            .filter(|(id, _)| counts(id))
            .map(|(id, it)| (*id, it.clone()))
            .collect()
    }

    /// Ends what is still being checked, applies the budget, and ranks what this run raised.
    pub fn close(&self) -> Vec<ThreadId> {
        let mut books = self.books();
        let mut raised: Vec<(Thread, u32)> = (books.votes.iter())
            .filter_map(|(id, votes)| Some((books.threads.get(id)?.clone(), *votes)))
            .collect();
        raised.sort_by_cached_key(|(thread, votes)| rank_with(thread, *votes));
        let (mut kept, mut over_budget) = (0, 0);
        for (thread, _) in &mut raised {
            if thread.verification == Verification::Checking {
                thread.verification = Verification::Unverified;
            }
            if is_ours(thread) && matches!(thread.origin, Origin::Agent { .. }) {
                (thread.state, thread.reason) = (State::Proposed, None);
                self.hold_if_minor(thread);
                kept += usize::from(thread.state == State::Proposed);
                if thread.state == State::Proposed && kept > self.budget {
                    over_budget += 1;
                    hold(
                        thread,
                        &format!("not among the first {} (review.maxFindings)", self.budget),
                    );
                }
            }
            self.publish(&mut books, thread.clone());
        }
        if over_budget > 0 {
            let notice =
                format!("{over_budget} of {kept} findings are held back by review.maxFindings");
            (self.report)(Update::Notice(notice));
        }
        raised.sort_by_key(|(thread, _)| !thread.state.is_open());
        raised.iter().map(|(thread, _)| thread.id).collect()
    }

    fn hold_if_minor(&self, thread: &mut Thread) {
        if is_ours(thread) && thread.severity < Some(self.least_severity) {
            hold(thread, &format!("below {} (review.minSeverity)", self.least_severity));
        }
    }

    /// Stores `thread`, and reports it if it is new or has changed.
    fn publish(&self, books: &mut Books, thread: Thread) {
        let was_refuted = books.threads.get(&thread.id).is_some_and(is_refuted);
        if was_refuted != is_refuted(&thread) && thread.posted.is_none() {
            books.intake.update(&thread);
        }
        match (books.threads.insert(thread.id, thread.clone()), thread.severity) {
            (None, _) => (self.report)(Update::Found(thread)),
            (Some(before), Some(severity)) if before != thread => (self.report)(Update::Verdict {
                id: thread.id,
                verification: thread.verification,
                severity,
                dropped: thread.reason.filter(|_| thread.state == State::Dropped),
            }),
            _ => {}
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.locked()
    }
}

impl Books {
    fn note_source(&mut self, id: ThreadId, source: Option<&Source>) {
        if let Some(source) = source {
            self.sources.entry(id).or_insert_with(|| source.clone()).is_fresh |= source.is_fresh;
        }
    }
}

/// Least is most important. The same findings have the same order on every machine.
pub fn rank(thread: &Thread) -> impl Ord + use<> {
    rank_with(thread, 0)
}

/// Whether the thread's fate is still the pipeline's to decide.
fn is_ours(thread: &Thread) -> bool {
    let is_held = thread.reason.as_ref().is_some_and(|reason| reason.starts_with(HELD_BACK));
    thread.state == State::Proposed || (thread.state == State::Dropped && is_held)
}

fn hold(thread: &mut Thread, why: &str) {
    (thread.state, thread.reason) = (State::Dropped, Some(format!("{HELD_BACK}{why}")));
}

/// Wording and comments breach nothing and lose no data, whatever a model says.
fn checked_severity(mut finding: Finding) -> Finding {
    if matches!(finding.category, Category::Style | Category::Documentation) {
        finding.severity = finding.severity.min(Severity::High);
    }
    finding
}

/// Least is most important. The end of the key makes the order the same on every run.
fn rank_with(thread: &Thread, votes: u32) -> impl Ord + use<> {
    let is_sure = matches!(thread.verification, Verification::Verified | Verification::NotNeeded);
    let is_cosmetic = matches!(thread.category, Some(Category::Style | Category::Documentation));
    (
        Reverse((thread.severity, is_sure, !is_cosmetic, votes)),
        thread.category,
        thread.anchor.path.clone(),
        thread.anchor.span.as_ref().map(|span| span.lines),
        thread.title.clone(),
    )
}
