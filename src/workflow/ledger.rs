//! The state of one run, which its nodes write and the engine shows and stores.

use std::{
    collections::BTreeSet,
    mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Plan,
    definition::Node,
    rerun::{Earlier, Former},
};
use crate::model::{Locked, NodeRun, RunId, RunMode, RunState, Target, Usage, WorkflowRun};

/// How much of what a node prints is kept.
const LOG_BYTES: usize = 32 << 10;

pub struct Ledger {
    state: Mutex<State>,
    results: Vec<OnceLock<NodeResult>>,
    formers: Vec<Option<Former>>,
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
    /// For the review of a pull request.
    #[serde(default)]
    pub(super) parcel: Option<Parcel>,
    /// Those that wrote any of it.
    #[serde(default)]
    pub(super) models: BTreeSet<String>,
    /// Stands for the node's definition.
    pub(super) digest: String,
}

/// A review that is ready to be posted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parcel {
    /// As a shard writes it.
    pub(super) report: String,
    pub(super) description: Option<String>,
}

struct State {
    run: WorkflowRun,
    unsaved: BTreeSet<usize>,
    is_unshown: bool,
    /// Among what is not shown, a node has started or ended.
    has_moved: bool,
}

impl Ledger {
    /// Starts with what is sure to be still good of an `earlier` run.
    pub fn new(plan: &Plan, earlier: Earlier) -> Self {
        let (all, rerun_of) = (&plan.workflow.nodes, earlier.id);
        let waiting = |it: &Node| NodeRun::waiting(it.id.clone(), it.does(), it.needs.clone());
        let run = WorkflowRun {
            id: RunId(0),
            name: plan.name.clone(),
            state: RunState::Running,
            is_detached: plan.order.mode == RunMode::Background,
            started: Timestamp::now(),
            ended: None,
            nodes: all.iter().map(waiting).map(Arc::new).collect(),
            output: String::new(),
            error: None,
            rerun_of,
            tree: None,
            fixing: Vec::new(),
        };
        let unsaved = (0..all.len()).collect();
        let ledger = Self {
            state: Mutex::new(State { run, unsaved, is_unshown: true, has_moved: false }),
            results: vec![OnceLock::new(); all.len()],
            formers: earlier.matched(all),
        };
        (0..all.len()).for_each(|index| _ = ledger.reuse(plan, index));
        ledger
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

    /// Gives a node its earlier result, if all that it needs gave the same as they did then.
    pub(super) fn reuse(&self, plan: &Plan, index: usize) -> bool {
        let Some(former) = self.formers[index].as_ref().filter(|it| !it.is_in_doubt) else {
            return false;
        };
        let is_same = |need: &usize| {
            let (node, now, then) = (self.node(*need), self.result(*need), &self.formers[*need]);
            let read_the_same = now.zip(then.as_ref()).is_some_and(|(now, then)| {
                then.is_in_doubt && now.record["output"] == then.result.record["output"]
            });
            node.is_reused || (node.state == RunState::Succeeded && read_the_same)
        };
        let is_good = plan.workflow.nodes[index].needs.iter().all(is_same);
        if is_good {
            let is_output = index == plan.workflow.output;
            self.keep(index, NodeResult { is_output, ..former.result.clone() });
            self.change(index, |node| {
                (node.state, node.is_reused) = (RunState::Succeeded, true);
                (node.activity, node.log) = (former.node.activity.clone(), former.node.log.clone());
            });
        }
        is_good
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
        self.change(index, |node| append(&mut node.log, &format!("{text}\n")));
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
        self.state.locked()
    }
}

impl NodeResult {
    pub(super) fn text(&self) -> &str {
        self.text.as_deref().or(self.record["response"].as_str()).unwrap_or_default()
    }
}

/// Adds to a log, which gives up its start when it grows long.
pub(super) fn append(log: &mut String, more: &str) {
    log.push_str(more);
    if log.len() > 2 * LOG_BYTES {
        log.replace_range(..log.ceil_char_boundary(log.len() - LOG_BYTES), "…");
    }
}

/// Equal for nodes that would do the same, wherever they are in the file.
pub(super) fn digest(node: &Node, all: &[Node]) -> String {
    let needs = BTreeSet::from_iter(node.needs.iter().map(|need| &all[*need].id));
    let placeless = Node { needs: Vec::new(), producers: Vec::new(), ..node.clone() };
    blake3::hash(format!("{placeless:?}{needs:?}").as_bytes()).to_hex()[..16].to_owned()
}
