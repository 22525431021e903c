//! Reads the terminal and signals on threads of their own.

use std::{
    io,
    sync::mpsc::{Sender, channel},
    thread,
    time::Duration,
};

use crossterm::event::{self, Event};

use crate::tui::cockpit::Message;

/// The reader takes one batch of input for each turn that it is given. Between turns it leaves the
/// terminal alone, so that a key can hand the terminal to an editor.
pub struct Reader {
    turns: Sender<()>,
    /// The batches that have been answered with a turn.
    answered: u64,
}

impl Reader {
    pub fn start(messages: Sender<Message>) -> io::Result<Self> {
        #[cfg(unix)]
        forward_signals(messages.clone())?;
        // The first look at the terminal starts the watch for resizes.
        _ = event::poll(Duration::ZERO);
        let (turns, next_turn) = channel();
        thread::Builder::new().spawn(move || {
            while let Ok(batch) = read_batch() {
                if messages.send(Message::Input(batch)).is_err() || next_turn.recv().is_err() {
                    return;
                }
            }
            _ = messages.send(Message::Hangup);
        })?;
        Ok(Self { turns, answered: 0 })
    }

    /// Lets the reader go on if its latest batch is among the `handled` so far.
    pub fn resume(&mut self, handled: u64) {
        if handled > self.answered {
            self.answered = handled;
            _ = self.turns.send(());
        }
    }
}

fn read_batch() -> io::Result<Vec<Event>> {
    let mut batch = vec![event::read()?];
    while batch.len() < 256 && event::poll(Duration::ZERO)? {
        batch.push(event::read()?);
    }
    Ok(batch)
}

#[cfg(unix)]
fn forward_signals(messages: Sender<Message>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        // While an editor has the terminal, Ctrl-C is meant for the editor.
        for _ in signals
            .forever()
            .filter(|signal| matches!(*signal, SIGHUP | SIGTERM) || super::Terminal::is_taken())
        {
            _ = messages.send(Message::Hangup);
        }
    })?;
    Ok(())
}
