//! Takes a patch back, or brings it up to date, leaving alone whatever else has been edited since.

use std::{ops::Range, path::Path};

use super::{
    ApplyError,
    apply::apply_edits,
    confine::{inspect, read},
    recover::sweep,
};
use crate::model::{Change, FileEdit, Patch, RepoPath, Text, TextDiff, Whitespace};

/// The lines either side of a change that tell it from a copy of itself.
const SURROUNDINGS: u32 = 2;

/// Restores each file byte for byte. Later edits elsewhere in a file are kept; if they leave any
/// doubt about which lines were ours, nothing is undone.
pub fn undo(root: &Path, patch: &Patch) -> Result<(), ApplyError> {
    let edits = patch.edits.iter().map(|edit| reversed(root, edit));
    apply_edits(root, &edits.collect::<Result<Vec<_>, _>>()?)
}

/// Goes on with an [`undo`] whose process died. A file that could take the patch again is back.
pub fn finish_undo(root: &Path, patch: &Patch) -> Result<(), ApplyError> {
    let mut edits = Vec::new();
    for edit in &patch.edits {
        match reversed(root, edit) {
            Err(_) if carried(root, edit).is_ok() => {}
            reverse => edits.push(reverse?),
        }
    }
    edits.iter().for_each(|edit| _ = sweep(root, edit));
    apply_edits(root, &edits)
}

/// The same changes, to the files as they are now. Fails if one was edited in the same place.
pub fn carry_over(root: &Path, patch: &Patch) -> Result<Patch, ApplyError> {
    let edits = patch.edits.iter().map(|edit| carried(root, edit)).collect::<Result<_, _>>()?;
    Ok(Patch { title: patch.title.clone(), edits, fixes: patch.fixes.clone() })
}

fn reversed(root: &Path, edit: &FileEdit) -> Result<FileEdit, ApplyError> {
    let is_there = inspect(root, &edit.path)?.is_some();
    let conflict = if is_there { ApplyError::Overwritten } else { ApplyError::Missing };
    change_now(root, edit, [&edit.after, &edit.before], conflict)
}

fn carried(root: &Path, edit: &FileEdit) -> Result<FileEdit, ApplyError> {
    change_now(root, edit, [&edit.before, &edit.after], ApplyError::Stale)
}

/// The edit that makes, in the file as it is now, the changes between `from` and `to`.
fn change_now(
    root: &Path,
    edit: &FileEdit,
    [from, to]: [&Option<Vec<u8>>; 2],
    conflict: fn(RepoPath) -> ApplyError,
) -> Result<FileEdit, ApplyError> {
    let now = read(root, &edit.path)?;
    let wanted = match (to, from, &now) {
        _ if now == *from || now == *to => Some(to.clone()),
        (Some(to), Some(from), Some(now)) => take_back(to, from, now).map(Some),
        _ => None,
    };
    let after = wanted.ok_or_else(|| conflict(edit.path.clone()))?;
    Ok(FileEdit { path: edit.path.clone(), before: now, after, mode: edit.mode })
}

/// `now` without the changes that turned `before` into `after`.
fn take_back(before: &[u8], after: &[u8], now: &[u8]) -> Option<Vec<u8>> {
    let from_after =
        |to: &[u8]| TextDiff::new(Text::new(after.into()), Text::new(to.into()), Whitespace::Exact);
    let (ours, later) = (from_after(before), from_after(now));
    let moved = ours.changes.iter().map(|change| {
        let lines = follow(&change.old, &later)?;
        // Lines that we restore at the end of the file may lack the newline that more would need.
        let restored = ours.new.slice(change.new.clone());
        let is_open_ended = !restored.is_empty() && !restored.ends_with(b"\n");
        (!is_open_ended || lines.end == later.new.line_count())
            .then(|| Change { old: lines, new: change.new.clone() })
    });
    Some(Change::splice(&later.new, &ours.new, &moved.collect::<Option<Vec<_>>>()?))
}

/// Where `lines` are after `later`, if they are untouched and cannot be mistaken for a copy.
fn follow(lines: &Range<u32>, later: &TextDiff) -> Option<Range<u32>> {
    let untouched = |lines: &Range<u32>| {
        let overlaps = |other: &Range<u32>| other.start < lines.end && lines.start < other.end;
        !later.changes.iter().any(|change| overlaps(&change.old))
    };
    let counts =
        |lines: &Range<u32>| [&later.old, &later.new].map(|text| copies(text, &later.old, lines));
    let around = lines.start.saturating_sub(SURROUNDINGS)
        ..(lines.end + SURROUNDINGS).min(later.old.line_count());
    let touches_gap = later
        .changes
        .iter()
        .any(|change| change.old.start <= lines.start && lines.start <= change.old.end);
    let [then, now] = counts(lines);
    let is_clear = if lines.is_empty() { !touches_gap } else { untouched(lines) && then == now };
    let is_unique_in_place = || untouched(&around) && counts(&around) == [1, 1];
    if !is_clear && (lines.is_empty() || !is_unique_in_place()) {
        return None;
    }
    let above = later.changes.iter().rfind(|change| change.old.end <= lines.start);
    let start = above.map_or(lines.start, |above| above.new.end + (lines.start - above.old.end));
    Some(start..start + lines.len() as u32)
}

/// How often `lines` of `source` occur in `text`.
fn copies(text: &Text, source: &Text, lines: &Range<u32>) -> usize {
    let (wanted, length) = (source.slice(lines.clone()), lines.len() as u32);
    (0..text.line_count()).filter(|start| text.slice(*start..start + length) == wanted).count()
}
