//! Lists the files that differ between two revisions.

use gix::{ObjectId, index::State};

use super::{
    Repo,
    attributes::Conversion,
    checkout::Checkout,
    compare,
    error::Result,
    pair::{Pair, Standing, Version, is_regular, merge, same_type},
    parallel::{both, drain, threads_for},
    pathspec::Pathspec,
    renames, submodule,
    walk::walk,
};
use crate::model::{MAX_TEXT_BYTES, Mode, Revision};

/// The number of files to look into that repays starting a thread.
const FILES_PER_THREAD: usize = 48;

pub struct Changes {
    /// Sorted by path.
    pub pairs: Vec<Pair>,
    pub checkout: Checkout,
    /// Whether the index differs from the old revision, whatever the working tree does.
    pub staged: bool,
}

impl Changes {
    /// What differs between `old` and `new`, with renames.
    pub fn between(
        repo: &Repo,
        old: &Revision,
        new: &Revision,
        patterns: &[String],
    ) -> Result<Self> {
        let mut changes = Self::suspected(repo, old, new, Pathspec::in_repo(patterns, repo)?)?;
        // A file that cannot be fetched says so when it is loaded.
        repo.prefetch(changes.pairs.iter().flat_map(Pair::blobs)).ok();
        changes.settle();
        renames::detect(&mut changes.pairs, &changes.checkout);
        Ok(changes)
    }

    /// What may differ, judging by ids and timestamps alone.
    pub fn suspected(
        repo: &Repo,
        old: &Revision,
        new: &Revision,
        mut pathspec: Pathspec,
    ) -> Result<Self> {
        let index = match new {
            Revision::Index | Revision::Worktree => repo.index()?,
            _ => State::new(repo.gix().object_hash()),
        };
        let stored = || match (old, new) {
            (Revision::Index, _) => Ok(Vec::new()),
            (_, Revision::Index | Revision::Worktree) => {
                compare::tree_with_index(repo, repo.tree_of(old)?, &index, &pathspec)
            }
            _ => compare::trees(repo, repo.tree_of(old)?, repo.tree_of(new)?, &pathspec),
        };
        let (mut pairs, staged, attributes_on_disk) = if *new == Revision::Worktree {
            let (on_disk, stored) = both(|| walk(repo, &index, &pathspec), stored);
            let (on_disk, stored) = (on_disk?, stored?);
            let staged = !stored.is_empty();
            (chain(stored, on_disk.pairs), staged, on_disk.saw_attributes)
        } else {
            (stored()?, false, true)
        };
        let checkout = Checkout::new(repo, index, attributes_on_disk)?;
        pairs.retain(|pair| {
            let is_submodule =
                pair.new.or(pair.old).is_some_and(|side| side.mode == Mode::Submodule);
            pathspec.selects(&pair.path, is_submodule, |wanted| {
                checkout.with_attributes(|attributes| attributes.fill(repo, &pair.path, wanted))
            })
        });
        Ok(Self { pairs, checkout, staged })
    }

    /// Reads the files that sizes alone cannot tell apart, and drops those that are unchanged.
    fn settle(&mut self) {
        let checkout = &self.checkout;
        let is_unread = |pair: &Pair| pair.new.is_some_and(|new| new.id.is_none());
        let unread = self.pairs.iter().filter(|pair| is_unread(pair)).count();
        // Neighbours share their attributes, so a thread takes a run of them.
        let runs = self.pairs.chunks_mut((unread / 64).clamp(1, 32)).rev().collect();
        drain(runs, threads_for(unread, FILES_PER_THREAD), |run: &mut [Pair], (): &mut (), _| {
            run.iter_mut().filter(|pair| is_unread(pair)).for_each(|pair| identify(pair, checkout));
        });
        self.pairs.retain(Pair::differs);
    }
}

/// Joins the step from a tree to the index with the step from there to the disk.
fn chain(staged: Vec<Pair>, unstaged: Vec<Pair>) -> Vec<Pair> {
    if staged.is_empty() {
        return unstaged;
    }
    let steps = merge(staged, unstaged, |a, b| a.path.cmp(&b.path));
    let joined = steps.filter_map(|steps| match steps {
        (Some(first), Some(second)) => Some(Pair { old: first.old, ..second }),
        (first, second) => first.or(second),
    });
    joined.collect()
}

/// Gives what is on disk an id, if git already has that content.
fn identify(pair: &mut Pair, checkout: &Checkout) {
    let Some(new) = pair.new else { return };
    if new.mode == Mode::Submodule {
        submodule::inspect(&checkout.repo, pair);
    } else if let Some(conversion) = doubt(pair, new, checkout) {
        pair.new = Some(Version { id: stored_id(pair, new, conversion, checkout), ..new });
    }
}

/// If the file may equal one of its [`rivals`], how it must be converted to tell.
fn doubt(pair: &Pair, new: Version, checkout: &Checkout) -> Option<Conversion> {
    let size = new.stamp?.size;
    let (indexed, committed) = rivals(pair, new);
    indexed.or(committed)?;
    let conversion = if is_regular(new.mode) {
        checkout.traits(&pair.path).conversion
    } else {
        Conversion::None
    };
    let has_size = |id| checkout.repo.object_size(id).ok().is_none_or(|stored| stored == size);
    let (converts, recorded) = (conversion != Conversion::None, pair.indexed.map(|(_, size)| size));
    let fits_index = match recorded {
        // The index has no size for a file that git was unsure of, or has not yet looked at.
        Some(0) => converts || indexed.is_some_and(has_size),
        _ => recorded == Some(size as u32),
    };
    let may_match =
        fits_index || (converts && size <= MAX_TEXT_BYTES) || committed.is_some_and(has_size);
    may_match.then_some(conversion)
}

/// The blobs that the file may equal: the one in the index and, if that is another, the old one.
fn rivals(pair: &Pair, new: Version) -> (Option<ObjectId>, Option<ObjectId>) {
    let indexed = pair.indexed.map(|(id, _)| id).filter(|_| pair.standing != Standing::Untracked);
    let old = pair.old.filter(|old| same_type(old.mode, new.mode)).and_then(|old| old.id);
    (indexed, old.filter(|old| Some(*old) != indexed))
}

/// The id of the file on disk, if it equals one of its [`rivals`].
fn stored_id(
    pair: &Pair,
    new: Version,
    conversion: Conversion,
    checkout: &Checkout,
) -> Option<ObjectId> {
    let (indexed, committed) = rivals(pair, new);
    let mut rivals = indexed.into_iter().chain(committed);
    let id = match checkout.read(&pair.path, new.mode, conversion).ok()? {
        Ok(blob) => {
            let fits = |id| {
                checkout.repo.object_size(id).ok().is_none_or(|size| size == blob.len() as u64)
            };
            (conversion == Conversion::None || rivals.clone().any(fits))
                .then(|| checkout.hash(&blob))?
        }
        Err(_too_large) => checkout.hash_large(&pair.path, conversion),
    };
    id.ok().filter(|id| rivals.any(|rival| rival == *id))
}
