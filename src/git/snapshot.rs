//! Every regular file of one revision, for reading from many threads.

use std::{
    io,
    sync::{Arc, Once},
};

use gix::{ObjectId, index::entry::Flags};

use super::{
    Repo,
    changes::Changes,
    error::{GitError, Result},
    pair::is_regular,
};
use crate::{
    config::FileSource,
    model::{MAX_TEXT_BYTES, RepoPath, Revision},
    worktree,
};

/// Holds no links, submodules or ignored files, and nothing of `.git`.
#[derive(Clone)]
pub struct Snapshot(Arc<Listing>);

struct Listing {
    repo: Repo,
    paths: Vec<RepoPath>,
    /// One for each path.
    sources: Vec<Source>,
    prefetched: Once,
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
        let Changes { pairs, checkout, .. } =
            Changes::suspected(self, &Revision::Empty, revision, &[])?;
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
        Ok(Snapshot(Arc::new(Listing {
            repo: self.clone(),
            paths,
            sources,
            prefetched: Once::new(),
        })))
    }
}

impl Snapshot {
    /// Sorted.
    pub fn paths(&self) -> &[RepoPath] {
        &self.0.paths
    }

    pub fn read(&self, path: &RepoPath) -> Result<Vec<u8>> {
        let absent = || GitError::Refused(format!("there is no file {path} in this revision"));
        self.find(path)?.ok_or_else(absent)
    }

    fn find(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let Listing { repo, sources, prefetched, .. } = &*self.0;
        match self.source(path) {
            None => Ok(None),
            Some(Source::Disk) => worktree::read(repo.root(), path)
                .map_err(|error| GitError::Refused(error.to_string())),
            Some(Source::Blob(id)) => {
                let size = repo.local_size(id)?.map_or_else(
                    || {
                        // One missing blob of a partial clone foretells others.
                        prefetched.call_once(|| {
                            drop(repo.prefetch(sources.iter().filter_map(Source::blob)))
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

    fn source(&self, path: &RepoPath) -> Option<Source> {
        self.0.paths.binary_search(path).ok().map(|at| self.0.sources[at])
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
        let first = self.0.paths.partition_point(|path| path.as_bytes() < prefix.as_bytes());
        let inside = self.0.paths[first..]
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
