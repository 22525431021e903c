//! The open diff, the review that it belongs to, and that review's threads placed in it.

use std::{path::Path, sync::Arc};

use super::{Board, failure::Result, placing};
use crate::{
    git::{Identity, Repo},
    model::{Diff, Placed, Revision, Scope, Thread},
    pull::Open,
    store::{Loose, ReviewKey, Store},
};

pub(super) const BRANCH: &str = ReviewKey::BRANCH;

#[derive(Clone)]
pub(super) struct View {
    pub diff: Arc<Diff>,
    pub review: ReviewKey,
    /// Whether this is the review of what is checked out, where uncommitted work belongs.
    pub is_checked_out: bool,
    pub board: Arc<Board>,
}

impl View {
    pub fn in_repository(
        diff: Arc<Diff>,
        repo: &Repo,
        identity: &Identity,
        board: Arc<Board>,
    ) -> Self {
        let checked_out = match &identity.branch {
            Some(branch) => format!("{BRANCH}{branch}"),
            None => format!("detached:{}", repo.root().display()),
        };
        let name = match (repo.branch_of(&diff.target), &diff.target.scope) {
            (Some(branch), _) => format!("{BRANCH}{branch}"),
            (None, Scope::Branch { head, .. } | Scope::Between { new: head, .. })
                if !head.starts_with("HEAD") && !head.starts_with('@') =>
            {
                format!("revision:{head}")
            }
            (None, _) => checked_out.clone(),
        };
        let name = Open::review_of(&diff).unwrap_or(name);
        let is_checked_out = name == checked_out;
        let is_uncommitted = matches!(diff.new, Revision::Worktree | Revision::Index);
        let loose = (is_checked_out && (is_uncommitted || identity.branch.is_none()))
            .then(|| Loose { base: base_commit(&diff, repo) });
        let review = ReviewKey { name, worktree: repo.root().to_owned(), loose };
        Self { diff, review, is_checked_out, board }
    }

    /// A patch outside any repository has a review for each file, and one for each folder's pipes.
    pub fn of_patch(diff: Arc<Diff>, cwd: &Path, board: Arc<Board>) -> Self {
        let source = match &diff.target.scope {
            Scope::PatchFile(file) => cwd.join(file),
            _ => cwd.to_owned(),
        };
        let name = format!("patch:{}", source.canonicalize().unwrap_or(source).display());
        let review = ReviewKey { name, worktree: cwd.to_owned(), loose: None };
        Self { diff, review, is_checked_out: false, board }
    }

    /// A branch that has a pull request shares its review.
    pub fn joined(mut self, store: &Store) -> Result<Self> {
        if let Some(pull) = store.pull_of_branch(&self.review.name)? {
            self.review.name = pull;
        }
        Ok(self)
    }

    /// Reads and places all of the review's threads, and shows them if `always` or if any changed.
    pub fn load(&self, store: &Store, always: bool) -> Result<Vec<Placed>> {
        let mut threads = store.threads(&self.review)?;
        threads.extend(self.board.unsaved(&self.review.name));
        let placed = self.place(store, threads);
        self.board.show_all(placed.clone(), always);
        Ok(placed)
    }

    /// Shows threads that were just added or changed.
    pub fn show(&self, store: &Store, threads: Vec<Thread>) {
        self.board.show(self.place(store, threads));
    }

    fn place(&self, store: &Store, threads: Vec<Thread>) -> Vec<Placed> {
        let (placed, renewed) =
            placing::place(&self.diff, threads, |thread| self.board.known_place(thread));
        let renewed = renewed.into_iter().map(|index| &placed[index].thread);
        let moves: Vec<_> = renewed.map(|thread| (thread.id, thread.anchor.clone())).collect();
        if !moves.is_empty()
            && let Err(error) = store.move_anchors(&moves)
        {
            // The old anchors still work, so this is no reason to hide the threads.
            self.board.warn(error.to_string());
        }
        placed
    }
}

/// The commit that `diff` starts from; the index starts from HEAD.
pub(super) fn base_commit(diff: &Diff, repo: &Repo) -> Option<String> {
    let old =
        if diff.old == Revision::Index { repo.resolve("HEAD").ok()? } else { diff.old.clone() };
    match old {
        Revision::Commit(id) => Some(id),
        _ => None,
    }
}
