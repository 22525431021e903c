//! An order made ready: its workflow found and trusted, and its inputs read and checked.

use std::{collections::BTreeMap, mem, sync::Arc};

use serde_json::Value;

use super::{
    Job, JobStep, Shelf,
    definition::{
        Action, Address, FORGE_SOURCES, Kind, Node, Reference, Root, Step, Template, Workflow,
        WorkflowError, value,
    },
    inputs::{self, Inputs},
};
use crate::{
    agent::{AgentError, Library},
    config::Config,
    git::Repo,
    model::{RunOrder, Scope, Target, Work},
    worktree,
};

pub struct Plan {
    /// The workflow, or the verb.
    pub name: String,
    /// With the workflow's name and the value of every input filled in, so that it can be repeated.
    pub order: RunOrder,
    pub(super) workflow: Workflow,
    pub(super) inputs: Inputs,
    pub(super) job: Option<Arc<dyn Job>>,
}

impl Plan {
    pub fn new(
        mut order: RunOrder,
        config: &Arc<Config>,
        repo: &Repo,
    ) -> Result<Self, WorkflowError> {
        let (action, options) = match &mut order.work {
            Work::Workflow { name, inputs, files } => {
                let chosen = name.take().map_or_else(|| usual_name(config), Ok)?;
                let workflow = Shelf::new(config.clone()).load(&chosen)?;
                *inputs = inputs::resolve(&workflow, mem::take(inputs), files, config, repo)?;
                (*name, *files) = (Some(chosen.clone()), BTreeMap::new());
                let plan =
                    Self { name: chosen, inputs: inputs.clone(), order, workflow, job: None };
                return plan.foresee(config).map(|()| plan);
            }
            Work::Agent { id, request } => {
                let can_write = Library::new(config.clone())
                    .load(&id.parse().map_err(unusable)?, &[])
                    .map_err(unusable)?
                    .can_write();
                let node = Node::new(
                    id,
                    Step::Agents { ids: vec![id.clone()], is_team: false, can_write },
                );
                let input = Some(Template::literal(request.clone()));
                return Self::of(Node { input, ..node }, order, config);
            }
            Work::Plan(_) => return Err(WorkflowError("a plan is no workflow".to_owned())),
            Work::Life(life) => return super::lifecycle::plan(life.clone(), order),
            Work::Review(_) => (Action::Review, Vec::new()),
            Work::Describe => (Action::Describe, Vec::new()),
            Work::Changelog { file, .. } => {
                (Action::Changelog, vec![("path", Kind::Path, file.clone())])
            }
            Work::Fix(fix) => (
                Action::Fix,
                vec![
                    ("severity", Kind::Severity, fix.severity.map(|it| it.to_string())),
                    ("maxIterations", Kind::Count, fix.attempts.map(|it| it.to_string())),
                ],
            ),
        };
        let mut node = Node::new(action.name(), Step::Action(action));
        let given = |(name, kind, text): (_, _, Option<String>)| {
            Some((name, kind, Template::literal(text?)))
        };
        node.options = options.into_iter().filter_map(given).collect();
        Self::of(node, order, config)
    }

    /// `name` is what the list of runs shows. A rerun and `--bg` make the job again from `order`.
    pub fn of_job(
        name: &str,
        order: RunOrder,
        job: impl Job + 'static,
    ) -> Result<Self, WorkflowError> {
        let nodes = Vec::from_iter(job.steps().into_iter().map(|JobStep(node)| node));
        let is_early = |(at, node): (usize, &Node)| node.needs.iter().any(|need| *need >= at);
        if nodes.is_empty() || nodes.iter().enumerate().any(is_early) {
            return Err(WorkflowError(format!("{name} has no steps that could run in order")));
        }
        let (workflow, inputs) = (Workflow::of(nodes), Inputs::new());
        Ok(Self { name: name.to_owned(), order, workflow, inputs, job: Some(Arc::new(job)) })
    }

    /// Whether it may change anything, and so needs a record that lasts.
    pub fn has_effects(&self) -> bool {
        !self.order.work.is_dry_run()
            && self.workflow.nodes.iter().any(|node| !node.effects().is_empty())
    }

    /// Whether it works on pull requests alone, and so needs no repository around it.
    pub fn is_for_forge(&self) -> bool {
        use Action::*;
        let nodes = &self.workflow.nodes;
        let reaches_forge = |node: &Node| match node.action() {
            Some(ChangeSource) => self.is_pull_source(node) == Some(true),
            action => matches!(action, Some(PostComment | CreateChangeRequest)),
        };
        let goes_along = |node: &Node| {
            matches!(node.step, Step::Agents { can_write: false, .. })
                || matches!(
                    node.action(),
                    Some(Review | ReviewThreshold | Describe | PostReviewComments)
                )
        };
        match (&self.order.work, &self.order.target) {
            (Work::Workflow { .. }, _) => {
                nodes.iter().any(reaches_forge)
                    && nodes
                        .iter()
                        .all(|it| it.writes.is_none() && (reaches_forge(it) || goes_along(it)))
            }
            (_, target) => matches!(target, Some(Target { scope: Scope::Pull(_), .. })),
        }
    }

    fn input(&self, reference: &Reference) -> Result<Value, String> {
        let value = self.inputs.get(&reference.name).filter(|_| reference.root == Root::Inputs);
        value.cloned().map(Value::from).ok_or(String::new())
    }

    /// The text of an option: empty if it is left out, and None if it waits for another node.
    fn option(&self, node: &Node, name: &str) -> Option<String> {
        let render = |template: &Template| template.render(&|it| self.input(it)).ok();
        Some(node.option(name).map_or(Some(String::new()), render)?.trim().to_owned())
    }

    fn is_pull_source(&self, node: &Node) -> Option<bool> {
        Some(FORGE_SOURCES.contains(&self.option(node, "type")?.to_lowercase().as_str()))
    }

    /// Fails for a node that is sure to lack a pull request that it needs.
    fn check_forge(&self, node: &Node) -> Result<(), String> {
        let given = |name: &str| self.option(node, name).filter(|text| !text.is_empty());
        let is_on = |name| given(name).is_some_and(|text| value::boolean(&text) == Some(true));
        let source = node.producers.iter().find(|(name, _)| Some(name) == given("source").as_ref());
        let is_local =
            |(_, at): &(_, usize)| self.is_pull_source(&self.workflow.nodes[*at]) == Some(false);
        let is_known = node.options.iter().all(|(name, _, it)| {
            ["body", "title", "marker"].contains(name) || it.render(&|it| self.input(it)).is_ok()
        });
        let names_pull = match node.action() {
            Some(Action::ChangeSource) => self.is_pull_source(node) == Some(true),
            Some(Action::PostComment) => source.is_none(),
            _ => false,
        };
        let posts = matches!(node.action(), Some(Action::PostComment | Action::PostReviewComments));
        if (posts || is_on("post") || is_on("postDescription")) && source.is_some_and(is_local) {
            return Err("it posts, and its `source` is not a pull request".to_owned());
        } else if names_pull && is_known {
            Address::read(given)?.pull()?;
        }
        Ok(())
    }

    fn of(node: Node, order: RunOrder, config: &Config) -> Result<Self, WorkflowError> {
        let plan = Self {
            name: node.id.clone(),
            order,
            workflow: Workflow::of(vec![node]),
            inputs: Inputs::new(),
            job: None,
        };
        plan.foresee(config).map(|()| plan)
    }

    /// Finds what is sure to fail now that the inputs are known, before anything is paid for.
    fn foresee(&self, config: &Config) -> Result<(), WorkflowError> {
        let mut problems = self.workflow.problems.clone();
        let lookup = |it: &Reference| self.input(it);
        let known = |template: &Template| template.render(&lookup).ok();
        let reachable = |text: &str| {
            let found = worktree::inspect(&config.project.root, &value::path(text)?);
            found.map(drop).map_err(|error| error.to_string())
        };
        let mut is_certain: Vec<bool> = Vec::new();
        for node in &self.workflow.nodes {
            let runs = node.condition.as_ref().is_none_or(|it| it.holds(&lookup) == Ok(true))
                && node.needs.iter().all(|need| is_certain[*need]);
            is_certain.push(runs);
            for (key, kind, template) in &node.options {
                let checked = known(template).map(|text| match kind {
                    Kind::Path if !text.trim().is_empty() => reachable(&text),
                    _ => kind.check(&text),
                });
                checked
                    .and_then(|checked| problems.take(&["nodes", &node.id, "with", key], checked));
            }
            if let Some(path) =
                node.writes.as_ref().and_then(known).filter(|it| runs || !it.is_empty())
            {
                problems.take(&["nodes", &node.id, "writes"], reachable(&path));
            }
            if runs {
                problems.take(&["nodes", &node.id], self.check_forge(node));
            }
        }
        problems.check()
    }
}

fn usual_name(config: &Config) -> Result<String, WorkflowError> {
    config.settings.workflow.default.clone().ok_or_else(|| {
        WorkflowError(
            "name a workflow, or set workflow.default; `revdeck workflow list` shows them"
                .to_owned(),
        )
    })
}

fn unusable(agent: AgentError) -> WorkflowError {
    WorkflowError(agent.to_string())
}
