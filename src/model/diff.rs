//! The files of a change. Their contents are read and compared only when asked for.

use std::{fmt, ops::Deref, sync::Arc};

use super::{Change, FileDiff, RepoPath, Target, Whitespace};

#[derive(Clone)]
pub struct Diff {
    /// What was asked for; resolving it again gives the current state.
    pub target: Target,
    /// What was chosen, for people: `uncommitted changes`, `expiry → main`.
    pub label: String,
    /// For uncommitted work, the branch that is checked out.
    pub branch: Option<String>,
    pub old: Revision,
    pub new: Revision,
    pub files: Files,
    pub contents: Arc<dyn Contents>,
}

/// Made from a list that is sorted by the bytes of the path, and has one entry for each.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Files {
    all: Arc<[FileChange]>,
    /// The indexes of those that were renamed, in the order of their old paths.
    renamed: Vec<usize>,
}

/// Where a [`Diff`] gets its bytes. Safe to call from many threads at once.
pub trait Contents: Send + Sync {
    fn load(&self, file: &FileChange, whitespace: Whitespace) -> FileDiff;

    /// How much of the file's change is in the index, if the diff is of HEAD and the working tree.
    fn staged(&self, _file: &FileChange) -> Staged {
        Staged::Nothing
    }

    /// Two readings of a change that have the same [`FileChange`] and the same signature for it
    /// give the same answers about that file. It takes no I/O.
    fn signature(&self, _file: &FileChange) -> Option<u64> {
        None
    }

    /// Whether the file on disk is still as it was when the diff was opened.
    fn is_current(&self, _file: &FileChange) -> bool {
        true
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub enum Staged {
    #[default]
    Nothing,
    /// All but these changes, which lead from the index to the working tree.
    Part(Vec<Change>),
    All,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    /// Before the first commit.
    Empty,
    /// A full hexadecimal id.
    Commit(String),
    Index,
    Worktree,
    /// Known only through a patch file.
    Patch,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// The new path; for a deletion, the old one.
    pub path: RepoPath,
    /// The source of a rename or copy.
    pub old_path: Option<RepoPath>,
    pub status: Status,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// Why people rarely read this file, judging by its path and git attributes.
    pub bulk: Option<Bulk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Added,
    Untracked,
    Modified,
    Deleted,
    Renamed,
    Copied,
    /// A file became a link or a submodule, or the reverse.
    TypeChanged,
    Conflicted,
}

/// One side of a [`FileChange`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    /// The raw object id; none for bytes that are only on disk or in a patch.
    pub id: Option<Box<[u8]>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bulk {
    Generated,
    Vendored,
    Lockfile,
}

/// One step of a branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub time: jiff::Timestamp,
    pub message: String,
}

impl Diff {
    pub fn load(&self, file: &FileChange) -> FileDiff {
        self.contents.load(file, Whitespace::Exact)
    }

    /// The index of the file that is at `path`, or else was before a rename.
    pub fn position(&self, path: &RepoPath) -> Option<usize> {
        let Files { all, renamed } = &self.files;
        all.binary_search_by(|file| file.path.cmp(path)).ok().or_else(|| {
            let was = |at: &usize| all[*at].old_path.as_ref();
            let first = renamed.get(renamed.partition_point(|at| was(at) < Some(path)));
            first.filter(|at| was(at) == Some(path)).copied()
        })
    }

    pub fn file(&self, path: &RepoPath) -> Option<&FileChange> {
        self.files.get(self.position(path)?)
    }
}

impl FromIterator<FileChange> for Files {
    fn from_iter<T: IntoIterator<Item = FileChange>>(files: T) -> Self {
        let all: Arc<[FileChange]> = files.into_iter().collect();
        let is_renamed = |at: &usize| all[*at].status == Status::Renamed;
        let mut renamed = Vec::from_iter((0..all.len()).filter(is_renamed));
        renamed.sort_by_key(|at| &all[*at].old_path);
        Self { all, renamed }
    }
}

impl Deref for Files {
    type Target = [FileChange];

    fn deref(&self) -> &[FileChange] {
        &self.all
    }
}

impl<'a> IntoIterator for &'a Files {
    type Item = &'a FileChange;
    type IntoIter = std::slice::Iter<'a, FileChange>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Diff({}, {} files)", self.label, self.files.len())
    }
}

impl FileChange {
    pub fn is_symlink(&self) -> bool {
        self.old.iter().chain(&self.new).any(|entry| entry.mode == Mode::Symlink)
    }

    /// What a reader should know beyond the lines: a rename, a new mode, a link, a conflict.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        match (self.status, &self.old_path) {
            (Status::Renamed | Status::Copied, Some(from)) => {
                remarks.push(format!("{} from {from}", self.status.name()));
            }
            (Status::Conflicted, _) => remarks.push("unresolved conflict".to_owned()),
            _ => {}
        }
        let mode = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.mode);
        match (mode(&self.old), mode(&self.new)) {
            (Some(old), Some(new)) if old != new => {
                remarks.push(format!("{} → {}", old.name(), new.name()));
            }
            (None, Some(mode @ Mode::Executable)) => remarks.push(mode.name().to_owned()),
            (old, new) => {
                let special = new.or(old).filter(|m| matches!(m, Mode::Symlink | Mode::Submodule));
                remarks.extend(special.map(|mode| mode.name().to_owned()));
            }
        }
        remarks
    }
}

impl Staged {
    /// Whether the index has `change` of the working tree.
    pub fn has(&self, change: &Change) -> bool {
        let touches =
            |other: &Change| other.new.start <= change.new.end && change.new.start <= other.new.end;
        match self {
            Self::Nothing => false,
            Self::Part(unstaged) => !unstaged.iter().any(touches),
            Self::All => true,
        }
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Untracked => "untracked",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
            Self::Renamed => "renamed",
            Self::Copied => "copied",
            Self::TypeChanged => "typechanged",
            Self::Conflicted => "conflicted",
        }
    }

    /// The letter that `git status --short` uses.
    pub fn letter(self) -> char {
        match self {
            Self::Added => 'A',
            Self::Untracked => '?',
            Self::Modified => 'M',
            Self::Deleted => 'D',
            Self::Renamed => 'R',
            Self::Copied => 'C',
            Self::TypeChanged => 'T',
            Self::Conflicted => 'U',
        }
    }
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "regular file",
            Self::Executable => "executable",
            Self::Symlink => "symlink",
            Self::Submodule => "submodule",
        }
    }
}

impl Bulk {
    pub fn name(self) -> &'static str {
        match self {
            Self::Generated => "generated",
            Self::Vendored => "vendored",
            Self::Lockfile => "lock file",
        }
    }
}
