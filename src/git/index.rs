//! The index, read as a tree of folders. It is never written from here.

use std::iter;

use bstr::ByteSlice;
use gix::index::{
    Entry, State,
    entry::{Flags, Stage},
};

use super::{
    Repo, compare,
    error::{Context, Result},
    pair::{Version, octal},
    pathspec::Pathspec,
};

/// A file or folder directly inside one folder of the index.
#[derive(Clone, Copy)]
pub struct Child<'a> {
    /// The whole path. A folder's ends in `/`, which makes children sort as git sorts them.
    pub path: &'a [u8],
    /// Everything under a folder; for a file, its one entry or the stages of its conflict.
    pub entries: &'a [Entry],
}

impl Repo {
    pub(super) fn index(&self) -> Result<State> {
        let hash = self.gix().object_hash();
        // Git does not check the index's own hash either, and it costs more than the parsing.
        let skip_hash = true;
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        let file =
            gix::index::File::at_or_default(&self.shared().index_path, hash, skip_hash, options);
        let mut index: State = file.doing("read the index")?.into();
        if index.is_sparse() {
            self.expand_present_folders(&mut index)?;
        }
        Ok(index)
    }

    /// A sparse index has one entry for a whole folder. If that is on disk after all, its files
    /// must be compared like any others.
    fn expand_present_folders(&self, index: &mut State) -> Result<()> {
        let mut present = Vec::new();
        index.remove_entries(|_, path, entry| {
            let folder = || self.root().join(path.to_path_lossy());
            let expand = entry.mode.is_sparse() && folder().exists();
            present.extend(expand.then(|| (path.to_vec(), entry.id)));
            expand
        });
        for (folder, tree) in present {
            for pair in compare::trees(self, None, Some(tree), &Pathspec::default())? {
                let Some(Version { mode, id: Some(id), .. }) = pair.new else { continue };
                let bits = u32::from_str_radix(octal(mode), 8).unwrap_or_default();
                let mode = gix::index::entry::Mode::from_bits_truncate(bits);
                let path = [&folder, pair.path.as_bytes()].concat();
                let flags = Flags::SKIP_WORKTREE;
                index.dangerously_push_entry(Default::default(), id, flags, mode, path[..].into());
            }
        }
        index.sort_entries();
        Ok(())
    }
}

impl<'a> Child<'a> {
    pub fn top(index: &'a State) -> Self {
        Self { path: b"", entries: index.entries() }
    }

    pub fn is_folder(&self) -> bool {
        self.path.ends_with(b"/")
    }

    /// The one entry that stands for this folder in a sparse index.
    pub fn collapsed(&self, index: &State) -> Option<&'a Entry> {
        self.entries.first().filter(|entry| self.is_folder() && entry.path(index) == self.path)
    }

    pub fn is_conflicted(&self) -> bool {
        self.entries.iter().any(|entry| entry.stage() != Stage::Unconflicted)
    }

    /// The entry of a file; in a conflict, our side if there is one.
    pub fn entry(&self) -> &'a Entry {
        let ours = self.entries.iter().find(|entry| entry.stage() == Stage::Ours);
        ours.unwrap_or(&self.entries[self.entries.len() - 1])
    }

    /// What a commit would hold for this file: nothing, if it is only intended to be added.
    pub fn staged(&self) -> Option<Version> {
        let entry = self.entry();
        (!entry.flags.contains(Flags::INTENT_TO_ADD)).then(|| Version::indexed(entry))
    }

    pub fn children(&self, index: &'a State) -> impl Iterator<Item = Child<'a>> + use<'a> {
        children(index, self.entries, self.path.len())
    }
}

/// Groups the `entries` of one folder, whose own path is `depth` bytes long.
pub fn children<'a>(
    index: &'a State,
    entries: &'a [Entry],
    depth: usize,
) -> impl Iterator<Item = Child<'a>> {
    let mut rest = entries;
    iter::from_fn(move || {
        let first: &[u8] = rest.first()?.path(index);
        let slash = memchr::memchr(b'/', first.get(depth..)?);
        let path = slash.map_or(first, |slash| &first[..=depth + slash]);
        let count = match slash {
            Some(_) => rest.partition_point(|entry| entry.path(index).starts_with(path)),
            None => rest.iter().take_while(|entry| entry.path(index) == path).count(),
        };
        let (entries, after) = rest.split_at(count.max(1));
        rest = after;
        Some(Child { path, entries })
    })
}
