//! One pass over the working tree that finds both stale index entries and untracked files.
//!
//! Each folder is listed once and matched against its part of the index, so each file costs one
//! `lstat` relative to its open folder, no link is followed, and no file is read.

use std::{
    fs::{self, DirEntry, Metadata},
    io,
    sync::OnceLock,
};

use bstr::{ByteSlice, ByteVec};
use gix::{
    index::{
        State,
        entry::{self, Flags},
    },
    worktree::{Stack, stack::state::ignore::Source},
};

use super::{
    Repo,
    error::{Context, Result},
    index::{Child, children},
    pair::{Pair, Standing, Version},
    parallel::{drain, threads_for},
    pathspec::Pathspec,
    stamp::Stamp,
};
use crate::model::Mode;

/// The number of index entries that repays starting a thread.
const ENTRIES_PER_THREAD: usize = 200;

#[derive(Default)]
pub struct Findings {
    /// The index against the disk, sorted, for each path where they may differ.
    pub pairs: Vec<Pair>,
    folders: Vec<Vec<u8>>,
    pub saw_attributes: bool,
}

/// Whether the user has asked git not to look for untracked files, as is usual when the working
/// tree is a home folder.
pub fn hides_untracked(repo: &gix::Repository) -> bool {
    repo.config_snapshot().boolean("status.showUntrackedFiles") == Some(false)
}

/// The rules of `.gitignore` and its kin.
pub fn ignore_rules(repo: &gix::Repository, index: &State) -> Result<Stack> {
    let rules = repo.excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped);
    Ok(rules.doing("read the ignore rules")?.detach())
}

pub fn is_ignored(repo: &Repo, rules: &mut Stack, path: &[u8], is_folder: bool) -> bool {
    let mode = if is_folder { entry::Mode::DIR } else { entry::Mode::FILE };
    let ignored = repo.with_database(|database| {
        Ok(rules.at_entry(path.as_bstr(), Some(mode), database).map(|at| at.is_excluded()))
    });
    // With rules that cannot be read, a file may be a secret that they were meant to hide.
    ignored.ok().and_then(io::Result::ok).unwrap_or(true)
}

pub fn walk(repo: &Repo, index: &State, pathspec: &Pathspec) -> Result<Findings> {
    traverse(repo, index, pathspec, true)
}

/// The folders that [`walk`] lists, each with its final `/`, at a fraction of its cost.
pub fn folders(repo: &Repo, index: &State) -> Result<Vec<Vec<u8>>> {
    Ok(traverse(repo, index, &Pathspec::default(), false)?.folders)
}

fn traverse(repo: &Repo, index: &State, pathspec: &Pathspec, sees_files: bool) -> Result<Findings> {
    let local = repo.gix();
    let config = local.config_snapshot();
    let git_dir = local.git_dir().strip_prefix(repo.root()).ok();
    let file_system = local.filesystem_options().doing("read git's configuration")?;
    let walk = Walk {
        repo,
        index,
        pathspec,
        sees_files,
        rules: OnceLock::new(),
        ignore_case: file_system.ignore_case,
        precompose: file_system.precompose_unicode,
        symlinks: file_system.symlink,
        executable_bit: file_system.executable_bit,
        stat: local.stat_options().doing("read git's configuration")?,
        untracked: !hides_untracked(&local),
        sparse: config.boolean("core.sparseCheckout") == Some(true)
            && config.boolean("sparse.expectFilesOutsideOfPatterns") != Some(true),
        git_dir: git_dir.map(|path| Vec::from_path_lossy(path).into_owned()),
    };
    let top = Folder { path: Vec::new(), entries: index.entries() };
    let threads = threads_for(index.entries().len(), ENTRIES_PER_THREAD);
    let mut all = Findings::default();
    for Worker { mut found, .. } in
        drain(vec![top], threads, |job, worker, more| walk.visit(job, worker, more))
    {
        all.pairs.append(&mut found.pairs);
        all.folders.append(&mut found.folders);
        all.saw_attributes |= found.saw_attributes;
    }
    walk.rules.into_inner().transpose()?;
    if walk.ignore_case && all.pairs.iter().any(is_untracked) {
        let names = index.prepare_icase_backing();
        let known =
            |pair: &Pair| index.entry_by_path_icase(pair.path.as_bytes().into(), true, &names);
        all.pairs.retain(|pair| !is_untracked(pair) || known(pair).is_none());
    }
    all.pairs.sort_by_cached_key(|pair| (pair.path.clone(), is_untracked(pair)));
    // A tracked file that a repository has replaced was found twice.
    all.pairs.dedup_by(|repository, file| {
        let same = repository.path == file.path;
        if same {
            file.new = repository.new;
        }
        same
    });
    Ok(all)
}

struct Walk<'a> {
    repo: &'a Repo,
    index: &'a State,
    pathspec: &'a Pathspec,
    sees_files: bool,
    /// Read when the first unknown name is met.
    rules: OnceLock<Result<Stack>>,
    ignore_case: bool,
    precompose: bool,
    symlinks: bool,
    executable_bit: bool,
    stat: entry::stat::Options,
    untracked: bool,
    /// In a sparse checkout, a file that should be absent counts again if it is present.
    sparse: bool,
    /// Where the repository itself is, if that is inside the working tree.
    git_dir: Option<Vec<u8>>,
}

struct Folder<'a> {
    path: Vec<u8>,
    entries: &'a [gix::index::Entry],
}

#[derive(Default)]
struct Worker {
    found: Findings,
    rules: Option<Stack>,
}

impl<'a> Walk<'a> {
    fn visit(&self, folder: Folder<'a>, worker: &mut Worker, more: &mut Vec<Folder<'a>>) {
        let place = self.repo.root().join(folder.path.to_path_lossy());
        let listing = fs::read_dir(&place);
        // Where a listing cannot settle that a name is absent, ask for the name itself.
        let ask_by_name = listing.is_err() || self.ignore_case;
        let matters = |item: &DirEntry| {
            let is_folder = || item.file_type().is_ok_and(|kind| kind.is_dir());
            self.sees_files || is_folder() || item.file_name() == ".git"
        };
        let listing: Vec<(Vec<u8>, DirEntry)> = listing
            .into_iter()
            .flatten()
            .flatten()
            .filter(matters)
            .map(|item| (self.name_of(&item), item))
            .collect();
        let depth = folder.path.len();
        let is_nested = depth > 0
            && folder.entries.is_empty()
            && listing.iter().any(|(name, _)| name == b".git");
        if is_nested && self.repo.nested(place.components().as_path()).is_some() {
            let version = Version { mode: Mode::Submodule, id: None, stamp: None };
            return worker.found.pairs.push(untracked(&folder.path[..depth - 1], version));
        }

        let children: Vec<Child> = children(self.index, folder.entries, depth).collect();
        let mut seen = vec![false; children.len()];
        let position =
            |name: &[u8]| children.binary_search_by(|child| child.path[depth..].cmp(name)).ok();
        for (mut name, item) in listing {
            let Ok(kind) = item.file_type() else { continue };
            worker.found.saw_attributes |= name.eq_ignore_ascii_case(b".gitattributes");
            if let Some(at) = position(&name) {
                seen[at] = true;
                self.check(children[at], item.metadata(), &mut worker.found);
                if !kind.is_dir() || children[at].entry().mode.is_submodule() {
                    continue;
                }
            }
            name.extend(kind.is_dir().then_some(b'/'));
            let path = [&folder.path[..], &name].concat();
            let tracked = position(&name).filter(|_| kind.is_dir());
            if let Some(at) = tracked {
                seen[at] = true;
            }
            if kind.is_dir() && !self.pathspec.reaches(&path) {
                continue;
            } else if let Some(at) = tracked {
                more.push(Folder { path, entries: children[at].entries });
            } else if !self.wants(path.strip_suffix(b"/").unwrap_or(&path), kind.is_dir(), worker) {
                continue;
            } else if kind.is_dir() {
                more.push(Folder { path, entries: &[] });
            } else if let Some(version) =
                item.metadata().ok().and_then(|found| self.version(&found, None))
            {
                worker.found.pairs.push(untracked(&path, version));
            }
        }
        for (child, _) in children.iter().zip(seen).filter(|(_, seen)| self.sees_files && !seen) {
            self.check_unlisted(*child, ask_by_name, &mut worker.found);
        }
        worker.found.folders.push(folder.path);
    }

    fn check_unlisted(&self, child: Child, ask_by_name: bool, found: &mut Findings) {
        let metadata = match child.path.strip_suffix(b"/").unwrap_or(child.path) {
            path if ask_by_name => self.repo.root().join(path.to_path_lossy()).symlink_metadata(),
            _ => Err(io::ErrorKind::NotFound.into()),
        };
        if !child.is_folder() {
            self.check(child, metadata, found);
        } else if child.collapsed(self.index).is_none() && self.pathspec.reaches(child.path) {
            let may_exist =
                metadata.map_or_else(|error| !is_absence(&error), |found| found.is_dir());
            child
                .children(self.index)
                .for_each(|inner| self.check_unlisted(inner, may_exist, found));
        }
    }

    /// Records a tracked file unless the index vouches for it.
    fn check(&self, file: Child, metadata: io::Result<Metadata>, found: &mut Findings) {
        let entry = file.entry();
        let skipped =
            entry.flags.contains(Flags::SKIP_WORKTREE) && !(self.sparse && metadata.is_ok());
        if skipped || entry.flags.contains(Flags::ASSUME_VALID) {
            return;
        }
        let indexed = Version::indexed(entry);
        let new = match metadata {
            Ok(metadata) => self.version(&metadata, Some(indexed.mode)),
            Err(error) if is_absence(&error) => None,
            // Reading it will give the reason.
            Err(_) => Some(Version { id: None, ..indexed }),
        };
        let (old, conflicted) = (file.staged(), file.is_conflicted());
        let stamp = new.and_then(|new| new.stamp).filter(|_| old.is_some() && !conflicted);
        let same_content =
            stamp.is_some_and(|stamp| stamp.vouches_for(entry, self.index, self.stat));
        if same_content && new.is_some_and(|new| new.mode == indexed.mode) {
            return;
        }
        let mut pair = Pair::new(file.path, old, new);
        pair.indexed = old.map(|_| (entry.id, entry.stat.size));
        if conflicted {
            pair.standing = Standing::Conflicted;
        }
        found.pairs.push(pair);
    }

    /// What git would store for something on disk, given the mode that it has in the index.
    fn version(&self, metadata: &Metadata, indexed: Option<Mode>) -> Option<Version> {
        let stamp = Stamp::of(metadata);
        let mode = match indexed {
            Some(Mode::Submodule) if metadata.is_dir() => {
                return Some(Version { mode: Mode::Submodule, id: None, stamp: None });
            }
            _ if metadata.is_symlink() => Mode::Symlink,
            _ if !metadata.is_file() => return None,
            Some(Mode::Symlink) if !self.symlinks => Mode::Symlink,
            Some(Mode::Executable) if !self.executable_bit => Mode::Executable,
            _ if stamp.executable && self.executable_bit => Mode::Executable,
            _ => Mode::File,
        };
        Some(Version { mode, id: None, stamp: Some(stamp) })
    }

    /// Whether a path that the index does not know belongs to the change.
    fn wants(&self, path: &[u8], is_folder: bool, worker: &mut Worker) -> bool {
        let name = path.rsplit_str("/").next().unwrap_or(path);
        if !self.untracked
            || name.eq_ignore_ascii_case(b".git")
            || self.git_dir.as_deref() == Some(path)
        {
            return false;
        }
        if worker.rules.is_none() {
            let shared = self.rules.get_or_init(|| ignore_rules(&self.repo.gix(), self.index));
            worker.rules = shared.as_ref().ok().cloned();
        }
        worker.rules.as_mut().is_some_and(|rules| !is_ignored(self.repo, rules, path, is_folder))
    }

    fn name_of(&self, item: &DirEntry) -> Vec<u8> {
        let mut name = item.file_name();
        if self.precompose {
            name = gix::utils::str::precompose_os_string(name.into()).into_owned();
        }
        name.into_encoded_bytes()
    }
}

fn untracked(path: &[u8], version: Version) -> Pair {
    Pair { standing: Standing::Untracked, ..Pair::new(path, None, Some(version)) }
}

fn is_untracked(pair: &Pair) -> bool {
    pair.standing == Standing::Untracked
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
