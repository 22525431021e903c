//! Loads and compares the two versions of a changed file, on demand.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, Weak},
};

use super::{
    attributes::{ShownAs, Traits},
    bulk,
    changes::Changes,
    checkout::Checkout,
    error::Result,
    pair::{Standing, Version, id_of, is_regular},
    stage::indexed,
    stamp::Stamp,
};
use crate::model::{
    Contents, Entry, FileChange, FileDiff, Files, Locked, MAX_TEXT_BYTES, MarkKey, Mode, RepoPath,
    Staged, Status, Text, TextDiff, Whitespace,
};

/// How far git looks for a NUL.
const SNIFFED_BYTES: usize = 8000;
/// Comparing a file takes nearly four times its size, so those above this are compared in turn.
const LARGE_BYTES: u64 = 2 << 20;

pub struct RepoContents {
    checkout: Checkout,
    /// The files that are read from disk, as they were when the diff was opened.
    stamps: HashMap<RepoPath, Stamp>,
    dirty_submodules: HashSet<RepoPath>,
    /// The folders whose `.gitattributes` is part of the change, each with its final `/`.
    new_rules: Vec<Vec<u8>>,
    /// Whether the diff is of HEAD and the working tree, and the index holds some of it.
    shows_staged: bool,
    /// The large files that someone still holds. Locked while one is compared.
    large: Mutex<Vec<(FileChange, Whitespace, Weak<TextDiff>)>>,
}

impl RepoContents {
    pub fn new(Changes { pairs, checkout, .. }: Changes, shows_staged: bool) -> (Files, Self) {
        let (mut stamps, mut dirty_submodules) =
            (HashMap::with_capacity(pairs.len()), HashSet::new());
        let new_rules = Vec::from_iter(pairs.iter().filter_map(|pair| {
            let (path, name) = (pair.path.as_bytes(), pair.path.name());
            name.eq_ignore_ascii_case(".gitattributes")
                .then(|| path[..path.len() - name.len()].to_vec())
        }));
        let files = pairs.into_iter().map(|pair| {
            stamps
                .extend(pair.new.and_then(|new| new.stamp).map(|stamp| (pair.path.clone(), stamp)));
            dirty_submodules.extend((pair.standing == Standing::Dirty).then(|| pair.path.clone()));
            FileChange {
                status: pair.status(),
                bulk: bulk::classify(&pair.path, traits(&checkout, &new_rules, &pair.path).hints),
                old: pair.old.map(Version::entry),
                new: pair.new.map(Version::entry),
                path: pair.path,
                old_path: pair.renamed_from,
            }
        });
        let files = files.collect();
        (
            files,
            Self {
                checkout,
                stamps,
                dirty_submodules,
                new_rules,
                shows_staged,
                large: Mutex::default(),
            },
        )
    }

    /// As [`Self::compare`], with one copy for the screen, the search and the survey.
    fn compare_large(&self, file: &FileChange, whitespace: Whitespace) -> Result<FileDiff> {
        let mut large = self.large.locked();
        let is_edited = self.stamps.contains_key(&file.path) && !self.is_current(file);
        large.retain(|(held, _, text)| text.strong_count() > 0 && !(is_edited && held == file));
        let same = large.iter().filter(|(held, how, _)| held == file && *how == whitespace);
        if let Some(text) = same.filter_map(|(.., text)| text.upgrade()).next() {
            return Ok(FileDiff::Text(text));
        }
        let compared = self.compare(file, whitespace)?;
        large.extend(compared.text().map(|text| (file.clone(), whitespace, Arc::downgrade(text))));
        Ok(compared)
    }

    fn is_large(&self, file: &FileChange) -> bool {
        let stored = || {
            let side = file.new.as_ref().or(file.old.as_ref()).filter(|it| is_regular(it.mode));
            self.checkout.repo.local_size(id_of(side?)?).ok()?
        };
        self.stamps.get(&file.path).map(|stamp| stamp.size).or_else(stored) > Some(LARGE_BYTES)
    }

    fn compare(&self, file: &FileChange, whitespace: Whitespace) -> Result<FileDiff> {
        let sides = || file.old.iter().chain(&file.new);
        if sides().next().is_some() && sides().all(|side| side.mode == Mode::Submodule) {
            let commit =
                |side: &Option<Entry>| side.as_ref().and_then(id_of).map(|id| id.to_string());
            let dirty = self.dirty_submodules.contains(&file.path);
            return Ok(FileDiff::Submodule {
                old: commit(&file.old),
                new: commit(&file.new),
                dirty,
            });
        }
        let is_link = !sides().any(|side| is_regular(side.mode));
        let traits = if is_link {
            Traits::default()
        } else {
            traits(&self.checkout, &self.new_rules, &file.path)
        };
        // The old side goes first: undoing its deltas takes twice its size for a moment.
        let read = |side: &Option<Entry>| {
            side.as_ref().map(|side| self.read(&file.path, side, &traits)).transpose()
        };
        let (old, new) = match (read(&file.old)?.transpose(), read(&file.new)?.transpose()) {
            (_, Err(size)) | (Err(size), _) => return Ok(FileDiff::TooLarge { size }),
            (Ok(old), Ok(new)) => (old, new),
        };
        let declared_binary = match traits.shown_as {
            ShownAs::ItLooks => None,
            ShownAs::Text => Some(false),
            ShownAs::Binary => Some(true),
            ShownAs::Driver(name) => self
                .checkout
                .repo
                .gix()
                .config_snapshot()
                .boolean(format!("diff.{name}.binary").as_str()),
        };
        if declared_binary.unwrap_or_else(|| old.iter().chain(&new).any(|bytes| is_binary(bytes))) {
            let size = |side: &Option<Vec<u8>>| side.as_ref().map(|bytes| bytes.len() as u64);
            let digest = MarkKey::of(&[new.as_deref().unwrap_or_default()]).0;
            return Ok(FileDiff::Binary { old_size: size(&old), new_size: size(&new), digest });
        }
        let text = |side: Option<Vec<u8>>| Text::new(side.unwrap_or_default());
        Ok(FileDiff::Text(Arc::new(TextDiff::new(text(old), text(new), whitespace))))
    }

    /// The bytes of one side, or their size if they are too many.
    fn read(&self, path: &RepoPath, side: &Entry, traits: &Traits) -> Result<Result<Vec<u8>, u64>> {
        let repo = &self.checkout.repo;
        match id_of(side) {
            // Only when a file took a submodule's place, or the reverse.
            id if side.mode == Mode::Submodule => {
                Ok(Ok(id.map(|id| format!("Subproject commit {id}\n")).unwrap_or_default().into()))
            }
            Some(id) => match repo.object_size(id)? {
                ..=MAX_TEXT_BYTES => repo.object(id).map(Ok),
                size => Ok(Err(size)),
            },
            None => self.checkout.read(path, side.mode, traits.conversion),
        }
    }
}

impl Contents for RepoContents {
    fn load(&self, file: &FileChange, whitespace: Whitespace) -> FileDiff {
        let compare = if self.is_large(file) { Self::compare_large } else { Self::compare };
        compare(self, file, whitespace)
            .unwrap_or_else(|error| FileDiff::Unreadable { reason: error.to_string() })
    }

    fn staged(&self, file: &FileChange) -> Staged {
        if !self.shows_staged || file.status == Status::Conflicted {
            return Staged::Nothing;
        }
        let in_index = |path| {
            indexed(&self.checkout.index, path)
                .map(|(mode, id)| Entry { mode, id: Some(id.as_bytes().into()) })
        };
        let entry = in_index(&file.path);
        let is_as_committed = match &file.old_path {
            Some(from) => entry.is_none() && in_index(from) == file.old,
            None => entry == file.old,
        };
        if is_as_committed {
            return Staged::Nothing;
        } else if entry == file.new {
            return Staged::All;
        }
        let rest = self.load(&FileChange { old: entry, ..file.clone() }, Whitespace::Exact);
        Staged::Part(rest.text().map(|text| text.changes.clone()).unwrap_or_default())
    }

    fn signature(&self, file: &FileChange) -> Option<u64> {
        let in_index = |path| indexed(&self.checkout.index, path).filter(|_| self.shows_staged);
        let entries = (in_index(&file.path), file.old_path.as_ref().and_then(in_index));
        let mut hasher = DefaultHasher::new();
        (self.stamps.get(&file.path), self.shows_staged, entries).hash(&mut hasher);
        (self.new_rules.is_empty() && !self.dirty_submodules.contains(&file.path))
            .then(|| hasher.finish())
    }

    fn is_current(&self, file: &FileChange) -> bool {
        let checkout = &self.checkout;
        let now = checkout.repo.root().join(file.path.to_path()).symlink_metadata();
        match (self.stamps.get(&file.path), &file.new) {
            (Some(stamp), _) => now.is_ok_and(|now| Stamp::of(&now) == *stamp),
            (None, None) => !now.is_ok_and(|now| !now.is_dir()),
            (None, Some(new)) if new.mode == Mode::Submodule => {
                let inner = checkout.repo.nested(&checkout.repo.root().join(file.path.to_path()));
                inner.is_none_or(|inner| inner.head().ok().flatten() == id_of(new))
            }
            // It matched the index then, so it must match that same entry now.
            (None, Some(_)) => {
                checkout.index.entry_by_path(file.path.as_bytes().into()).is_some_and(|entry| {
                    let options = checkout.repo.gix().stat_options().unwrap_or_default();
                    now.is_ok_and(|now| {
                        Stamp::of(&now).vouches_for(entry, &checkout.index, options)
                    })
                })
            }
        }
    }
}

/// A change may not hide its own files, so where it edits the rules, those that hide do not count.
fn traits(checkout: &Checkout, new_rules: &[Vec<u8>], path: &RepoPath) -> Traits {
    let mut traits = checkout.traits(path);
    if new_rules.iter().any(|folder| path.as_bytes().starts_with(folder)) {
        traits.hints.generated.take_if(|hides| *hides);
        traits.hints.vendored.take_if(|hides| *hides);
        if traits.shown_as != ShownAs::Text {
            traits.shown_as = ShownAs::ItLooks;
        }
    }
    traits
}

pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(SNIFFED_BYTES)]).is_some()
}
