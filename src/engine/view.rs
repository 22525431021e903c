//! The open diff, the review that it belongs to, and that review's threads placed in it.

use std::{path::Path, sync::Arc};

use super::{Board, failure::Result, follow, twins};
use crate::{
    git::{Identity, Repo},
    model::{Diff, Place, Placed, RepoPath, Revision, Scope, Text, Thread},
    pull::Open,
    review::{checks, placing},
    store::{Loose, ReviewKey, Store},
    worktree,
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
        let name = format!("patch:{}", dunce::canonicalize(&source).unwrap_or(source).display());
        let review = ReviewKey { name, worktree: cwd.to_owned(), loose: None };
        Self { diff, review, is_checked_out: false, board }
    }

    /// Its branch, or else the label of its change.
    pub fn name(&self) -> &str {
        self.review.name.strip_prefix(BRANCH).unwrap_or(&self.diff.label)
    }

    /// A branch that has a pull request shares its review.
    pub fn joined(mut self, store: &Store) -> Result<Self> {
        if let Some(pull) = store.pull_of_branch(&self.review.name)? {
            // Whoever had not heard of the joining yet has gone on writing to the branch.
            let swept = store.join_branch(&self.review.name, &pull);
            swept.unwrap_or_else(|why| self.board.warn(why.to_string()));
            self.review.name = pull;
        }
        Ok(self)
    }

    /// Reads and places all of the review's threads, and shows them if `always` or if any changed.
    pub fn load(&self, store: &Store, always: bool) -> Result<Vec<Placed>> {
        let mut threads = store.threads(&self.review)?;
        follow::moved_files(self, store, &mut threads)
            .unwrap_or_else(|why| self.board.warn(why.to_string()));
        threads.extend(self.board.unsaved(&self.review.name));
        let mut placed = self.place(store, threads);
        // Only among all the threads is it plain which of them stands for a fault.
        let mut changed = Vec::new();
        for (at, now) in self.close_cured(&mut placed) {
            let mut thread = placed[at].thread.clone();
            thread.follow(&now);
            if thread != placed[at].thread {
                changed.push((thread.id, now));
                placed[at] = Placed::as_anchored(thread);
            }
        }
        store
            .keep_up(&changed, Thread::follow)
            .unwrap_or_else(|why| self.board.warn(why.to_string()));
        twins::merge(store, &mut placed).unwrap_or_else(|why| self.board.warn(why.to_string()));
        self.board.show_all(placed.clone(), always);
        Ok(placed)
    }

    /// Shows threads that were just added or changed.
    pub fn show(&self, store: &Store, threads: Vec<Thread>) {
        let mut placed = self.place(store, threads);
        self.close_cured(&mut placed);
        self.board.show(placed);
    }

    /// Whether the threads are about the code that is being worked on here.
    pub fn is_at_hand(&self) -> bool {
        self.is_checked_out || self.diff.new == Revision::Worktree
    }

    /// The closing is not stored, since the fault may come back.
    fn close_cured(&self, placed: &mut [Placed]) -> Vec<(usize, Thread)> {
        let on_disk = |path: &RepoPath| {
            Some(Text::new(worktree::read(&self.review.worktree, path).ok()?.unwrap_or_default()))
        };
        if self.is_at_hand() {
            checks::close_cured(&self.diff, placed, on_disk)
        } else {
            Vec::new()
        }
    }

    /// Only the working tree renews anchors: it is where the code goes on changing, and an anchor
    /// that keeps up with it outlasts any number of small edits.
    fn place(&self, store: &Store, threads: Vec<Thread>) -> Vec<Placed> {
        let (mut placed, mut unknown) = (Vec::with_capacity(threads.len()), Vec::new());
        for thread in threads {
            let known = self.board.known_place(&thread);
            unknown.extend(known.is_none().then_some(placed.len()));
            placed.push(Placed { thread, place: known.unwrap_or(Place::Elsewhere) });
        }
        let found = placing::find(&self.diff, unknown.iter().map(|at| &placed[*at].thread.anchor));
        let mut moves = Vec::new();
        for (at, found) in unknown.into_iter().zip(found) {
            let Placed { thread, place } = &mut placed[at];
            *place = found.place;
            match found.fresher {
                Some(anchor) if self.diff.new == Revision::Worktree => {
                    thread.anchor.clone_from(&anchor);
                    moves.push((thread.id, anchor));
                }
                Some(anchor) => thread.anchor.path = anchor.path,
                None => {}
            }
        }
        // The old anchors still work, so a failure is no reason to hide the threads.
        store.move_anchors(&moves).unwrap_or_else(|why| self.board.warn(why.to_string()));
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
