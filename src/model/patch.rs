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
}

impl FileEdit {
    pub fn diff(&self) -> TextDiff {
        let text = |bytes: &Option<Vec<u8>>| Text::new(bytes.clone().unwrap_or_default());
        TextDiff::new(text(&self.before), text(&self.after), Whitespace::Exact)
    }
}
