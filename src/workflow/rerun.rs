//! What a rerun keeps of the run before it.

use std::{collections::HashMap, sync::Arc};

use super::{
    NodeResult,
    definition::{Action, Node, Step},
    ledger::digest,
};
use crate::{
    agent::map_in_parallel,
    git::{Repo, unified},
    model::{NodeRun, RunId, RunState, Scope},
};

/// The run that is being taken up again.
#[derive(Default)]
pub struct Earlier {
    pub id: Option<RunId>,
    pub results: Vec<(Arc<NodeRun>, NodeResult)>,
    /// Nothing has been edited, staged or committed since it ended.
    pub is_tree_unchanged: bool,
}

/// What a node gave last time, when it was defined as it is now.
pub(super) struct Former {
    pub node: Arc<NodeRun>,
    pub result: NodeResult,
    /// It read something that may have changed. It reads again, and the nodes that need it are
    /// kept if it finds the same.
    pub is_in_doubt: bool,
}

impl Earlier {
    /// One for each of `nodes`.
    pub(super) fn matched(self, nodes: &[Node]) -> Vec<Option<Former>> {
        let by_id = self.results.into_iter().map(|it| (it.0.id.clone(), it));
        let mut by_id: HashMap<_, _> = by_id.collect();
        let mut formers = Vec::from_iter(nodes.iter().map(|now| {
            let (node, result) = by_id.remove(&now.id)?;
            let is_good = node.state == RunState::Succeeded
                && result.digest == digest(now, nodes)
                && !matches!(now.step, Step::Own { is_kept: false, .. });
            is_good.then_some(Former { node, result, is_in_doubt: false })
        }));
        // What has been committed, pushed or posted cannot be done over, so what led to it stands.
        let mut is_history = vec![false; nodes.len()];
        for (index, node) in nodes.iter().enumerate().rev() {
            is_history[index] |= formers[index].is_some() && node.is_irrevocable();
            if is_history[index] {
                node.needs.iter().for_each(|need| is_history[*need] = true);
            } else if let Some(former) = formers[index].as_mut().filter(|_| reads_tree(node)) {
                let scope = former.result.target.as_ref().map(|target| &target.scope);
                former.is_in_doubt =
                    !self.is_tree_unchanged || matches!(scope, Some(Scope::Pull(_)));
            }
        }
        formers
    }
}

/// Stands for HEAD, the index and the working tree. None if they cannot be read.
pub fn tree_state(repo: &Repo) -> Option<String> {
    let mut state = blake3::Hasher::new();
    state.update(format!("{:?}", repo.resolve("HEAD").ok()).as_bytes());
    for scope in [Scope::Staged, Scope::Unstaged] {
        let diff = repo.open(&scope.into()).ok()?;
        let patches = map_in_parallel(&diff.files, |it| blake3::hash(&unified(it, &diff.load(it))));
        patches.iter().for_each(|patch| _ = state.update(patch.as_bytes()));
        state.update(b"\0");
    }
    Some(state.finalize().to_string())
}

pub(super) fn reads_tree(node: &Node) -> bool {
    matches!(node.action(), Some(Action::ChangeSource | Action::GitDiff | Action::HasDiff))
}
