//! Runs one agent as a step of a run.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::BoxFuture;

use super::{Context, Host, WriteError, confine_edits};
use crate::{
    agent::{Activity, Agent, Brief, Library, Runner, Shell, Speech, Supervisor, Task, Workspace},
    llm::{Model, Models},
    model::{AgentUsage, Consent, Locked, Patch, RepoPath, Revision, Usage},
};

const MATERIAL: &str = include_str!("prompts/material.md");
/// What an agent that has `edit` or `write` must be told about them.
pub const EDITING: &str = include_str!("prompts/editing.md");
const READING: &str = "You cannot change files. Your last message is the result, and is used as it \
                       is, so put no remarks around it.";

/// What an agent did. No file has been touched yet.
#[derive(Debug, Clone, Default)]
pub struct Written {
    /// With placeholders for any secrets.
    pub response: String,
    pub patch: Option<Patch>,
    pub agents: Vec<AgentUsage>,
}

/// An agent with its models and its view of the repository. An editor is good for one conversation.
/// A reader should be kept for the next, since each new one lists the repository again.
pub struct Hired<'a> {
    pub workspace: Arc<Workspace>,
    cx: &'a Context,
    agent: Agent,
    models: Vec<Model>,
    may_edit: bool,
    may_run: bool,
}

struct Supervision(Arc<dyn Host>);

/// The agent reads the working tree, and edits a copy of it if it has the tools. Of revdeck's own
/// files it may edit only those that are `named`.
pub async fn run_agent(
    cx: &Context,
    agent: &str,
    request: &str,
    named: &[RepoPath],
) -> Result<Written, WriteError> {
    let hired = Hired::editor(cx, agent)?;
    named.iter().for_each(|path| hired.workspace.unlock(path));
    let mut written = hired.ask(request, None).await?;
    written.patch = confine_edits(agent, written.patch.take(), |line| cx.say(line))?;
    Ok(written)
}

impl<'a> Hired<'a> {
    pub fn editor(cx: &'a Context, id: &str) -> Result<Self, WriteError> {
        let workspace = Workspace::editable(cx.masker(), cx.repo.clone(), &cx.config.env);
        Self::new(cx, id, workspace, true, true)
    }

    /// It edits and runs nothing, whatever the settings give it.
    pub fn reader(
        cx: &'a Context,
        id: &str,
        revision: Revision,
        with_context: bool,
    ) -> Result<Self, WriteError> {
        let workspace = Workspace::new(cx.masker(), Some(cx.repo.clone()), revision);
        Self::new(cx, id, workspace, false, with_context)
    }

    /// For a step that promises to change nothing beyond its patch.
    pub fn without_commands(self) -> Self {
        Self { may_run: false, ..self }
    }

    pub fn root(&self) -> &Path {
        self.cx.repo.root()
    }

    /// How many bytes of a change go into the request.
    pub fn room(&self) -> usize {
        let sizes = &self.cx.config.settings.context_compression;
        let window = self.models.iter().filter_map(Model::context_window).min();
        let share = if sizes.enabled { sizes.threshold_percent } else { 0.5 };
        let tokens = window.map_or(sizes.max_tokens as f64, |window| window as f64 * share);
        (tokens * sizes.token_estimate_divisor) as usize
    }

    pub async fn ask(
        &self,
        request: &str,
        task: Option<&mut dyn Task>,
    ) -> Result<Written, WriteError> {
        let Self { cx, agent, models, .. } = self;
        let duty = match &task {
            Some(_) => "",
            None if self.may_edit && agent.can_write() => EDITING,
            None => READING,
        };
        let contract = &format!("{MATERIAL}\n{duty}");
        let runner = self.runner();
        let answer = runner.run(&Brief { agent, models, contract, request }, task).await;
        cx.host.writing(agent.id.as_str(), None);
        let bills = runner.bills();
        cx.host.bill(&bills);
        bills.iter().filter(|it| it.turns > 0).for_each(|it| cx.host.credit(&it.model));
        let answer = answer?;
        let patch = self.workspace.patch(&agent.id);
        cx.host.doing("");
        Ok(Written { response: answer.text.trim().to_owned(), patch, agents: bills })
    }

    fn new(
        cx: &'a Context,
        id: &str,
        workspace: Workspace,
        may_edit: bool,
        with_context: bool,
    ) -> Result<Self, WriteError> {
        let library = Library::new(cx.config.clone());
        let library = if with_context { library } else { library.without_project_context() };
        let mut agent = library.load(&id.parse()?, &[])?;
        agent.effort = cx.effort.or(agent.effort);
        let passed_over = |error| library.warn(format!("{id} uses another model: {error}"));
        let models =
            agent.preference.resolve(&Models::new(&cx.config), cx.model.as_deref(), passed_over);
        library.take_warnings().iter().for_each(|warning| cx.say(&format!("warning: {warning}")));
        let may_run = may_edit && !cx.is_ci_review();
        Ok(Self { workspace: Arc::new(workspace), cx, agent, models: models?, may_edit, may_run })
    }

    fn runner(&self) -> Runner {
        let cx = self.cx;
        let (host, earlier) = (cx.host.clone(), cx.host.spent());
        let charged = Mutex::new(earlier);
        let watch = move |activity| match activity {
            Activity::Doing(doing) => host.doing(&doing),
            Activity::Notice(notice) => host.output(&notice),
            Activity::Spent(total) => charge_up_to(&*host, &charged, total),
        };
        let settings = &cx.config.settings;
        let runner =
            Runner::new(self.workspace.clone(), &settings.limits, cx.cancel.clone(), watch)
                .having_spent(earlier);
        let (host, agent) = (cx.host.clone(), self.agent.id.to_string());
        let runner = runner.with_listener(move |speech| match speech {
            Speech::Text(text) => host.writing(&agent, Some(text)),
            Speech::Start { .. } | Speech::Turn | Speech::Retry => host.writing(&agent, None),
        });
        if !self.may_run {
            return runner;
        }
        runner.with_shell(Shell {
            env: cx.env_at_root(),
            limit: Duration::from_secs(settings.gates.timeout_seconds),
            supervisor: Arc::new(Supervision(cx.host.clone())),
        })
    }
}

impl Supervisor for Supervision {
    /// With nobody there, the trusted setting that gave the agent the tool is the consent.
    fn allows(&self, command: String) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            let is_allowed = self.0.confirm(Consent::Command(command.clone())).await != Some(false);
            command.lines().filter(|_| is_allowed).for_each(|it| self.0.output(&format!("$ {it}")));
            is_allowed
        })
    }

    fn output(&self, line: &str) {
        self.0.output(line);
    }
}

/// Charges what a running `total` has grown by since it was last `charged`.
pub(in crate::workflow) fn charge_up_to(host: &dyn Host, charged: &Mutex<Usage>, total: Usage) {
    let mut charged = charged.locked();
    if total.tokens() > charged.tokens() {
        host.charge(Usage {
            input: total.input.saturating_sub(charged.input),
            output: total.output.saturating_sub(charged.output),
            cache_read: total.cache_read.saturating_sub(charged.cache_read),
            cache_write: total.cache_write.saturating_sub(charged.cache_write),
            cost: total.cost - charged.cost,
        });
        *charged = total;
    }
}
