//! Questions about commits that a forge has named by their full ids.

use gix::{ObjectId, objs::Exists};

use super::{Repo, repo::run};
use crate::model::{MAX_TEXT_BYTES, RepoPath};

impl Repo {
    /// Fetches nothing, even in a partial clone.
    pub fn has_commit(&self, commit: &str) -> bool {
        self.id(commit).is_some_and(|id| self.gix().objects.exists(&id))
    }

    /// Whether `older` is `newer` or leads to it, through commits that are all here.
    pub fn leads_to(&self, older: &str, newer: &str) -> bool {
        let ids = self.id(older).zip(self.id(newer));
        ids.is_some_and(|(old, new)| self.has_commit(older) && self.is_ancestor(old, new))
    }

    /// None if they have none, or if a shallow history may hide a later one.
    pub fn certain_merge_base(&self, one: &str, other: &str) -> Option<String> {
        let base = self.merge_base(self.id(one)?, self.id(other)?).ok()??.to_string();
        let is_cut_short = || {
            let mut ends = self.git(&["rev-list", "--max-parents=0", one, other, "--not", &base]);
            !run(&mut ends, b"", "list commits").is_ok_and(|ends| ends.is_empty())
        };
        (!self.is_shallow() || !is_cut_short()).then_some(base)
    }

    /// A file as it is in a commit, unless it is too large to show.
    pub fn file_at(&self, commit: &str, path: &RepoPath) -> Option<Vec<u8>> {
        let local = self.gix();
        let tree = local.find_commit(self.id(commit)?).ok()?.tree().ok()?;
        let entry = tree.lookup_entry_by_path(path.to_path()).ok()??;
        let id = entry.mode().is_blob_or_symlink().then(|| entry.object_id())?;
        (self.object_size(id).ok()? <= MAX_TEXT_BYTES).then(|| self.object(id).ok())?
    }

    fn id(&self, commit: &str) -> Option<ObjectId> {
        ObjectId::from_hex(commit.as_bytes())
            .ok()
            .filter(|id| id.kind() == self.gix().object_hash())
    }
}
