//! Works out where the current branch began, when the user has not said.

use gix::ObjectId;

use super::{Repo, error::Result, refs::short_name};

/// Tried in order when no remote names its default branch.
const USUAL_TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

pub struct Base {
    /// As people write it: `origin/main`.
    pub name: String,
    pub merge_base: ObjectId,
}

impl Repo {
    /// The branch that the checked-out one has commits beyond, as people write it.
    pub fn base_name(&self) -> Result<Option<String>> {
        let base = self.head()?.map(|head| self.base(head)).transpose()?;
        Ok(base.flatten().map(|base| base.name))
    }

    /// What `head` has commits beyond: its trunk, else its upstream.
    pub(super) fn base(&self, head: ObjectId) -> Result<Option<Base>> {
        let (branch, remotes) = (self.branch(), self.remote_names());
        let copies = |name: &str| -> Vec<String> {
            let remote = remotes.iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
            [format!("refs/heads/{name}")].into_iter().chain(remote).collect()
        };
        let own = branch.as_deref().map(copies).unwrap_or_default();
        let upstream = branch.as_deref().and_then(|branch| self.upstream(branch));
        let exists = |name: &&str| copies(name).iter().any(|copy| self.reference(copy).is_some());
        let trunk = self.declared_trunk(&remotes).filter(|name| exists(&name.as_str()));
        let trunk = trunk.or_else(|| USUAL_TRUNKS.into_iter().find(exists).map(str::to_owned));

        // Any copy of the trunk may be stale, so the one that shares the most history wins. An
        // upstream of another name is the branch that this one was cut from.
        let mut parents: Vec<String> = upstream.clone().into_iter().collect();
        parents.extend(trunk.as_deref().map(copies).unwrap_or_default());
        parents.retain(|parent| !own.contains(parent));
        let published = upstream.into_iter().chain(own.into_iter().skip(1)).collect();
        for candidates in [parents, published] {
            if let Some(base) =
                self.nearest(candidates, head)?.filter(|base| base.merge_base != head)
            {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    /// The branch that a remote's `HEAD` names.
    fn declared_trunk(&self, remotes: &[String]) -> Option<String> {
        remotes.iter().find_map(|remote| {
            let prefix = format!("refs/remotes/{remote}/");
            Some(self.referent(&format!("{prefix}HEAD"))?.strip_prefix(&prefix)?.to_owned())
        })
    }

    fn nearest(&self, candidates: Vec<String>, head: ObjectId) -> Result<Option<Base>> {
        let mut nearest: Option<Base> = None;
        for full_name in candidates {
            let Some(tip) = self.reference(&full_name) else { continue };
            let Some(merge_base) = self.merge_base(tip, head)? else { continue };
            let beats = |best: &Base| {
                best.merge_base != merge_base && self.is_ancestor(best.merge_base, merge_base)
            };
            if nearest.as_ref().is_none_or(beats) {
                nearest = Some(Base { name: short_name(&full_name).to_owned(), merge_base });
            }
        }
        Ok(nearest)
    }
}
