//! Text that has been typed and not yet saved as a thread.

use std::rc::Rc;

use crate::model::{Draft, Subject};

/// Oldest first.
#[derive(Default)]
pub struct Drafts {
    stored: Vec<Rc<Draft>>,
    /// Those whose latest text the store has refused.
    refused: Vec<Subject>,
    /// Those whose latest text the store has.
    safe: Vec<Subject>,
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
        self.safe.retain(|it| it != subject);
    }

    pub fn note_saving(&mut self, draft: &Draft, is_refused: bool) {
        self.refused.retain(|it| *it != draft.subject);
        if is_refused {
            self.refused.push(draft.subject.clone());
        } else if self.get(&draft.subject).is_some_and(|latest| **latest == *draft) {
            self.safe.push(draft.subject.clone());
        }
    }

    /// Those that end with this process.
    pub fn unsaved(&self) -> impl Iterator<Item = &Rc<Draft>> {
        self.stored.iter().filter(|draft| self.refused.contains(&draft.subject))
    }

    /// Takes the drafts of the review that is open now. Those that the store may lack stay too.
    /// Returns how many were left by an earlier run.
    pub fn merge(&mut self, drafts: Vec<Draft>) -> usize {
        let left_over = if std::mem::replace(&mut self.known, true) { 0 } else { drafts.len() };
        let safe = std::mem::take(&mut self.safe);
        self.stored.retain(|draft| !safe.contains(&draft.subject));
        let others: Vec<_> =
            drafts.into_iter().filter(|draft| self.get(&draft.subject).is_none()).collect();
        self.safe.extend(others.iter().map(|draft| draft.subject.clone()));
        self.stored.splice(0..0, others.into_iter().map(Rc::new));
        left_over
    }
}
