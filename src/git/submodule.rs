//! The state of a repository inside the working tree.

use gix::submodule::config::Ignore;

use super::{
    Repo,
    changes::Changes,
    pair::{Pair, Standing, Version},
    refs::revision,
};
use crate::model::{RepoPath, Revision};

/// Fills in the commit that the submodule is at, and whether it has uncommitted work.
pub fn inspect(repo: &Repo, pair: &mut Pair) {
    let ignore = ignore_setting(repo, &pair.path).unwrap_or_default();
    let inner =
        repo.nested(&repo.root().join(pair.path.to_path())).filter(|_| ignore != Ignore::All);
    let head = inner.as_ref().and_then(|inner| inner.head().ok().flatten());
    // One that is not checked out is as the index says.
    let id = head.or(pair.indexed.map(|(id, _)| id));
    pair.new = pair.new.map(|new| Version { id, ..new });
    let Some(inner) =
        inner.filter(|_| pair.standing == Standing::Tracked && ignore != Ignore::Dirty)
    else {
        return;
    };
    let counts =
        |change: &Pair| ignore != Ignore::Untracked || change.standing != Standing::Untracked;
    let head = revision(head);
    let changes = Changes::between(&inner, &head, &Revision::Worktree, &[]);
    if changes.is_ok_and(|changes| changes.staged || changes.pairs.iter().any(counts)) {
        pair.standing = Standing::Dirty;
    }
}

fn ignore_setting(repo: &Repo, path: &RepoPath) -> Option<Ignore> {
    let local = repo.gix();
    let own = || {
        let modules = local.modules().ok()??;
        modules.ignore(modules.name_by_path(path.as_bytes().into()).ok()??).ok()?
    };
    let general = || {
        Ignore::try_from(
            local.config_snapshot().string("diff.ignoreSubmodules")?.as_ref() as &bstr::BStr
        )
        .ok()
    };
    own().or_else(general)
}
