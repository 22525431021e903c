//! Runs of workflows and verbs: those of this process, and news of the others.

mod conduct;
mod desk;
mod home;
mod keeping;
mod questions;

use std::{
    collections::{HashMap, HashSet},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, mpsc::Sender},
    thread,
};

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use desk::Desk;
pub(super) use home::Home;
use questions::Questions;

use super::{
    Asked, Board, Message,
    failure::{Failure, Result},
    records::Records,
};
use crate::{
    config::{Config, Env},
    model::{
        Decision, Event, Outcome, QuestionId, RunId, RunMode, RunOrder, RunState, Ticket,
        WorkflowRun,
    },
    store::{Lock, Store},
    workflow::{Ledger, Plan},
};

pub(super) struct Runs {
    board: Arc<Board>,
    worker: Sender<Message>,
    questions: Arc<Questions>,
    active: HashMap<RunId, (Ticket, CancellationToken, Arc<Ledger>)>,
    /// The store's version when the other processes' runs were last read.
    seen: Option<i64>,
    /// Their runs whose end a thread is waiting for.
    followed: HashSet<RunId>,
    /// Where runs are recorded, if that is not with the review that is open.
    pub records: Option<Records>,
}

/// All that it takes to start a run again.
#[derive(Serialize, Deserialize)]
pub(super) struct Wish {
    pub order: RunOrder,
    /// From the top of the working tree. A target's paths start here.
    pub folder: PathBuf,
}

/// A run that has passed every check.
pub(super) struct Ready {
    pub env: Env,
    pub home: Home,
    pub config: Arc<Config>,
    pub plan: Plan,
    pub ledger: Ledger,
}

impl Runs {
    pub fn new(board: Arc<Board>, worker: Sender<Message>) -> Self {
        let (active, followed) = Default::default();
        Self {
            board,
            worker,
            questions: Arc::default(),
            active,
            seen: None,
            followed,
            records: None,
        }
    }

    /// Records a new run and starts it. Returns a line for the user if the request ends here.
    pub fn start(&mut self, ready: Ready, store: &Store, asked: &Asked) -> Result<Option<String>> {
        let root = ready.home.repo.root();
        let folder = ready.env.cwd.strip_prefix(root).unwrap_or(Path::new(""));
        let wish = Wish {
            order: ready.plan.order.clone(),
            folder: folder.to_string_lossy().as_ref().into(),
        };
        let (mut run, changed) = ready.ledger.take_unsaved();
        let lock = store.add_run(root, &wish, &mut run, &changed)?;
        let id = run.id;
        if wish.order.mode != RunMode::Background {
            return self.carry_out(id, ready, store, asked, lock).map(|()| None);
        }
        conduct::in_the_background(id, &ready.env, lock)?;
        self.board.emit(Event::Run(Arc::new(run)));
        Ok(Some(format!("Started run {id} in the background")))
    }

    /// Runs what is recorded as `id`. The request ends when the run does.
    pub fn carry_out(
        &mut self,
        id: RunId,
        ready: Ready,
        store: &Store,
        asked: &Asked,
        lock: Lock,
    ) -> Result<()> {
        let Ready { home, config, plan, ledger, .. } = ready;
        ledger.change_run(|run| run.id = id);
        let (mode, ledger) = (plan.order.mode, Arc::new(ledger));
        let cancel = match mode {
            RunMode::Attended => CancellationToken::new(),
            _ => asked.cancel.child_token(),
        };
        let desk = Desk {
            id,
            mode,
            is_outside: home.absence.is_some(),
            repo: home.repo,
            data_dir: config.env.data_dir(),
            pulls: Mutex::default(),
            store: store.reconnect()?,
            ledger: ledger.clone(),
            cancel: cancel.clone(),
            board: self.board.clone(),
            worker: self.worker.clone(),
            questions: self.questions.clone(),
            saving: Mutex::default(),
            showing: Mutex::default(),
        };
        conduct::on_a_thread(plan, config, desk, lock)?;
        self.active.insert(id, (asked.ticket, cancel, ledger));
        Ok(())
    }

    /// Shows how a run of this process ended, and ends its request.
    pub fn end(&mut self, run: WorkflowRun) {
        let Some((ticket, ..)) = self.active.remove(&run.id) else { return };
        let outcome = match run.state {
            RunState::Succeeded => Outcome::Finished(None),
            RunState::Cancelled | RunState::Rejected => Outcome::Cancelled,
            _ => Outcome::Failed(run.error.clone().unwrap_or_default()),
        };
        self.board.emit(Event::Run(Arc::new(run)));
        self.board.emit(Event::Done { ticket, outcome });
    }

    pub fn cancel(&self, store: &Store, root: &Path, id: RunId) -> Result<()> {
        match self.active.get(&id) {
            Some((_, cancel, _)) => cancel.cancel(),
            None if store.run(root, id)?.state.has_ended() => {
                return Err(Failure::new(format!("run {id} has already ended")));
            }
            None => store.cancel_run(id)?,
        }
        Ok(())
    }

    /// Has the runs of this process shown again, since the store's account of them is older.
    pub fn show_own(&self) {
        self.active.values().for_each(|(.., ledger)| ledger.change_run(|_| {}));
    }

    pub fn answer(&self, id: QuestionId, decision: Decision) -> Result<()> {
        let is_heard = self.questions.answer(id, decision);
        is_heard.then_some(()).ok_or_else(|| Failure::new("the run is no longer waiting for that"))
    }

    /// Cancels the runs of this process, and tells whether there are any.
    pub fn cancel_all(&self) -> bool {
        self.active.values().for_each(|(_, cancel, _)| cancel.cancel());
        !self.active.is_empty()
    }

    /// Ends the requests of the runs that did not stop in time.
    pub fn abandon(&mut self) {
        for (ticket, ..) in mem::take(&mut self.active).into_values() {
            self.board.emit(Event::Done { ticket, outcome: Outcome::Cancelled });
        }
    }

    /// Sends what has changed in the runs of other processes, and tells whether one has ended.
    pub fn show_others(&mut self, store: &Store, root: &Path) -> Result<bool> {
        let now = store.runs_version()?;
        let mut runs = store.runs(root, self.seen.replace(now).unwrap_or(now))?;
        runs.retain(|run| !self.active.contains_key(&run.id));
        let has_ended = runs.iter().any(|run| run.state.has_ended());
        for run in runs {
            // A process that is killed announces nothing.
            if !run.state.has_ended() && self.followed.insert(run.id) {
                let (id, store, worker) = (run.id, store.clone(), self.worker.clone());
                thread::spawn(move || {
                    store.await_run(id);
                    let _ = worker.send(Message::RunsChanged);
                });
            }
            self.board.emit(Event::Run(Arc::new(run)));
        }
        Ok(has_ended)
    }
}
