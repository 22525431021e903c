//! Serves one run: its questions, edits and reviews, and its record in the store.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc, Mutex,
        mpsc::{self, Sender},
    },
};

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::Questions;
use crate::{
    config::Config,
    engine::{
        Board, Message, edits,
        failure::{Failure, Result},
        follow, import,
        records::Records,
        review::{Order, Run},
        view::View,
    },
    git::Repo,
    model::{
        AgentUsage, Consent, Decision, Diff, Event, Locked, Patch, Placed, Progress, ReviewOptions,
        RunId, RunMode, Scope, Setback, State, Thread, ThreadId, visible_line,
    },
    pull::{self, Open},
    review::Ending,
    store::{Author, Store, StoreError},
    workflow::{Ledger, Site},
};

pub struct Desk {
    pub id: RunId,
    pub mode: RunMode,
    pub repo: Repo,
    pub is_outside: bool,
    pub data_dir: Option<PathBuf>,
    /// The pull requests that the run has opened, by the name of their review.
    pub pulls: Mutex<HashMap<String, Grounds>>,
    /// A connection of its own, so the worker learns of its writes as of another process's.
    pub store: Store,
    pub ledger: Arc<Ledger>,
    pub cancel: CancellationToken,
    pub board: Arc<Board>,
    pub worker: Sender<Message>,
    pub questions: Arc<Questions>,
    /// Keeps an older state from being stored after a newer one.
    pub saving: Mutex<()>,
    /// And from being shown after one.
    pub showing: Mutex<()>,
}

/// Where the commits of a change are, and where its review is kept.
#[derive(Clone)]
pub struct Grounds {
    commits: Repo,
    home: Repo,
    pub(super) store: Store,
}

impl Desk {
    /// Sends the run to the front end, if it has changed.
    pub fn show(&self) {
        let _showing = self.showing.locked();
        // The end is shown by the worker, after the threads and files that the run has changed.
        if let Some(run) = self.ledger.take_unshown().filter(|run| !run.state.has_ended()) {
            self.board.emit(Event::Run(Arc::new(run)));
        }
    }

    /// Stores the run if it has changed, or `always`.
    pub fn record(&self, always: bool) {
        let _saving = self.saving.locked();
        let (run, changed) = self.ledger.take_unsaved();
        if (always || !changed.is_empty())
            && let Err(error) = self.store.save_run(&run, &changed)
        {
            self.board.warn(format!("run {} cannot be recorded: {error}", self.id));
        }
    }

    pub(super) fn grounds(&self, diff: &Diff) -> Grounds {
        let entered = Open::review_of(diff).and_then(|it| self.pulls.locked().get(&it).cloned());
        entered.unwrap_or_else(|| Grounds {
            commits: self.repo.clone(),
            home: self.repo.clone(),
            store: self.store.clone(),
        })
    }

    /// The review that `diff` belongs to, whatever the front end has open, and its store.
    pub(super) fn view(
        &self,
        diff: Arc<Diff>,
        sink: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<(View, Store)> {
        let Grounds { home, store, .. } = self.grounds(&diff);
        let (identity, board) = (home.identity()?, Arc::new(Board::new(sink)));
        board.open(diff.clone(), None);
        let view = View::in_repository(diff, &home, &identity, board).joined(&store)?;
        view.board.set_review(&view.review.name);
        follow::catch_up(&view, &home, &identity, &store);
        Ok((view, store))
    }

    /// A pull request of another project has its review among that project's records.
    fn enter_pull(&self, open: &Open) -> Result<()> {
        let home = open.home().clone();
        let store = match home.root() == self.repo.root() {
            true => self.store.clone(),
            false => {
                let mut records = Records::new(self.data_dir.clone());
                records.belong_to(&home.identity()?)?;
                records.any()?
            }
        };
        pull::remember(&store, open, &pull::first_page(Some(&store), open))?;
        let grounds = Grounds { commits: open.repo.clone(), home, store };
        self.pulls.locked().insert(open.review_name(), grounds);
        Ok(())
    }

    /// A person's verdict in the meantime stands, and so does their deleting the thread.
    fn change_if_open(&self, id: ThreadId, change: impl Fn(&mut Thread)) -> Result<(), String> {
        let changed = self.store.change_threads(&[id], Author::Program, |thread, _| {
            if thread.state.is_open() {
                change(thread);
            }
        });
        match changed {
            Err(StoreError::NoThread(_)) => Ok(()),
            changed => worded(changed).map(drop),
        }
    }

    fn reviewed(
        &self,
        view: &View,
        config: Arc<Config>,
        options: ReviewOptions,
        cancel: CancellationToken,
    ) -> Result<Ending> {
        let Grounds { commits, store, .. } = self.grounds(&view.diff);
        let (worker, messages) = mpsc::channel();
        let order =
            Order { config: Box::new(|| Ok(config)), repo: Some(commits), options, cancel, worker };
        let mut run = Run::start(view, &store, order)?;
        let warn = |failure: Failure| self.board.warn(failure.to_string());
        loop {
            match messages.recv()? {
                Message::Update(update) => run.update(view, &store, *update).unwrap_or_else(warn),
                Message::Ended(ending) => {
                    run.stop_checking(view, &store).unwrap_or_else(warn);
                    let mut ending = ending.inspect_err(|failure| run.fail(&store, failure))?;
                    if let Ending::Reviewed(receipt) = &mut ending {
                        run.finish(view, &store, receipt).unwrap_or_else(warn);
                    }
                    return Ok(ending);
                }
                _ => {}
            }
        }
    }
}

impl Site for Desk {
    fn save(&self) {
        self.record(false);
    }

    fn print(&self, node: &str, line: &str) {
        if self.mode == RunMode::Headless {
            // A node's lines come after its start, and after the end of those that it needs.
            let showing = self.showing.locked();
            if self.ledger.has_moved() {
                drop(showing);
                self.show();
            }
            self.board.emit(Event::Notice(format!("{}: {line}", visible_line(node))));
        }
    }

    fn announce(&self, line: &str) {
        self.board.emit(Event::Notice(line.to_owned()));
    }

    fn ask(&self, about: Consent) -> BoxFuture<'_, Option<Decision>> {
        Box::pin(async move {
            // A command is its own consent, but it is no answer to a question.
            let is_choice = matches!(about, Consent::Choice(_)) && self.mode == RunMode::Headless;
            if self.mode != RunMode::Attended && !is_choice {
                return None;
            }
            let answer = self.questions.ask(&self.board, self.id, about);
            Some(self.cancel.run_until_cancelled(answer).await.unwrap_or(Decision::No))
        })
    }

    fn bill(&self, bills: &[AgentUsage]) {
        self.store.record_bills(bills);
    }

    fn propose(&self, patch: Patch) {
        self.board.emit(Event::Proposed(patch));
    }

    fn apply(&self, patch: Patch, continues: bool) -> Result<(), String> {
        if worded(edits::apply_round(&self.store, self.repo.root(), patch, continues))? {
            self.board.emit(Event::Edited);
        }
        let _ = self.worker.send(Message::Edited);
        Ok(())
    }

    fn attempts(&self, threads: &[ThreadId]) -> Result<Vec<Patch>, String> {
        worded(self.store.attempts(self.repo.root(), threads))
    }

    fn enter(&self, open: &Open) -> Result<(), String> {
        worded(self.enter_pull(open))
    }

    fn sync<'a>(&'a self, open: &'a Open, bots: &'a [String]) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            let store = self.grounds(&open.diff).store;
            worded(pull::read_threads(&store, open, bots, &self.cancel).await).map(drop)
        })
    }

    fn review(
        &self,
        diff: Arc<Diff>,
        config: Arc<Config>,
        options: ReviewOptions,
        cancel: CancellationToken,
        progress: Box<dyn Fn(Progress) + Send + Sync>,
    ) -> Result<(Ending, HashMap<ThreadId, Placed>), String> {
        let board = self.board.clone();
        let (view, store) = worded(self.view(diff, move |event| match event {
            Event::Progress(now) => progress(now),
            Event::Notice(notice) => board.warn(notice),
            _ => {}
        }))?;
        let ending = worded(self.reviewed(&view, config, options, cancel))?;
        let threads = worded(view.load(&store, false))?;
        Ok((ending, threads.into_iter().map(|it| (it.thread.id, it)).collect()))
    }

    fn threads(&self, diff: Arc<Diff>) -> Result<Vec<Placed>, String> {
        worded(self.view(diff, drop).and_then(|(view, store)| view.load(&store, false)))
    }

    fn import(&self, diff: Arc<Diff>, report: &str) -> Result<(String, Vec<ThreadId>), String> {
        let (view, store) = worded(self.view(diff, drop))?;
        worded(import::import(&view, &store, Some(self.repo.root()), report.as_bytes()))
    }

    fn claim(&self, threads: &[ThreadId]) -> Result<HashMap<ThreadId, RunId>, String> {
        // Held until the claim is stored, so that of two runs one sees the other's.
        let _turn = worded(self.store.lock_for_editing())?;
        let going = worded(self.store.runs(self.repo.root(), i64::MAX))?;
        let others = going.iter().filter(|run| run.id != self.id && !run.state.has_ended());
        let taken: HashMap<_, _> =
            others.flat_map(|run| run.fixing.iter().map(|thread| (*thread, run.id))).collect();
        let free = threads.iter().filter(|thread| !taken.contains_key(thread));
        self.ledger.change_run(|run| run.fixing.extend(free));
        self.record(true);
        Ok(taken)
    }

    fn mark_fixed(&self, threads: &[ThreadId]) -> Result<(), String> {
        let close = |thread: &mut Thread| (thread.state, thread.setback) = (State::Fixed, None);
        threads.iter().try_for_each(|id| self.change_if_open(*id, close))
    }

    fn leave_open(&self, setbacks: &[(ThreadId, Setback)]) -> Result<(), String> {
        setbacks.iter().try_for_each(|(id, setback)| {
            self.change_if_open(*id, |thread| thread.setback = Some(Box::new(setback.clone())))
        })
    }

    fn add_threads(&self, threads: &[Thread]) -> Result<(), String> {
        let diff = worded(self.repo.open(&Scope::Uncommitted.into()))?;
        let (view, store) = worded(self.view(diff.into(), drop))?;
        worded(store.add_findings(&view.review, threads, Timestamp::now())).map(drop)
    }
}

pub(super) fn worded<T>(result: Result<T, impl Into<Failure>>) -> Result<T, String> {
    result.map_err(|error| error.into().to_string())
}
