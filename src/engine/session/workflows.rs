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
        records::Records,
        runs::{Home, Ready, Wish},
    },
    forge,
    git::Repo,
    model::{
        Event, Request, RunId, RunMode, RunOrder, RunState, Scope, Target, Work, WorkflowRun,
        secrets::Masker,
    },
    store::{Lock, Store},
    workflow::{Earlier, Ledger, Plan, Shelf, envelope, tree_state},
};

impl Session {
    /// Serves `Start`, `Rerun` and `TakeOver`. Returns a line for the user if the request ends
    /// here, and not when its run does.
    pub fn start_run(&mut self, asked: &Asked) -> Result<Option<String>> {
        let home = Home::find(&self.env)?;
        self.mend_records()?;
        self.recover()?;
        let ready = match asked.request.clone() {
            Request::Start(mut order) => {
                let shown = self.pulls.shown.as_ref().map(|it| it.open.diff.target.clone());
                let local = self.open.as_ref().map(|(target, _)| target.clone());
                let is_verb = !matches!(order.work, Work::Workflow { .. });
                order.target = order.target.or(shown).or(local.filter(|_| is_verb));
                self.prepare(order, self.env.clone(), home.clone(), Earlier::default())?
            }
            Request::Rerun(id, mode) => {
                let (repo, store) = self.run_records()?;
                let state = store.run(repo.root(), id)?.state;
                if !state.fell_short() {
                    let tense = if state.has_ended() { "has" } else { "is still" };
                    return Err(Failure::new(format!("run {id} {tense} {}", state.name())));
                }
                if let Some(latest) = latest_rerun(store.runs(repo.root(), 0)?, id) {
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
                self.prepare_again(id, Some(id), mode, &home)?
            }
            Request::TakeOver(id) => return self.take_over(id, &home, asked).map(|()| None),
            _ => return Err(Failure::new("that request starts no run")),
        };
        let must_last = ready.plan.has_effects() || ready.plan.order.mode == RunMode::Background;
        let records = self.records_of(&home)?;
        let store = records.any()?;
        match records.check() {
            Err(failure) if must_last => return Err(failure),
            checked => checked.unwrap_or_else(|failure| self.board.warn(failure.to_string())),
        }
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
        let config = Arc::new(project::load_config(&self.env)?);
        let remotes = self.repo.as_ref().map(Repo::remote_urls).unwrap_or_default();
        let forge =
            forge::repository(&config, &remotes).ok().map(|it| it.kind.name().to_lowercase());
        let mut workflows = Shelf::new(config).list();
        // Your own come first, and those for other forges last.
        workflows.sort_by_key(|it| {
            let is_for = |place: &str| it.name.starts_with(place);
            let is_near = is_for("local") || is_for("tag") || forge.as_deref().is_some_and(is_for);
            it.source.eq("packaged").then_some(!is_near)
        });
        self.board.emit(Event::Workflows(workflows));
        Ok(())
    }

    pub(super) fn list_runs(&mut self) -> Result<()> {
        self.recover_or_warn();
        let home = Home::find(&self.env)?;
        let (repo, records) = (&home.repo, self.records_of(&home)?);
        let store = records.existing()?.map(|_| records.for_runs()).transpose()?;
        let runs = store.map(|store| store.runs(repo.root(), 0)).transpose()?.unwrap_or_default();
        self.board.emit(Event::Runs(runs.into_iter().map(Arc::new).collect()));
        self.runs.show_own();
        Ok(())
    }

    pub(super) fn load_run(&mut self, id: RunId) -> Result<()> {
        self.recover_or_warn();
        let (repo, store) = self.run_records()?;
        self.board.emit(Event::Run(Arc::new(store.run(repo.root(), id)?)));
        Ok(())
    }

    pub(super) fn load_envelope(&mut self, id: RunId) -> Result<()> {
        let (repo, store) = self.run_records()?;
        let (run, wish): (_, Wish) = (store.run(repo.root(), id)?, store.run_asked(id)?);
        let masker = Masker::new(Home::find(&self.env)?.config(&self.env)?.0.secret_values());
        self.board.emit(Event::Envelope(envelope(
            &run,
            &wish.order,
            &store.run_results(id)?,
            &masker,
        )));
        Ok(())
    }

    pub(super) fn await_run(&mut self, id: RunId) -> Result<()> {
        self.run_records().map(|(_, store)| store.await_run(id))
    }

    pub(super) fn cancel_run(&mut self, id: RunId) -> Result<()> {
        let (repo, store) = self.run_records()?;
        self.runs.cancel(&store, repo.root(), id)
    }

    fn run_records(&mut self) -> Result<(Repo, Store)> {
        let home = Home::find(&self.env)?;
        let store = self.records_of(&home)?.for_runs()?;
        Ok((home.repo, store))
    }

    /// The session's own, unless those belong to a pull request of some other project.
    fn records_of(&mut self, home: &Home) -> Result<&mut Records> {
        if self.repo().is_ok_and(|repo| repo.root() == home.repo.root()) {
            return Ok(&mut self.records);
        }
        let records = self.runs.records.get_or_insert_with(|| Records::new(self.env.data_dir()));
        records.belong_to(&home.repo.identity()?)?;
        Ok(records)
    }

    /// This process was started for the run, and holds its lock as its standard input.
    fn take_over(&mut self, id: RunId, home: &Home, asked: &Asked) -> Result<()> {
        let store = self.records_of(home)?.lasting()?;
        let mut run = store.run(home.repo.root(), id)?;
        if run.state.has_ended() || run.nodes.iter().any(|node| node.started.is_some()) {
            return Err(Failure::new(format!("run {id} has already started")));
        }
        let started = self
            .prepare_again(id, run.rerun_of, RunMode::Background, home)
            .and_then(|ready| self.runs.carry_out(id, ready, &store, asked, Lock::none()));
        // Nobody reads what this process prints.
        if let Err(failure) = &started {
            (run.state, run.ended) = (RunState::Failed, Some(Timestamp::now()));
            run.error = Some(failure.to_string());
            store.save_run::<()>(&run, &[])?;
        }
        started
    }

    /// What `id` was asked to do, with what is still good of the run `from`.
    fn prepare_again(
        &mut self,
        id: RunId,
        from: Option<RunId>,
        mode: RunMode,
        home: &Home,
    ) -> Result<Ready> {
        let (store, mut home) = (self.records_of(home)?.any()?, home.clone());
        let (wish, mut env): (Wish, _) = (store.run_asked(id)?, self.env.clone());
        let has_paths = |target: &Target| {
            !target.paths.is_empty() || matches!(target.scope, Scope::PatchFile(_))
        };
        if home.absence.is_none() && wish.order.target.as_ref().is_some_and(has_paths) {
            env.cwd = home.repo.root().join(wish.folder);
            home = Home::find(&env)?;
        }
        let mut earlier = Earlier { id: from, ..Earlier::default() };
        if let Some(run) = from.and_then(|from| store.run(home.repo.root(), from).ok()) {
            earlier.results = store.run_results(run.id)?;
            earlier.is_tree_unchanged = run.tree.is_some() && run.tree == tree_state(&home.repo);
        }
        self.prepare(RunOrder { mode, ..wish.order }, env, home, earlier)
    }

    fn prepare(
        &mut self,
        order: RunOrder,
        env: Env,
        home: Home,
        earlier: Earlier,
    ) -> Result<Ready> {
        let (config, lack) = home.config(&env)?;
        let (config, repo) = (Arc::new(config), &home.repo);
        config.warnings.iter().for_each(|warning| self.board.warn(warning.clone()));
        let plan = match (order.work.clone(), &lack) {
            (Work::Plan(_), Some(lack)) => return Err(lack.clone()),
            (Work::Plan(asked), None) => self.prepare_plan(asked, order, &config, repo),
            _ => Plan::new(order, &config, repo).map_err(Failure::from),
        };
        let plan = match (plan, lack) {
            (Ok(plan), Some(lack)) if !plan.is_for_forge() => return Err(lack),
            // The workflow that was not found may be among the files that are lacking.
            (Err(failure), Some(lack)) if home.absence.is_none() => {
                return Err(Failure::new(format!("{failure}\n{lack}")));
            }
            (plan, _) => plan?,
        };
        Ok(Ready { ledger: Ledger::new(&plan, earlier), env, home, config, plan })
    }
}

/// The last of the reruns that began with `id`, among `runs`, which are newest first.
fn latest_rerun(runs: Vec<WorkflowRun>, id: RunId) -> Option<WorkflowRun> {
    runs.into_iter().rev().fold(None, |latest: Option<WorkflowRun>, run| {
        let is_next = run.rerun_of == Some(latest.as_ref().map_or(id, |it| it.id));
        if is_next { Some(run) } else { latest }
    })
}
