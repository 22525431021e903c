//! Serves the requests of a front end, and reports what happens as events.
//!
//! One worker thread serves requests in order and makes every decision about the store. A review,
//! or a run of a workflow, has threads of its own. Nothing but git is touched until a request needs it.

mod aside;
mod board;
mod edits;
mod failure;
mod fingerprint;
mod follow;
mod import;
mod input;

mod project;
mod pulls;
mod records;
mod review;
mod runs;
mod session;
mod twins;
mod verdicts;
mod view;
mod watching;
mod worker;

use std::{
    mem,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, Sender},
    },
    thread::{self, JoinHandle},
};

use tokio_util::sync::CancellationToken;

use board::Board;
pub use failure::Failure;
pub use input::read_input;
pub use project::{load_config, load_pull_config};
pub use records::check_records;
use worker::{Asked, Message};

use crate::{
    config::Env,
    model::{Event, Locked, Request, Ticket},
};

/// Dropping it cancels a review and its runs, and waits until everything that was sent is stored.
pub struct Engine {
    inbox: Sender<Message>,
    worker: Option<JoinHandle<()>>,
    tickets: AtomicU64,
    /// Stops the reviews asked for so far, without waiting its turn behind a slow request.
    cancel: Mutex<CancellationToken>,
}

impl Engine {
    /// `sink` is called from the engine's threads, and must not block.
    pub fn start(env: Env, sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self::new(env, false, sink)
    }

    /// As [`Self::start`], for a person at a screen: a pull request that was open before is shown
    /// from the store at once, and any news of it follows.
    pub fn attended(env: Env, sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self::new(env, true, sink)
    }

    fn new(env: Env, recalls: bool, sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        let (inbox, messages) = mpsc::channel();
        let (board, sender) = (Arc::new(Board::new(sink)), inbox.clone());
        let worker =
            Some(thread::spawn(move || worker::serve(env, recalls, board, sender, messages)));
        Self { inbox, worker, tickets: AtomicU64::new(0), cancel: Mutex::default() }
    }

    /// Queues a request. Never blocks.
    pub fn send(&self, request: Request) -> Ticket {
        let ticket = Ticket(self.tickets.fetch_add(1, Ordering::Relaxed));
        let mut cancel = self.cancel.locked();
        if matches!(request, Request::Cancel) {
            mem::take(&mut *cancel).cancel();
        }
        // The worker outlives every panic, so it is there to receive until `drop`.
        let _ = self.inbox.send(Message::Asked(Asked { ticket, request, cancel: cancel.clone() }));
        ticket
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.cancel.locked().cancel();
        let _ = self.inbox.send(Message::Close);
        let _ = self.worker.take().map(JoinHandle::join);
    }
}
