//! A patch on its way to the working tree: as a diff, as text, and through approval.

use std::{fs, io::Write, path::PathBuf, sync::Arc};

use super::{Context, WriteError};
use crate::{
    git,
    model::{
        Contents, Diff, Entry, FileChange, FileDiff, FileEdit, Mode, Patch, Revision, Scope,
        Status, Whitespace,
    },
    worktree,
};

struct Edits(Vec<FileEdit>);

/// Applies as much of `patch` as the user approves, and returns that part.
pub async fn land(cx: &Context, patch: Patch) -> Result<Option<Patch>, WriteError> {
    land_round(cx, patch, false).await
}

/// The bytes that `git apply` takes, from the top of the working tree.
pub fn unified(patch: &Patch) -> Vec<u8> {
    let diff = diff_of(patch);
    diff.files.iter().flat_map(|file| git::unified(file, &diff.load(file))).collect()
}

/// As [`land`]. A patch that `continues` the last one is undone with it.
pub async fn land_round(
    cx: &Context,
    patch: Patch,
    continues: bool,
) -> Result<Option<Patch>, WriteError> {
    match approve(cx, patch).await? {
        Some(patch) => apply_approved(cx, patch, continues).await.map(Some),
        None => Ok(None),
    }
}

/// The part of `patch` that the user wants, if any.
pub async fn approve(cx: &Context, patch: Patch) -> Result<Option<Patch>, WriteError> {
    let approved = cx.cancel.run_until_cancelled(cx.host.approve(patch)).await;
    let approved = approved.filter(|_| !cx.cancel.is_cancelled()).ok_or(WriteError::Cancelled)?;
    Ok(approved.filter(|patch| !patch.edits.is_empty()))
}

/// Returns the patch as it was written, around any edits that have been made meanwhile.
pub(in crate::workflow) async fn apply_approved(
    cx: &Context,
    patch: Patch,
    continues: bool,
) -> Result<Patch, WriteError> {
    if cx.cancel.is_cancelled() {
        return Err(WriteError::Cancelled);
    }
    let applied = match worktree::carry_over(cx.repo.root(), &patch) {
        Ok(fitted) => cx.host.apply(fitted.clone(), continues).await.map(|()| fitted),
        Err(error) => Err(error.to_string()),
    };
    applied.map_err(|why| match save(cx, &patch) {
        Some(file) => WriteError::Failed(format!("{why}; the patch is kept as {}", file.display())),
        None => WriteError::Failed(why),
    })
}

/// A patch that cannot be applied has been paid for, so it is kept for `git apply`.
fn save(cx: &Context, patch: &Patch) -> Option<PathBuf> {
    let folder = cx.config.env.data_dir()?.join("unapplied");
    fs::create_dir_all(&folder).ok()?;
    let mut file = tempfile::Builder::new().prefix("").suffix(".patch").tempfile_in(folder).ok()?;
    file.write_all(&unified(patch)).ok()?;
    Some(file.keep().ok()?.1)
}

/// The change that `patch` makes, with the working tree as its new side.
pub fn diff_of(patch: &Patch) -> Diff {
    let mut edits = patch.edits.clone();
    edits.retain(|edit| edit.before != edit.after);
    edits.sort_by(|a, b| a.path.cmp(&b.path));
    Diff {
        target: Scope::Uncommitted.into(),
        label: patch.title.clone(),
        branch: None,
        old: Revision::Patch,
        new: Revision::Worktree,
        files: edits.iter().map(change_of).collect(),
        contents: Arc::new(Edits(edits)),
    }
}

fn change_of(edit: &FileEdit) -> FileChange {
    let entry =
        Entry { mode: if edit.is_executable() { Mode::Executable } else { Mode::File }, id: None };
    FileChange {
        path: edit.path.clone(),
        old_path: None,
        status: match (&edit.before, &edit.after) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            _ => Status::Modified,
        },
        old: edit.before.is_some().then(|| entry.clone()),
        new: edit.after.is_some().then_some(entry),
        bulk: None,
    }
}

impl Contents for Edits {
    fn load(&self, file: &FileChange, _: Whitespace) -> FileDiff {
        match self.0.iter().find(|edit| edit.path == file.path) {
            Some(edit) => FileDiff::Text(Arc::new(edit.diff())),
            None => FileDiff::Unreadable { reason: "it is not in the patch".to_owned() },
        }
    }
}
