//! What all the nodes of a run share, and one node's view of it.

use std::{
    collections::BTreeSet,
    str::FromStr,
    sync::{Arc, OnceLock},
};

use serde_json::Value;
use tokio::{
    sync::{Mutex, OnceCell, Semaphore},
    task::block_in_place,
};
use tokio_util::sync::CancellationToken;

use super::{Result, failed, visit::Visit};
use crate::{
    agent::Halt,
    git,
    model::{Diff, Locked, RunId, RunOrder, Scope, Target, Usage, secrets::Masker, visible},
    workflow::{
        Ledger, NodeResult, Plan, Setting,
        definition::{Node, Reference, Root, Step, Template, value},
        writers::{Context, Host, WriteError},
    },
};

pub struct Stage {
    pub plan: Plan,
    pub ledger: Arc<Ledger>,
    pub setting: Setting,
    /// Cancelled by the user, or when the nodes pass a cap between them.
    pub stop: CancellationToken,
    /// Held by the node that is changing the repository.
    pub turn: Mutex<()>,
    /// One for each of the other nodes that may run at once.
    pub places: Semaphore,
    pub masker: Masker,
    /// The change that each node has opened.
    diffs: Vec<OnceLock<Arc<Diff>>>,
    /// The pull request that each node has opened, and that of the order.
    pub(super) visits: Vec<OnceCell<Visit>>,
    pub(super) visit: OnceCell<Visit>,
    cap: OnceLock<Halt>,
}

/// One node's part in its run. As a [`Host`] it has the node's log, its cost and its questions.
#[derive(Clone)]
pub struct Seat {
    pub(in crate::workflow) stage: Arc<Stage>,
    pub(in crate::workflow) index: usize,
    /// Its position in the run, which is not `index` for a step that a node has added.
    pub(in crate::workflow) row: usize,
    /// Set once the user has rejected a whole patch of this node.
    pub(in crate::workflow) rejected: Arc<OnceLock<()>>,
    pub(super) models: Arc<std::sync::Mutex<BTreeSet<String>>>,
    /// What its agents cost is counted with a review, and so not by itself.
    pub(super) has_receipt: bool,
}

impl Stage {
    pub fn new(plan: Plan, ledger: Arc<Ledger>, setting: Setting) -> Self {
        let nodes = plan.workflow.nodes.len();
        Self {
            stop: setting.cancel.child_token(),
            turn: Mutex::new(()),
            places: Semaphore::new(setting.config.settings.limits.concurrency.clamp(1, nodes)),
            masker: Masker::new(setting.config.secret_values()),
            diffs: vec![OnceLock::new(); nodes],
            visits: (0..nodes).map(|_| OnceCell::new()).collect(),
            visit: OnceCell::new(),
            cap: OnceLock::new(),
            plan,
            ledger,
            setting,
        }
    }

    /// Masked, and safe to print.
    pub fn safe(&self, text: &str) -> String {
        visible(&self.masker.mask(text)).into_owned()
    }

    /// A node that a cap has stopped does not know why.
    pub fn explain(&self, stop: WriteError) -> WriteError {
        match (stop, self.cap.get()) {
            (WriteError::Cancelled, Some(cap)) => WriteError::Incomplete(cap.to_string()),
            (stop, _) => stop,
        }
    }
}

impl Seat {
    pub fn order(&self) -> &RunOrder {
        &self.stage.plan.order
    }

    pub fn run_id(&self) -> RunId {
        self.stage.ledger.run().id
    }

    /// The repository, the settings, and through `site` the review and any kind of question.
    pub fn setting(&self) -> &Setting {
        &self.stage.setting
    }

    /// The [`Product::output`](super::Product::output) of a node that has ended.
    pub fn output_of(&self, position: usize) -> Option<&Value> {
        Some(&self.stage.ledger.result(position)?.record["output"])
    }

    /// The [`Product::text`](super::Product::text) of a node that has ended, else its response.
    pub fn text_of(&self, position: usize) -> Option<&str> {
        let result = self.stage.ledger.result(position)?;
        result.text.as_deref().or(result.record["response"].as_str())
    }

    /// Its position among the run's nodes.
    pub fn position(&self) -> usize {
        self.row
    }

    /// Logs text that may come from anywhere.
    pub fn say(&self, text: &str) {
        self.stage.safe(text).lines().for_each(|line| self.output(line));
    }

    pub(in crate::workflow) fn new(stage: Arc<Stage>, index: usize) -> Self {
        let (rejected, models) = Default::default();
        Self { stage, index, row: index, rejected, models, has_receipt: false }
    }

    pub(in crate::workflow) fn node(&self) -> &Node {
        &self.stage.plan.workflow.nodes[self.index]
    }

    pub(in crate::workflow) fn look_up(&self, reference: &Reference) -> Result<Value, String> {
        let (plan, name) = (&self.stage.plan, &reference.name);
        let missing = || format!("{{{{{reference}}}}} has no value");
        let whole = match reference.root {
            Root::Inputs => {
                return plan.inputs.get(name).cloned().map(Value::from).ok_or_else(missing);
            }
            Root::Artifacts => self.result_named(reference).map(|it| &it.record["output"]),
            Root::Nodes => self.result_named(reference).map(|it| &it.record),
        };
        let mut value = whole.ok_or_else(missing)?;
        for field in &reference.fields {
            value = match value {
                Value::Array(items) if field == "length" => return Ok(items.len().into()),
                Value::Array(items) => field.parse().ok().and_then(|at: usize| items.get(at)),
                other => other.get(field),
            }
            .ok_or_else(missing)?;
        }
        Ok(value.clone())
    }

    pub(super) fn render(&self, template: &Template) -> Result<String> {
        template.render(&|it| self.look_up(it)).map_err(failed)
    }

    pub(super) fn input(&self) -> Result<Option<String>> {
        self.node().input.as_ref().map(|input| self.render(input)).transpose()
    }

    /// None if it is left out or empty.
    pub(super) fn option(&self, name: &str) -> Result<Option<String>> {
        let found = self.node().options.iter().rfind(|(key, ..)| *key == name);
        let Some((_, kind, template)) = found else { return Ok(None) };
        let text = self.render(template)?;
        kind.check(&text).map_err(|problem| failed(format!("with.{name}: {problem}")))?;
        Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub(super) fn required(&self, name: &str) -> Result<String> {
        self.option(name)?.ok_or_else(|| failed(format!("with.{name} is empty")))
    }

    pub(super) fn flag(&self, name: &str) -> Result<Option<bool>> {
        Ok(self.option(name)?.and_then(|text| value::boolean(&text)))
    }

    pub(super) fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.option(name)?.and_then(|text| text.parse().ok()))
    }

    /// The output of the node behind the artifact that an option names.
    pub(super) fn artifact(&self, option: &str) -> Result<Option<&Value>> {
        let produced = self.option(option)?.and_then(|name| self.produced(&name));
        Ok(produced.map(|(_, result)| &result.record["output"]))
    }

    /// The change that `source` names, or for a verb its target.
    pub fn change(&self) -> Result<Arc<Diff>> {
        match (self.visit(), self.source()) {
            (Some(visit), _) => Ok(visit.open.diff.clone()),
            (None, Some((index, target))) => self.open(index, target),
            (None, None) => self.open(self.index, &self.order().target.clone().unwrap_or_default()),
        }
    }

    /// The node that gave this one its change, and how to open that. An agent that only reads
    /// names none, and has the latest that it comes after.
    pub(super) fn source(&self) -> Option<(usize, &Target)> {
        let (ledger, nodes) = (&self.stage.ledger, &self.stage.plan.workflow.nodes);
        let target_of = |index: usize| Some((index, ledger.result(index)?.target.as_ref()?));
        if !matches!(self.node().step, Step::Agents { can_write: false, .. }) {
            return target_of(self.produced(&self.option("source").ok()??)?.0);
        }
        let mut earlier = BTreeSet::from_iter(self.node().needs.iter().copied());
        while let Some(index) = earlier.pop_last() {
            if let Some(found) = target_of(index) {
                return Some(found);
            }
            earlier.extend(&nodes[index].needs);
        }
        None
    }

    /// The models that this node has used, and those behind the results that it refers to.
    pub(super) fn models(&self) -> BTreeSet<String> {
        let mut models = self.models.locked().clone();
        for (_, reference) in self.node().references() {
            models.extend(self.result_named(reference).iter().flat_map(|it| it.models.clone()));
        }
        models
    }

    /// Opens `target` for the node at `index`, once.
    pub(super) fn open(&self, index: usize, target: &Target) -> Result<Arc<Diff>> {
        let (slot, setting) = (&self.stage.diffs[index], &self.stage.setting);
        if let Some(diff) = slot.get() {
            return Ok(diff.clone());
        }
        let diff = block_in_place(|| match target.scope {
            Scope::PatchFile(_) | Scope::PatchText(_) => {
                git::open_patch(target, &setting.config.env)
            }
            _ => setting.repo.open(target),
        });
        let diff = Arc::new(diff.map_err(failed)?);
        Ok(slot.get_or_init(|| diff).clone())
    }

    /// What agents, fixes and gates work with.
    pub fn context(&self) -> Context {
        let Stage { plan, setting, stop, .. } = &*self.stage;
        let visit = self.visit();
        // An agent node was checked against the agents that came with its workflow.
        let base = visit.filter(|_| !matches!(self.node().step, Step::Agents { .. }));
        Context {
            config: base.map_or(&setting.config, |it| &it.config).clone(),
            repo: visit.map_or(&setting.repo, |it| &it.open.repo).clone(),
            model: plan.order.model.clone(),
            effort: plan.order.effort,
            cancel: stop.clone(),
            cache: setting.cache.clone(),
            host: Arc::new(self.clone()),
        }
    }

    /// Changes what the node has spent. Each node keeps to what was left when it began, so several
    /// at once are stopped here.
    pub(super) fn spend(&self, change: impl FnOnce(&mut Usage)) {
        self.stage.ledger.change(self.row, |node| change(&mut node.usage));
        let (spent, limits) = (self.spent(), &self.stage.setting.config.settings.limits);
        let cost = (spent.cost > limits.max_cost).then_some(Halt::Cost(limits.max_cost));
        let tokens =
            (spent.tokens() > limits.max_tokens).then_some(Halt::Tokens(limits.max_tokens));
        if let Some(cap) = cost.or(tokens) {
            self.stage.cap.get_or_init(|| cap);
            self.stage.stop.cancel();
        }
    }

    fn result_named(&self, Reference { root, name, .. }: &Reference) -> Option<&NodeResult> {
        let nodes = &self.stage.plan.workflow.nodes;
        match root {
            Root::Inputs => None,
            Root::Artifacts => self.produced(name).map(|(_, result)| result),
            Root::Nodes => self.stage.ledger.result(nodes.iter().position(|it| it.id == *name)?),
        }
    }

    pub(super) fn produced(&self, artifact: &str) -> Option<(usize, &NodeResult)> {
        let (_, index) = self.node().producers.iter().find(|(name, _)| name == artifact)?;
        Some((*index, self.stage.ledger.result(*index)?))
    }
}
