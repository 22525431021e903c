//! An edit to the working tree, whatever proposed it.

use super::{RepoPath, Text, TextDiff, ThreadId, Whitespace};

/// Applied whole or not at all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patch {
    /// What it does, for the preview and for undo: `suggestion on store.rs:42`.
    pub title: String,
    pub edits: Vec<FileEdit>,
    /// The threads that applying it fixes, and undoing it reopens.
    pub fixes: Vec<ThreadId>,
}

/// A whole file as it is on disk and as it will be. None means that there is no file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: RepoPath,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// The Unix permissions of a file that is created or deleted. One that stays keeps its own.
    pub mode: Option<u32>,
}

impl Patch {
    /// One patch that does this and then `next`, unless something else edited a file in between.
    pub fn then(&self, next: &Self) -> Option<Self> {
        let follows = |later: &FileEdit| {
            self.edits.iter().all(|edit| edit.path != later.path || edit.after == later.before)
        };
        next.edits.iter().all(follows).then(|| self.through(next))
    }

    /// From the files as this patch found them to the files as `next` leaves them.
    pub fn through(&self, next: &Self) -> Self {
        let mut whole = self.clone();
        for later in &next.edits {
            match whole.edits.iter_mut().find(|edit| edit.path == later.path) {
                Some(edit) => {
                    edit.after.clone_from(&later.after);
                    edit.mode = edit.mode.or(later.mode);
                }
                None => whole.edits.push(later.clone()),
            }
        }
        whole.edits.retain(|edit| edit.before != edit.after);
        whole.fixes.extend(next.fixes.iter().filter(|id| !self.fixes.contains(id)));
        whole
    }
}

impl FileEdit {
    pub fn is_executable(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o100 != 0)
    }

    pub fn diff(&self) -> TextDiff {
        let text = |bytes: &Option<Vec<u8>>| Text::new(bytes.clone().unwrap_or_default());
        TextDiff::new(text(&self.before), text(&self.after), Whitespace::Exact)
    }
}
