//! The commits behind a diff, for stepping through them.

use std::collections::HashMap;

use gix::{ObjectId, revision::walk::Sorting};

use super::{
    Repo,
    error::{Context, Result},
    refs::commit_of,
};
use crate::model::{Commit, Diff, Revision};

/// How far back to list a branch that has no base.
const RECENT_COMMITS: usize = 50;

impl Repo {
    /// The commits of `diff` or, for uncommitted work, of the branch. Parents come first.
    pub fn commits(&self, diff: &Diff) -> Result<Vec<Commit>> {
        let tip = match diff.new {
            Revision::Index | Revision::Worktree => self.head()?,
            _ => commit_of(&diff.new),
        };
        let Some(tip) = tip else { return Ok(Vec::new()) };
        let base = match commit_of(&diff.old) {
            old if matches!(diff.new, Revision::Commit(_)) => old,
            Some(old) if old != tip => Some(old),
            _ => self.base(tip)?.map(|base| base.merge_base),
        };
        let (local, action) = (self.gix(), "list the commits");
        let walk = local.rev_walk([tip]).sorting(Sorting::ByCommitTime(Default::default()));
        let limit = if base.is_some() { usize::MAX } else { RECENT_COMMITS };
        let mut parents = HashMap::new();
        for step in walk.with_hidden(base).all().doing(action)?.take(limit) {
            let step = step.doing(action)?;
            parents.insert(step.id, step.parent_ids.to_vec());
        }
        parents_first(tip, parents)
            .into_iter()
            .map(|id| describe(&local, id).doing(action))
            .collect()
    }
}

/// Orders by ancestry, because the dates of rebased commits prove nothing.
fn parents_first(tip: ObjectId, mut parents: HashMap<ObjectId, Vec<ObjectId>>) -> Vec<ObjectId> {
    let (mut ordered, mut pending) = (Vec::new(), vec![(tip, false)]);
    while let Some((id, parents_done)) = pending.pop() {
        if parents_done {
            ordered.push(id);
        } else if let Some(parents) = parents.remove(&id) {
            pending.push((id, true));
            pending.extend(parents.into_iter().rev().map(|parent| (parent, false)));
        }
    }
    ordered
}

fn describe(repo: &gix::Repository, id: ObjectId) -> gix::Result<Commit> {
    let commit = repo.find_commit(id)?;
    let author = commit.author().ok();
    let seconds = author.map_or(0, |author| author.seconds());
    Ok(Commit {
        id: id.to_string(),
        author: author.map(|author| author.name.to_string()).unwrap_or_default(),
        time: jiff::Timestamp::from_second(seconds).unwrap_or_default(),
        message: commit.message_raw_sloppy().to_string().trim_end().to_owned(),
    })
}
