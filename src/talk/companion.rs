//! Follows an answer as it arrives, and serves the tools that only a conversation has.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::future::BoxFuture;

use super::{
    Amendment, Host, Query,
    answer::Speaker,
    revision::{REVISE, WITHDRAW},
};
use crate::{
    agent::{
        Agent, Arguments, Brief, Library, Parameter, Partner, Runner, Speech, Workspace, declare,
    },
    llm::Tool,
    model::{Locked, Origin, RepoPath, talk::Deed},
    review,
};

const DELEGATE: &str = "delegate";
const DELEGATED: &str = include_str!("prompts/delegated.md");
/// For one question.
const MAX_TASKS: usize = 8;
const MAX_TASK_CHARS: usize = 120;

pub(super) struct Companion<'a> {
    query: &'a Query,
    library: &'a Library,
    agent: &'a Agent,
    workspace: &'a Workspace,
    host: &'a dyn Host,
    earlier: Vec<(String, String)>,
    heard: Mutex<Heard>,
}

#[derive(Default)]
pub(super) struct Heard {
    /// Of all the turns, since an agent may give its reasons and only then call a tool.
    pub text: String,
    pub model: Option<String>,
    pub deeds: Vec<Deed>,
    pub amendment: Option<Amendment>,
    /// Where in `text` the latest turn starts.
    turn: usize,
    tasks: usize,
}

impl<'a> Companion<'a> {
    pub fn new(
        query: &'a Query,
        library: &'a Library,
        agent: &'a Agent,
        workspace: &'a Workspace,
        host: &'a dyn Host,
        earlier: Vec<(String, String)>,
    ) -> Self {
        Self { query, library, agent, workspace, host, earlier, heard: Mutex::default() }
    }

    pub fn finish(self) -> Heard {
        self.heard.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn amend(&self, tool: &str, arguments: Arguments) -> Result<String, String> {
        let later = Amendment::parse(tool, arguments, &self.workspace.masker)?;
        let mut heard = self.heard();
        heard.amendment = heard.amendment.take().into_iter().chain([later]).reduce(Amendment::and);
        Ok("Done. Tell the user why, unless you already have.".to_owned())
    }

    fn report(&self, arguments: Arguments) -> Result<String, String> {
        let model = self.heard().model.clone().unwrap_or_default();
        let origin = Origin::Agent { agent: self.agent.id.to_string(), model };
        let taken = self.host.report(origin, self.workspace, arguments)?;
        self.heard().deeds.extend(taken.proposed.map(|title| Deed::Reported { title }));
        Ok(taken.answer)
    }

    /// A task is bounded by its files and the caps, and cannot hand itself on.
    async fn delegate(&self, runner: &Runner, arguments: Arguments<'_>) -> Result<String, String> {
        let (mode, task) = (arguments.text("mode")?.trim(), arguments.text("task")?);
        let Some(mode) = self.agent.delegates.iter().find(|it| it.eq_ignore_ascii_case(mode))
        else {
            return Err(format!("`mode` is one of: {}.", self.agent.delegates.join(", ")));
        };
        let scopes = arguments.texts("files")?.into_iter().map(|it| self.workspace.relative(it));
        let scopes = scopes.collect::<Result<Vec<_>, _>>()?;
        let speaker = Speaker::hire(self.library, self.query, Some(mode))?;
        let may_edit = speaker.edits() && self.query.checkout.is_some();
        if may_edit && (scopes.is_empty() || scopes.iter().any(String::is_empty)) {
            return Err("`files` must name the files or folders that this task may change.".into());
        } else if self.heard().tasks == MAX_TASKS {
            return Err(format!("{MAX_TASKS} tasks are the most. Tell the user what is left."));
        }
        self.heard().tasks += 1;
        let headline = task.trim().lines().next().unwrap_or_default();
        let headline: String = headline.chars().take(MAX_TASK_CHARS).collect();
        self.host.doing(format!("{mode}: {headline}"));
        let list = scopes.join(", ");
        let (duty, request) = match may_edit {
            true => (speaker.duty(), format!("{task}\n\nYou may change only: {list}")),
            false => ("You cannot change files.", task.to_owned()),
        };
        let fence = move |path: &RepoPath| {
            let is_inside = scopes.iter().any(|scope| path.to_path().starts_with(scope));
            is_inside.then_some(()).ok_or_else(|| format!("{path} is outside this task: {list}."))
        };
        let contract = &format!("{DELEGATED}\n{duty}");
        let brief =
            Brief { agent: &speaker.agent, models: &speaker.models, contract, request: &request };
        let ending = runner.delegate(&brief, fence).await;
        let deed = Deed::Delegated { mode: mode.clone(), task: headline, is_done: ending.is_ok() };
        self.heard().deeds.push(deed);
        ending
            .map(|answer| answer.text)
            .map_err(|halt| format!("The task changed nothing: {halt}."))
    }

    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.locked()
    }
}

impl Partner for Companion<'_> {
    fn earlier(&self) -> Vec<(String, String)> {
        self.earlier.clone()
    }

    fn tools(&self) -> Vec<Tool> {
        let mut tools = Vec::new();
        if self.query.thread.as_ref().is_some_and(Amendment::is_possible) {
            tools.extend(Amendment::tools());
        }
        if self.agent.id.as_str() == "mode/reviewer" || self.agent.id.namespace() == "review" {
            tools.push(review::finding_tool());
        }
        if !self.agent.delegates.is_empty() {
            let modes = Vec::from_iter(self.agent.delegates.iter().map(String::as_str));
            let parameters = vec![
                Parameter::choice("mode", &modes),
                Parameter::text(
                    "task",
                    "A headline, then all that it needs: it sees nothing else.",
                ),
                Parameter::texts("files", "The files or folders that it may change.").optional(),
            ];
            let about = "Hand one task to another agent, and get its report. Tasks run in the order \
                         of your calls, and each sees the edits of those before it.";
            tools.push(declare(DELEGATE, about, parameters));
        }
        tools
    }

    fn serve<'a>(
        &'a self,
        runner: &'a Runner,
        tool: &'a str,
        arguments: Arguments<'a>,
    ) -> BoxFuture<'a, Result<String, String>> {
        Box::pin(async move {
            match tool {
                DELEGATE => self.delegate(runner, arguments).await,
                REVISE | WITHDRAW => self.amend(tool, arguments),
                _ => self.report(arguments),
            }
        })
    }

    fn hear(&self, speech: Speech) {
        let mut heard = self.heard();
        let (kept, text) = match speech {
            Speech::Start { model } => {
                // A finding is stored at once, so it outlasts the model that reported it.
                heard.deeds.retain(|deed| matches!(deed, Deed::Reported { .. }));
                (heard.model, heard.amendment) = (Some(model.to_owned()), None);
                (0, String::new())
            }
            Speech::Turn => return heard.turn = heard.text.len(),
            Speech::Retry => (heard.turn, String::new()),
            Speech::Text(text) if heard.text.len() > heard.turn => {
                (heard.text.len(), text.to_owned())
            }
            Speech::Text(text) if text.trim().is_empty() => return,
            Speech::Text(text) => {
                let gap = if heard.turn > 0 { "\n\n" } else { "" };
                (heard.turn, format!("{gap}{}", text.trim_start_matches('\n')))
            }
        };
        heard.text.truncate(kept);
        heard.text += &text;
        self.host.spoke(kept, &text);
    }
}
