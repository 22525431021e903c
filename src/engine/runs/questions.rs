//! The questions that runs are waiting to have answered.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use tokio::sync::oneshot;

use crate::{
    engine::Board,
    model::{Consent, Decision, Event, Locked, Question, QuestionId, RunId},
};

#[derive(Default)]
pub struct Questions {
    open: Mutex<HashMap<QuestionId, oneshot::Sender<Decision>>>,
    asked: AtomicU64,
}

/// Withdraws a question whose asker stops waiting.
struct Waiting<'a> {
    questions: &'a Questions,
    board: &'a Board,
    id: QuestionId,
}

impl Questions {
    pub async fn ask(&self, board: &Board, run: RunId, about: Consent) -> Decision {
        let id = QuestionId(self.asked.fetch_add(1, Ordering::Relaxed));
        let (sender, answer) = oneshot::channel();
        self.open.locked().insert(id, sender);
        let _waiting = Waiting { questions: self, board, id };
        board.emit(Event::Question(Question { id, run, about }));
        answer.await.unwrap_or(Decision::No)
    }

    /// Returns false if nobody is waiting for it.
    pub fn answer(&self, id: QuestionId, decision: Decision) -> bool {
        self.open.locked().remove(&id).is_some_and(|sender| sender.send(decision).is_ok())
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.questions.open.locked().remove(&self.id).is_some() {
            self.board.emit(Event::Withdrawn(self.id));
        }
    }
}
