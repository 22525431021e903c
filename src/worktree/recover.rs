//! Finishes or takes back a patch whose process died while writing it.

use std::{fs, path::Path};

use super::{
    ApplyError,
    apply::{UNFINISHED, apply_edits},
    confine::{inspect, place, read},
    undo,
};
use crate::model::{FileEdit, Patch};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    Completed,
    RolledBack,
}

/// Completes `patch` if it was begun and its other files are still as it expects, and otherwise
/// takes back what was written. The caller must hold the lock that applying takes.
pub fn recover(root: &Path, patch: &Patch) -> Result<Recovery, ApplyError> {
    let leftovers: usize = patch.edits.iter().map(|edit| sweep(root, edit)).sum();
    let (mut written, mut waiting, mut edited_since) = (Vec::new(), Vec::new(), Vec::new());
    for edit in &patch.edits {
        match read(root, &edit.path) {
            Ok(now) if now == edit.before => waiting.push(edit.clone()),
            Ok(now) if now == edit.after => written.push(edit.clone()),
            _ => edited_since.push(edit.clone()),
        }
    }
    // Every file is prepared first, and then they are replaced in order. So one that comes before a
    // written file was written too, and with nothing left over, later edits were made on top.
    let position = |edit: &FileEdit| patch.edits.iter().position(|other| other.path == edit.path);
    let reached = written.last().and_then(position);
    let is_in_doubt = edited_since.iter().any(|edit| position(edit) > reached);
    let can_go_on = || reached.is_some() && !is_in_doubt && apply_edits(root, &waiting).is_ok();
    if (waiting.is_empty() && leftovers == 0) || can_go_on() {
        return Ok(Recovery::Completed);
    }
    undo(root, &Patch { edits: written, ..patch.clone() })?;
    for edit in edited_since {
        // This fails for a file that the patch never reached, which is as it should be left.
        undo(root, &Patch { edits: vec![edit], ..patch.clone() }).ok();
    }
    Ok(Recovery::RolledBack)
}

/// Removes what is left of the file that was being written beside `edit`'s, and counts it.
pub(super) fn sweep(root: &Path, edit: &FileEdit) -> usize {
    let place = inspect(root, &edit.path).and_then(|_| place(root, &edit.path));
    let (Some(after), Ok(place)) = (&edit.after, place) else { return 0 };
    let entries = place.parent().and_then(|folder| fs::read_dir(folder).ok());
    let ours = entries.into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(UNFINISHED));
        random.is_some_and(|random| random.len() == 6)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && fs::read(entry.path()).is_ok_and(|bytes| after.starts_with(&bytes))
    });
    ours.inspect(|entry| drop(fs::remove_file(entry.path()))).count()
}
