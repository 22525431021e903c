//! The events that the command line has yet to show. A command can print faster than a terminal or
//! a pipe takes its lines, and the engine cannot wait, so the oldest of them are given up.

use std::{
    collections::VecDeque,
    mem,
    sync::{Condvar, Mutex, PoisonError},
};

use crate::{
    model::{Event, Locked},
    report::counted,
};

const MAX_BYTES: usize = 4 << 20;
/// What a line takes besides its text.
const LINE_BYTES: usize = 128;

#[derive(Default)]
pub struct Backlog {
    queue: Mutex<Queue>,
    arrival: Condvar,
}

#[derive(Default)]
struct Queue {
    /// None stands for an interrupt.
    events: VecDeque<Option<Event>>,
    bytes: usize,
    lines_left_out: usize,
}

impl Backlog {
    pub fn push(&self, event: Option<Event>) {
        let mut queue = self.queue.locked();
        queue.bytes += weight(&event);
        queue.events.push_back(event);
        if queue.bytes > MAX_BYTES {
            queue.halve();
        }
        self.arrival.notify_one();
    }

    /// Waits for the next event.
    pub fn pop(&self) -> Option<Event> {
        let queue = self.queue.locked();
        let waited = self.arrival.wait_while(queue, |queue| queue.events.is_empty());
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        if let count @ 1.. = mem::take(&mut queue.lines_left_out) {
            let lines = counted(count, "line");
            return Some(Event::Notice(format!("… {lines} came too fast to be shown")));
        }
        let event = queue.events.pop_front()?;
        queue.bytes -= weight(&event);
        event
    }
}

impl Queue {
    /// Keeps the newest lines, which is where programs say what went wrong.
    fn halve(&mut self) {
        self.events.retain(|event| {
            if self.bytes <= MAX_BYTES / 2 {
                return true;
            }
            match event {
                Some(Event::Notice(_)) => self.lines_left_out += 1,
                // It holds a copy of the log, and a later one says all that it does.
                Some(Event::Run(run)) if !run.state.has_ended() => {}
                _ => return true,
            }
            self.bytes -= weight(event);
            false
        });
    }
}

fn weight(event: &Option<Event>) -> usize {
    match event {
        Some(Event::Notice(line)) => LINE_BYTES + line.len(),
        _ => 0,
    }
}
