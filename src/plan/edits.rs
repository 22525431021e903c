//! Changes that come from outside a run, such as those of a coding agent.

use super::{
    Folder, PlanError, Plans, Result,
    document::{Phase, Task, slug},
    folder::News,
    snapshot::Snapshot,
};
use crate::model::plan::{PlanStatus, StepStatus, Weight};

const ACTOR: &str = "agent";

impl Plans {
    /// Replaces the text, if the plan is still at `revision`.
    pub fn write(
        &self,
        folder: &Folder,
        markdown: &str,
        revision: u32,
        applied: &[String],
    ) -> Result<()> {
        let is_running = folder.is_running();
        let (plan, worked_in) = folder.change(|plan| {
            check_unfinished(plan)?;
            if plan.state.revision != revision {
                return Err(PlanError(format!(
                    "the plan is now at revision {}, not {revision}; read it again",
                    plan.state.revision
                )));
            }
            let mut worked_in = self.annotations(plan)?;
            worked_in.retain(|annotation| applied.contains(&annotation.id));
            if let Some(id) = applied.iter().find(|id| worked_in.iter().all(|it| it.id != **id)) {
                return Err(PlanError(format!("no pending annotation has the id `{id}`")));
            }
            *plan = plan.revised(markdown)?;
            if plan.state.revision != revision && !is_running {
                return_to_draft(plan);
            }
            Ok((plan.clone(), worked_in))
        })?;
        self.acknowledge(&plan, &worked_in)?;
        folder.log(News {
            kind: "updated",
            actor: ACTOR,
            message: "Rewrote the plan",
            ..News::default()
        })
    }
}

impl Folder {
    /// Records what has become of a task that someone else works on.
    pub fn set_task(&self, name: &str, status: StepStatus, note: &str) -> Result<()> {
        self.check_idle()?;
        let (phase, task, title) = self.change(|plan| {
            check_unfinished(plan)?;
            plan.check(Weight::Error)?;
            let (phase, task) = find_task(plan, name)?;
            check_move(plan, phase, task, status)?;
            let found = (phase.id.clone(), task.id.clone(), task.title.clone());
            let record = plan.state.task_mut(&found.0, &found.1);
            (record.status, record.note) = (status, note.trim().to_owned());
            Ok(found)
        })?;
        let message = format!("{title}: {}. {}", status.name(), note.trim());
        let (phase, task) = (Some(phase.as_str()), Some(task.as_str()));
        self.log(News { kind: "task", actor: ACTOR, message: message.trim(), phase, task })
    }

    pub fn note(&self, message: &str) -> Result<()> {
        match message.trim() {
            "" => Err(PlanError::of("the message is empty")),
            message => self.log(News { kind: "note", actor: ACTOR, message, ..News::default() }),
        }
    }
}

/// New words need a new approval.
pub(super) fn return_to_draft(plan: &mut Snapshot) {
    let state = &mut plan.state;
    (state.status, state.blocker, state.questions) = (PlanStatus::Draft, None, Vec::new());
}

pub(super) fn check_unfinished(plan: &Snapshot) -> Result<()> {
    match plan.state.status {
        PlanStatus::Completed => {
            Err(PlanError(format!("{} is completed; `plan new` starts another", plan.id)))
        }
        _ => Ok(()),
    }
}

fn find_task<'a>(plan: &'a Snapshot, name: &str) -> Result<(&'a Phase, &'a Task)> {
    let wanted = slug(name);
    let all =
        plan.document.phases.iter().flat_map(|it| it.tasks.iter().map(move |task| (it, task)));
    let found = Vec::from_iter(all.filter(|(phase, task)| {
        task.id == wanted || format!("{}-{}", phase.id, task.id) == wanted
    }));
    match found[..] {
        [only] => Ok(only),
        [] => Err(PlanError(format!("the plan has no task `{name}`"))),
        [(phase, task), ..] => Err(PlanError(format!(
            "several phases have a task `{name}`; name one as in `{}/{}`",
            phase.id, task.id
        ))),
    }
}

fn check_move(plan: &Snapshot, phase: &Phase, task: &Task, to: StepStatus) -> Result<()> {
    let from = plan.task_status(phase, task);
    if from.is_done() && from != to {
        return Err(PlanError(format!("`{}` is {}, which is final", task.id, from.name())));
    }
    let is_open =
        |id: &&String| phase.task(id).is_some_and(|it| !plan.task_status(phase, it).is_done());
    match task.dependencies.iter().find(is_open) {
        Some(need) if matches!(to, StepStatus::InProgress | StepStatus::Completed) => {
            Err(PlanError(format!("`{}` waits for `{need}`, which is not done", task.id)))
        }
        _ => Ok(()),
    }
}
