//! Text that has been typed and not yet saved as a thread.

use std::rc::Rc;

use crate::model::{Draft, Subject};

/// Oldest first.
#[derive(Default)]
pub struct Drafts {
    stored: Vec<Rc<Draft>>,
    /// Those whose latest text the store has refused.
    refused: Vec<Subject>,
    /// Whether the store's drafts have arrived.
    known: bool,
}

impl Drafts {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Rc<Draft>> {
        self.stored.iter()
    }

    pub fn get(&self, subject: &Subject) -> Option<&Rc<Draft>> {
        self.stored.iter().find(|draft| draft.subject == *subject)
    }

    pub fn keep(&mut self, draft: Draft) {
        self.forget(&draft.subject);
        self.stored.push(Rc::new(draft));
    }

    pub fn forget(&mut self, subject: &Subject) {
        self.stored.retain(|draft| draft.subject != *subject);
    }

    pub fn note_saving(&mut self, subject: Subject, is_refused: bool) {
        self.refused.retain(|it| *it != subject);
        self.refused.extend(is_refused.then_some(subject));
    }

    /// Those that end with this process.
    pub fn unsaved(&self) -> impl Iterator<Item = &Rc<Draft>> {
        self.stored.iter().filter(|draft| self.refused.contains(&draft.subject))
    }

    /// Adds the store's drafts. Ours stay, since the store may have failed to take them.
    /// Returns how many were left by an earlier run.
    pub fn merge(&mut self, drafts: Vec<Draft>) -> usize {
        let left_over = if std::mem::replace(&mut self.known, true) { 0 } else { drafts.len() };
        let others: Vec<_> =
            drafts.into_iter().filter(|draft| self.get(&draft.subject).is_none()).collect();
        self.stored.splice(0..0, others.into_iter().map(Rc::new));
        left_over
    }
}
