//! Sets a review beside what the pull request has: what to post, to hold back and to mark as fixed.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use super::{
    Dropped, Reviewed,
    budget::{Budget, Weight},
    scene::{Scene, is_lost},
};
use crate::{
    model::{CoverageStatus, Diff, Origin, Placed, RepoPath, Severity, State, ThreadId},
    review::{
        Grounds, OTHER_SHARD, Stage,
        intake::{Admission, Intake},
        rank,
    },
};

#[derive(Default)]
pub(super) struct Sifted {
    /// Each list is by rank.
    pub chosen: Vec<Placed>,
    pub held: Vec<Placed>,
    /// Held back, and known only by file and weight.
    pub forgotten: Vec<(RepoPath, Weight)>,
    /// Dropped by some stage, or turned down on this machine.
    pub set_aside: Vec<Placed>,
    /// Our open comments whose findings are gone.
    pub fixed: Vec<ThreadId>,
    /// The threads on the pull request that this review has raised again.
    pub repeated: BTreeMap<ThreadId, Severity>,
    pub dropped: Dropped,
    /// Whether a finding that an earlier run held back has been let go.
    pub has_let_go: bool,
}

/// What the review says of each file.
struct Verdicts<'a> {
    diff: &'a Diff,
    statuses: HashMap<&'a RepoPath, CoverageStatus>,
    is_complete: bool,
}

pub(super) fn sift(diff: &Arc<Diff>, scene: &Scene, reviewed: &Reviewed, budget: Budget) -> Sifted {
    let verdicts = Verdicts::new(diff, reviewed);
    let mut sifted = Sifted::default();
    let on_forge = HashSet::<ThreadId>::from_iter(scene.threads.iter().map(|it| it.thread.id));
    let raised = HashMap::<_, _>::from_iter(reviewed.findings.iter().map(|it| (it.thread.id, it)));
    let remembered = HashSet::<ThreadId>::from_iter(scene.memory.kept.iter().map(|it| it.id));

    let mut old = scene.kept(diff);
    old.retain(|placed| {
        let is_over = is_lost(placed)
            && verdicts.has_left(placed, scene.memory.grounds.get(&placed.thread.id));
        sifted.has_let_go |= is_over;
        !is_over && !raised.contains_key(&placed.thread.id)
    });
    // What is on the pull request has its state there. One that was there and is gone was deleted.
    let (repeated, unposted): (Vec<_>, Vec<_>) = (reviewed.findings.iter())
        .partition(|it| on_forge.contains(&it.thread.id) || it.thread.posted.is_some());
    for Placed { thread, .. } in repeated.into_iter().filter(|it| it.thread.state != State::Dropped)
    {
        let echoes = reviewed.findings.iter().filter(|it| it.thread.merged_into == Some(thread.id));
        let severity = echoes.map(|it| it.thread.severity).fold(thread.severity, Option::max);
        sifted.repeated.insert(thread.id, severity.unwrap_or(Severity::Low));
        sifted.dropped.duplicate += usize::from(
            !reviewed.findings.iter().any(|it| it.thread.merged_into == Some(thread.id)),
        );
    }
    let is_wanted = |it: &Placed| it.thread.state.is_open() && it.thread.origin != Origin::User;
    let (mut open, set_aside): (Vec<_>, Vec<_>) =
        old.into_iter().chain(unposted.into_iter().cloned()).partition(is_wanted);
    for Placed { thread, .. } in set_aside.iter().filter(|it| !remembered.contains(&it.thread.id)) {
        Stage::of(thread).into_iter().for_each(|stage| sifted.dropped.count(stage));
    }

    let is_fresh = |placed: &Placed| match placed.thread.origin {
        Origin::Check { .. } => !scene.memory.checked.contains(&placed.thread.anchor.path),
        _ => !remembered.contains(&placed.thread.id),
    };
    // The remembered wording of a finding wins, so that rewording it does not make it news.
    open.sort_by_cached_key(|placed| (is_fresh(placed), rank(&placed.thread)));
    let mut intake = Intake::new(diff.clone(), scene.threads.clone());
    sifted.set_aside = set_aside;
    let mut distinct = Vec::new();
    for placed in open {
        let (into, duplicate) = match intake.adopt(placed.clone()) {
            Admission::New(_) => {
                distinct.push(placed);
                continue;
            }
            Admission::Merged { duplicate, into, .. } => (into, Some(duplicate)),
            Admission::Repeat(id) => (id, None),
        };
        sifted.dropped.duplicate += 1;
        sifted.set_aside.extend(duplicate.map(|thread| Placed { thread, place: placed.place }));
        if on_forge.contains(&into) {
            sifted.repeated.insert(into, Weight::of(&placed.thread).severity);
        }
    }

    let is_fixed = |placed: &Placed| match raised.get(&placed.thread.id) {
        Some(judged) => Stage::of(&judged.thread) == Some(Stage::Verifier),
        None => {
            let grounds = scene.memory.grounds.get(&placed.thread.id);
            is_lost(placed)
                && !sifted.repeated.contains_key(&placed.thread.id)
                && verdicts.has_left(placed, grounds)
        }
    };
    let (fixed, standing): (Vec<_>, Vec<_>) = scene.open().partition(|own| is_fixed(&own.placed));
    sifted.fixed = fixed.iter().map(|own| own.id()).collect();

    let refound = HashSet::<_>::from_iter(
        distinct.iter().filter(|it| is_fresh(it)).map(|it| &it.thread.anchor.path),
    );
    let is_untouched = |path: &RepoPath| {
        diff.file(path).is_some()
            && verdicts.statuses.get(path) != Some(&CoverageStatus::Reviewed)
            && !refound.contains(path)
    };
    sifted.forgotten =
        scene.memory.forgotten.iter().filter(|(path, _)| is_untouched(path)).cloned().collect();

    // A run that was cut short has used some of this one's budget.
    let unfinished = standing.iter().filter(|own| !scene.memory.posted.contains(&own.id())).count();
    distinct.sort_by_cached_key(|placed| rank(&placed.thread));
    for placed in distinct {
        // News has a budget of its own. The rest waits until the open comments leave room for it.
        let is_news = is_fresh(&placed);
        let used = sifted.chosen.len() + if is_news { unfinished } else { standing.len() };
        let is_admitted = budget.admits(Weight::of(&placed.thread));
        sifted.dropped.minor += usize::from(is_news && !is_admitted);
        sifted.dropped.over_budget += usize::from(is_news && is_admitted && used >= budget.most);
        // Code that has changed and could not be reviewed may no longer have the fault.
        let is_current = !is_lost(&placed) || verdicts.is_read(&placed.thread.anchor.path);
        let is_chosen = is_admitted && used < budget.most && is_current;
        if is_chosen { &mut sifted.chosen } else { &mut sifted.held }.push(placed);
    }
    sifted
}

impl<'a> Verdicts<'a> {
    fn new(diff: &'a Diff, reviewed: &'a Reviewed) -> Self {
        let receipt = &reviewed.receipt;
        let seen =
            receipt.coverage.iter().filter(|file| file.reason.as_deref() != Some(OTHER_SHARD));
        let statuses = HashMap::from_iter(seen.map(|file| (&file.path, file.status)));
        let is_complete = receipt.incomplete.is_none() && statuses.len() == diff.files.len();
        Self { diff, statuses, is_complete }
    }

    fn is_read(&self, path: &RepoPath) -> bool {
        matches!(self.statuses.get(path), Some(CoverageStatus::Reviewed | CoverageStatus::Cached))
    }

    /// Whether a finding whose code is gone has gone with it: the file has changed, and a review
    /// of it as it is now has not raised the finding again.
    fn has_left(&self, placed: &Placed, grounds: Option<&Grounds>) -> bool {
        let thread = &placed.thread;
        let home = grounds.map_or(&thread.anchor.path, Grounds::home);
        let Some(file) = self.diff.file(home) else { return self.is_complete };
        let status = self.statuses.get(&file.path);
        match (&thread.origin, grounds) {
            (Origin::Check { .. }, _) => status.is_some_and(|it| *it != CoverageStatus::Failed),
            (_, Some(grounds)) => self.is_read(&file.path) && grounds.has_home_changed(self.diff),
            (_, None) => status == Some(&CoverageStatus::Reviewed),
        }
    }
}

impl Dropped {
    fn count(&mut self, stage: Stage) {
        *match stage {
            Stage::Anchoring => &mut self.misplaced,
            Stage::Duplicates => &mut self.duplicate,
            Stage::Verifier => &mut self.refuted,
            Stage::Budget => &mut self.minor,
        } += 1;
    }
}
