//! Notices the files that a gate rewrites, as `eslint --fix` does.

use std::collections::BTreeMap;

use crate::{
    git::Repo,
    model::{MarkKey, RepoPath, Scope, Status},
    worktree,
};

/// A hash of each file with uncommitted changes, and whether git tracks it.
pub(super) struct Uncommitted(BTreeMap<RepoPath, (MarkKey, bool)>);

impl Uncommitted {
    pub fn now(repo: &Repo) -> Option<Self> {
        let diff = repo.open(&Scope::Uncommitted.into()).ok()?;
        let files = diff.files.iter().map(|file| {
            let bytes = worktree::read(repo.root(), &file.path).ok().flatten().unwrap_or_default();
            (file.path.clone(), (MarkKey::of(&[&bytes]), file.status != Status::Untracked))
        });
        Some(Self(files.collect()))
    }

    /// Leaves out new files, since those are a gate's own output.
    pub fn changed_since(&self, before: &Self) -> Vec<String> {
        let edited =
            before.0.iter().filter(|(path, was)| self.0.get(path).map(|it| it.0) != Some(was.0));
        let begun = self.0.iter().filter(|(path, now)| now.1 && !before.0.contains_key(path));
        edited.chain(begun).map(|(path, _)| path.to_string()).collect()
    }
}
