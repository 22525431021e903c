//! Applies and undoes patches, so that a process killed at any point leaves a way back.

use std::path::Path;

use super::failure::{Failure, Result};
use crate::{
    model::Patch,
    store::{Recorded, Stage, Store},
    worktree::{self, ApplyError, Recovery},
};

const NOTHING_TO_UNDO: &str = "there is no edit of revdeck's to undo in this working tree";

pub(super) fn apply(store: &Store, root: &Path, patch: Patch) -> Result<String> {
    let _editing = store.lock_for_editing()?;
    settle_last(store, root)?;
    let recorded = write(store, root, patch, true)?;
    Ok(format!("Applied {}", recorded.patch.title))
}

/// Applies an agent's patch, whose threads stay open until they have a verdict. One that
/// `continues` the last patch joins its record, so that one undo takes both back. Returns
/// true if it has a record of its own.
pub(super) fn apply_round(
    store: &Store,
    root: &Path,
    patch: Patch,
    continues: bool,
) -> Result<bool> {
    let _editing = store.lock_for_editing()?;
    let last = settle_last(store, root)?;
    let recorded = write(store, root, patch, false)?;
    if let Some(last) = last.filter(|last| continues && last.patch.title == recorded.patch.title)
        && let Some(whole) = last.patch.then(&recorded.patch)
    {
        store.fold_patches(&last, &recorded, &whole)?;
        return Ok(false);
    }
    Ok(true)
}

pub(super) fn undo(store: &Store, root: &Path) -> Result<String> {
    let _editing = store.lock_for_editing()?;
    // An undo that was killed is the one that the user means.
    let begun = store.last_patch(root)?.filter(|last| last.stage == Stage::Undoing);
    let last = if begun.is_some() { begun } else { settle_last(store, root)? };
    let recorded = last.ok_or(Failure::new(NOTHING_TO_UNDO))?;
    take_back(store, root, &recorded)?.map_err(|error| {
        let hint = "; `undo --skip` keeps this edit and goes on to the one before";
        let is_for_good = matches!(error, ApplyError::Overwritten(_) | ApplyError::Missing(_));
        Failure::new(format!("{error}{}", if is_for_good { hint } else { "" }))
    })?;
    Ok(format!("Undid {}", recorded.patch.title))
}

pub(super) fn keep(store: &Store, root: &Path) -> Result<String> {
    let _editing = store.lock_for_editing()?;
    let recorded = settle_last(store, root)?.ok_or(Failure::new(NOTHING_TO_UNDO))?;
    store.remove_patch(&recorded, false)?;
    Ok(format!("Kept {}; the next undo takes back the edit before it", recorded.patch.title))
}

/// Completes or takes back a patch whose process died while writing or undoing it.
pub(super) fn recover(store: &Store, root: &Path) -> Result<()> {
    if store.has_unconfirmed_patch(root)? {
        let _editing = store.lock_for_editing()?;
        settle_last(store, root)?;
    }
    Ok(())
}

fn write(store: &Store, root: &Path, patch: Patch, is_proof: bool) -> Result<Recorded> {
    let recorded = store.record_patch(root, patch, is_proof)?;
    if let Err(error) = worktree::apply(root, &recorded.patch) {
        store.remove_patch(&recorded, false)?;
        return Err(error.into());
    }
    store.confirm_patch(&recorded)?;
    Ok(recorded)
}

/// The last patch that reached the disk. The caller holds the lock, so one that is not confirmed
/// belongs to a dead process, and the files say how far it got.
fn settle_last(store: &Store, root: &Path) -> Result<Option<Recorded>> {
    while let Some(recorded) = store.last_patch(root)? {
        match recorded.stage {
            Stage::Writing if worktree::recover(root, &recorded.patch)? == Recovery::RolledBack => {
                store.remove_patch(&recorded, false)?;
                continue;
            }
            Stage::Writing => store.confirm_patch(&recorded)?,
            Stage::Undoing if take_back(store, root, &recorded)?.is_ok() => continue,
            Stage::Undoing | Stage::Written => {}
        }
        return Ok(Some(recorded));
    }
    Ok(None)
}

/// The inner error says why the patch stays.
fn take_back(store: &Store, root: &Path, recorded: &Recorded) -> Result<Result<(), ApplyError>> {
    store.set_stage(recorded, Stage::Undoing)?;
    let undone = match recorded.stage {
        Stage::Undoing => worktree::finish_undo(root, &recorded.patch),
        _ => worktree::undo(root, &recorded.patch),
    };
    match undone {
        Ok(()) => store.remove_patch(recorded, true)?,
        Err(_) => store.set_stage(recorded, Stage::Written)?,
    }
    Ok(undone)
}
