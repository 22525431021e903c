//! A plan's text and state at one moment, and what follows from the two together.

use std::collections::BTreeSet;

use super::{
    PlanError, Result,
    document::{Document, Header, Phase, Task},
    state::State,
};
use crate::model::plan::{PhaseInfo, PlanStatus, StepStatus, TaskInfo, Weight};

#[derive(Clone)]
pub struct Snapshot {
    pub id: String,
    pub document: Document,
    pub state: State,
}

impl Snapshot {
    /// Brings the state up to date with whatever has been done to the text.
    pub fn new(id: String, document: Document, state: State) -> Self {
        let mut snapshot = Self { id, document, state };
        snapshot.take_in_edits();
        snapshot
    }

    pub fn rewrite(&mut self, text: String) {
        self.document = Document::new(text);
        self.take_in_edits();
    }

    pub fn phase_status(&self, phase: &Phase) -> StepStatus {
        self.state.phase(&phase.id).map(|record| record.status).unwrap_or_default()
    }

    /// A tick that a person has made counts. One that is missing does not, since an editor may have
    /// saved the text as it was before the task was done.
    pub fn task_status(&self, phase: &Phase, task: &Task) -> StepStatus {
        let record = self.state.phase(&phase.id).and_then(|record| record.tasks.get(&task.id));
        match record.map(|record| record.status).unwrap_or_default() {
            recorded if !recorded.is_done() && task.mark.is_done() => task.mark,
            recorded => recorded,
        }
    }

    /// The first that is not done.
    pub fn current_phase(&self) -> Option<&Phase> {
        self.document.phases.iter().find(|phase| !self.phase_status(phase).is_done())
    }

    /// Fails with the problems that weigh at least `least`, each with its line.
    pub fn check(&self, least: Weight) -> Result<()> {
        let problems = self.document.problems.iter().filter(|problem| problem.weight >= least);
        match Vec::from_iter(problems.map(ToString::to_string)) {
            none if none.is_empty() => Ok(()),
            some => Err(PlanError(some.join("\n"))),
        }
    }

    /// The text with the state shown in it. With `branch`, that is set too.
    pub fn mirrored(&self, branch: Option<&str>) -> String {
        let revision = self.state.revision.to_string();
        let mut values = vec![(Header::Id, self.id.as_str())];
        values.extend(branch.map(|branch| (Header::Branch, branch)));
        values.extend([(Header::Status, self.state.status.name()), (Header::Revision, &revision)]);
        self.document.showing(&values, |phase, task| self.task_status(phase, task))
    }

    /// What an agent's new text makes of this plan. It can neither tick a task nor alter finished work.
    pub fn revised(&self, markdown: &str) -> Result<Self> {
        let text = markdown.replace("\r\n", "\n").trim().to_owned() + "\n";
        let proposed = Document::new(text);
        let as_it_stands = |phase: &Phase, task: &Task| {
            let old = self.document.phase(&phase.id).and_then(|it| Some((it, it.task(&task.id)?)));
            old.map(|(phase, task)| self.task_status(phase, task)).unwrap_or_default()
        };
        let branch = [(Header::Branch, self.document.branch.as_str())];
        let is_lost = proposed.branch.is_empty() && !self.document.branch.is_empty();
        let mut next = self.clone();
        next.rewrite(proposed.showing(if is_lost { &branch } else { &[] }, as_it_stands));
        next.check(Weight::Error)?;
        self.check_kept_in(&next.document)?;
        Ok(next)
    }

    pub fn describe(&self, phase: &Phase) -> PhaseInfo {
        let record = self.state.phase(&phase.id).cloned().unwrap_or_default();
        let task_info = |task: &Task| TaskInfo {
            id: task.id.clone(),
            title: task.title.clone(),
            line: task.lines.start as u32 + 1,
            status: self.task_status(phase, task),
            dependencies: task.dependencies.clone(),
            file_scopes: task.scopes.iter().map(|scope| scope.text().to_owned()).collect(),
            text: task.text.clone(),
            note: record.tasks.get(&task.id).map(|it| it.note.clone()).unwrap_or_default(),
        };
        PhaseInfo {
            id: phase.id.clone(),
            title: phase.title.clone(),
            line: phase.lines.start as u32 + 1,
            objective: phase.objective.clone(),
            tasks: phase.tasks.iter().map(task_info).collect(),
            files: BTreeSet::from_iter(record.paths()).iter().map(ToString::to_string).collect(),
            status: record.status,
            blocker: record.blocker,
            gates: record.gates,
            repairs: record.repairs,
            commit: record.commit,
            ci: record.ci,
        }
    }

    fn check_kept_in(&self, new: &Document) -> Result<()> {
        let old = &self.document;
        let altered = |kind: &str, title: &str| {
            Err(PlanError(format!(
                "the {kind} \"{title}\" is done, so it must stay word for word; add new work instead"
            )))
        };
        for phase in &old.phases {
            let twin = new.phase(&phase.id);
            let digest = twin.map(|twin| new.digest(twin.lines.clone()));
            if self.phase_status(phase).is_done() && digest != Some(old.digest(phase.lines.clone()))
            {
                return altered("phase", &phase.title);
            }
            for task in phase.tasks.iter().filter(|task| self.task_status(phase, task).is_done()) {
                let twin = twin.and_then(|twin| twin.task(&task.id));
                if twin.map(|it| new.digest(it.lines.clone()))
                    != Some(old.digest(task.lines.clone()))
                {
                    return altered("task", &task.title);
                }
            }
        }
        Ok(())
    }

    fn take_in_edits(&mut self) {
        if self.document.is_broken() {
            return;
        }
        let digest = self.document.digest(0..usize::MAX);
        if digest != self.state.digest {
            (self.state.revision, self.state.digest) = (self.state.revision + 1, digest);
        }
        self.follow_renamed_phases();
        let is_over = self.state.status == PlanStatus::Completed;
        let phases = self.document.phases.iter();
        let closed = phases.filter(|phase| is_over || self.phase_status(phase).is_done());
        let late = closed.flat_map(|phase| {
            phase.tasks.iter().filter(|task| !self.task_status(phase, task).is_done())
        });
        for line in Vec::from_iter(late.map(|task| task.lines.start)) {
            let why = match is_over {
                true => "the plan is completed, so this task would never run; start a new plan",
                false => {
                    "its phase is completed, so this task would never run; move it to a later one"
                }
            };
            self.document.report(line, Weight::Error, why);
        }
    }

    /// A phase with a new title is known by most of its tasks.
    fn follow_renamed_phases(&mut self) {
        let (document, state) = (&self.document, &mut self.state);
        for record in &mut state.phases {
            record.former_ids.retain(|id| document.phase(id).is_none());
        }
        for phase in &document.phases {
            if state.phase(&phase.id).is_some() {
                continue;
            }
            let renamed = state.phases.iter_mut().find(|record| {
                let kept = || record.tasks.keys().filter(|id| phase.task(id).is_some()).count();
                document.phase(&record.id).is_none() && kept() * 2 > record.tasks.len()
            });
            if let Some(record) = renamed {
                record.former_ids.push(std::mem::replace(&mut record.id, phase.id.clone()));
            }
        }
    }
}
