//! Carries a plan out. Every step reads the plan afresh and stores its result before the next
//! begins, so a hand edit takes effect and a process that is killed loses only what was under way.

mod ci;
mod commit;
mod gates;
mod patches;
mod tasks;

use std::{
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use futures_util::future::try_join;

use self::commit::Contents;
use super::{
    Folder, PlanError, Plans, Result,
    edits::check_unfinished,
    folder::News,
    job::{ask, check_strictly},
    snapshot::Snapshot,
    state::PhaseRecord,
};
use crate::{
    config::Config,
    git::Repo,
    model::Locked,
    model::plan::{CheckStatus, Inquiry, PlanStatus, StepStatus, Weight},
    report::counted,
    workflow::{
        Seat,
        writers::{Context, Host, WriteError},
    },
};

const COMMIT: &str = "Commit and push each phase, and watch its CI";
const NO_COMMIT: &str = "Leave the changes in the working tree";
const NO_POLICY: &str =
    "say whether each phase is committed and pushed: give --commit or --no-commit";
const EDITED: &str = "the phase's files have changed since its gates began, so they run again";
/// An editor that is saving leaves the file missing or half written for a moment.
const REREADS: u32 = 5;
const REREAD_PAUSE: Duration = Duration::from_millis(100);

type Outcome<T = ()> = Result<T, WriteError>;

struct Go<'a> {
    seat: &'a Seat,
    cx: Context,
    plans: &'a Plans,
    folder: &'a Folder,
    commits: bool,
    /// The nodes of the run that the next one comes after.
    frontier: Mutex<Vec<usize>>,
}

/// A phase whose gates have passed on the words that have this digest, and on these contents.
struct Passed {
    phase: String,
    digest: String,
    contents: Contents,
}

/// All that can be known to stand in the way before anything is paid for.
pub fn preflight(
    plans: &Plans,
    plan: &Snapshot,
    commits: Option<bool>,
    config: &Config,
    repo: &Repo,
) -> Result<()> {
    check_unfinished(plan)?;
    if let Some(question) = plan.state.blocker.as_ref().filter(|_| !plan.state.questions.is_empty())
    {
        return Err(PlanError(question.clone()));
    }
    check_strictly(plans, plan)?;
    if plan.state.status == PlanStatus::Draft {
        return Err(PlanError(format!("{0} is a draft; `plan finalize {0}` approves it", plan.id)));
    }
    check_branch(plan, repo)?;
    gates::check_settings(config)?;
    match commits == Some(true) && plan.state.commits != Some(true) {
        true => commit::check_clean(plan, config, repo),
        false => Ok(()),
    }
}

/// `known`, else what the user says.
pub async fn commit_policy(seat: &Seat, known: Option<bool>) -> Option<bool> {
    if known.is_some() {
        return known;
    }
    let options = vec![NO_COMMIT.to_owned(), COMMIT.to_owned()];
    let answer =
        ask(seat, Inquiry { question: "Commit as it goes?".to_owned(), options, is_closed: true })
            .await?;
    [(COMMIT, true), (NO_COMMIT, false)]
        .into_iter()
        .find_map(|(it, commits)| (it == answer).then_some(commits))
}

/// Returns a line for the user. A plan that does not get to its end is left blocked.
pub async fn run(
    seat: &Seat,
    plans: &Plans,
    folder: &Folder,
    commits: Option<bool>,
) -> Outcome<String> {
    let _running = folder.claim()?;
    let (cx, commits) =
        (seat.context(), commit_policy(seat, commits.or(folder.state()?.commits)).await);
    folder.change(|plan| {
        preflight(plans, plan, commits, &cx.config, &cx.repo)?;
        begin(plan, commits);
        Ok(())
    })?;
    let frontier = Mutex::new(Vec::new());
    let go = Go { seat, cx, plans, folder, commits: commits == Some(true), frontier };
    go.log("started", None, None, &format!("Started as run {}", seat.run_id()))?;
    let ending = match commits {
        Some(_) => go.carry_out().await,
        None => Err(WriteError::Incomplete(NO_POLICY.to_owned())),
    };
    ending.or_else(|stop| go.block(&stop).and(Err(stop)))
}

impl Go<'_> {
    async fn carry_out(&self) -> Outcome<String> {
        gates::check_trust(self)?;
        self.recover_patches().await?;
        loop {
            self.push().await?;
            // A watch that fails lets the phase beside it finish, since that work is paid for.
            let (passed, watched) =
                try_join(self.work(), async { Ok(self.watch_ci().await) }).await?;
            watched?;
            match passed {
                Some(passed) => self.complete_phase(passed).await?,
                None if let Some(summary) = self.complete_plan()? => return Ok(summary),
                None => {}
            }
        }
    }

    /// Takes the first unfinished phase through its tasks and gates. None if there is no such phase.
    async fn work(&self) -> Outcome<Option<Passed>> {
        loop {
            let plan = self.plan().await?;
            let Some(phase) = plan.current_phase() else { return Ok(None) };
            self.record(&phase.id, |record| record.status = StepStatus::InProgress)?;
            let tasks = plan.describe(phase).tasks;
            if let Some(task) = tasks.iter().find(|task| task.status == StepStatus::Blocked) {
                let why = format!("the task \"{}\" is blocked: {}", task.title, task.note);
                return Err(WriteError::Incomplete(why));
            }
            self.seat.doing(&phase.title);
            self.run_tasks(&phase.id).await?;
            let plan = self.plan().await?;
            let Some(phase) = plan.current_phase().filter(|now| now.id == phase.id) else {
                continue;
            };
            let mut statuses = phase.tasks.iter().map(|task| plan.task_status(phase, task));
            if statuses.clone().all(StepStatus::is_done) {
                let contents = match statuses.any(|status| status != StepStatus::Skipped) {
                    true => self.pass_gates(phase).await?,
                    false => self.contents(phase)?,
                };
                let digest = plan.document.digest(phase.lines.clone());
                return Ok(Some(Passed { phase: phase.id.clone(), digest, contents }));
            }
        }
    }

    /// Does nothing if the phase or its files have been edited since its gates ran, as during the
    /// wait for CI: they then run again.
    async fn complete_phase(&self, Passed { phase, digest, contents }: Passed) -> Outcome {
        let plan = self.plan().await?;
        let is_same = |it: &&super::document::Phase| {
            it.id == phase
                && plan.document.digest(it.lines.clone()) == digest
                && it.tasks.iter().all(|task| plan.task_status(it, task).is_done())
        };
        let Some(phase) = plan.current_phase().filter(is_same) else { return Ok(()) };
        if self.contents(phase)? != contents {
            self.seat.say(EDITED);
            return Ok(());
        }
        let commit = if self.commits { self.commit(&plan, phase).await? } else { None };
        let statuses = Vec::from_iter(phase.tasks.iter().map(|task| plan.task_status(phase, task)));
        let is_skipped = statuses.iter().all(|status| *status == StepStatus::Skipped);
        let status = if is_skipped { StepStatus::Skipped } else { StepStatus::Completed };
        self.record(&phase.id, |record| {
            for (task, status) in phase.tasks.iter().zip(statuses) {
                record.tasks.entry(task.id.clone()).or_default().status = status;
            }
            record.ci = commit.as_deref().map(ci::pending);
            (record.status, record.commit, record.is_committing) = (status, commit, false);
        })?;
        self.log("phase", Some(&phase.id), None, &format!("{}: {}", phase.title, status.name()))
    }

    /// None if someone has added a phase at the last moment.
    fn complete_plan(&self) -> Outcome<Option<String>> {
        let completed = self.folder.change(|plan| {
            let is_over = plan.current_phase().is_none() && plan.check(Weight::Gap).is_ok();
            if is_over {
                plan.state.status = PlanStatus::Completed;
            }
            Ok(is_over.then(|| plan.clone()))
        })?;
        let Some(plan) = completed else { return Ok(None) };
        let watches = Vec::from_iter(plan.state.phases.iter().filter_map(|it| it.ci.as_ref()));
        let mut summary =
            format!("{} is completed: {}", plan.id, counted(plan.document.phases.len(), "phase"));
        let skipped = Vec::from_iter(watches.iter().filter(|it| it.status == CheckStatus::Skip));
        summary += &match (watches.len(), &skipped[..]) {
            (0, _) => ", nothing committed".to_owned(),
            (count, []) => format!(", {}, and CI has passed", counted(count, "commit")),
            (count, some) => {
                let unchecked = some.chunk_by(|a, b| a.detail == b.detail).map(|alike| {
                    let ids = Vec::from_iter(alike.iter().map(|it| format!("{:.8}", it.commit)));
                    format!("; CI did not check {}: {}", ids.join(", "), alike[0].detail)
                });
                format!(", {}{}", counted(count, "commit"), String::from_iter(unchecked))
            }
        };
        self.log("completed", None, None, &summary).map(|()| Some(summary))
    }

    fn block(&self, stop: &WriteError) -> Outcome {
        let why = self.cx.masker().mask(&stop.to_string()).into_owned();
        self.folder.change(|plan| {
            for record in
                plan.state.phases.iter_mut().filter(|it| it.status == StepStatus::InProgress)
            {
                (record.status, record.blocker) = (StepStatus::Blocked, Some(why.clone()));
                let busy =
                    record.tasks.values_mut().filter(|it| it.status == StepStatus::InProgress);
                busy.for_each(|task| task.status = StepStatus::Pending);
            }
            (plan.state.status, plan.state.blocker) = (PlanStatus::Blocked, Some(why.clone()));
            Ok(())
        })?;
        self.log("blocked", None, None, &why)
    }

    /// The plan as it is now, if it is valid and its branch is still checked out.
    async fn plan(&self) -> Outcome<Snapshot> {
        let mut plan = self.folder.read()?;
        for _ in 0..REREADS {
            if plan.check(Weight::Gap).is_ok() {
                break;
            }
            tokio::time::sleep(REREAD_PAUSE).await;
            plan = self.folder.read()?;
        }
        if self.cx.cancel.is_cancelled() {
            return Err(WriteError::Cancelled);
        }
        plan.check(Weight::Gap)?;
        check_branch(&plan, &self.cx.repo)?;
        Ok(plan)
    }

    fn record(&self, phase: &str, change: impl FnOnce(&mut PhaseRecord)) -> Outcome {
        Ok(self.folder.change(|plan| {
            change(plan.state.phase_mut(phase));
            Ok(())
        })?)
    }

    fn log(&self, kind: &str, phase: Option<&str>, task: Option<&str>, message: &str) -> Outcome {
        let message = &self.cx.masker().mask(message);
        Ok(self.folder.log(News { kind, actor: "go", message, phase, task })?)
    }

    /// Adds a node to the run, after the last ones.
    fn step(&self, id: &str, does: &str) -> Seat {
        let mut frontier = self.frontier();
        let step = self.seat.add_step(id, does, &frontier);
        *frontier = vec![step.position()];
        step
    }

    fn frontier(&self) -> MutexGuard<'_, Vec<usize>> {
        self.frontier.locked()
    }
}

/// Whatever was under way or blocked gets another try.
fn begin(plan: &mut Snapshot, commits: Option<bool>) {
    let state = &mut plan.state;
    (state.status, state.blocker, state.commits) = (PlanStatus::InProgress, None, commits);
    for record in &mut state.phases {
        if !record.status.is_done() {
            (record.status, record.blocker) = (StepStatus::Pending, None);
        }
        for task in record.tasks.values_mut().filter(|task| !task.status.is_done()) {
            task.status = StepStatus::Pending;
        }
        if let Some(watch) = record.ci.as_mut().filter(|watch| watch.status == CheckStatus::Fail) {
            *watch = ci::pending(&watch.commit);
            // What the user has committed since is then pushed, and watched in its place.
            record.is_pushed &= commits != Some(true);
        }
    }
}

fn check_branch(plan: &Snapshot, repo: &Repo) -> Result<()> {
    let wanted = &plan.document.branch;
    if repo.identity().map_err(PlanError::of)?.branch.as_ref() == Some(wanted) {
        return Ok(());
    } else if wanted.is_empty() {
        return Err(PlanError::of(
            "the plan names no branch; `plan update --branch NAME` sets one",
        ));
    }
    let exists = repo.resolve(&format!("refs/heads/{wanted}")).is_ok();
    let switch = if exists { "git switch" } else { "git switch --create" };
    Err(PlanError(format!(
        "the plan is for the branch {wanted}; run `{switch} {wanted}` first, or move the plan with \
         `plan update {} --branch NAME`",
        plan.id
    )))
}
