//! Stepping through a branch one commit at a time.

use crate::{
    model::{Commit, Scope, Target},
    tui::viewport::Direction,
};

#[derive(Default)]
pub struct Commits {
    /// The change that the commits belong to, while one of them is shown in its place.
    whole: Option<Target>,
    list: Vec<Commit>,
    shown: Option<usize>,
    /// What to do when the list arrives.
    pub awaited: Option<Intent>,
}

#[derive(Clone, Copy)]
pub enum Intent {
    Step(Direction),
    Pick,
}

impl Commits {
    pub fn list(&self) -> &[Commit] {
        &self.list
    }

    pub fn shown(&self) -> Option<usize> {
        self.shown
    }

    pub fn set_list(&mut self, list: Vec<Commit>) {
        self.list = list;
    }

    /// The commit beside the one shown. Past either end comes the whole change.
    pub fn beside(&self, direction: Direction) -> Option<usize> {
        match (self.shown, direction) {
            (Some(shown), _) => direction.from(shown, self.list.len()),
            (None, Direction::Forward) => Some(0),
            (None, Direction::Backward) => self.list.len().checked_sub(1),
        }
    }

    /// The target that shows a commit, or with none the whole change.
    pub fn target(&mut self, commit: Option<usize>, current: &Target) -> Target {
        let whole = self.whole.get_or_insert_with(|| current.clone());
        match commit.and_then(|index| self.list.get(index)) {
            Some(commit) => Target { scope: Scope::Commit(commit.id.clone()), ..whole.clone() },
            None => whole.clone(),
        }
    }

    /// Notes which target is now on screen.
    pub fn opened(&mut self, target: &Target) {
        let is_shown =
            |commit: &Commit| matches!(&target.scope, Scope::Commit(id) if *id == commit.id);
        self.shown = self.list.iter().position(is_shown).filter(|_| self.whole.is_some());
        self.whole.take_if(|_| self.shown.is_none());
    }
}
