//! Runs a phase's tasks: side by side where their files and dependencies allow it.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use futures_util::{StreamExt, stream::FuturesUnordered};

use super::{Go, Outcome};
use crate::{
    model::{Patch, RunMode, plan::StepStatus},
    plan::{
        document::{Phase, Task},
        planner,
        scope::{self, FileScope},
        snapshot::Snapshot,
    },
    review::fenced,
    workflow::{
        Seat,
        writers::{Hired, WriteError},
    },
};

pub(super) const WORKER: &str = "mode/worker";
const CONTRACT: &str = include_str!("../prompts/worker.md");
const BLOCKED: &str = "BLOCKED";
const NO_CHANGE: &str = "NO CHANGE";
const MAX_REPLANS: u32 = 2;

/// A task that did not get done.
struct Setback {
    task: Task,
    stop: WriteError,
    /// The worker says that the task itself is at fault.
    is_plans_fault: bool,
}

impl Go<'_> {
    /// Returns when no task can start. After a setback, those that do not depend on it still run.
    pub(super) async fn run_tasks(&self, phase: &str) -> Outcome {
        let (mut running, mut busy) = (FuturesUnordered::new(), HashMap::new());
        let (mut setbacks, mut halt) = (Vec::<Setback>::new(), None);
        let (before, mut nodes) = (self.frontier().clone(), HashMap::<String, usize>::new());
        loop {
            let plan = if halt.is_none() { Some(self.plan().await) } else { None };
            let plan = plan.transpose().unwrap_or_else(|stop| halt.replace(stop).and(None));
            for task in plan.iter().flat_map(|plan| self.ready(plan, phase, &mut busy)) {
                let needs = task.dependencies.iter().filter_map(|id| nodes.get(id).copied());
                let needs = Some(Vec::from_iter(needs)).filter(|needs| !needs.is_empty());
                let step = self.seat.add_step(&task.id, WORKER, needs.as_ref().unwrap_or(&before));
                nodes.insert(task.id.clone(), step.position());
                let request = plan.as_ref().map(|plan| request(plan, &task)).unwrap_or_default();
                running.push(self.run_task(step, phase, task, request));
            }
            let Some((id, ending)) = running.next().await else { break };
            busy.remove(&id);
            match ending {
                Ok(setback) => setbacks.extend(setback),
                Err(stop) => halt = halt.or(Some(stop)),
            }
        }
        if !nodes.is_empty() {
            let mut frontier = self.frontier();
            *frontier = nodes.into_values().collect();
            frontier.sort_unstable();
        }
        match halt {
            Some(stop) => Err(stop),
            None => self.replan(phase, setbacks).await,
        }
    }

    /// The tasks that can start now. They are added to `busy`.
    fn ready(
        &self,
        plan: &Snapshot,
        phase: &str,
        busy: &mut HashMap<String, Vec<FileScope>>,
    ) -> Vec<Task> {
        let Some(phase) = plan.document.phase(phase) else { return Vec::new() };
        let statuses: HashMap<_, _> =
            phase.tasks.iter().map(|task| (&task.id, plan.task_status(phase, task))).collect();
        let mut ready = Vec::new();
        for task in &phase.tasks {
            if busy.len() < self.cx.config.settings.limits.concurrency.max(1)
                && matches!(statuses[&task.id], StepStatus::Pending | StepStatus::InProgress)
                && task
                    .dependencies
                    .iter()
                    .all(|id| statuses.get(id).is_some_and(|it| it.is_done()))
                && !busy.contains_key(&task.id)
                && !busy.values().any(|scopes| scope::overlap(scopes, &task.scopes))
            {
                busy.insert(task.id.clone(), task.scopes.clone());
                ready.push(task.clone());
            }
        }
        ready
    }

    /// An error is one that ends the whole run.
    async fn run_task(
        &self,
        step: Seat,
        phase: &str,
        task: Task,
        request: String,
    ) -> (String, Outcome<Option<Setback>>) {
        let id = task.id.clone();
        let ending = async {
            self.set_task(phase, &task, StepStatus::InProgress, "")?;
            let mut is_plans_fault = false;
            match step
                .during(self.attempt(&step, phase, &task, &request, &mut is_plans_fault))
                .await
            {
                Ok(note) => {
                    self.set_task(phase, &task, StepStatus::Completed, &note).map(|()| None)
                }
                Err(WriteError::Cancelled) => Err(WriteError::Cancelled),
                Err(stop) => {
                    self.set_task(phase, &task, StepStatus::Blocked, &stop.to_string())?;
                    Ok(Some(Setback { task, stop, is_plans_fault }))
                }
            }
        };
        (id, ending.await)
    }

    /// Returns what the worker says of its work.
    async fn attempt(
        &self,
        step: &Seat,
        phase: &str,
        task: &Task,
        request: &str,
        is_plans_fault: &mut bool,
    ) -> Outcome<String> {
        let cx = step.context();
        let worker = Hired::editor(&cx, WORKER)?;
        let (scopes, allowed) = (task.scopes.clone(), listed(&task.scopes));
        worker.workspace.confine(move |path| match scope::allows(&scopes, path) {
            true => Ok(()),
            false => Err(format!("{path} is outside this task's file scopes: {allowed}.")),
        });
        let written = worker.ask(request, None).await?;
        cx.say(&written.response);
        if let Some(why) = declared(&written.response, BLOCKED) {
            *is_plans_fault = true;
            return Err(WriteError::Incomplete(why.to_owned()));
        }
        match (written.patch, declared(&written.response, NO_CHANGE)) {
            (Some(patch), _) => {
                let patch = Patch { title: format!("task \"{}\"", task.title), ..patch };
                self.land(&cx, phase, Some(&task.id), patch)
                    .await
                    .map(|()| written.response.clone())
            }
            (None, Some(why)) => Ok(format!("No change was needed: {why}")),
            (None, None) => Err(WriteError::Incomplete(format!(
                "the worker changed nothing: {}",
                written.response
            ))),
        }
    }

    /// With nobody there to mend the plan, the planner gets to, a bounded number of times.
    async fn replan(&self, phase: &str, mut setbacks: Vec<Setback>) -> Outcome {
        let plan = self.plan().await?;
        let Some(now) = plan.document.phase(phase) else { return Ok(()) };
        let replans =
            |task: &Task| plan.state.phase(phase)?.tasks.get(&task.id).map(|it| it.replans);
        let may_replan = |setback: &Setback| {
            setback.is_plans_fault
                && self.seat.order().mode == RunMode::Background
                && replans(&setback.task) < Some(MAX_REPLANS)
        };
        setbacks.retain(|it| is_blocked(&plan, now, &it.task.id));
        if !setbacks.iter().all(may_replan) {
            return Ok(());
        }
        for Setback { task, stop, .. } in setbacks {
            let instructions = format!(
                "The plan is being carried out, and the worker on the task \"{}\" is blocked: {stop}\n\
                 Change as little as it takes for the work to go on, and keep the phase's title.",
                task.title
            );
            let spent = replans(&task).unwrap_or(0) + 1;
            self.record(phase, |record| {
                record.tasks.entry(task.id.clone()).or_default().replans = spent
            })?;
            let step = self.step(&format!("replan {}", task.id), "mode/planner");
            step.during(planner::revise(&step, self.plans, self.folder, &instructions, false))
                .await?;
            self.after_replan(&plan, &task, phase, spent)?;
            if is_given_up(&plan, &self.plan().await?, &task.id) {
                return Err(WriteError::Incomplete(format!(
                    "the planner took out the task \"{}\", which was blocked ({stop}); put it \
                     back, or run `plan go` to go on without it",
                    task.title
                )));
            }
        }
        Ok(())
    }

    /// The tasks that a replan adds take over its count, or renaming a task would lift the bound.
    fn after_replan(&self, before: &Snapshot, blocked: &Task, phase: &str, spent: u32) -> Outcome {
        Ok(self.folder.change(|plan| {
            let mut state = mem::take(&mut plan.state);
            state.task_mut(phase, &blocked.id).status = StepStatus::Pending;
            for phase in &plan.document.phases {
                let former = before.document.phase(&phase.id);
                let is_new = |task: &&Task| former.is_none_or(|it| it.task(&task.id).is_none());
                for task in phase.tasks.iter().filter(is_new) {
                    let record = state.task_mut(&phase.id, &task.id);
                    record.replans = record.replans.max(spent);
                }
            }
            plan.state = state;
            Ok(())
        })?)
    }

    fn set_task(&self, phase: &str, task: &Task, status: StepStatus, note: &str) -> Outcome {
        let note = self.cx.masker().mask(note).into_owned();
        self.record(phase, |record| {
            let record = record.tasks.entry(task.id.clone()).or_default();
            (record.status, record.is_by_worker) = (status, status == StepStatus::Completed);
            record.note.clone_from(&note);
        })?;
        let first_line = note.lines().next().map(|line| format!(". {line}")).unwrap_or_default();
        let message = format!("{}: {}{first_line}", task.title, status.name().replace('_', " "));
        self.log("task", Some(phase), Some(&task.id), &message)
    }
}

/// The plan as a worker is shown it.
pub(super) fn shown(plan: &Snapshot) -> String {
    format!(
        "This plan is being carried out. Its ticked tasks are done.\n\n{}",
        fenced("plan", &plan.document.text)
    )
}

/// What follows `word`, if a line of `response` starts with it.
pub(super) fn declared<'a>(response: &'a str, word: &str) -> Option<&'a str> {
    let is_decoration = |c: char| c.is_whitespace() || "*_`#".contains(c);
    let starts = [0].into_iter().chain(response.match_indices('\n').map(|(at, _)| at));
    let rest = starts.into_iter().find_map(|at| {
        let after = response[at..].trim_start_matches(is_decoration).strip_prefix(word)?;
        after.trim_start_matches(is_decoration).strip_prefix(':')
    })?;
    Some(rest.trim_start_matches(['*', '_']).trim())
}

fn request(plan: &Snapshot, task: &Task) -> String {
    let files = match task.scopes.is_empty() {
        true => String::new(),
        false => format!("You may change only these: {}.\n\n", listed(&task.scopes)),
    };
    format!(
        "{}\n\nYour task is \"{}\":\n\n{}\n\n{files}{CONTRACT}",
        shown(plan),
        task.title,
        task.text
    )
}

fn listed(scopes: &[FileScope]) -> String {
    Vec::from_iter(scopes.iter().map(FileScope::text)).join(", ")
}

/// Whether `task` is gone, and no new one stands in for it. Only a person may settle for less.
fn is_given_up(before: &Snapshot, after: &Snapshot, task: &str) -> bool {
    let ids = |plan: &Snapshot| {
        let tasks = plan.document.phases.iter().flat_map(|phase| &phase.tasks);
        HashSet::<String>::from_iter(tasks.map(|task| task.id.clone()))
    };
    let left = ids(after);
    !left.contains(task) && left.is_subset(&ids(before))
}

/// A person may have ticked it or taken it out meanwhile.
fn is_blocked(plan: &Snapshot, phase: &Phase, task: &str) -> bool {
    phase.task(task).is_some_and(|task| plan.task_status(phase, task) == StepStatus::Blocked)
}
