//! Turns what the user asked for into two revisions, a label and a [`Diff`].

use std::sync::{Arc, atomic::Ordering::Relaxed};

use gix::ObjectId;

use super::{
    Repo,
    changes::Changes,
    checkout::Checkout,
    compare,
    contents::RepoContents,
    error::{Context, GitError, Result},
    open_patch,
    refs::revision,
    walk::hides_untracked,
};
use crate::model::{Diff, Revision, Scope, Target, visible_line};

struct Choice {
    label: String,
    old: Revision,
    new: Revision,
}

impl Repo {
    /// Lists the changed files. With nothing to review there are none, and the label says so.
    pub fn open(&self, target: &Target) -> Result<Diff> {
        self.shared().offline.store(false, Relaxed);
        let choice = match &target.scope {
            Scope::PatchFile(_) | Scope::PatchText(_) => {
                return open_patch(target, &self.shared().env);
            }
            // The engine opens a plan itself. To a run, it stands for the work in hand.
            Scope::Plan { .. } => return self.open_automatically(&Target::default()),
            Scope::Auto | Scope::AutoOrLastCommit => return self.open_automatically(target),
            Scope::Pull(_) => {
                return Err(GitError::Refused("this works on local changes only".into()));
            }
            Scope::Uncommitted => self.uncommitted()?,
            Scope::Staged => Choice::new("staged changes", revision(self.head()?), Revision::Index),
            Scope::Unstaged => Choice::new("unstaged changes", Revision::Index, Revision::Worktree),
            Scope::Since(base) => {
                let old = match self.head()? {
                    None if base == "HEAD" => Revision::Empty,
                    _ => revision(self.fork_point(base, "HEAD")?),
                };
                Choice::new(format!("working tree → {base}"), old, Revision::Worktree)
            }
            Scope::Branch { base, head } => {
                let label = format!("{} → {base}", self.called(head));
                Choice::new(label, revision(self.fork_point(base, head)?), self.resolve(head)?)
            }
            Scope::Between { old, new } => {
                // The empty tree's id is how people ask git for every file.
                let nothing = self.gix().object_hash().empty_tree().to_string();
                let is_nothing = old.len() >= 7 && nothing.starts_with(old.as_str());
                let from = if is_nothing { Revision::Empty } else { self.resolve(old)? };
                Choice::new(format!("{old}..{new}"), from, self.resolve(new)?)
            }
            Scope::Commit(name) => self.one_commit("commit", self.commit_named(name)?)?,
        };
        let changes = choice.changes(self, &target.paths)?;
        Ok(self.diff(target, choice, changes))
    }

    /// The change of a pull request, from one commit to another. Its `.gitattributes` are those
    /// of `old`, whatever is checked out.
    pub fn open_commits(
        &self,
        target: &Target,
        label: String,
        old: &str,
        new: &str,
    ) -> Result<Diff> {
        let choice = Choice::new(label, self.resolve(old)?, self.resolve(new)?);
        let mut changes = choice.changes(self, &target.paths)?;
        let rules = compare::rules(self, self.tree_of(&choice.old)?, &changes.pairs)?;
        changes.checkout = Checkout::new(self, rules, false)?;
        Ok(self.diff(target, choice, changes))
    }

    fn open_automatically(&self, target: &Target) -> Result<Diff> {
        let mut choice = self.uncommitted()?;
        let mut changes = choice.changes(self, &target.paths)?;
        // Paths narrow the choice; they do not make another.
        let dirty_elsewhere =
            || Ok(!target.paths.is_empty() && !choice.changes(self, &[])?.pairs.is_empty());
        if !changes.pairs.is_empty() || dirty_elsewhere()? {
            return Ok(self.diff(target, choice, changes));
        }
        if changes.staged {
            choice.label =
                "no net change: the working tree undoes what is staged (see --staged)".into();
        } else if let Some((committed, scope)) = self.committed_work(&target.scope)? {
            changes = committed.changes(self, &target.paths)?;
            return Ok(self.diff(&Target { scope, ..target.clone() }, committed, changes));
        } else {
            choice.label =
                "nothing to review: no uncommitted changes, and no commits beyond a base branch"
                    .into();
        }
        Ok(self.diff(target, choice, changes))
    }

    fn uncommitted(&self) -> Result<Choice> {
        Ok(Choice::new("uncommitted changes", revision(self.head()?), Revision::Worktree))
    }

    /// What a clean tree shows, and the scope that reopens it. A branch reopens from its base, so
    /// that the next edit joins the branch's changes instead of replacing them.
    fn committed_work(&self, scope: &Scope) -> Result<Option<(Choice, Scope)>> {
        let Some(head) = self.head()? else { return Ok(None) };
        if let Some(base) = self.base(head)? {
            let label = format!("{} → {}", self.called("HEAD"), base.name);
            let choice = Choice::new(label, revision(base.merge_base), revision(head));
            return Ok(Some((choice, Scope::Since(base.name))));
        }
        (*scope == Scope::AutoOrLastCommit)
            .then(|| Ok((self.one_commit("last commit", head)?, scope.clone())))
            .transpose()
    }

    fn one_commit(&self, kind: &str, id: ObjectId) -> Result<Choice> {
        let local = self.gix();
        let commit = local.find_commit(id).doing(format_args!("read commit {id}"))?;
        let subject =
            commit.message().map(|message| message.summary().to_string()).unwrap_or_default();
        let mut label = format!("{kind} {} {}", id.to_hex_with_len(8), visible_line(&subject));
        let mut parent = commit.parent_ids().next().map(gix::Id::detach);
        if parent.take_if(|parent| self.is_shallow() && !local.has_object(parent)).is_some() {
            label += " (every file: this shallow clone lacks its parent)";
        }
        Ok(Choice::new(label, revision(parent), revision(id)))
    }

    fn fork_point(&self, base: &str, head: &str) -> Result<ObjectId> {
        self.merge_base(self.commit_named(base)?, self.commit_named(head)?)?.ok_or_else(|| {
            GitError::NoMergeBase {
                base: base.into(),
                head: head.into(),
                shallow: self.is_shallow(),
            }
        })
    }

    pub fn is_shallow(&self) -> bool {
        self.gix().is_shallow().unwrap_or(false)
    }

    /// `name`, or the current branch in place of `HEAD`.
    fn called(&self, name: &str) -> String {
        (name == "HEAD").then(|| self.branch()).flatten().unwrap_or_else(|| name.to_owned())
    }

    fn diff(
        &self,
        target: &Target,
        Choice { mut label, old, new }: Choice,
        changes: Changes,
    ) -> Diff {
        if new == Revision::Worktree && hides_untracked(&self.gix()) {
            label += " (git is set to hide untracked files)";
        }
        let is_partly_staged = changes.staged
            && new == Revision::Worktree
            && self.head().is_ok_and(|head| revision(head) == old);
        let (files, contents) = RepoContents::new(changes, is_partly_staged);
        let label = narrowed(label, target);
        let branch = self.branch().filter(|_| matches!(new, Revision::Worktree | Revision::Index));
        let contents = Arc::new(contents);
        Diff { target: target.clone(), label, branch, old, new, files, contents }
    }
}

/// Adds the target's paths to a label.
pub fn narrowed(label: String, target: &Target) -> String {
    if target.paths.is_empty() { label } else { format!("{label} in {}", target.paths.join(" ")) }
}

impl Choice {
    fn new(label: impl Into<String>, old: Revision, new: Revision) -> Self {
        Self { label: label.into(), old, new }
    }

    fn changes(&self, repo: &Repo, paths: &[String]) -> Result<Changes> {
        Changes::between(repo, &self.old, &self.new, paths)
    }
}
