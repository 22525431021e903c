//! What is open, and what each request does with it.

mod arriving;
mod editing;
mod guests;
mod opening;
mod plans;
mod posting;
mod pulls;
mod refreshing;
mod reviews;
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
    project,
    pulls::Pulls,
    read_input,
    records::Records,
    review::Run,
    runs::Runs,
    view::View,
    watching::Watching,
};
use crate::{
    config::{Config, Env},
    git::{Identity, Repo},
    model::{Event, Request, Target},
    review,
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
    pulls: Pulls,
    run: Option<Run>,
    pub runs: Runs,
    pub talks: talks::Talks,
    watching: Watching,
    plan_watcher: Option<notify::RecommendedWatcher>,
}

impl Session {
    pub fn new(env: Env, recalls: bool, board: Arc<Board>, worker: Sender<Message>) -> Self {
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
            pulls: Pulls::new(recalls),
            run: None,
            talks: talks::Talks::default(),
            plan_watcher: None,
        }
    }

    /// A review only starts here.
    pub fn serve(&mut self, request: Request, cancel: &CancellationToken) -> Result<Served> {
        match request {
            Request::Submit(draft) => return self.submit(draft),
            Request::Decide { threads, state, reason } => {
                return self.decide(threads, state, reason);
            }
            Request::Delete(id) => return self.delete(id, None),
            Request::DeleteReply(id, key) => return self.delete(id, Some(key)),
            Request::Post(order) => return self.serve_post(order),
            Request::Pull(request) => return self.serve_pull(request),
            Request::Plan(request) => return self.serve_plan(request),
            Request::Talk(request) => return self.serve_talk(request),
            Request::Stats(request) => return self.serve_stats(request),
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
            Request::Hold(holds) => {
                if self.watching.hold(holds) {
                    self.files_changed()?;
                }
            }
            Request::ListCommits => {
                let diff = self.view()?.diff;
                let commits = self.objects().map(|repo| repo.commits(&diff)).transpose()?;
                self.board.emit(Event::Commits(commits.unwrap_or_default()));
            }
            Request::ListAgents => {
                self.board.emit(Event::Agents(review::reviewers(self.config()?.into())));
            }
            Request::Review(options) => self.start_review(options, cancel.clone())?,
            // The engine has cancelled the review already, ahead of the queue.
            Request::Cancel => {}
            Request::SaveDraft(draft) => self.store()?.save_draft(&self.view()?.review, &draft)?,
            Request::DiscardDraft(subject) => self.store()?.discard_draft(&subject)?,
            Request::ProposeSuggestion(id) => {
                let (repo, thread) = (self.checkout()?, self.records.any()?.thread(id)?);
                self.board.emit(Event::Proposed(worktree::suggestion_patch(repo.root(), &thread)?));
            }
            Request::ProposeRule(id) => {
                let (repo, thread) = (self.checkout()?, self.records.any()?.thread(id)?);
                let config = project::config_of(&self.env, Some(&repo))?;
                self.board.emit(Event::Proposed(review::rule_patch(
                    repo.root(),
                    &config,
                    &thread,
                )?));
            }
            Request::Apply(patch) => {
                self.checkout()?;
                return self.edit(|store, root| edits::apply(store, root, patch)).map(Served::Done);
            }
            Request::Recover => self.recover_or_warn(),
            Request::Undo => return self.edit(edits::undo).map(Served::Done),
            Request::KeepPatch => return self.edit(edits::keep).map(Served::Done),
            Request::Mark { keys, viewed } => {
                let (view, store) = (self.view()?, self.store_or_memory()?);
                store.mark(&view.review, &keys, viewed)?;
                self.board.emit(Event::Marks(store.marks(&view.review)?));
            }
            Request::Stage(staging) => {
                return self.stage(Repo::stage, "Staged", &staging).map(Served::Done);
            }
            Request::Unstage(staging) => {
                return self.stage(Repo::unstage, "Unstaged", &staging).map(Served::Done);
            }
            Request::Import(report) => return self.import(&report).map(Served::Done),
            Request::ImportFile(path) if path == Path::new("-") => {
                return Err(Failure::new("name the file that holds the report"));
            }
            Request::ImportFile(path) => {
                return self.import(&read_input(&path, &self.env)?).map(Served::Done);
            }
            Request::ListWorkflows => self.list_workflows()?,
            Request::ListRuns => self.list_runs()?,
            Request::LoadRun(id) => self.load_run(id)?,
            Request::LoadEnvelope(id) => self.load_envelope(id)?,
            Request::AwaitRun(id) => self.await_run(id)?,
            Request::CancelRun(id) => self.cancel_run(id)?,
            Request::Answer(question, decision) => self.runs.answer(question, decision)?,
            // The worker takes these to `start_run`.
            Request::Start(_) | Request::Rerun(..) | Request::TakeOver(_) => {}
        }
        Ok(Served::Done(None))
    }

    /// If the remote changed while a cockpit was open, what was written since goes with it.
    pub fn close(&mut self) -> Result<()> {
        if self.watching.has_store()
            && !self.is_in_cache()
            && let Ok(identity) = Repo::discover(&self.env).and_then(|repo| repo.identity())
        {
            self.records.belong_to(&identity)?;
        }
        self.tally_backlog();
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// That of the base commit, if a pull request is open.
    fn config(&self) -> Result<Config> {
        match &self.pulls.shown {
            Some(shown) => Ok(shown.open.config(&self.env)?),
            None => project::load_config(&self.env),
        }
    }

    /// The repository that holds the commits of the open diff.
    fn objects(&self) -> Option<&Repo> {
        self.pulls.shown.as_ref().map(|shown| &shown.open.repo).or(self.repo.as_ref())
    }

    /// The working tree, unless a pull request is open that is not checked out in it.
    fn checkout(&mut self) -> Result<Repo> {
        match &self.pulls.shown {
            Some(shown) => Ok(shown.open.checkout()?.clone()),
            None => self.repo(),
        }
    }

    /// Whether the open pull request is of a project that has no clone here.
    fn is_in_cache(&self) -> bool {
        self.pulls.shown.as_ref().is_some_and(|shown| shown.open.clone.is_none())
    }

    fn view(&self) -> Result<View> {
        self.open.as_ref().map(|(_, view)| view.clone()).ok_or_else(nothing_open)
    }

    fn store(&mut self) -> Result<Store> {
        self.mend_records()?;
        self.records.lasting()
    }

    /// The user may have made room since the store could not be opened.
    fn mend_records(&mut self) -> Result<()> {
        let mended = self.records.mend().filter(|_| self.watching.has_store());
        mended.map_or(Ok(()), |store| self.watching.store(&store))
    }

    fn store_or_memory(&mut self) -> Result<Store> {
        self.mend_records()?;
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
