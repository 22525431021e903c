//! Threads follow their work: to a branch that it was carried to, or a branch or file of a new name.

use std::{collections::HashMap, fs, path::Path};

use super::{
    edits,
    failure::Result,
    view::{BRANCH, View, base_commit},
};
use crate::{
    git::{Identity, Repo, Snapshot},
    model::{Anchor, Draft, FileChange, Place, RepoPath, Side, Span, State, Text, Thread},
    review::placing,
    store::{Store, Stray},
};

/// The changed files, new ones first, that are read for one that is gone; and its quotes looked for.
const MOST_HEIRS: usize = 100;
const MOST_WITNESSES: usize = 5;

/// Brings the records up to date with what happened while revdeck was not looking.
pub(super) fn catch_up(view: &View, repo: &Repo, identity: &Identity, store: &Store) {
    edits::recover(store, repo.root())
        .and_then(|()| renamed_branch(view, repo, &identity.common_dir, store))
        .and_then(|()| carried_work(view, repo, store))
        .unwrap_or_else(|failure| view.board.warn(failure.to_string()));
}

/// Moves the threads of a file that is gone to the one changed file that has their code. Git sees no
/// rename if the old file was new in this change, or the new one is untracked.
pub(super) fn moved_files(view: &View, store: &Store, threads: &mut [Thread]) -> Result<()> {
    let diff = &view.diff;
    if !view.is_at_hand() {
        return Ok(());
    }
    let mut orphans = HashMap::<&RepoPath, Vec<&Span>>::new();
    for thread in threads.iter().filter(|it| it.state != State::Dropped) {
        let Anchor { path, span } = &thread.anchor;
        if let Some(span) = span.as_ref().filter(|span| span.side == Side::New)
            && diff.file(path).is_none_or(|file| file.new.is_none())
            && view.board.known_place(thread).is_none()
        {
            orphans.entry(path).or_default().push(span);
        }
    }
    let exists =
        |path: &RepoPath| view.review.worktree.join(path.to_path()).symlink_metadata().is_ok();
    orphans.retain(|path, _| !exists(path));
    if orphans.is_empty() {
        return Ok(());
    }
    let mut files = Vec::from_iter(diff.files.iter().filter(|file| file.new.is_some()));
    files.sort_by_key(|file| file.old.is_some());
    let mut heirs = HashMap::<RepoPath, Option<&RepoPath>>::new();
    for file in files.into_iter().take(MOST_HEIRS).filter(|file| exists(&file.path)) {
        let loaded = diff.load(file);
        let Some(text) = loaded.text() else { continue };
        for (path, spans) in &orphans {
            if spans.iter().take(MOST_WITNESSES).any(|span| span.is_intact_in(&text.new)) {
                let heir = heirs.entry((*path).clone());
                heir.and_modify(|only| *only = None).or_insert(Some(&file.path));
            }
        }
    }
    let mut moves = Vec::new();
    for Thread { id, anchor, .. } in threads {
        let is_old_side = anchor.span.as_ref().is_some_and(|span| span.side == Side::Old);
        if let Some(Some(heir)) = heirs.get(&anchor.path).filter(|_| !is_old_side) {
            anchor.path.clone_from(heir);
            moves.push((*id, anchor.clone()));
        }
    }
    Ok(store.move_anchors(&moves)?)
}

/// Takes in the threads on uncommitted work that has been carried from another branch to this one.
fn carried_work(view: &View, repo: &Repo, store: &Store) -> Result<()> {
    if !view.is_checked_out {
        return Ok(());
    }
    let paths = view.diff.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path]));
    let strays = store.strays(&view.review, &Vec::from_iter(paths))?;
    let anchors = strays.iter().map(|stray| &stray.thread.anchor);
    let mut commits = Commits { repo, snapshots: HashMap::new() };
    let (mut followed, mut stayed) = (Vec::new(), Vec::new());
    for (stray, found) in strays.iter().zip(placing::find(&view.diff, anchors)) {
        let is_same_work = match found.place {
            Place::Elsewhere => false,
            Place::Outdated => view.review.loose.as_ref() == Some(&stray.loose),
            _ => found.is_changed || base_commit(&view.diff, repo) == stray.loose.base,
        };
        if is_same_work {
            let outcome = if commits.kept(stray) { &mut stayed } else { &mut followed };
            outcome.push(stray.thread.id);
        }
    }
    if !followed.is_empty() || !stayed.is_empty() {
        store.settle_strays(&view.review, &followed, &stayed)?;
    }
    Ok(())
}

/// The drafts of the review, and those on work that may have been carried here. A draft stays behind
/// only if its own branch has its code as it was, and this one does not.
pub(super) fn drafts(view: &View, repo: Option<&Repo>, store: &Store) -> Result<Vec<Draft>> {
    let mut commits = repo.map(|repo| Commits { repo, snapshots: HashMap::new() });
    let mut stayed = |home: &str, file: &FileChange, anchor: &Anchor| {
        let (span, loaded) = (anchor.span.as_ref()?, view.diff.load(file));
        let tip = format!("refs/heads/{}", home.strip_prefix(BRANCH)?);
        let there = Text::new(commits.as_mut()?.read(&tip, &anchor.path)?);
        Some(span.is_intact_in(&there) && !span.is_intact_in(loaded.text()?.text(span.side)))
    };
    Ok(store.drafts(&view.review, |home, anchor| {
        view.diff.file(&anchor.path).is_some_and(|file| stayed(home, file, anchor) != Some(true))
    })?)
}

/// Takes over the records of the names that this branch had before `git branch -m`.
fn renamed_branch(view: &View, repo: &Repo, git_dir: &Path, store: &Store) -> Result<()> {
    let Some(branch) = view.review.name.strip_prefix(BRANCH) else { return Ok(()) };
    let reflog = fs::read(git_dir.join("logs/refs/heads").join(branch)).unwrap_or_default();
    for line in String::from_utf8_lossy(&reflog).lines() {
        let renamed = line.split_once("\tBranch: renamed refs/heads/");
        let Some((former, _)) = renamed.and_then(|(_, names)| names.split_once(' ')) else {
            continue;
        };
        let name = format!("{BRANCH}{former}");
        if store.has_review(&name)? && repo.resolve(&format!("refs/heads/{former}")).is_err() {
            store.rename_review(&name, &view.review)?;
        }
    }
    Ok(())
}

/// Reads files from commits, and lists each commit once.
struct Commits<'a> {
    repo: &'a Repo,
    snapshots: HashMap<String, Option<Snapshot>>,
}

impl Commits<'_> {
    /// Whether the work under a thread was committed on the thread's own branch, which keeps it.
    fn kept(&mut self, stray: &Stray) -> bool {
        let Some(branch) = stray.review.strip_prefix(BRANCH) else { return false };
        let (tip, anchor) = (format!("refs/heads/{branch}"), &stray.thread.anchor);
        if self.snapshot(&tip).is_none() {
            return false;
        }
        let now = self.read(&tip, &anchor.path);
        if now == stray.loose.base.as_ref().and_then(|base| self.read(base, &anchor.path)) {
            return false;
        }
        anchor.span.as_ref().is_none_or(|span| {
            let is_there = span.locate(&Text::new(now.unwrap_or_default())).is_some();
            is_there == (span.side == Side::New)
        })
    }

    fn read(&mut self, revision: &str, path: &RepoPath) -> Option<Vec<u8>> {
        self.snapshot(revision)?.read(path).ok()
    }

    fn snapshot(&mut self, revision: &str) -> Option<&Snapshot> {
        let take = || self.repo.snapshot(&self.repo.resolve(revision).ok()?).ok();
        self.snapshots.entry(revision.to_owned()).or_insert_with(take).as_ref()
    }
}
