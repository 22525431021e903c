//! The state of one run, which its nodes write and the engine shows and stores.

use std::{
    collections::BTreeSet,
    mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Plan,
    definition::{Node, Step},
};
use crate::model::{NodeRun, RunId, RunMode, RunState, Target, Usage, WorkflowRun};

/// How much of what a node prints is kept.
const LOG_BYTES: usize = 32 << 10;

pub struct Ledger {
    state: Mutex<State>,
    results: Vec<OnceLock<NodeResult>>,
}

/// What a node gave. Not masked: later nodes may write it to a file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NodeResult {
    /// The node's entry in the envelope, with its `output`.
    pub(super) record: Value,
    pub(super) artifact: Option<String>,
    /// It is also the result of the workflow.
    pub(super) is_output: bool,
    /// The result for a person, when that is not the `response`.
    pub(super) text: Option<String>,
    /// How to open the change that it stands for.
    pub(super) target: Option<Target>,
    /// Stands for the node's definition.
    pub(super) digest: String,
}

struct State {
    run: WorkflowRun,
    unsaved: BTreeSet<usize>,
    is_unshown: bool,
    /// Among what is not shown, a node has started or ended.
    has_moved: bool,
}

impl Ledger {
    /// Starts with what is still good of an `earlier` run: its finished nodes, unless they or
    /// their needs are now defined otherwise.
    pub fn new(plan: &Plan, earlier: Vec<(Arc<NodeRun>, NodeResult)>) -> Self {
        let all = &plan.workflow.nodes;
        let (mut nodes, mut results) = (Vec::new(), Vec::<OnceLock<NodeResult>>::new());
        for (index, node) in all.iter().enumerate() {
            let kept = earlier.iter().find(|(it, _)| it.id == node.id).filter(|(it, result)| {
                it.state == RunState::Succeeded
                    && !matches!(node.step, Step::Own { is_kept: false, .. })
                    && result.digest == digest(node, all)
                    && node.needs.iter().all(|need| results[*need].get().is_some())
            });
            nodes.push(Arc::new(NodeRun {
                state: kept.map_or(RunState::Waiting, |_| RunState::Succeeded),
                activity: kept.map(|(it, _)| it.activity.clone()).unwrap_or_default(),
                log: kept.map(|(it, _)| it.log.clone()).unwrap_or_default(),
                is_reused: kept.is_some(),
                ..NodeRun::waiting(node.id.clone(), node.does(), node.needs.clone())
            }));
            let is_output = index == plan.workflow.output;
            let result = kept.map(|(_, result)| NodeResult { is_output, ..result.clone() });
            results.push(result.map_or_else(OnceLock::new, OnceLock::from));
        }
        let unsaved = (0..nodes.len()).collect();
        let run = WorkflowRun {
            id: RunId(0),
            name: plan.name.clone(),
            state: RunState::Running,
            is_detached: plan.order.mode == RunMode::Background,
            started: Timestamp::now(),
            ended: None,
            nodes,
            output: String::new(),
            error: None,
        };
        Self {
            state: Mutex::new(State { run, unsaved, is_unshown: true, has_moved: false }),
            results,
        }
    }

    pub fn run(&self) -> WorkflowRun {
        self.state().run.clone()
    }

    pub fn change_run(&self, change: impl FnOnce(&mut WorkflowRun)) {
        let mut state = self.state();
        change(&mut state.run);
        state.is_unshown = true;
    }

    /// The run, if it has changed since this was last asked.
    pub fn take_unshown(&self) -> Option<WorkflowRun> {
        let mut state = self.state();
        state.has_moved = false;
        mem::take(&mut state.is_unshown).then(|| state.run.clone())
    }

    /// Whether a node has started or ended since [`Self::take_unshown`].
    pub fn has_moved(&self) -> bool {
        self.state().has_moved
    }

    /// The run, and the position and result of each node that has changed since this was last asked.
    pub fn take_unsaved(&self) -> (WorkflowRun, Vec<(usize, Option<&NodeResult>)>) {
        let mut state = self.state();
        let changed = mem::take(&mut state.unsaved).into_iter().map(|at| (at, self.result(at)));
        (state.run.clone(), changed.collect())
    }

    pub(super) fn change(&self, index: usize, change: impl FnOnce(&mut NodeRun)) {
        let mut state = self.state();
        let before = state.run.nodes[index].state;
        change(Arc::make_mut(&mut state.run.nodes[index]));
        state.has_moved |= state.run.nodes[index].state != before;
        state.unsaved.insert(index);
        state.is_unshown = true;
    }

    /// Adds a node that is not in the plan, and returns its position.
    pub(super) fn add(&self, mut node: NodeRun) -> usize {
        let mut state = self.state();
        let position = state.run.nodes.len();
        node.needs.retain(|need| *need < position);
        state.run.nodes.push(Arc::new(node));
        state.unsaved.insert(position);
        position
    }

    /// `text` must be safe to print.
    pub(super) fn log(&self, index: usize, text: &str) {
        self.change(index, |node| {
            node.log.extend([text, "\n"]);
            if node.log.len() > 2 * LOG_BYTES {
                let cut = node.log.ceil_char_boundary(node.log.len() - LOG_BYTES);
                node.log.replace_range(..cut, "…");
            }
        });
    }

    pub(super) fn node(&self, index: usize) -> Arc<NodeRun> {
        self.state().run.nodes[index].clone()
    }

    pub(super) fn spent(&self) -> Usage {
        self.state().run.usage()
    }

    pub(super) fn result(&self, index: usize) -> Option<&NodeResult> {
        self.results.get(index)?.get()
    }

    pub(super) fn keep(&self, index: usize, result: NodeResult) {
        self.results[index].get_or_init(|| result);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl NodeResult {
    pub(super) fn text(&self) -> &str {
        self.text.as_deref().or(self.record["response"].as_str()).unwrap_or_default()
    }
}

/// Equal for nodes that would do the same, wherever they are in the file.
pub(super) fn digest(node: &Node, all: &[Node]) -> String {
    let needs = BTreeSet::from_iter(node.needs.iter().map(|need| &all[*need].id));
    let placeless = Node { needs: Vec::new(), producers: Vec::new(), ..node.clone() };
    blake3::hash(format!("{placeless:?}{needs:?}").as_bytes()).to_hex()[..16].to_owned()
}
