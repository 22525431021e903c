//! Opens a target, loads its review, and keeps both current.

use std::sync::Arc;

use super::{Session, nothing_open};
use crate::{
    engine::{Message, failure::Result, follow, view::View, watching::is_stale},
    git::{self, Repo},
    model::{Diff, Event, Scope, Target},
    store::Store,
};

impl Session {
    pub fn files_changed(&mut self) -> Result<()> {
        // One notice may have been queued before the pause.
        if self.watching.has_files() && !self.watching.puts_off() { self.reload() } else { Ok(()) }
    }

    pub fn store_changed(&mut self) -> Result<()> {
        let store = self.records.any()?;
        let (view, others_wrote) = (self.rejoin(&store)?, self.watching.others_wrote(&store)?);
        // Nobody wrote when a killed review leaves findings unchecked, so look even then, unless
        // this is the echo of our own review's many writes.
        if others_wrote || (self.run.is_none() && !self.watching.shows_own_writes(&view, &store)?) {
            view.load(&store, false)?;
        }
        if others_wrote {
            self.load_talks()?;
            self.board.emit(Event::Marks(store.marks(&view.review)?));
        }
        Ok(())
    }

    /// The open view, once it has gone with a branch that a command has joined to its pull request.
    fn rejoin(&mut self, store: &Store) -> Result<View> {
        let (_, view) = self.open.as_mut().ok_or_else(nothing_open)?;
        *view = view.clone().joined(store)?;
        self.board.set_review(&view.review.name);
        if let Some(run) = &mut self.run {
            run.rejoin(store)?;
        }
        Ok(view.clone())
    }

    /// Opens anything but a pull request at a new head, which is groundwork.
    pub(super) fn open(&mut self, target: Target) -> Result<()> {
        if let Scope::Plan { plan, phase } = target.scope {
            self.leave_pull(self.here().ok())?;
            return self.open_plan(&plan, phase);
        }
        let (diff, root) = match (&target.scope, &self.pulls.shown) {
            (Scope::Pull(_), Some(shown)) => (shown.diff.clone(), shown.root()),
            (Scope::Commit(_), Some(shown)) => {
                (shown.open.repo.open(&target)?.into(), shown.root())
            }
            _ => {
                (self.open_here(&target)?.into(), self.repo.as_ref().map(|it| it.root().to_owned()))
            }
        };
        self.board.open(Arc::clone(&diff), root);
        self.settle_in(target, diff)
    }

    /// Follows the `Opened` of `diff`.
    pub(super) fn settle_in(&mut self, target: Target, diff: Arc<Diff>) -> Result<()> {
        self.show_page();
        let view = self.view_of(diff)?;
        self.board.set_review(&view.review.name);
        // Once it has fallen back to the branch, an edit must not swap that for the edit alone.
        let is_branch = matches!(view.diff.target.scope, Scope::Since(_));
        self.open = Some((if is_branch { view.diff.target.clone() } else { target }, view));
        if self.shows_review { self.load_review() } else { Ok(()) }
    }

    fn open_here(&mut self, target: &Target) -> Result<Diff> {
        let here = self.here();
        let (diff, here) = match target.scope {
            Scope::PatchFile(_) | Scope::PatchText(_) => {
                (git::open_patch(target, &self.env)?, here.ok())
            }
            _ => here.and_then(|here| Ok((here.open(target)?, Some(here))))?,
        };
        self.leave_pull(here).map(|()| diff)
    }

    /// The repository that revdeck runs in.
    fn here(&self) -> Result<Repo, git::GitError> {
        let known = self.repo.clone().filter(|_| !self.is_in_cache());
        known.map_or_else(|| Repo::discover(&self.env), Ok)
    }

    fn leave_pull(&mut self, here: Option<Repo>) -> Result<()> {
        if self.is_in_cache() {
            self.move_to(here.as_ref())?;
        }
        (self.repo, self.pulls.shown) = (here, None);
        Ok(())
    }

    fn view_of(&mut self, diff: Arc<Diff>) -> Result<View> {
        let board = self.board.clone();
        let Some(repo) = self.repo.clone() else {
            return Ok(View::of_patch(diff, &self.env.cwd, board));
        };
        let identity = self.identify(&repo)?;
        let mut view = View::in_repository(diff, &repo, &identity, board);
        if let Ok(Some(store)) = self.records.existing() {
            view = view.joined(&store)?;
        }
        // Stepping through the commits of a change stays in its review.
        if let (Scope::Commit(_), Some((_, stepping))) = (&view.diff.target.scope, &self.open)
            && stepping.review.name != view.review.name
        {
            view.review.name.clone_from(&stepping.review.name);
            (view.review.loose, view.is_checked_out) = (None, false);
        }
        Ok(view)
    }

    pub(super) fn reload(&mut self) -> Result<()> {
        if self.pulls.shown.is_some() {
            return self.notice_checkout();
        }
        let target = self.open.as_ref().map(|(target, _)| target.clone());
        self.open(target.ok_or_else(nothing_open)?)
    }

    pub(super) fn load_review(&mut self) -> Result<()> {
        let view = self.view()?;
        self.see_head().unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        self.start_polling();
        let Some(store) = self.load_threads()? else {
            self.board.emit(Event::Marks(Default::default()));
            self.board.emit(Event::Drafts(Vec::new()));
            return Ok(());
        };
        self.board.emit(Event::Marks(store.marks(&view.review)?));
        self.board.emit(Event::Drafts(follow::drafts(&view, self.repo.as_ref(), &store)?));
        // That may read every file, which the first screen must not wait for.
        let _ = self.worker.send(Message::ReceiptWanted);
        Ok(())
    }

    /// Returns the store, unless there is none yet.
    pub(super) fn load_threads(&mut self) -> Result<Option<Store>> {
        let (view, store) = (self.view()?, self.records.existing()?);
        match &store {
            Some(store) => {
                self.catch_up(&view, store);
                view.load(store, true)?;
            }
            None => self.board.show_all(Vec::new(), true),
        }
        Ok(store)
    }

    pub(super) fn catch_up(&self, view: &View, store: &Store) {
        if let Some((repo, identity)) = self.repo.as_ref().zip(self.identity.as_ref()) {
            follow::catch_up(view, repo, identity, store);
        }
    }

    pub(super) fn watch(&mut self, reloads: bool) -> Result<()> {
        let (diff, was_watching) = (self.view()?.diff, self.watching.has_files());
        let resumed = self.watching.files(self.repo.as_ref().filter(|_| reloads));
        if !self.watching.has_store() {
            let store = self.store_or_memory()?;
            self.watching.store(&store)?;
            // Another process may have written since the review was loaded.
            self.store_changed()?;
            self.runs_changed()?;
        }
        let started = self.repo.as_ref().filter(|_| reloads && !was_watching);
        if resumed? || started.is_some_and(|repo| is_stale(repo, &diff)) {
            self.reload()
        } else {
            Ok(())
        }
    }
}
