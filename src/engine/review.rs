//! One review: starts the pipeline on threads of its own, and stores what it reports.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, mpsc::Sender},
    thread,
};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{
    Message,
    aside::on_own_runtime,
    failure::{Failure, Result, guarded},
    fingerprint::Witness,
    verdicts,
    view::View,
};
use crate::{
    config::Config,
    git::Repo,
    model::{
        Event, Receipt, ReviewOptions, RunRecord, RunStamp, State, Thread, ThreadId, Verification,
    },
    report::counted,
    review::{self, Cache, Job, Stage, Update},
    store::{Author, Lock, Store},
};

pub(super) struct Run {
    /// What was open when it started.
    view: View,
    started: Timestamp,
    witness: Arc<Witness>,
    /// Findings that another process stored first, and the ids that it gave them.
    twins: HashMap<ThreadId, ThreadId>,
    checking: HashSet<ThreadId>,
    /// None on a disk that has no room even for that.
    _running: Option<Lock>,
}

/// What the pipeline's thread needs besides the view and the store.
pub(super) struct Order {
    /// Called on that thread.
    pub config: Box<dyn FnOnce() -> Result<Arc<Config>> + Send>,
    pub repo: Option<Repo>,
    pub options: ReviewOptions,
    pub cancel: CancellationToken,
    pub worker: Sender<Message>,
}

/// The pipeline looks results up on its way to showing a finding, so it must not queue behind a
/// request that is waiting for another process.
struct StoredResults {
    reader: Store,
    writer: Store,
}

impl Run {
    /// The worker gets [`Message::Update`]s, then one [`Message::Ended`].
    pub fn start(view: &View, store: &Store, order: Order) -> Result<Self> {
        let started = Timestamp::now();
        let existing = view.load(store, false)?;
        let run = Self {
            view: view.clone(),
            started,
            witness: Witness::new(view.diff.clone()),
            twins: HashMap::new(),
            checking: HashSet::new(),
            _running: store.lock_for_review().ok(),
        };
        let cache = cache_in(store)?;
        let (diff, view) = (run.witness.diff(), view.clone());
        let Order { config, repo, options, cancel, worker } = order;
        thread::Builder::new().name("review".to_owned()).spawn(move || {
            let ending = guarded(|| {
                let config = config()?;
                for warning in &config.warnings {
                    view.board.emit(Event::Notice(warning.clone()));
                }
                tracing::info!("reviewing {:?}", view.diff);
                let job = Job { diff, repo, config, options, existing, cache };
                Ok(on_own_runtime(review::run(job, relay(view, worker.clone()), cancel))??)
            });
            let _ = worker.send(Message::Ended(ending));
        })?;
        Ok(run)
    }

    pub fn rejoin(&mut self, store: &Store) -> Result<()> {
        self.view = self.view.clone().joined(store)?;
        Ok(())
    }

    pub fn is_of(&self, open: &View) -> bool {
        Arc::ptr_eq(&self.view.diff, &open.diff)
    }

    /// Stores a finding or a verdict. `open` is what the front end is looking at by now.
    pub fn update(&mut self, open: &View, store: &Store, update: Update) -> Result<()> {
        match update {
            Update::Found(thread) => self.add(open, store, thread),
            Update::Verdict { id, verification, severity, dropped } => {
                let id = self.stored_id(id);
                self.note(id, verification);
                self.change(open, store, id, |thread, decided| {
                    verdicts::judge(thread, decided, (verification, severity, dropped.as_deref()));
                })
            }
            Update::Moved { id, again } => self.change(open, store, id, |it, _| it.follow(&again)),
            Update::Progress(_) | Update::Notice(_) => Ok(()),
        }
    }

    /// Marks what the run never got to check, however it ended.
    pub fn stop_checking(&self, open: &View, store: &Store) -> Result<()> {
        self.checking.iter().try_for_each(|id| {
            self.change(open, store, *id, |thread, _| {
                if thread.verification == Verification::Checking {
                    thread.verification = Verification::Unverified;
                }
            })
        })
    }

    /// Shows and stores the receipt.
    pub fn finish(&self, open: &View, store: &Store, receipt: &mut Receipt) -> Result<()> {
        let mut seen = HashSet::new();
        let ids = receipt.findings.iter().map(|id| self.stored_id(*id));
        receipt.findings = ids.filter(|id| seen.insert(*id)).collect();
        let threads = receipt.findings.iter().filter_map(|id| store.thread(*id).ok());
        let recorded = record(store, receipt, threads, self.started);
        receipt.run = recorded.as_ref().ok().cloned();
        let saved = store.save_receipt(&self.view.review, &self.witness.fingerprint(), receipt);
        let outcome = receipt.incomplete.as_deref().unwrap_or("complete");
        tracing::info!("reviewed with {}: {outcome}", receipt.usage().brief());
        open.board.emit(Event::Reviewed(receipt.clone()));
        saved?;
        recorded.map(drop)
    }

    /// What became of this run, for someone who has turned to another review and sees none of it.
    pub fn news_for(&self, open: &View, store: &Store, receipt: &Receipt) -> Option<String> {
        (open.review.name != self.view.review.name).then(|| {
            let threads = receipt.findings.iter().filter_map(|id| store.thread(*id).ok());
            let found =
                counted(threads.filter(|it| it.state == State::Proposed).count(), "finding");
            let ended = if receipt.incomplete.is_some() { "is incomplete," } else { "ended" };
            format!("The review of {} {ended} with {found} to decide there", self.view.name())
        })
    }

    /// Records a run that ended with no receipt.
    pub fn fail(&self, store: &Store, failure: &Failure) {
        let reason = Some(failure.to_string());
        let run = RunRecord { reason, ..RunRecord::ending("", self.started) };
        store.record_run(&run).unwrap_or_else(|error| tracing::warn!("{error}"));
    }

    fn add(&mut self, open: &View, store: &Store, mut thread: Thread) -> Result<()> {
        thread.merged_into = thread.merged_into.map(|into| self.stored_id(into));
        self.note(thread.id, thread.verification);
        let stored = store.add_findings(&self.view.review, &[thread.clone()], self.started);
        if stored.is_ok() {
            open.board.saved(thread.id);
        }
        match stored.as_deref() {
            Ok(&[twin]) if twin != thread.id => {
                self.checking.remove(&thread.id);
                self.twins.insert(thread.id, twin);
                open.load(store, false)?;
            }
            _ => self.show(open, store, vec![thread]),
        }
        Ok(stored.map(drop)?)
    }

    fn change(
        &self,
        open: &View,
        store: &Store,
        id: ThreadId,
        change: impl Fn(&mut Thread, bool),
    ) -> Result<()> {
        let changed = match open.board.change_unsaved(id, |thread| change(thread, false)) {
            Some(thread) => vec![thread],
            None => store.change_threads(&[id], Author::Program, change)?,
        };
        self.show(open, store, changed);
        Ok(())
    }

    fn show(&self, open: &View, store: &Store, threads: Vec<Thread>) {
        if open.review.name == self.view.review.name {
            open.show(store, threads);
        }
    }

    fn note(&mut self, id: ThreadId, verification: Verification) {
        if verification == Verification::Checking {
            self.checking.insert(id);
        } else {
            self.checking.remove(&id);
        }
    }

    fn stored_id(&self, id: ThreadId) -> ThreadId {
        self.twins.get(&id).copied().unwrap_or(id)
    }
}

/// Records a run that ends now and has `raised` these threads.
pub(super) fn record(
    store: &Store,
    receipt: &Receipt,
    raised: impl Iterator<Item = Thread>,
    started: Timestamp,
) -> Result<RunStamp> {
    let mut run = RunRecord::of(receipt, "", started);
    raised.filter_map(|it| Stage::of(&it)).for_each(|stage| stage.count_in(&mut run.dropped));
    store.record_run(&run)?;
    Ok(run.stamp())
}

pub(super) fn cache_in(store: &Store) -> Result<Arc<dyn Cache>> {
    Ok(Arc::new(StoredResults { reader: store.reconnect()?, writer: store.clone() }))
}

/// Sends news straight to the front end, since the worker may be busy, and the rest to the worker.
fn relay(view: View, worker: Sender<Message>) -> impl Fn(Update) + Send + Sync + 'static {
    move |update| match update {
        Update::Progress(progress) => view.board.emit(Event::Progress(progress)),
        Update::Notice(notice) => view.board.emit(Event::Notice(notice)),
        Update::Found(thread) => {
            view.board.found(&view.review.name, &view.diff, thread, |thread| {
                let _ = worker.send(Message::Update(Update::Found(thread).into()));
            })
        }
        verdict => drop(worker.send(Message::Update(verdict.into()))),
    }
}

impl Cache for StoredResults {
    fn get(&self, key: &[u8; 32]) -> Option<String> {
        self.reader.cached(key).inspect_err(|error| tracing::warn!("{error}")).ok()?
    }

    fn put(&self, key: &[u8; 32], value: &str) {
        if let Err(error) = self.writer.cache(key, value) {
            tracing::warn!("{error}");
        }
    }
}
