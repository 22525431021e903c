//! One conversation with one model: ask, run the tools that it calls, and ask again.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{
    Agent, Arguments, Builtin, Halt, Parameter, Partner, Runner, Speech, Workspace, declare,
};
use crate::{
    llm::{
        Conversation, Message, Model, Reply, Stop, StreamEvent, Tool, ToolCall, ToolResult, Turn,
    },
    model::secrets::Masker,
};

const FINISH: &str = "finish";
/// Calls of the read-only tools that are served in one turn.
const MAX_LOOKUPS: usize = 16;
/// The share of the context window that tool results may fill, leaving the rest for answers.
const USABLE_WINDOW: f64 = 0.85;

const REMINDER: &str = "Text outside tool calls is discarded. Send anything that you have not yet \
                        reported through the tools, then call `finish`.";
const LAST_TURN: &str = "\n\n[Your next turn is the last. Look nothing else up, and conclude.]";
const NO_ROOM: &str = "There is no room for this result. Ask for less, or conclude.";

/// What an agent is asked. All of it is masked before it is sent.
pub struct Brief<'a> {
    pub agent: &'a Agent,
    /// Best first.
    pub models: &'a [Model],
    /// Appended to the agent's instructions. Providers cache both, so keep it the same.
    pub contract: &'a str,
    pub request: &'a str,
}

/// The tool through which an agent hands in its results, one call for each.
pub trait Task: Send + Sync {
    fn tool(&self) -> Tool;

    /// Called the moment the arguments parse, so a retried turn may repeat a call. An error says
    /// how to correct the call.
    fn receive(&mut self, model: &str, arguments: Arguments) -> Result<String, String>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The summary given to `finish`, or the reply of an agent that has no task. Still masked.
    pub text: String,
    /// Calls of the task's tool that were malformed and never put right.
    pub lost_calls: usize,
}

type Outcome = Result<String, String>;

/// Where a conversation takes place, and with whom.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub partner: Option<&'a dyn Partner>,
}

pub(super) struct Session<'a> {
    runner: &'a Runner,
    scene: Scene<'a>,
    /// The names of the partner's tools.
    borrowed: Vec<String>,
    agent: &'a Agent,
    model: &'a Model,
    task: Option<(String, &'a mut dyn Task)>,
    conversation: Conversation,
    /// No fewer than the conversation has.
    tokens: u64,
    lost_calls: usize,
    has_result: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        runner: &'a Runner,
        scene: Scene<'a>,
        brief: &'a Brief<'a>,
        model: &'a Model,
        task: Option<&'a mut dyn Task>,
    ) -> Self {
        let (agent, workspace) = (brief.agent, scene.workspace);
        let usable = |tool: &&Builtin| runner.offers(**tool);
        let mut tools: Vec<_> =
            agent.tools.iter().filter(usable).map(|t| t.declaration()).collect();
        let lent = scene.partner.map(Partner::tools).unwrap_or_default();
        let borrowed = lent.iter().map(|tool| tool.name.clone()).collect();
        tools.extend(lent);
        let task = task.map(|task| {
            let summary = Parameter::text("summary", "Your conclusion, in a sentence or two.");
            let tool = task.tool();
            let name = tool.name.clone();
            tools.extend([tool, declare(FINISH, "End your work.", vec![summary])]);
            (name, task)
        });
        let instructions = workspace.masker.mask(&agent.instructions);
        let system = [&instructions, Masker::EXPLANATION, brief.contract].join("\n\n");
        let masked = |text: &str| workspace.masker.mask(text).into_owned();
        let (mut messages, mut bytes) = (Vec::new(), system.len() + brief.request.len());
        for (question, answer) in scene.partner.map(Partner::earlier).unwrap_or_default() {
            bytes += question.len() + answer.len();
            let (question, mut reply) = (masked(&question), Reply::default());
            reply.text = masked(&answer);
            messages.extend([Message::User(question), Message::Assistant(reply)]);
        }
        messages.push(Message::User(masked(brief.request)));
        let schemas = tools.iter().map(|t| t.description.len() + t.parameters.to_string().len());
        let tokens = tokens_at_most(bytes + schemas.sum::<usize>());
        let conversation =
            Conversation { system, messages, tools, effort: agent.effort, max_output: None };
        Self {
            runner,
            scene,
            borrowed,
            agent,
            model,
            task,
            conversation,
            tokens,
            lost_calls: 0,
            has_result: false,
        }
    }

    pub async fn run(mut self) -> Result<Answer, Halt> {
        let mut summary = None;
        match (self.converse(&mut summary).await, summary) {
            (Ok(text), _) | (Err(_), Some(text)) => {
                Ok(Answer { text, lost_calls: self.lost_calls })
            }
            (Err(halt), None) => Err(halt),
        }
    }

    /// `finish` ends the conversation at once, with one exception: a malformed result in the same
    /// turn would be lost, so it gets a turn to be corrected while `summary` holds the conclusion.
    async fn converse(&mut self, summary: &mut Option<String>) -> Result<String, Halt> {
        let max_turns = self.runner.limits.max_turns;
        let (mut was_idle, mut was_cut) = (false, false);
        for turns_left in (0..max_turns).rev() {
            self.scene.workspace.draft.iter().for_each(|draft| draft.begin_turn());
            self.runner.pass_on(self.scene, Speech::Turn);
            let (turn, early) = self.ask().await?;
            let calls = &turn.message.calls;
            if turn.stop == Stop::Refused {
                return Err(Halt::Refused);
            }
            let handed_in = self.hand_in(&turn, early);
            let is_cut = turn.stop == Stop::Length && calls.iter().any(|it| it.arguments.is_err());
            if std::mem::replace(&mut was_cut, is_cut) && is_cut {
                return Err(Halt::CutOff);
            }
            if let Some(summary) = summary.take() {
                return Ok(summary);
            }
            *summary = calls.iter().find_map(|call| self.summary_of(call));
            let has_mistake = handed_in.iter().flatten().any(Result::is_err);
            if let Some(summary) = summary.take_if(|_| !has_mistake) {
                return Ok(summary);
            }
            let next = match (calls.is_empty(), turn.stop, &self.task) {
                (false, ..) if turns_left == 0 => break,
                (false, ..) => {
                    Message::ToolResults(self.results(calls, handed_in, turns_left).await)
                }
                (true, Stop::Finished, None) => return Ok(turn.message.text),
                (true, Stop::Length, task) if was_idle || task.is_none() => {
                    return Err(Halt::CutOff);
                }
                (true, ..) if was_idle => return Err(Halt::NoFinish),
                (true, ..) => Message::User(REMINDER.to_owned()),
            };
            was_idle = calls.is_empty();
            self.conversation.messages.extend([Message::Assistant(turn.message), next]);
        }
        Err(Halt::Turns(max_turns))
    }

    /// Gets one turn, with the outcomes of the results that were handed in while it streamed.
    async fn ask(&mut self) -> Result<(Turn, Vec<(ToolCall, Outcome)>), Halt> {
        let (runner, agent, model) = (self.runner, self.agent.id.as_str(), self.model);
        let reservation = runner.budget.reserve(model, self.tokens).await?;
        self.conversation.max_output = Some(reservation.output());
        let abandon = runner.cancel.child_token();
        let (mut early, mut over_cap) = (Vec::new(), None);
        let on_event = |event| match event {
            StreamEvent::ToolCall(call) => {
                early.extend(receive(&mut self.task, model, &call).map(|outcome| (call, outcome)));
            }
            StreamEvent::Wasted(usage) => runner.charge(agent, model.id(), 0, usage),
            StreamEvent::Retry { reason, delay } => {
                early.clear();
                self.runner.pass_on(self.scene, Speech::Retry);
                // The broken attempt may have used up the room that the next one needs.
                over_cap = runner.budget.check().err();
                match over_cap {
                    Some(_) => abandon.cancel(),
                    None => runner.tell(&format!(
                        "{reason}; retrying in {:.0} s",
                        delay.as_secs_f32().ceil()
                    )),
                }
            }
            StreamEvent::Text(text) => self.runner.pass_on(self.scene, Speech::Text(&text)),
        };
        let turn = model.stream(&self.conversation, on_event, &abandon).await;
        let turn = turn.map_err(|error| over_cap.unwrap_or(error.into()))?;
        runner.charge(agent, model.id(), 1, turn.usage);
        self.tokens = turn.usage.tokens().saturating_add(tokens_at_most(REMINDER.len()));
        Ok((turn, early))
    }

    /// For each call, its outcome if it hands in a result or tries to.
    fn hand_in(
        &mut self,
        turn: &Turn,
        mut early: Vec<(ToolCall, Outcome)>,
    ) -> Vec<Option<Outcome>> {
        let (calls, text) = (&turn.message.calls, &turn.message.text);
        let outcome = |call| match early.iter().position(|(seen, _)| seen == call) {
            Some(index) => Some(early.swap_remove(index).1),
            None => receive(&mut self.task, self.model, call),
        };
        let mut outcomes: Vec<_> = calls.iter().map(outcome).collect();
        let accepted = outcomes.iter().flatten().filter(|outcome| outcome.is_ok()).count();
        self.has_result |= accepted > 0;
        let Some(tool) = self.task.as_ref().map(|(_, task)| task.tool()) else { return outcomes };
        // After a proper result, one in a reply or in `finish` is only a recap.
        let is_in_text = !self.has_result && resembles_call(text, &tool);
        for (call, outcome) in calls.iter().zip(&mut outcomes).filter(|(_, it)| it.is_none()) {
            let written = call.arguments.as_ref().map(Value::to_string).unwrap_or_default();
            let is_astray = match call.name.eq_ignore_ascii_case(FINISH) {
                true => is_in_text || (!self.has_result && resembles_call(&written, &tool)),
                false if Builtin::named(&call.name).is_some() => false,
                false => call.name.contains(&tool.name) || resembles_call(&written, &tool),
            };
            let correction = || format!("Not recorded: call `{}`, once for each.", tool.name);
            *outcome = is_astray.then(|| Err(correction()));
        }
        // Each accepted result may put one earlier mistake right, and each new mistake may be the
        // same one again.
        let mistakes = outcomes.iter().flatten().filter(|outcome| outcome.is_err()).count();
        self.lost_calls =
            self.lost_calls.saturating_sub(accepted).max(mistakes).max(is_in_text.into());
        outcomes
    }

    fn summary_of(&self, call: &ToolCall) -> Option<String> {
        let is_finish = self.task.is_some() && call.name.eq_ignore_ascii_case(FINISH);
        let arguments = call.arguments.as_ref().ok().filter(|_| is_finish)?;
        Some(Arguments(arguments).text("summary").unwrap_or_default().trim().to_owned())
    }

    /// Answers every call, side by side unless one changes what the next would see.
    async fn results(
        &mut self,
        calls: &[ToolCall],
        handed_in: Vec<Option<Outcome>>,
        turns_left: u32,
    ) -> Vec<ToolResult> {
        let mut lookups = 0;
        let session = &*self;
        let outcomes = calls.iter().zip(handed_in).map(|(call, outcome)| {
            let is_lookup = outcome.is_none() && !session.acts(call);
            lookups += usize::from(is_lookup);
            let is_excess = is_lookup && lookups > MAX_LOOKUPS;
            async move {
                match outcome {
                    Some(outcome) => outcome,
                    None if is_excess => Err(format!("Make at most {MAX_LOOKUPS} lookups a turn.")),
                    None => session.serve(call).await,
                }
            }
        });
        let pending = Vec::from_iter(outcomes);
        let mut outcomes = Vec::new();
        if calls.iter().any(|call| session.acts(call)) {
            for outcome in pending {
                outcomes.push(outcome.await);
            }
        } else {
            outcomes = join_all(pending).await;
        }
        let window = self.model.context_window().map_or(f64::MAX, |tokens| tokens as f64);
        let mut results = Vec::new();
        for (call, outcome) in calls.iter().zip(outcomes) {
            let fits = |text: &String| {
                let total = self.tokens.saturating_add(tokens_at_most(text.len()));
                text.len() < 500 || total as f64 <= window * USABLE_WINDOW
            };
            let outcome =
                outcome.and_then(|text| Some(text).filter(fits).ok_or(NO_ROOM.to_owned()));
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| error);
            let content = self.scene.workspace.masker.mask(&text).into_owned();
            self.tokens = self.tokens.saturating_add(tokens_at_most(content.len() + 100));
            results.push(ToolResult { call_id: call.id.clone(), content, is_error });
        }
        if let Some(last) = results.last_mut().filter(|_| turns_left == 1) {
            last.content += LAST_TURN;
        }
        results
    }

    async fn serve(&self, call: &ToolCall) -> Outcome {
        let offered = || self.conversation.tools.iter().map(|tool| tool.name.as_str());
        if !offered().any(|name| name.eq_ignore_ascii_case(&call.name)) {
            let names = offered().collect::<Vec<_>>().join(", ");
            return Err(format!("There is no tool {:?}. You have: {names}.", call.name));
        }
        let arguments: Value = call.arguments.clone()?;
        if let Some((partner, tool)) = self.scene.partner.zip(self.borrowed_tool(call)) {
            return partner.serve(self.runner, tool, Arguments(&arguments)).await;
        }
        let Some(tool) = Builtin::named(&call.name) else {
            return Err("Send the calls that failed again, corrected, then `finish`.".to_owned());
        };
        self.runner.tell(&tool.activity(Arguments(&arguments)));
        if let (Builtin::Bash, Some(shell)) = (tool, &self.runner.shell) {
            return shell.run(Arguments(&arguments), self.runner).await;
        }
        let (workspace, skills) = (self.scene.workspace.clone(), self.agent.skills.clone());
        // A blocking task outlives this future, so it is told when its answer is no longer wanted.
        let stop = CancellationToken::new();
        let _stop_on_drop = stop.clone().drop_guard();
        let work = move || tool.run(Arguments(&arguments), &workspace, &skills, &stop);
        tokio::task::spawn_blocking(work).await.map_err(|_| "The tool failed.".to_owned())?
    }

    fn borrowed_tool(&self, call: &ToolCall) -> Option<&str> {
        self.borrowed.iter().map(String::as_str).find(|name| name.eq_ignore_ascii_case(&call.name))
    }

    /// Whether `call` may change what the next one sees.
    fn acts(&self, call: &ToolCall) -> bool {
        Builtin::named(&call.name).is_some_and(Builtin::can_write)
            || self.borrowed_tool(call).is_some()
    }
}

/// Gives `call` to the task, if it is a call of the task's tool.
fn receive(
    task: &mut Option<(String, &mut dyn Task)>,
    model: &Model,
    call: &ToolCall,
) -> Option<Outcome> {
    let (_, task) = task.as_mut().filter(|(name, _)| name.eq_ignore_ascii_case(&call.name))?;
    Some(match &call.arguments {
        Ok(arguments) => task.receive(model.id(), Arguments(arguments)),
        Err(correction) => Err(correction.clone()),
    })
}

/// Whether `text` spells out the arguments of `tool`, in JSON or in a chat template's tags.
fn resembles_call(text: &str, tool: &Tool) -> bool {
    const TELLING_NAMES: usize = 4;
    let is_spelled = |name: &&String| {
        let forms = [format!("\"{name}\""), format!("\"{name}\\\""), format!("{name}>")];
        forms.iter().any(|form| text.contains(form))
    };
    let names = tool.parameters["properties"].as_object().into_iter().flat_map(|it| it.keys());
    names.filter(is_spelled).count() >= TELLING_NAMES
}

/// Numbered code runs to three bytes a token and prose to four, so this errs on the high side.
fn tokens_at_most(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(5)
}
