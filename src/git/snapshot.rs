//! Every regular file of one revision, for reading from many threads.

use std::{
    borrow::Cow,
    io,
    sync::{
        Arc, Once, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use gix::{ObjectId, index::entry::Flags};

use super::{
    Repo,
    changes::Changes,
    error::{GitError, Result},
    pair::is_regular,
    pathspec::Pathspec,
};
use crate::{
    config::FileSource,
    model::{MAX_TEXT_BYTES, RepoPath, Revision},
    worktree,
};

/// A lookup outside a commit reads the whole index, so more than a few cost as much as a listing.
const LOOKUPS_IN_INDEX: usize = 4;

/// Holds no links, submodules or ignored files, and nothing of `.git`. It lists only as much of the
/// revision as is asked for, since most readers want a few files of very many.
#[derive(Clone)]
pub struct Snapshot(Arc<Shared>);

struct Shared {
    repo: Repo,
    revision: Revision,
    lookups: AtomicUsize,
    whole: OnceLock<Result<Listing, String>>,
    prefetched: Once,
}

#[derive(Clone)]
struct Listing {
    paths: Vec<RepoPath>,
    /// One for each path.
    sources: Vec<Source>,
}

#[derive(Clone, Copy)]
enum Source {
    Blob(ObjectId),
    Disk,
}

impl Repo {
    pub fn snapshot(&self, revision: &Revision) -> Result<Snapshot> {
        if *revision == Revision::Patch {
            return Err(GitError::Refused("a patch holds only parts of files".into()));
        }
        // A commit that is missing must not pass for one with no files.
        self.tree_of(revision)?.map(|tree| self.object(tree)).transpose()?;
        Ok(Snapshot(Arc::new(Shared {
            repo: self.clone(),
            revision: revision.clone(),
            lookups: AtomicUsize::new(0),
            whole: OnceLock::new(),
            prefetched: Once::new(),
        })))
    }
}

impl Shared {
    fn whole(&self) -> Result<&Listing> {
        let list = || self.list(Pathspec::Everything).map_err(|error| error.to_string());
        self.whole.get_or_init(list).as_ref().map_err(|why| GitError::Refused(why.clone()))
    }

    /// Has at least the paths that begin with `start`.
    fn listing(&self, start: &[u8]) -> Result<Cow<'_, Listing>> {
        let is_cheap = matches!(self.revision, Revision::Commit(_))
            || self.lookups.fetch_add(1, Ordering::Relaxed) < LOOKUPS_IN_INDEX;
        match is_cheap && self.whole.get().is_none() {
            true => self.list(Pathspec::Starting(start.to_vec())).map(Cow::Owned),
            false => self.whole().map(Cow::Borrowed),
        }
    }

    fn list(&self, pathspec: Pathspec) -> Result<Listing> {
        let Self { repo, revision, .. } = self;
        let Changes { pairs, checkout, .. } =
            Changes::suspected(repo, &Revision::Empty, revision, pathspec)?;
        // Where git is told not to look at a file, the copy on disk often holds local passwords.
        let is_watched = |path: &RepoPath| {
            let entry = checkout.index.entry_by_path(path.as_bytes().into());
            entry.is_some_and(|entry| {
                !entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
            })
        };
        let files = pairs.into_iter().filter_map(|pair| {
            let source = match pair.new.filter(|file| is_regular(file.mode))?.id {
                Some(id) if *revision != Revision::Worktree || !is_watched(&pair.path) => {
                    Source::Blob(id)
                }
                _ => Source::Disk,
            };
            Some((pair.path, source))
        });
        let (paths, sources) = files.unzip();
        Ok(Listing { paths, sources })
    }
}

impl Snapshot {
    /// Sorted.
    pub fn paths(&self) -> Result<&[RepoPath]> {
        Ok(&self.0.whole()?.paths)
    }

    pub fn read(&self, path: &RepoPath) -> Result<Vec<u8>> {
        let absent = || GitError::Refused(format!("there is no file {path} in this revision"));
        self.find(path)?.ok_or_else(absent)
    }

    /// None if the revision has no such file.
    pub fn find(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let (Shared { repo, prefetched, .. }, listing) =
            (&*self.0, self.0.listing(path.as_bytes())?);
        match listing.paths.binary_search(path).ok().map(|at| listing.sources[at]) {
            None => Ok(None),
            Some(Source::Disk) => worktree::read(repo.root(), path)
                .map_err(|error| GitError::Refused(error.to_string())),
            Some(Source::Blob(id)) => {
                let size = repo.local_size(id)?.map_or_else(
                    || {
                        // One missing blob of a partial clone foretells others.
                        prefetched.call_once(|| {
                            let sources = self.0.whole().into_iter().flat_map(|it| &it.sources);
                            drop(repo.prefetch(sources.filter_map(Source::blob)))
                        });
                        repo.object_size(id)
                    },
                    Ok,
                )?;
                if size > MAX_TEXT_BYTES {
                    return Err(GitError::Refused(
                        worktree::ApplyError::TooLarge(path.clone()).to_string(),
                    ));
                }
                repo.object(id).map(Some)
            }
        }
    }
}

impl FileSource for Snapshot {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.find(&path.into()).map_err(io::Error::other)
    }

    fn list(&self, dir: &str) -> Vec<String> {
        let prefix = match dir.trim_end_matches('/') {
            "" | "." => String::new(),
            dir => format!("{dir}/"),
        };
        let listing = self.0.listing(prefix.as_bytes()).inspect_err(|it| tracing::warn!("{it}"));
        let Ok(listing) = listing else { return Vec::new() };
        let first = listing.paths.partition_point(|path| path.as_bytes() < prefix.as_bytes());
        let inside = listing.paths[first..]
            .iter()
            .take_while(|path| path.as_bytes().starts_with(prefix.as_bytes()));
        inside.map(RepoPath::to_string).collect()
    }
}

impl Source {
    fn blob(&self) -> Option<ObjectId> {
        if let Self::Blob(id) = self { Some(*id) } else { None }
    }
}
