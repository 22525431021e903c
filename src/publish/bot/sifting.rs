//! Sets a review beside what the pull request has: what to post, to hold back and to mark as fixed.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use super::{
    Dropped, Reviewed,
    budget::{Budget, Weight},
    scene::{Own, Scene, is_lost},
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

struct Sieve<'a> {
    diff: &'a Arc<Diff>,
    scene: &'a Scene,
    /// What the review says of each file that it was given.
    statuses: HashMap<&'a RepoPath, CoverageStatus>,
    is_complete: bool,
    raised: HashMap<ThreadId, &'a Placed>,
    on_forge: HashSet<ThreadId>,
    remembered: HashSet<ThreadId>,
    sifted: Sifted,
}

pub(super) fn sift(diff: &Arc<Diff>, scene: &Scene, reviewed: &Reviewed, budget: Budget) -> Sifted {
    let Reviewed { findings, receipt, .. } = reviewed;
    let seen = receipt.coverage.iter().filter(|file| file.reason.as_deref() != Some(OTHER_SHARD));
    let statuses = HashMap::from_iter(seen.map(|file| (&file.path, file.status)));
    let mut sieve = Sieve {
        is_complete: receipt.incomplete.is_none() && statuses.len() == diff.files.len(),
        raised: findings.iter().map(|placed| (placed.thread.id, placed)).collect(),
        on_forge: scene.threads.iter().map(|placed| placed.thread.id).collect(),
        remembered: scene.memory.kept.iter().map(|thread| thread.id).collect(),
        sifted: Sifted::default(),
        statuses,
        diff,
        scene,
    };
    sieve.note_repeats(findings);
    let unposted = sieve.unposted(findings);
    let distinct = sieve.distinct(unposted);
    sieve.sifted.fixed =
        scene.open().filter(|it| sieve.is_fixed(&it.placed)).map(Own::id).collect();
    sieve.carry_forgotten(&distinct);
    sieve.choose(distinct, budget);
    sieve.sifted
}

impl Sieve<'_> {
    /// Notes the threads on the pull request that the review itself found to be raised again.
    fn note_repeats(&mut self, findings: &[Placed]) {
        let mut reworded = HashMap::<ThreadId, Option<Severity>>::new();
        for Placed { thread, .. } in findings {
            if let Some(worst) = thread.merged_into.map(|into| reworded.entry(into).or_default()) {
                *worst = thread.severity.max(*worst);
            }
        }
        for Placed { thread, .. } in findings {
            if self.on_forge.contains(&thread.id) && thread.state != State::Dropped {
                let rewording = reworded.get(&thread.id);
                let severity = thread.severity.max(rewording.copied().flatten());
                self.sifted.repeated.insert(thread.id, severity.unwrap_or(Severity::Low));
                // A rewording is a dropped thread of its own, and is counted as that.
                self.sifted.dropped.duplicate += usize::from(rewording.is_none());
            }
        }
        // A rewording that this machine knew already is raised without the thread that took it.
        for (into, severity) in reworded.into_iter().filter(|(it, _)| self.on_forge.contains(it)) {
            self.sifted.repeated.entry(into).or_insert(severity.unwrap_or(Severity::Low));
        }
    }

    /// The open findings of this review and of earlier ones that have never been posted.
    fn unposted(&mut self, findings: &[Placed]) -> Vec<Placed> {
        let mut all = self.scene.kept(self.diff);
        let before = all.len();
        all.retain(|placed| !self.has_left(placed));
        self.sifted.has_let_go = all.len() < before;
        all.retain(|placed| !self.raised.contains_key(&placed.thread.id));
        // One that was posted and is not on the pull request has been deleted.
        let is_new =
            |it: &&Placed| !self.on_forge.contains(&it.thread.id) && it.thread.posted.is_none();
        all.extend(findings.iter().filter(is_new).cloned());
        let is_wanted = |it: &Placed| it.thread.state.is_open() && it.thread.origin != Origin::User;
        let (open, set_aside): (_, Vec<_>) = all.into_iter().partition(is_wanted);
        let new = set_aside.iter().filter(|it| !self.remembered.contains(&it.thread.id));
        new.filter_map(|it| Stage::of(&it.thread))
            .for_each(|stage| stage.count_in(&mut self.sifted.dropped));
        self.sifted.set_aside = set_aside;
        open
    }

    /// Without those that repeat each other or anything on the pull request.
    fn distinct(&mut self, mut findings: Vec<Placed>) -> Vec<Placed> {
        // The remembered wording of a finding wins, so that rewording it does not make it news.
        findings.sort_by_cached_key(|placed| (self.is_news(placed), rank(&placed.thread)));
        let mut intake = Intake::new(self.diff.clone(), self.scene.threads.clone());
        findings.retain(|placed| {
            let into = match intake.adopt(placed.clone()) {
                Admission::New(_) => return true,
                Admission::Repeat(id) => id,
                Admission::Merged { duplicate: thread, into, .. } => {
                    self.sifted.set_aside.push(Placed { thread, place: placed.place });
                    into
                }
            };
            self.sifted.dropped.duplicate += 1;
            if self.on_forge.contains(&into) {
                self.sifted.repeated.insert(into, Weight::of(&placed.thread).severity);
            }
            false
        });
        findings
    }

    /// Keeps counting the forgotten findings of the files that were not reviewed again.
    fn carry_forgotten(&mut self, distinct: &[Placed]) {
        let news = distinct.iter().filter(|it| !is_check(it) && self.is_news(it));
        let refound = HashSet::<_>::from_iter(news.map(|placed| &placed.thread.anchor.path));
        let is_untouched = |path: &RepoPath| {
            let is_reviewed = self.statuses.get(path) == Some(&CoverageStatus::Reviewed);
            self.diff.file(path).is_some() && !is_reviewed && !refound.contains(path)
        };
        let forgotten = self.scene.memory.forgotten.iter().filter(|(path, _)| is_untouched(path));
        self.sifted.forgotten = forgotten.cloned().collect();
        self.sifted.has_let_go |= self.sifted.forgotten.len() < self.scene.memory.forgotten.len();
    }

    /// News has a budget of its own. The rest waits until the open comments leave room for it.
    fn choose(&mut self, mut findings: Vec<Placed>, budget: Budget) {
        let open = self.scene.open().map(Own::id).filter(|id| !self.sifted.fixed.contains(id));
        let open = Vec::from_iter(open);
        // A run that was cut short has used some of this one's budget.
        let unfinished = open.iter().filter(|id| !self.scene.memory.posted.contains(id)).count();
        findings.sort_by_cached_key(|placed| rank(&placed.thread));
        for placed in findings {
            // Code that has changed and could not be reviewed may no longer have the fault.
            let is_current = !is_lost(&placed) || self.is_read(&placed.thread.anchor.path);
            let (is_news, Sifted { chosen, held, dropped, .. }) =
                (self.is_news(&placed), &mut self.sifted);
            let has_room =
                chosen.len() + if is_news { unfinished } else { open.len() } < budget.most;
            let is_admitted = budget.admits(Weight::of(&placed.thread));
            dropped.minor += usize::from(is_news && !is_admitted);
            dropped.over_budget += usize::from(is_news && is_admitted && !has_room);
            if is_admitted && has_room && is_current { chosen } else { held }.push(placed);
        }
    }

    fn is_news(&self, placed: &Placed) -> bool {
        match is_check(placed) {
            true => !self.scene.memory.checked.contains(&placed.thread.anchor.path),
            false => !self.remembered.contains(&placed.thread.id),
        }
    }

    fn is_fixed(&self, placed: &Placed) -> bool {
        match self.raised.get(&placed.thread.id) {
            Some(judged) => Stage::of(&judged.thread) == Some(Stage::Verifier),
            None => !self.sifted.repeated.contains_key(&placed.thread.id) && self.has_left(placed),
        }
    }

    fn is_read(&self, path: &RepoPath) -> bool {
        matches!(self.statuses.get(path), Some(CoverageStatus::Reviewed | CoverageStatus::Cached))
    }

    /// Whether a finding whose code is gone has gone with it: the file has changed, and has been
    /// reviewed as it is now.
    fn has_left(&self, placed: &Placed) -> bool {
        if !is_lost(placed) {
            return false;
        }
        let thread = &placed.thread;
        let grounds = self.scene.memory.grounds.get(&thread.id);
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

pub(super) fn is_check(placed: &Placed) -> bool {
    matches!(placed.thread.origin, Origin::Check { .. })
}
