//! Names and the commits that they stand for. gix cannot read a reftable, so there `git` answers.

use bstr::ByteSlice;
use gix::{ObjectId, objs::CommitRefIter, refs::FullName, remote::Direction};

use super::{
    Repo,
    error::{Context, GitError, Result},
    repo::run,
};
use crate::model::Revision;

impl Repo {
    /// The commit that `name` stands for, in any of the forms that `git rev-parse` knows.
    pub fn resolve(&self, name: &str) -> Result<Revision> {
        self.commit_named(name).map(revision)
    }

    pub(super) fn commit_named(&self, name: &str) -> Result<ObjectId> {
        let local = self.gix();
        let by_gix =
            || Some(local.rev_parse_single(name).ok()?.object().ok()?.peel_to_commit().ok()?.id);
        // Git knows a few more forms, such as `:/regular expression`, which take no suffix.
        let by_git = || self.id_by_git(&format!("{}^{{commit}}", self.id_by_git(name)?));
        let found = if self.has_reftable() { None } else { by_gix() };
        found.or_else(by_git).ok_or_else(|| GitError::UnknownRevision(name.to_owned()))
    }

    /// None before the first commit.
    pub(super) fn head(&self) -> Result<Option<ObjectId>> {
        if self.has_reftable() {
            let found = run(
                &mut self.git(&["rev-list", "--ignore-missing", "-1", "HEAD", "--"]),
                b"",
                "read HEAD",
            )?;
            return Ok(ObjectId::from_hex(found.trim()).ok());
        }
        Ok(self.gix().head().doing("read HEAD")?.id().map(gix::Id::detach))
    }

    /// The commit of a reference such as `refs/heads/main`, if that exists.
    pub(super) fn reference(&self, full_name: &str) -> Option<ObjectId> {
        if self.has_reftable() {
            return self.id_by_git(full_name);
        }
        Some(self.gix().try_find_reference(full_name).ok()??.peel_to_id().ok()?.detach())
    }

    /// The full name that a symbolic reference such as `HEAD` points to.
    pub(super) fn referent(&self, full_name: &str) -> Option<String> {
        if self.has_reftable() {
            return self.answer(&["symbolic-ref", "--quiet", "--", full_name]);
        }
        let local = self.gix();
        let reference = local.try_find_reference(full_name).ok()??;
        Some(reference.target().try_name()?.as_bstr().to_string())
    }

    /// The full name of the branch that a local branch follows.
    pub(super) fn upstream(&self, branch: &str) -> Option<String> {
        let (local, name) = (self.gix(), FullName::try_from(format!("refs/heads/{branch}")).ok()?);
        let follows_local =
            local.config_snapshot().string(format!("branch.{branch}.remote").as_str())? == ".";
        let upstream = if follows_local {
            local.branch_remote_ref_name(name.as_ref(), Direction::Fetch)
        } else {
            local.branch_remote_tracking_ref_name(name.as_ref(), Direction::Fetch)
        };
        Some(upstream?.ok()?.as_bstr().to_string())
    }

    /// The root tree of a commit; nothing else has one.
    pub(super) fn tree_of(&self, revision: &Revision) -> Result<Option<ObjectId>> {
        let Some(id) = commit_of(revision) else { return Ok(None) };
        let tree = CommitRefIter::from_bytes(&self.object(id)?, id.kind()).tree_id();
        tree.map(Some).doing(format_args!("read commit {id}"))
    }

    pub(super) fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        let local = self.gix();
        Ok(local.merge_base(one, other).doing("find a merge base")?.map(gix::Id::detach))
    }

    pub(super) fn is_ancestor(&self, older: ObjectId, newer: ObjectId) -> bool {
        self.merge_base(older, newer).is_ok_and(|base| base == Some(older))
    }

    fn has_reftable(&self) -> bool {
        self.gix()
            .config_snapshot()
            .string("extensions.refStorage")
            .is_some_and(|format| format != "files")
    }

    fn id_by_git(&self, name: &str) -> Option<ObjectId> {
        let id = self.answer(&["rev-parse", "--verify", "--quiet", "--end-of-options", name])?;
        ObjectId::from_hex(id.as_bytes()).ok()
    }

    fn answer(&self, question: &[&str]) -> Option<String> {
        let output = run(&mut self.git(question), b"", "read a reference").ok()?;
        Some(output.trim().to_str_lossy().into_owned())
    }
}

pub fn revision(commit: impl Into<Option<ObjectId>>) -> Revision {
    commit.into().map_or(Revision::Empty, |id| Revision::Commit(id.to_string()))
}

pub fn commit_of(revision: &Revision) -> Option<ObjectId> {
    let Revision::Commit(id) = revision else { return None };
    ObjectId::from_hex(id.as_bytes()).ok()
}

/// `main` for `refs/heads/main`, and `origin/main` for `refs/remotes/origin/main`.
pub fn short_name(full_name: &str) -> &str {
    let short =
        ["refs/heads/", "refs/remotes/"].iter().find_map(|prefix| full_name.strip_prefix(prefix));
    short.unwrap_or(full_name)
}
