//! Requests about plans, a plan or a phase as the open change, and plans as runs.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, mpsc::Sender},
};

use tokio_util::sync::CancellationToken;

use super::{Served, Session};
use crate::{
    config::Config,
    engine::{
        Asked, Message,
        failure::{Failure, Result},
        project,
        view::View,
    },
    git::Repo,
    model::{
        Diff, Event, Locked, Request, RunOrder, Scope, Target, Ticket, Work,
        plan::{PlanEvent, PlanOrder, PlanRequest},
        visible_line,
    },
    plan::{self, Folder, PlanJob, Plans},
    workflow::{Plan, writers::diff_of},
};

impl Session {
    pub(super) fn serve_plan(&mut self, request: PlanRequest) -> Result<Served> {
        let is_reading = matches!(request, PlanRequest::List | PlanRequest::Load(_));
        let (plans, mut line) =
            (if is_reading { self.plans_to_read() } else { self.plans() }?, None);
        let folder = match request {
            PlanRequest::List => return self.send_plans(&plans).map(|()| Served::Done(None)),
            PlanRequest::Watch => {
                self.watch_plans(&plans)?;
                return self.send_plans(&plans).map(|()| Served::Done(None));
            }
            PlanRequest::Load(name) => plans.find(&name)?,
            PlanRequest::Init(new) => {
                let config = project::config_of(&self.env, self.repo.as_ref())?;
                let folder = plans.create(&new, "", &config)?;
                line = Some(format!("Started the draft {}", folder.id));
                folder
            }
            PlanRequest::Write { plan, markdown, revision, applied } => {
                let folder = plans.find(&plan)?;
                plans.write(&folder, &markdown, revision, &applied).map(|()| folder)?
            }
            PlanRequest::SetTask { plan, task, status, note } => {
                let folder = plans.find(&plan)?;
                folder.set_task(&task, status, &note).map(|()| folder)?
            }
            PlanRequest::Log { plan, message } => {
                let folder = plans.find(&plan)?;
                folder.note(&message).map(|()| folder)?
            }
        };
        self.board.emit(Event::Plan(PlanEvent::One(plans.info(&folder)?.into())));
        Ok(Served::Done(line))
    }

    /// A plan's text has a review of its own. A phase is code, so it has the branch's.
    pub(super) fn open_plan(&mut self, name: &str, phase: Option<String>) -> Result<()> {
        let (repo, plans) = (self.repo()?, self.plans()?);
        let folder = plans.find(name)?;
        let (diff, root) = match &phase {
            Some(phase) => (phase_diff(&plans, &folder, phase, &repo)?, repo.root()),
            None => (folder.diff()?, folder.dir()),
        };
        let is_text = phase.is_none();
        let target = Target::from(Scope::Plan { plan: folder.id.clone(), phase });
        let diff = Arc::new(Diff { target: target.clone(), ..diff });
        self.board.open(diff.clone(), Some(root.to_owned()));
        let mut view = View::in_repository(diff, &repo, &repo.identity()?, self.board.clone());
        if is_text {
            view.review.name = plan::review_name(&folder.id);
            (view.review.loose, view.is_checked_out) = (None, false);
        }
        self.board.set_review(&view.review.name);
        self.open = Some((target, view));
        self.watch_plans(&plans).unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        if self.shows_review { self.load_review() } else { Ok(()) }
    }

    pub(super) fn prepare_plan(
        &mut self,
        mut asked: PlanOrder,
        order: RunOrder,
        config: &Config,
        repo: &Repo,
    ) -> Result<Plan> {
        let worker = self.worker.clone();
        let launch = move |order| {
            // A run in the background never uses its ticket.
            let (ticket, cancel) = (Ticket(u64::MAX), CancellationToken::new());
            let asked = Asked { ticket, request: Request::Start(order), cancel };
            later(&worker, move |session| session.start_run(&asked).map(drop));
        };
        let job = PlanJob::new(self.plans()?, &mut asked, config, repo, launch)?;
        let order = RunOrder { work: Work::Plan(asked), target: None, ..order };
        Ok(Plan::of_job(&job.name(), order, job)?)
    }

    fn plans(&mut self) -> Result<Plans> {
        let plans = self.plans_to_read()?;
        self.records.check().map(|()| plans)
    }

    /// These may be on a disk that cannot be written.
    fn plans_to_read(&mut self) -> Result<Plans> {
        if self.is_in_cache() {
            return Err(Failure::new("plans need a clone, and this pull request is in none"));
        }
        let branch = self.repo()?.identity()?.branch;
        self.mend_records()?;
        let store = self.records.any()?;
        self.records.check_reading()?;
        Ok(Plans::new(store, branch)?)
    }

    fn send_plans(&self, plans: &Plans) -> Result<()> {
        let read = |folder: &Folder| {
            plans.info(folder).inspect_err(|error| self.board.warn(error.to_string())).ok()
        };
        let all = plans.all().iter().filter_map(read).map(Arc::new).collect();
        self.board.emit(Event::Plan(PlanEvent::All(all)));
        Ok(())
    }

    fn watch_plans(&mut self, plans: &Plans) -> Result<()> {
        if self.plan_watcher.is_some() {
            return Ok(());
        }
        // One save is many events, and one look answers all that came before it.
        let (worker, unseen) = (self.worker.clone(), Arc::new(Mutex::new(HashSet::new())));
        self.plan_watcher = Some(plans.watch(move |folder| {
            if unseen.locked().insert(folder.id.clone()) {
                let unseen = unseen.clone();
                later(&worker, move |session| {
                    unseen.locked().remove(&folder.id);
                    session.plan_changed(&folder)
                });
            }
        })?);
        Ok(())
    }

    fn plan_changed(&mut self, folder: &Folder) -> Result<()> {
        let Ok(plans) = self.plans() else { return Ok(()) };
        if !folder.exists() {
            return self.send_plans(&plans);
        }
        self.board.emit(Event::Plan(PlanEvent::One(plans.info(folder)?.into())));
        let is_open = matches!(
            self.open.as_ref().map(|(target, _)| &target.scope),
            Some(Scope::Plan { plan, .. }) if *plan == folder.id
        );
        // An editor that is saving may have moved the file aside.
        if is_open && folder.path().exists() { self.files_changed() } else { Ok(()) }
    }
}

/// Its commit if it has one that this clone knows, else its patches.
fn phase_diff(plans: &Plans, folder: &Folder, id: &str, repo: &Repo) -> Result<Diff> {
    let phases = plans.info(folder)?.phases;
    let found = phases.iter().enumerate().find(|(_, phase)| phase.id == id);
    let (index, phase) =
        found.ok_or_else(|| Failure::new(format!("the plan has no phase {id}")))?;
    let committed = phase.commit.clone().and_then(|id| repo.open(&Scope::Commit(id).into()).ok());
    let diff = match committed {
        Some(diff) => diff,
        None => diff_of(&plans.phase_patch(folder, id)?),
    };
    Ok(Diff { label: format!("phase {}: {}", index + 1, visible_line(&phase.title)), ..diff })
}

/// Has the worker do `task` in its turn.
fn later(worker: &Sender<Message>, task: impl FnOnce(&mut Session) -> Result<()> + Send + 'static) {
    let sequel = Box::new(|session: &mut Session| task(session).map(|()| Served::Done(None)));
    let _ = worker.send(Message::Resume(None, CancellationToken::new(), Ok(sequel)));
}
