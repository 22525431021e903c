//! What is open, and what each request does with it.

mod plans;
mod pulls;
mod stats;
mod talks;
mod workflows;

use std::{
    path::Path,
    sync::{Arc, mpsc::Sender},
};

use tokio_util::sync::CancellationToken;

use super::{
    Board, Message,
    aside::Served,
    edits,
    failure::{Failure, Result},
    fingerprint, follow, import, project, read_input,
    records::Records,
    review::{Order, Run},
    runs::Runs,
    verdicts,
    view::View,
    watching::{Watching, is_stale},
};
use crate::{
    config::Env,
    git::{self, Identity, Repo},
    model::{Diff, Event, Request, ReviewOptions, Scope, Staging, Target},
    review::{self, Ending, Update},
    store::Store,
    worktree,
};

pub(super) struct Session {
    env: Env,
    board: Arc<Board>,
    worker: Sender<Message>,
    /// None outside a repository, and until a request needs it.
    repo: Option<Repo>,
    identity: Option<Identity>,
    /// As it was asked for, and what it gave.
    open: Option<(Target, View)>,
    records: Records,
    /// Whether the front end wants the review after every `Opened`.
    shows_review: bool,
    run: Option<Run>,
    pub runs: Runs,
    watching: Watching,
}

impl Session {
    pub fn new(env: Env, board: Arc<Board>, worker: Sender<Message>) -> Self {
        Self {
            records: Records::new(env.data_dir()),
            watching: Watching::new(worker.clone()),
            runs: Runs::new(board.clone(), worker.clone()),
            env,
            board,
            worker,
            repo: None,
            identity: None,
            open: None,
            shows_review: false,
            run: None,
        }
    }

    /// A review only starts here.
    pub fn serve(&mut self, request: Request, cancel: &CancellationToken) -> Result<Served> {
        match request {
            Request::Pull(request) => self.serve_pull(request),
            Request::Plan(request) => self.serve_plan(request),
            Request::Talk(request) => self.serve_talk(request),
            Request::Stats(request) => self.serve_stats(request),
            request => self.serve_at_once(request, cancel).map(Served::Done),
        }
    }

    /// Returns a line for the user, if there is anything to say.
    fn serve_at_once(
        &mut self,
        request: Request,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        match request {
            Request::Open(target) => self.open(target)?,
            Request::Reload => self.reload()?,
            Request::LoadReview => {
                self.shows_review = true;
                self.load_review()?;
                self.records.check_reading()?;
            }
            Request::LoadThreads => {
                self.load_threads()?;
                self.records.check_reading()?;
            }
            Request::Watch(reloads) => self.watch(reloads)?,
            Request::ListCommits => {
                let diff = self.view()?.diff;
                let commits = self.repo.as_ref().map(|repo| repo.commits(&diff)).transpose()?;
                self.board.emit(Event::Commits(commits.unwrap_or_default()));
            }
            Request::ListAgents => {
                let config = project::load_config(&self.env)?;
                self.board.emit(Event::Agents(review::reviewers(config.into())));
            }
            Request::Review(options) => self.start_review(options, cancel.clone())?,
            // The engine has cancelled the review already, ahead of the queue.
            Request::Cancel => {}
            Request::Submit(draft) => verdicts::submit(&self.view()?, &self.store()?, &draft)?,
            Request::SaveDraft(draft) => self.store()?.save_draft(&self.view()?.review, &draft)?,
            Request::DiscardDraft(subject) => self.store()?.discard_draft(&subject)?,
            Request::Decide { threads, state, reason } => {
                let (view, store) = (self.view()?, self.store()?);
                return verdicts::decide(&view, &store, &threads, state, reason.as_deref());
            }
            Request::Delete(id) => {
                let (view, store) = (self.view()?, self.store()?);
                store.delete_comment(&view.review, id)?;
                view.load(&store, false)?;
            }
            Request::DeleteReply(id, key) => {
                verdicts::delete_reply(&self.view()?, &self.store()?, id, key)?;
            }
            Request::ProposeSuggestion(id) => {
                let (repo, thread) = (self.repo()?, self.records.any()?.thread(id)?);
                self.board.emit(Event::Proposed(worktree::suggestion_patch(repo.root(), &thread)?));
            }
            Request::ProposeRule(id) => {
                let (repo, thread) = (self.repo()?, self.records.any()?.thread(id)?);
                let config = project::config_of(&self.env, Some(&repo))?;
                self.board.emit(Event::Proposed(review::rule_patch(
                    repo.root(),
                    &config,
                    &thread,
                )?));
            }
            Request::Apply(patch) => {
                return self.edit(|store, root| edits::apply(store, root, patch));
            }
            Request::Recover => self.recover_or_warn(),
            Request::Undo => return self.edit(edits::undo),
            Request::KeepPatch => return self.edit(edits::keep),
            Request::Mark { keys, viewed } => {
                let (view, store) = (self.view()?, self.records.any()?);
                store.mark(&view.review, &keys, viewed)?;
                self.board.emit(Event::Marks(store.marks(&view.review)?));
            }
            Request::Stage(staging) => return self.stage(Repo::stage, "Staged", &staging),
            Request::Unstage(staging) => return self.stage(Repo::unstage, "Unstaged", &staging),
            Request::Import(report) => return self.import(&report),
            Request::ImportFile(path) if path == Path::new("-") => {
                return Err(Failure::new("name the file that holds the report"));
            }
            Request::ImportFile(path) => return self.import(&read_input(&path, &self.env)?),
            Request::ListWorkflows => self.list_workflows()?,
            Request::ListRuns => self.list_runs()?,
            Request::LoadRun(id) => self.load_run(id)?,
            Request::LoadEnvelope(id) => self.load_envelope(id)?,
            Request::AwaitRun(id) => self.await_run(id)?,
            Request::CancelRun(id) => self.cancel_run(id)?,
            Request::Answer(question, decision) => self.runs.answer(question, decision)?,
            // The worker takes these to `start_run`.
            Request::Start(_) | Request::Rerun(..) | Request::TakeOver(_) => {}
            Request::Pull(_) | Request::Plan(_) | Request::Talk(_) | Request::Stats(_) => {}
        }
        Ok(None)
    }

    pub fn files_changed(&mut self) -> Result<()> {
        // One notice may have been queued before the pause.
        if self.watching.has_files() { self.reload() } else { Ok(()) }
    }

    pub fn store_changed(&mut self) -> Result<()> {
        let (view, store) = (self.view()?, self.records.any()?);
        let others_wrote = self.watching.others_wrote(&store)?;
        // Nobody wrote when a killed review leaves findings unchecked, so look even then, unless
        // this is the echo of our own review's many writes.
        if others_wrote || self.run.is_none() {
            view.load(&store, false)?;
        }
        if others_wrote {
            self.board.emit(Event::Marks(store.marks(&view.review)?));
        }
        Ok(())
    }

    pub fn send_receipt(&mut self) -> Result<()> {
        let view = self.view()?;
        if let Some((change, receipt)) = self.records.any()?.receipt(&view.review)?
            && self.run.is_none()
            && fingerprint::matches(&change, &view.diff)
        {
            self.board.emit(Event::Reviewed(receipt));
        }
        Ok(())
    }

    pub fn update_review(&mut self, update: Update) -> Result<()> {
        let (view, store) = (self.view()?, self.records.any()?);
        self.run.as_mut().map_or(Ok(()), |run| run.update(&view, &store, update))
    }

    pub fn end_review(&mut self, ending: Result<Ending>) -> Result<()> {
        let Some(run) = self.run.take() else { return Ok(()) };
        let (view, store) = (self.view()?, self.records.any()?);
        let mut stored = run.stop_checking(&view, &store);
        match ending? {
            Ending::Reviewed(mut receipt) => {
                stored = stored.and(run.finish(&view, &store, &mut receipt))
            }
            Ending::TooCostly(estimate) => self.board.emit(Event::Estimate(estimate)),
        }
        // The review itself is done, and its findings have been shown.
        stored.unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        Ok(())
    }

    /// If the remote changed while a cockpit was open, what was written since goes with it.
    pub fn close(&mut self) -> Result<()> {
        if self.watching.has_store()
            && let Ok(identity) = Repo::discover(&self.env).and_then(|repo| repo.identity())
        {
            self.records.belong_to(&identity)?;
        }
        Ok(())
    }

    fn open(&mut self, target: Target) -> Result<()> {
        let diff = Arc::new(match target.scope {
            Scope::PatchFile(_) | Scope::PatchText(_) => {
                if self.repo.is_none() {
                    self.repo = Repo::discover(&self.env).ok();
                }
                git::open_patch(&target, &self.env)?
            }
            _ => self.discover()?.open(&target)?,
        });
        self.board.open(diff.clone(), self.repo.as_ref().map(|repo| repo.root().to_owned()));
        let view = self.view_of(diff)?;
        self.board.set_review(&view.review.name);
        // Once it has fallen back to the branch, an edit must not swap that for the edit alone.
        let is_branch = matches!(view.diff.target.scope, Scope::Since(_));
        self.open = Some((if is_branch { view.diff.target.clone() } else { target }, view));
        if self.shows_review { self.load_review() } else { Ok(()) }
    }

    fn view_of(&mut self, diff: Arc<Diff>) -> Result<View> {
        let board = self.board.clone();
        let Some(repo) = self.repo.clone() else {
            return Ok(View::of_patch(diff, &self.env.cwd, board));
        };
        let identity = self.identify(&repo)?;
        let mut view = View::in_repository(diff, &repo, &identity, board);
        // Stepping through the commits of a change stays in its review.
        if let (Scope::Commit(_), Some((_, stepping))) = (&view.diff.target.scope, &self.open)
            && stepping.review.name != view.review.name
        {
            view.review.name.clone_from(&stepping.review.name);
            (view.review.loose, view.is_checked_out) = (None, false);
        }
        Ok(view)
    }

    fn reload(&mut self) -> Result<()> {
        let target = self.open.as_ref().map(|(target, _)| target.clone());
        self.open(target.ok_or_else(nothing_open)?)
    }

    fn load_review(&mut self) -> Result<()> {
        let view = self.view()?;
        let Some(store) = self.load_threads()? else {
            self.board.emit(Event::Marks(Default::default()));
            self.board.emit(Event::Drafts(Vec::new()));
            return Ok(());
        };
        self.board.emit(Event::Marks(store.marks(&view.review)?));
        let drafts = store.drafts(&view.review, |path| view.diff.file(path).is_some())?;
        self.board.emit(Event::Drafts(drafts));
        // That may read every file, which the first screen must not wait for.
        let _ = self.worker.send(Message::ReceiptWanted);
        Ok(())
    }

    /// Returns the store, unless there is none yet.
    fn load_threads(&mut self) -> Result<Option<Store>> {
        let (view, store) = (self.view()?, self.records.existing()?);
        match &store {
            Some(store) => {
                self.catch_up(&view, store);
                view.load(store, true)?;
            }
            None => self.board.show_all(Vec::new(), true),
        }
        Ok(store)
    }

    fn catch_up(&self, view: &View, store: &Store) {
        if let Some((repo, identity)) = self.repo.as_ref().zip(self.identity.as_ref()) {
            follow::catch_up(view, repo, identity, store);
        }
    }

    fn watch(&mut self, reloads: bool) -> Result<()> {
        let (diff, was_watching) = (self.view()?.diff, self.watching.has_files());
        let resumed = self.watching.files(self.repo.as_ref().filter(|_| reloads));
        if !self.watching.has_store() {
            let store = self.store_or_memory()?;
            self.watching.store(&store)?;
            // Another process may have written since the review was loaded.
            self.store_changed()?;
            self.runs_changed()?;
        }
        let started = self.repo.as_ref().filter(|_| reloads && !was_watching);
        if resumed? || started.is_some_and(|repo| is_stale(repo, &diff)) {
            self.reload()
        } else {
            Ok(())
        }
    }

    fn start_review(&mut self, options: ReviewOptions, cancel: CancellationToken) -> Result<()> {
        let (view, store) = (self.view()?, self.store_or_memory()?);
        self.catch_up(&view, &store);
        let (env, repo, worker) = (self.env.clone(), self.repo.clone(), self.worker.clone());
        let project = repo.clone();
        let config = Box::new(move || Ok(project::config_of(&env, project.as_ref())?.into()));
        self.run =
            Some(Run::start(&view, &store, Order { config, repo, options, cancel, worker })?);
        Ok(())
    }

    fn import(&mut self, report: &[u8]) -> Result<Option<String>> {
        let (view, store) = (self.view()?, self.store()?);
        self.catch_up(&view, &store);
        import::import(&view, &store, self.repo.as_ref().map(Repo::root), report)
            .map(|(line, _)| Some(line))
    }

    fn edit(
        &mut self,
        edit: impl FnOnce(&Store, &Path) -> Result<String>,
    ) -> Result<Option<String>> {
        let repo = self.repo()?;
        let done = edit(&self.store()?, repo.root())?;
        self.show_change();
        Ok(Some(done))
    }

    fn stage(
        &mut self,
        stage: fn(&Repo, &Diff, &Staging) -> Result<(), git::GitError>,
        verb: &str,
        staging: &Staging,
    ) -> Result<Option<String>> {
        stage(&self.repo()?, &self.view()?.diff, staging)?;
        self.show_change();
        Ok(Some(match staging {
            Staging::File(path) => format!("{verb} {path}"),
            Staging::Changes { path, .. } => format!("{verb} part of {path}"),
        }))
    }

    /// Reloads after a change of our own, which stands even if it cannot be shown.
    fn show_change(&mut self) {
        if self.open.is_some() {
            self.reload().unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        }
    }

    fn view(&self) -> Result<View> {
        self.open.as_ref().map(|(_, view)| view.clone()).ok_or_else(nothing_open)
    }

    fn store(&mut self) -> Result<Store> {
        self.records.lasting()
    }

    fn store_or_memory(&mut self) -> Result<Store> {
        let store = self.records.any()?;
        self.records.check().unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        Ok(store)
    }

    /// The repository, with the records pointed at it.
    fn repo(&mut self) -> Result<Repo> {
        let repo = self.discover()?;
        if self.identity.is_none() {
            self.identify(&repo)?;
        }
        Ok(repo)
    }

    fn discover(&mut self) -> Result<Repo> {
        let repo = self.repo.take().map_or_else(|| Repo::discover(&self.env), Ok)?;
        Ok(self.repo.insert(repo).clone())
    }

    fn identify(&mut self, repo: &Repo) -> Result<Identity> {
        let identity = repo.identity()?;
        if self.records.belong_to(&identity)? && self.watching.has_store() {
            self.watching.store(&self.records.any()?)?;
        }
        Ok(self.identity.insert(identity).clone())
    }
}

fn nothing_open() -> Failure {
    Failure::new("no change is open")
}
