//! Turns findings into threads: anchored to the diff, and told apart from what is already known.

use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{Anchor, Diff, Finding, Lines, Placed, Severity, Thread, ThreadId};

/// The door that every finding comes through, whether from an agent, a check or an import.
pub struct Intake {
    diff: Arc<Diff>,
    known: Vec<Placed>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Admission {
    /// Proposed, or dropped with a reason.
    New(Thread),
    /// Another wording of the thread `into`, which this run has thereby raised again. `duplicate`
    /// is new and dropped. `raise_to` is the severity that `into` should now have, if higher.
    Merged { duplicate: Thread, into: ThreadId, raise_to: Option<Severity> },
    /// This very finding is already a thread, in whatever state. There is nothing to store.
    Repeat(ThreadId),
}

impl Intake {
    pub fn new(diff: Arc<Diff>, existing: Vec<Placed>) -> Self {
        Self { diff, known: existing }
    }

    pub fn admit(&mut self, finding: Finding) -> Admission {
        if let Some(known) = self.known.iter().find(|known| known.thread.title == finding.title) {
            return Admission::Repeat(known.thread.id);
        }
        let anchor = self.diff.file(&finding.path).zip(finding.line).and_then(|(file, line)| {
            let lines = Lines::new(finding.start_line.unwrap_or(line), line);
            let loaded = self.diff.load(file);
            Anchor::lines(file.path.clone(), finding.side, lines, loaded.text()?.text(finding.side))
        });
        let anchor = anchor.unwrap_or_else(|| Anchor::file(finding.path.clone()));
        Admission::New(Thread::proposed(anchor, finding, Timestamp::now()))
    }
}
