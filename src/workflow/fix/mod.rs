//! Has an agent fix threads, and checks its work: gates, a review of the fix, then a verdict on
//! each thread. What fails goes back to the agent.

mod baseline;
mod report;
mod request;
mod rereview;
mod verdicts;

use futures_util::future::join;

use self::baseline::Baseline;
pub use self::report::{Ending, Report, Verdict};
use super::{
    gates::{self, Lineup, Outcome},
    writers::{Context, Hired, WriteError, apply_approved, approve, diff_of},
};
use crate::{
    model::{Patch, Setback, Severity, Thread},
    worktree,
};

const AGENT: &str = "task/review-issue-fixer";
/// A new finding below this is reported, and neither fails the fix nor costs another round.
const SERIOUS: Severity = Severity::Medium;

#[derive(Debug, Clone, Default)]
pub struct Order {
    /// Findings, or comments of the user's own.
    pub threads: Vec<Thread>,
    /// The review's other threads, so that an old finding is not blamed on the fix.
    pub known: Vec<Thread>,
    /// The patches of earlier runs that left these threads open, oldest first.
    pub attempts: Vec<Patch>,
    /// What the user wants beyond the threads.
    pub instructions: Option<String>,
    /// Else `fix.maxIterations`.
    pub max_rounds: Option<u32>,
    pub gates: bool,
    /// Stop at the first patch, without applying it.
    pub dry_run: bool,
}

struct Fix<'a> {
    cx: &'a Context,
    order: &'a Order,
    /// The threads whose code is still as it was reviewed, or as an earlier attempt left it.
    targets: Vec<Thread>,
    /// From before the first round, so that a fix cannot pass by getting rid of a gate.
    lineup: Option<Lineup>,
    /// None until the gates have run on the code without the fix.
    baseline: Option<Baseline>,
    /// The gates, if the user has said no to them, which holds for the whole fix.
    declined: Option<Vec<Outcome>>,
    report: Report,
}

#[derive(PartialEq)]
enum Next {
    Stop,
    Again,
}

/// Once a patch is applied, trouble other than a cancellation ends in a report that names it.
pub async fn run(cx: &Context, order: Order) -> Result<Report, WriteError> {
    let wanted = Vec::from_iter(order.threads.iter().map(|it| it.id).filter(|_| !order.dry_run));
    let taken = cx.host.claim(&wanted).map_err(WriteError::Failed)?;
    let earlier = still_in_files(cx, &order.attempts);
    let lineup = order.gates.then(|| {
        earlier.as_ref().map_or_else(|| Lineup::now(cx), |patch| Lineup::before(cx, patch))
    });
    let report =
        Report { earlier: earlier.clone(), is_dry_run: order.dry_run, ..Report::default() };
    let baseline = earlier.as_ref().and(order.attempts.first()).map(|it| Baseline::recall(cx, it));
    let mut fix =
        Fix { cx, order: &order, targets: Vec::new(), lineup, baseline, declined: None, report };
    for thread in &order.threads {
        let is_attempted = earlier.as_ref().is_some_and(|patch| patch.fixes.contains(&thread.id));
        let rival = taken.get(&thread.id).filter(|_| !order.dry_run);
        let obstacle = (rival.map(|run| format!("run {run} is already fixing it")))
            .or_else(|| request::obstacle(cx.repo.root(), thread, is_attempted));
        fix.targets.extend(obstacle.is_none().then(|| thread.clone()));
        fix.report.findings.push(Ending::open(thread, &obstacle.unwrap_or_default()));
    }
    let max_rounds = order.max_rounds.unwrap_or(cx.config.settings.fix.max_iterations).max(1);
    let mut next = if fix.targets.is_empty() { Next::Stop } else { Next::Again };
    if let Some(earlier) = earlier.filter(|_| next == Next::Again && !order.dry_run) {
        next = fix.resume(&earlier).await?;
    }
    while next == Next::Again && fix.report.rounds < max_rounds {
        fix.report.rounds += 1;
        next = match fix.round().await {
            Ok(next) => next,
            Err(error) if !fix.report.is_applied => return Err(error),
            Err(WriteError::Cancelled) => {
                cx.say("the fix is applied and not fully checked; `undo` takes it back");
                return Err(WriteError::Cancelled);
            }
            Err(error) => {
                fix.report.incomplete = Some(error.to_string());
                Next::Stop
            }
        };
    }
    let mut report = fix.report;
    report.make_printable(&cx.masker());
    let fixed = report.findings.iter().filter(|ending| ending.verdict == Verdict::Fixed);
    cx.host.mark_fixed(&Vec::from_iter(fixed.map(|ending| ending.id)));
    if report.is_checked() {
        let is_tried = |it: &&Ending| fix.targets.iter().any(|thread| thread.id == it.id);
        let open = report.findings.iter().filter(|it| it.verdict != Verdict::Fixed);
        cx.host.leave_open(&Vec::from_iter(open.filter(is_tried).map(|it| {
            let is_regressed = it.verdict == Verdict::Regressed;
            (it.id, Setback { is_regressed, reason: it.reason.clone() })
        })));
    }
    cx.host.add_threads(report.regressions.clone());
    Ok(report)
}

impl Fix<'_> {
    /// Checks an earlier run's fix before paying for another: a gate may have been mended since.
    async fn resume(&mut self, earlier: &Patch) -> Result<Next, WriteError> {
        self.cx.say("checking the earlier fix, which is still in the files");
        let next = self.check(earlier).await?;
        let is_untried = |thread: &Thread| {
            let is_fixed =
                self.report.ending(thread).is_some_and(|it| it.verdict == Verdict::Fixed);
            !is_fixed && !earlier.fixes.contains(&thread.id)
        };
        Ok(if self.targets.iter().any(is_untried) { Next::Again } else { next })
    }

    async fn round(&mut self) -> Result<Next, WriteError> {
        let (cx, is_first) = (self.cx, self.report.rounds == 1);
        if !is_first {
            cx.say(&format!("round {}: back to the agent", self.report.rounds));
        }
        // The gates run on the untouched code while the agent thinks and the user reads.
        let unneeded = cx.cancel.child_token();
        let needs_baseline = self.order.gates && !self.order.dry_run && self.baseline.is_none();
        let before = async {
            let cx = Context { cancel: unneeded.clone(), ..cx.clone() };
            if needs_baseline { gates::run_unseen(&cx).await.ok() } else { None }
        };
        let proposal = async {
            let proposal = self.propose().await;
            match &proposal {
                Ok(Some(_)) if needs_baseline => cx.host.doing("running the gates before the fix"),
                _ => unneeded.cancel(),
            }
            proposal
        };
        let (before, proposal) = join(before, proposal).await;
        let Some((patch, offered)) = proposal? else { return Ok(Next::Stop) };
        let patch = apply_approved(cx, patch, !is_first).await?;
        if let Some(before) = before {
            self.declined = before.iter().any(Outcome::was_declined).then(|| before.clone());
            self.baseline.insert(Baseline::of(before)).remember(cx, &patch);
        }
        let is_whole = patch.edits.len() == offered;
        let whole = self.report.patch.take().map_or_else(|| patch.clone(), |it| it.through(&patch));
        (self.report.patch, self.report.is_applied) = (Some(whole), true);
        let next = self.check(&self.report.all_attempts().unwrap_or(patch)).await?;
        // An agent asked again would only offer the rejected files again.
        Ok(if is_whole { next } else { Next::Stop })
    }

    /// The approved part of the agent's patch, and how many files it had in all.
    async fn propose(&mut self) -> Result<Option<(Patch, usize)>, WriteError> {
        let cx = self.cx;
        let agent = Hired::editor(cx, AGENT)?;
        let agent = if self.order.dry_run { agent.without_commands() } else { agent };
        self.targets.iter().for_each(|thread| agent.workspace.unlock(&thread.anchor.path));
        let request = request::for_fixer(&agent, self.order, &self.targets, &self.report);
        let written = agent.ask(&request, None).await?;
        cx.say(&written.response);
        self.report.response = written.response;
        let fixes = self.targets.iter().map(|thread| thread.id).collect();
        let why = match written.patch.map(|patch| Patch { title: self.title(), fixes, ..patch }) {
            None => "the agent changed nothing",
            patch if self.order.dry_run => {
                self.report.patch = patch;
                "a dry run applies and checks nothing"
            }
            Some(patch) => match (patch.edits.len(), approve(cx, patch).await?) {
                (offered, Some(approved)) => return Ok(Some((approved, offered))),
                (_, None) => "the patch was rejected",
            },
        };
        // The verdicts of an earlier round stand, since nothing has changed.
        match self.report.is_checked() {
            true => cx.say(why),
            false => self.leave_open(why),
        }
        Ok(None)
    }

    /// Judges the work of all rounds so far, since a later one can undo an earlier one.
    async fn check(&mut self, patch: &Patch) -> Result<Next, WriteError> {
        self.leave_open("the fix was not checked");
        self.report.gates.clear();
        if let Some(declined) = &self.declined {
            self.report.gates.clone_from(declined);
        } else if self.order.gates {
            self.report.gates = gates::run(self.cx).await?;
            self.baseline.iter().for_each(|before| before.excuse(&mut self.report.gates));
        }
        if let Some(gate) = self.report.gates.iter().find(|gate| gate.blocks()) {
            self.leave_open(&format!("the {} gate fails", gate.name));
            return Ok(Next::Again);
        }
        if let Some(name) =
            self.lineup.as_ref().and_then(|it| it.escaped(self.cx, &self.report.gates))
        {
            self.leave_open(&format!("the fix changed the {name} gate's task, so it was not run"));
            return Ok(Next::Stop);
        }
        let diff = diff_of(patch);
        if diff.files.is_empty() {
            self.report.regressions.clear();
            self.leave_open("the agent took its edits back");
            return Ok(Next::Stop);
        }
        let review = rereview::run(self.cx, &diff, &self.targets, &self.order.known).await?;
        // What an earlier round's review found stands until a whole review replaces it.
        if review.incomplete.is_none() || self.report.regressions.is_empty() {
            self.report.regressions = review.new;
        }
        if let Some(why) = review.incomplete {
            return Err(WriteError::Incomplete(format!("the fix was not reviewed: {why}")));
        }
        let mut endings = verdicts::ask(self.cx, &diff, &self.targets, &self.report.gates).await?;
        let uncured = rereview::uncured(self.cx, &self.targets, &self.order.known);
        let is_judged = endings.iter().all(Option::is_some);
        for (thread, ending) in self.targets.iter().zip(&mut endings) {
            if review.raised_again.contains(&thread.id) {
                *ending = Some(Ending::open(thread, "the review of the fix raised it again"));
            } else if uncured.contains(&thread.id) {
                *ending = Some(Ending::open(thread, "the built-in check still finds it"));
            }
            let mut ending =
                ending.take().unwrap_or_else(|| Ending::open(thread, "it got no verdict"));
            let is_untouched = request::has_file(thread) && diff.file(&ending.path).is_none();
            if ending.verdict == Verdict::Fixed && is_untouched {
                let Ending { path, reason, .. } = &ending;
                ending.reason = format!("the fix did not touch {path}; the checker says: {reason}");
            }
            self.report.set(ending);
        }
        let serious = self.report.regressions.iter().filter(|new| new.severity >= Some(SERIOUS));
        let blamed = Vec::from_iter(serious.flat_map(|new| blame(new, &self.targets)));
        blamed.into_iter().for_each(|ending| self.report.set(ending));
        // Without a verdict there is nothing for the agent to act on.
        let has_complaint = self.targets.iter().any(|thread| {
            self.report.ending(thread).is_some_and(|ending| match ending.verdict {
                Verdict::Fixed => false,
                Verdict::StillOpen => {
                    is_judged
                        || review.raised_again.contains(&thread.id)
                        || uncured.contains(&thread.id)
                }
                Verdict::Regressed => true,
            })
        });
        Ok(if has_complaint { Next::Again } else { Next::Stop })
    }

    fn leave_open(&mut self, why: &str) {
        self.targets.iter().for_each(|thread| self.report.set(Ending::open(thread, why)));
    }

    fn title(&self) -> String {
        match &self.targets[..] {
            [only] if !request::has_file(only) => "fix of the review".to_owned(),
            [only] => format!("fix of {}", only.anchor.location()),
            all => format!("fix of {} findings", all.len()),
        }
    }
}

/// From the files as the first attempt found them to the files as they are now, if those differ.
fn still_in_files(cx: &Context, attempts: &[Patch]) -> Option<Patch> {
    let mut whole = attempts.iter().cloned().reduce(|whole, next| whole.through(&next))?;
    whole.edits.retain_mut(|edit| {
        let Ok(now) = worktree::read(cx.repo.root(), &edit.path) else { return false };
        edit.after = now;
        edit.before != edit.after
    });
    Some(whole).filter(|whole| !whole.edits.is_empty())
}

/// A new finding counts against the nearest thread in its file, or else against them all.
fn blame(new: &Thread, targets: &[Thread]) -> Vec<Ending> {
    let line = |thread: &Thread| thread.anchor.span.as_ref().map_or(0, |span| span.lines.start);
    let beside = targets.iter().filter(|thread| thread.anchor.path == new.anchor.path);
    let nearest = beside.min_by_key(|thread| line(thread).abs_diff(line(new)));
    let why = format!("the fix brought a new finding: {}", new.headline());
    let culprits = nearest.map_or(targets, std::slice::from_ref);
    culprits
        .iter()
        .map(|it| Ending { verdict: Verdict::Regressed, ..Ending::open(it, &why) })
        .collect()
}
