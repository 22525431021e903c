//! Moves files and single changes into and out of the index. `git` does the writing, so that its
//! lock, its filters and every index format are respected.

use std::ops::Range;

use gix::{
    ObjectId,
    index::{State, entry::Stage},
};

use super::{
    Repo,
    error::{Context, GitError, Result},
    index::Child,
    pair::{Version, id_of, is_regular, octal},
    refs::revision,
    repo::run,
};
use crate::model::{
    Change, Diff, Entry, FileChange, Mode, RepoPath, Revision, Side, Staging, Status, Text,
    TextDiff, Whitespace,
};

impl Repo {
    /// Refuses if the file, or the index behind a view of it, is no longer what was shown.
    pub fn stage(&self, diff: &Diff, what: &Staging) -> Result<()> {
        match diff.new {
            Revision::Worktree => {}
            Revision::Index => return Err(refused("everything in this view is already staged")),
            _ => return Err(refused("only uncommitted changes can be staged")),
        }
        let (file, index) = self.still_shown(diff, what)?;
        if let Staging::Changes { seen, changes, .. } = what {
            let now = diff.load(file);
            if now.text().is_none_or(|now| now.new != seen.new) {
                return Err(GitError::Stale(file.path.clone()));
            }
            return self.move_index(file, &index, seen, changes, Side::New);
        }
        if !diff.contents.is_current(file) {
            return Err(GitError::Stale(file.path.clone()));
        }
        let action = format!("stage {}", file.path);
        // `git add` would refuse a path that is ignored, or that now lies behind a link.
        let how = if file.new.is_some() { "--add" } else { "--force-remove" };
        let mut update = self.git(&["update-index", how, "--replace", "-z", "--stdin"]);
        run(&mut update, &[file.path.as_bytes(), b"\0"].concat(), &action)?;
        self.write_entries(&file.old_path.iter().map(|from| (from, None)).collect::<Vec<_>>())
    }

    /// Puts the file, or some of its lines, back to HEAD in the index alone.
    pub fn unstage(&self, diff: &Diff, what: &Staging) -> Result<()> {
        if diff.old == Revision::Index {
            return Err(refused("nothing in this view is staged"));
        } else if !matches!(diff.new, Revision::Index | Revision::Worktree) {
            return Err(refused("only uncommitted changes can be unstaged"));
        }
        let head = revision(self.head()?);
        if diff.old != head {
            return Err(refused(
                "this view does not start at HEAD; unstage from the staged or uncommitted changes",
            ));
        }
        let (file, index) = self.still_shown(diff, what)?;
        if let Staging::Changes { seen, changes, .. } = what {
            return self.move_index(file, &index, seen, changes, Side::Old);
        } else if file.status == Status::Conflicted {
            return Err(in_conflict(file));
        }
        let committed = file.old.as_ref().and_then(|old| Some((old.mode, id_of(old)?)));
        match &file.old_path {
            Some(from) => self.write_entries(&[(&file.path, None), (from, committed)]),
            None if indexed(&index, &file.path) == committed => {
                Err(refused(format!("nothing of {} is staged", file.path)))
            }
            None => self.write_entries(&[(&file.path, committed)]),
        }
    }

    /// The file that `what` names and the index, if that is still as a view of it showed.
    fn still_shown<'a>(&self, diff: &'a Diff, what: &Staging) -> Result<(&'a FileChange, State)> {
        let (Staging::File(path) | Staging::Changes { path, .. }) = what;
        let file = diff.file(path).ok_or_else(|| GitError::Stale(path.clone()))?;
        let index = self.index()?;
        let differs = |path, shown: &Option<Entry>| {
            indexed(&index, path)
                != shown.as_ref().and_then(|entry| Some((entry.mode, id_of(entry)?)))
        };
        let entry = index.entry_by_path(file.path.as_bytes().into());
        let moved = match (&diff.old, &diff.new) {
            _ if file.status == Status::Conflicted => {
                entry.is_some_and(|entry| entry.stage() == Stage::Unconflicted)
            }
            (Revision::Index, _) => {
                differs(file.old_path.as_ref().unwrap_or(&file.path), &file.old)
            }
            (_, Revision::Index) => differs(&file.path, &file.new),
            _ => false,
        };
        if moved { Err(GitError::Stale(path.clone())) } else { Ok((file, index)) }
    }

    /// Makes the index read as the `goal` side of `seen` wherever `changes` are.
    fn move_index(
        &self,
        file: &FileChange,
        index: &State,
        seen: &TextDiff,
        changes: &[Change],
        goal: Side,
    ) -> Result<()> {
        if file.status == Status::Conflicted {
            return Err(in_conflict(file));
        } else if !file.old.iter().chain(&file.new).all(|side| is_regular(side.mode)) {
            return Err(refused(format!(
                "{} is not a regular file, so it moves only as a whole",
                file.path
            )));
        }
        // A rename may so far be only intended, with the content still under the old name.
        let source = file
            .old_path
            .as_ref()
            .filter(|from| indexed(index, &file.path).is_none() && indexed(index, from).is_some());
        let current = indexed(index, source.unwrap_or(&file.path));
        let staged = Text::new(current.map_or(Ok(Vec::new()), |(_, id)| self.object(id))?);
        let wanted = seen.text(goal);
        let steps = if staged == *seen.text(other(goal)) {
            let step = |change: &Change| Change {
                old: change.lines(other(goal)),
                new: change.lines(goal),
            };
            seen.changes.iter().filter(|change| changes.contains(change)).map(step).collect()
        } else {
            steps_toward(&staged, seen, changes, goal).ok_or_else(|| {
                refused(format!(
                    "these lines of {} are partly staged; use the staged or unstaged view",
                    file.path
                ))
            })?
        };
        if steps.is_empty() {
            let state = if goal == Side::New { "already" } else { "not" };
            return Err(refused(format!("that change is {state} staged")));
        }
        let blob = Change::splice(&staged, wanted, &steps);
        let goal_entry = if goal == Side::New { &file.new } else { &file.old };
        let entry =
            match current.map(|(mode, _)| mode).or(goal_entry.as_ref().map(|entry| entry.mode)) {
                Some(mode) if goal_entry.is_some() || !blob.is_empty() => Some((
                    mode,
                    self.gix().write_blob(blob).doing("store the staged text")?.detach(),
                )),
                _ => None,
            };
        let gone = source.map(|from| (from, None));
        self.write_entries(&gone.into_iter().chain([(&file.path, entry)]).collect::<Vec<_>>())
    }

    /// Sets or removes entries, all in one write of the index.
    fn write_entries(&self, entries: &[(&RepoPath, Option<(Mode, ObjectId)>)]) -> Result<()> {
        let Some((first, _)) = entries.first() else { return Ok(()) };
        let mut input = Vec::new();
        for (path, entry) in entries {
            let (mode, id) = entry
                .map_or(("0", self.gix().object_hash().null()), |(mode, id)| (octal(mode), id));
            input.extend([format!("{mode} {id}\t").as_bytes(), path.as_bytes(), b"\0"].concat());
        }
        let mut update = self.git(&["update-index", "-z", "--index-info"]);
        run(&mut update, &input, &format!("update the index for {first}")).map(drop)
    }
}

/// The edits that take a partly staged text to the `goal` side of `changes`. None if one of them
/// would carry along a change that was not chosen.
fn steps_toward(
    staged: &Text,
    seen: &TextDiff,
    changes: &[Change],
    goal: Side,
) -> Option<Vec<Change>> {
    let meets = |step: &Range<u32>, change: &Change| {
        let lines = change.lines(goal);
        let slack = u32::from(step.is_empty() || lines.is_empty());
        step.start < lines.end + slack && lines.start < step.end + slack
    };
    let mut steps =
        TextDiff::new(staged.clone(), seen.text(goal).clone(), Whitespace::Exact).changes;
    steps.retain(|step| changes.iter().any(|change| meets(&step.new, change)));
    let mut others = seen.changes.iter().filter(|change| !changes.contains(change));
    let is_clean = !others.any(|change| steps.iter().any(|step| meets(&step.new, change)));
    is_clean.then_some(steps)
}

/// What a commit would hold at `path`.
pub(super) fn indexed(index: &State, path: &RepoPath) -> Option<(Mode, ObjectId)> {
    let entries = &index.entries()[index.entry_range(path.as_bytes().into())?];
    let Version { mode, id, .. } = Child { path: path.as_bytes(), entries }.staged()?;
    Some((mode, id?))
}

fn other(side: Side) -> Side {
    if side == Side::New { Side::Old } else { Side::New }
}

fn in_conflict(file: &FileChange) -> GitError {
    refused(format!(
        "{} has an unresolved conflict; resolve it, then stage the whole file",
        file.path
    ))
}

fn refused(reason: impl Into<String>) -> GitError {
    GitError::Refused(reason.into())
}
