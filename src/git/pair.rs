//! One path on both sides of a comparison, before it is known to be a change.

use std::{cmp::Ordering, iter};

use gix::{ObjectId, index::entry::Mode as IndexMode, objs::tree::EntryKind};

use super::stamp::Stamp;
use crate::model::{Entry, Mode, RepoPath, Status};

pub struct Pair {
    pub path: RepoPath,
    pub old: Option<Version>,
    pub new: Option<Version>,
    pub standing: Standing,
    /// The blob in the index and the size that its file had, if the file may no longer match.
    pub indexed: Option<(ObjectId, u32)>,
    pub renamed_from: Option<RepoPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Tracked,
    Untracked,
    Conflicted,
    /// A submodule with uncommitted work of its own.
    Dirty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub mode: Mode,
    /// None for content that is only on disk.
    pub id: Option<ObjectId>,
    pub stamp: Option<Stamp>,
}

impl Pair {
    pub fn new(path: &[u8], old: Option<Version>, new: Option<Version>) -> Self {
        let (path, standing) = (RepoPath::new(path), Standing::Tracked);
        Self { path, old, new, standing, indexed: None, renamed_from: None }
    }

    pub fn differs(&self) -> bool {
        let content = |side: Option<Version>| side.map(|version| (version.mode, version.id));
        matches!(self.standing, Standing::Conflicted | Standing::Dirty)
            || content(self.old) != content(self.new)
    }

    pub fn status(&self) -> Status {
        match (self.old, self.new) {
            _ if self.standing == Standing::Conflicted => Status::Conflicted,
            _ if self.renamed_from.is_some() => Status::Renamed,
            (None, _) if self.standing == Standing::Untracked => Status::Untracked,
            (old, new) => status_of(old.map(|old| old.mode), new.map(|new| new.mode)),
        }
    }

    /// The ids of both sides, where they name blobs.
    pub fn blobs(&self) -> impl Iterator<Item = ObjectId> {
        let sides = self.old.into_iter().chain(self.new);
        sides.filter(|side| side.mode != Mode::Submodule).filter_map(|side| side.id)
    }
}

impl Version {
    pub fn stored(kind: EntryKind, id: ObjectId) -> Self {
        let mode = match kind {
            EntryKind::BlobExecutable => Mode::Executable,
            EntryKind::Link => Mode::Symlink,
            EntryKind::Commit => Mode::Submodule,
            EntryKind::Blob | EntryKind::Tree => Mode::File,
        };
        Self { mode, id: Some(id), stamp: None }
    }

    pub fn indexed(entry: &gix::index::Entry) -> Self {
        let kind = match entry.mode {
            IndexMode::FILE_EXECUTABLE => EntryKind::BlobExecutable,
            IndexMode::SYMLINK => EntryKind::Link,
            IndexMode::COMMIT => EntryKind::Commit,
            _ => EntryKind::Blob,
        };
        Self::stored(kind, entry.id)
    }

    pub fn entry(self) -> Entry {
        Entry { mode: self.mode, id: self.id.map(|id| id.as_slice().into()) }
    }
}

/// What happened to a path that had the mode `old` and has the mode `new`.
pub fn status_of(old: Option<Mode>, new: Option<Mode>) -> Status {
    match (old, new) {
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        (Some(old), Some(new)) if same_type(old, new) => Status::Modified,
        _ => Status::TypeChanged,
    }
}

pub fn is_regular(mode: Mode) -> bool {
    matches!(mode, Mode::File | Mode::Executable)
}

pub fn same_type(a: Mode, b: Mode) -> bool {
    a == b || (is_regular(a) && is_regular(b))
}

/// A mode as git writes it.
pub fn octal(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "100644",
        Mode::Executable => "100755",
        Mode::Symlink => "120000",
        Mode::Submodule => "160000",
    }
}

pub fn id_of(entry: &Entry) -> Option<ObjectId> {
    ObjectId::try_from(entry.id.as_deref()?).ok()
}

/// Walks two sorted sequences together, pairing the items that are equal.
pub fn merge<A, B>(
    left: impl IntoIterator<Item = A>,
    right: impl IntoIterator<Item = B>,
    order: impl Fn(&A, &B) -> Ordering,
) -> impl Iterator<Item = (Option<A>, Option<B>)> {
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    iter::from_fn(move || {
        let order = match (left.peek(), right.peek()) {
            (None, None) => return None,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(a), Some(b)) => order(a, b),
        };
        Some((left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge())))
    })
}
