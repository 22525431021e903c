//! The requests about workflows and their runs.

use std::sync::Arc;

use jiff::Timestamp;

use super::Session;
use crate::{
    config::Env,
    engine::{
        Asked, edits,
        failure::{Failure, Result},
        project,
        runs::{Ready, Wish},
    },
    git::Repo,
    model::{
        Event, Request, RunId, RunMode, RunOrder, RunState, Scope, Target, Work, WorkflowRun,
        secrets::Masker,
    },
    store::Lock,
    workflow::{Earlier, Ledger, Plan, Shelf, envelope, tree_state},
};

impl Session {
    /// Serves `Start`, `Rerun` and `TakeOver`. Returns a line for the user if the request ends
    /// here, and not when its run does.
    pub fn start_run(&mut self, asked: &Asked) -> Result<Option<String>> {
        let repo = self.repo()?;
        self.recover()?;
        let ready = match asked.request.clone() {
            Request::Start(mut order) => {
                if order.target.is_none() && !matches!(order.work, Work::Workflow { .. }) {
                    order.target = self.open.as_ref().map(|(target, _)| target.clone());
                }
                self.prepare(order, self.env.clone(), repo, Earlier::default())?
            }
            Request::Rerun(id, mode) => {
                let state = self.records.any()?.run(repo.root(), id)?.state;
                if !state.fell_short() {
                    let tense = if state.has_ended() { "has" } else { "is still" };
                    return Err(Failure::new(format!("run {id} {tense} {}", state.name())));
                }
                if let Some(latest) = self.latest_rerun(id, &repo)? {
                    let (again, state) = (latest.id, latest.state);
                    let since = match state {
                        RunState::Succeeded => ", which succeeded",
                        RunState::Running => ", which is still going",
                        _ => "; rerun that one",
                    };
                    return Err(Failure::new(format!(
                        "run {id} was taken up again by run {again}{since}"
                    )));
                }
                self.prepare_again(id, Some(id), mode, &repo)?
            }
            Request::TakeOver(id) => return self.take_over(id, &repo, asked).map(|()| None),
            _ => return Err(Failure::new("that request starts no run")),
        };
        let must_last = ready.plan.has_effects() || ready.plan.order.mode == RunMode::Background;
        let store = if must_last { self.store()? } else { self.store_or_memory()? };
        self.runs.start(ready, &store, asked)
    }

    pub fn runs_changed(&mut self) -> Result<()> {
        let Some(repo) = self.repo.clone() else { return Ok(()) };
        if self.runs.show_others(&self.records.any()?, repo.root())? && self.shows_review {
            self.recover()?;
            self.send_receipt()?;
        }
        Ok(())
    }

    /// Reloads for a run, if anyone is looking.
    pub fn show_edit(&mut self) -> Result<()> {
        if self.shows_review { self.reload() } else { Ok(()) }
    }

    /// Completes or takes back a patch whose process died, before anything reads the working tree.
    pub(super) fn recover(&mut self) -> Result<()> {
        let Ok(repo) = self.repo() else { return Ok(()) };
        self.records.existing()?.map_or(Ok(()), |store| edits::recover(&store, repo.root()))
    }

    pub(super) fn recover_or_warn(&mut self) {
        self.recover().unwrap_or_else(|failure| self.board.warn(failure.to_string()));
    }

    pub(super) fn list_workflows(&self) -> Result<()> {
        let shelf = Shelf::new(project::load_config(&self.env)?.into());
        self.board.emit(Event::Workflows(shelf.list()));
        Ok(())
    }

    pub(super) fn list_runs(&mut self) -> Result<()> {
        self.recover_or_warn();
        let (repo, store) = (self.repo()?, self.records.existing()?);
        let runs = store.map(|store| store.runs(repo.root(), 0)).transpose()?.unwrap_or_default();
        self.board.emit(Event::Runs(runs.into_iter().map(Arc::new).collect()));
        self.runs.show_own();
        Ok(())
    }

    pub(super) fn load_run(&mut self, id: RunId) -> Result<()> {
        self.recover_or_warn();
        let (repo, store) = (self.repo()?, self.records.any()?);
        self.board.emit(Event::Run(Arc::new(store.run(repo.root(), id)?)));
        Ok(())
    }

    pub(super) fn load_envelope(&mut self, id: RunId) -> Result<()> {
        let (repo, store) = (self.repo()?, self.records.any()?);
        let (run, wish): (_, Wish) = (store.run(repo.root(), id)?, store.run_asked(id)?);
        let masker = Masker::new(project::config_of(&self.env, Some(&repo))?.secret_values());
        self.board.emit(Event::Envelope(envelope(
            &run,
            &wish.order,
            &store.run_results(id)?,
            &masker,
        )));
        Ok(())
    }

    pub(super) fn await_run(&mut self, id: RunId) -> Result<()> {
        self.repo()?;
        self.records.any().map(|store| store.await_run(id))
    }

    pub(super) fn cancel_run(&mut self, id: RunId) -> Result<()> {
        let (repo, store) = (self.repo()?, self.records.any()?);
        self.runs.cancel(&store, repo.root(), id)
    }

    /// This process was started for the run, and holds its lock as its standard input.
    fn take_over(&mut self, id: RunId, repo: &Repo, asked: &Asked) -> Result<()> {
        let store = self.store()?;
        let mut run = store.run(repo.root(), id)?;
        if run.state.has_ended() || run.nodes.iter().any(|node| node.started.is_some()) {
            return Err(Failure::new(format!("run {id} has already started")));
        }
        let started = self
            .prepare_again(id, run.rerun_of, RunMode::Background, repo)
            .and_then(|ready| self.runs.carry_out(id, ready, &store, asked, Lock::none()));
        // Nobody reads what this process prints.
        if let Err(failure) = &started {
            (run.state, run.ended) = (RunState::Failed, Some(Timestamp::now()));
            run.error = Some(failure.to_string());
            store.save_run::<()>(&run, &[])?;
        }
        started
    }

    /// The last of the reruns that began with `id`.
    fn latest_rerun(&mut self, id: RunId, repo: &Repo) -> Result<Option<WorkflowRun>> {
        let mut latest: Option<WorkflowRun> = None;
        for run in self.records.any()?.runs(repo.root(), 0)?.into_iter().rev() {
            if run.rerun_of == Some(latest.as_ref().map_or(id, |it| it.id)) {
                latest = Some(run);
            }
        }
        Ok(latest)
    }

    /// What `id` was asked to do, with what is still good of the run `from`.
    fn prepare_again(
        &mut self,
        id: RunId,
        from: Option<RunId>,
        mode: RunMode,
        repo: &Repo,
    ) -> Result<Ready> {
        let store = self.records.any()?;
        let (wish, mut env): (Wish, _) = (store.run_asked(id)?, self.env.clone());
        let has_paths = |target: &Target| {
            !target.paths.is_empty() || matches!(target.scope, Scope::PatchFile(_))
        };
        let repo = match wish.order.target.as_ref().is_some_and(has_paths) {
            true => {
                env.cwd = repo.root().join(wish.folder);
                Repo::discover(&env)?
            }
            false => repo.clone(),
        };
        let mut earlier = Earlier { id: from, ..Earlier::default() };
        if let Some(run) = from.and_then(|from| store.run(repo.root(), from).ok()) {
            earlier.results = store.run_results(run.id)?;
            earlier.is_tree_unchanged = run.tree.is_some() && run.tree == tree_state(&repo);
        }
        self.prepare(RunOrder { mode, ..wish.order }, env, repo, earlier)
    }

    fn prepare(
        &mut self,
        order: RunOrder,
        env: Env,
        repo: Repo,
        earlier: Earlier,
    ) -> Result<Ready> {
        let config = Arc::new(project::config_of(&env, Some(&repo))?);
        config.warnings.iter().for_each(|warning| self.board.warn(warning.clone()));
        let plan = match order.work.clone() {
            Work::Plan(asked) => self.prepare_plan(asked, order, &config, &repo)?,
            _ => Plan::new(order, &config, &repo)?,
        };
        Ok(Ready { ledger: Ledger::new(&plan, earlier), env, repo, config, plan })
    }
}
