//! Compares a tree with another tree or the index, without opening folders that are the same.

use std::{cmp::Ordering, collections::HashSet};

use gix::{
    ObjectId,
    index::{State, entry, extension::Tree as CacheTree},
    objs::{TreeRef, tree::EntryRef},
};

use super::{
    Repo,
    error::{Context, GitError, Result},
    index::Child,
    pair::{Pair, Standing, Version, merge},
    pathspec::Pathspec,
};

/// Keeps a crafted tree from exhausting the stack. No file system holds a path so long.
const MAX_PATH_BYTES: usize = 2048;

/// The files that differ, sorted by path. A missing tree is an empty one.
pub fn trees(
    repo: &Repo,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
    pathspec: &Pathspec,
) -> Result<Vec<Pair>> {
    let mut comparison = Comparison { repo, pathspec, pairs: Vec::new() };
    comparison.trees(b"", old, new)?;
    Ok(comparison.pairs)
}

/// The files that differ or are in conflict, sorted by path.
pub fn tree_with_index(
    repo: &Repo,
    tree: Option<ObjectId>,
    index: &State,
    pathspec: &Pathspec,
) -> Result<Vec<Pair>> {
    let mut comparison = Comparison { repo, pathspec, pairs: Vec::new() };
    comparison.index(tree, index, Child::top(index), index.tree())?;
    Ok(comparison.pairs)
}

/// An index of just the `.gitattributes` files in `tree` that can apply to `pairs`.
pub fn rules(repo: &Repo, tree: Option<ObjectId>, pairs: &[Pair]) -> Result<State> {
    let folders: HashSet<&[u8]> = (pairs.iter().map(|pair| pair.path.as_bytes()))
        .flat_map(|path| memchr::memchr_iter(b'/', path).map(|slash| &path[..=slash]))
        .collect();
    let (mut rules, mut pending) = (State::new(repo.gix().object_hash()), vec![(Vec::new(), tree)]);
    while let Some((folder, tree)) = pending.pop() {
        let bytes = tree.map_or(Ok(Vec::new()), |tree| repo.object(tree))?;
        let matters = |it: &EntryRef| it.mode.is_tree() || it.filename == ".gitattributes";
        for found in parse(tree, &bytes)?.into_iter().filter(matters) {
            let path = path_of(&folder, &found);
            if found.mode.is_blob() {
                let (flags, mode) = (entry::Flags::empty(), entry::Mode::FILE);
                let path = path.as_slice().into();
                rules.dangerously_push_entry(Default::default(), id(found), flags, mode, path);
            } else if folders.contains(&path[..]) {
                pending.push((path, Some(id(found))));
            }
        }
    }
    rules.sort_entries();
    Ok(rules)
}

struct Comparison<'a> {
    repo: &'a Repo,
    pathspec: &'a Pathspec,
    pairs: Vec<Pair>,
}

impl Comparison<'_> {
    fn trees(&mut self, folder: &[u8], old: Option<ObjectId>, new: Option<ObjectId>) -> Result<()> {
        if old == new || !self.pathspec.reaches(folder) {
            return Ok(());
        }
        let (old_bytes, new_bytes) = (self.read(folder, old)?, self.read(folder, new)?);
        let order = |a: &EntryRef, b: &EntryRef| sort_key(a).cmp(sort_key(b));
        for (old, new) in merge(parse(old, &old_bytes)?, parse(new, &new_bytes)?, order) {
            let Some(either) = old.or(new).filter(|_| old != new) else { continue };
            let path = path_of(folder, &either);
            if either.mode.is_tree() {
                self.trees(&path, old.map(id), new.map(id))?;
            } else if old.map(version) != new.map(version) {
                self.pairs.push(Pair::new(&path, old.map(version), new.map(version)));
            }
        }
        Ok(())
    }

    fn index(
        &mut self,
        tree: Option<ObjectId>,
        index: &State,
        folder: Child,
        cached: Option<&CacheTree>,
    ) -> Result<()> {
        if let Some(collapsed) = folder.collapsed(index) {
            return self.trees(folder.path, tree, Some(collapsed.id));
        }
        let unchanged =
            cached.is_some_and(|cached| cached.num_entries.is_some() && Some(cached.id) == tree);
        if unchanged || !self.pathspec.reaches(folder.path) {
            return Ok(());
        }
        let (bytes, depth) = (self.read(folder.path, tree)?, folder.path.len());
        let order =
            |old: &EntryRef, new: &Child| -> Ordering { sort_key(old).cmp(&new.path[depth..]) };
        for (old, new) in merge(parse(tree, &bytes)?, folder.children(index), order) {
            match (old, new) {
                (_, Some(new)) if new.is_folder() => {
                    let name = &new.path[depth..new.path.len() - 1];
                    let mut siblings = cached.into_iter().flat_map(|cached| &cached.children);
                    self.index(old.map(id), index, new, siblings.find(|tree| *tree.name == *name))?;
                }
                (_, Some(new)) if new.is_conflicted() => {
                    let pair = Pair::new(new.path, old.map(version), new.staged());
                    self.pairs.push(Pair { standing: Standing::Conflicted, ..pair });
                }
                (_, Some(new)) if old.map(version) != new.staged() => {
                    self.pairs.push(Pair::new(new.path, old.map(version), new.staged()));
                }
                (Some(old), None) if old.mode.is_tree() => {
                    self.trees(&path_of(folder.path, &old), Some(id(old)), None)?;
                }
                (Some(old), None) => {
                    self.pairs.push(Pair::new(
                        &path_of(folder.path, &old),
                        Some(version(old)),
                        None,
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read(&self, folder: &[u8], tree: Option<ObjectId>) -> Result<Vec<u8>> {
        if folder.len() > MAX_PATH_BYTES {
            return Err(GitError::failed("read a tree", "its folders are nested too deeply"));
        }
        tree.map_or(Ok(Vec::new()), |tree| self.repo.object(tree))
    }
}

fn parse(tree: Option<ObjectId>, bytes: &[u8]) -> Result<Vec<EntryRef<'_>>> {
    let Some(tree) = tree else { return Ok(Vec::new()) };
    Ok(TreeRef::from_bytes(bytes, tree.kind()).doing(format_args!("read tree {tree}"))?.entries)
}

fn sort_key<'a>(entry: &EntryRef<'a>) -> impl Iterator<Item = &'a u8> + use<'a> {
    entry.filename.iter().chain(entry.mode.is_tree().then_some(&b'/'))
}

fn path_of(folder: &[u8], entry: &EntryRef) -> Vec<u8> {
    folder.iter().chain(sort_key(entry)).copied().collect()
}

fn id(entry: EntryRef) -> ObjectId {
    entry.oid.into()
}

fn version(entry: EntryRef) -> Version {
    Version::stored(entry.mode.kind(), id(entry))
}
