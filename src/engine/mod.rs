//! Serves the requests of a front end, and reports what happens as events.

mod failure;

use std::sync::atomic::{AtomicU64, Ordering};

pub use failure::Failure;

use crate::{
    config::Env,
    model::{Event, Outcome, Request, Ticket},
};

/// Dropping it cancels a review, and waits until everything that was sent is stored.
pub struct Engine {
    sink: Box<dyn Fn(Event) + Send + Sync>,
    tickets: AtomicU64,
}

impl Engine {
    /// `sink` is called from the engine's threads, and must not block.
    pub fn start(_env: Env, sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { sink: Box::new(sink), tickets: AtomicU64::new(0) }
    }

    /// Queues a request. Never blocks.
    pub fn send(&self, _request: Request) -> Ticket {
        let ticket = Ticket(self.tickets.fetch_add(1, Ordering::Relaxed));
        (self.sink)(Event::Done { ticket, outcome: Outcome::Failed("not built yet".to_owned()) });
        ticket
    }
}
