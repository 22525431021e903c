//! Answers one question.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Amendment, briefing, citations, companion::Companion};
use crate::{
    agent::{Activity, Agent, Arguments, Brief, Builtin, Halt, Library, Runner, Workspace},
    config::Config,
    git::Repo,
    llm::{Model, Models},
    model::{
        AgentUsage, Diff, Effort, FileEdit, Origin, Thread,
        secrets::Masker,
        talk::{Exchange, Headway, Offer},
    },
    review::{self, Taken},
    workflow::writers::EDITING,
};

const CONVERSATION: &str = include_str!("prompts/conversation.md");
const READING: &str =
    "You cannot change files. If the user wants a change, show it in your answer.";
const NOT_CHECKED_OUT: &str = "Files cannot be changed now, because this change is not checked out. \
                               Say so if the user wants an edit, and show it in your answer.";

/// A question, and all that bears on it.
pub struct Query {
    /// With its topic, question and mode.
    pub exchange: Exchange,
    /// Those of the same conversation, oldest first.
    pub earlier: Vec<Exchange>,
    /// The thread that the topic names.
    pub thread: Option<Thread>,
    pub diff: Arc<Diff>,
    /// Holds the revisions of `diff`. None for a patch outside any repository.
    pub repo: Option<Repo>,
    /// The working tree, if it has this change.
    pub checkout: Option<Repo>,
    pub config: Arc<Config>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

/// What an answer needs from the engine.
pub trait Host: Send + Sync {
    /// The answer is now its first `kept` bytes and then `text`.
    fn spoke(&self, kept: usize, text: &str);
    fn doing(&self, activity: String);
    fn warn(&self, warning: String);
    /// Stores a `report_finding`.
    fn report(
        &self,
        origin: Origin,
        workspace: &Workspace,
        arguments: Arguments,
    ) -> Result<Taken, String>;
}

/// Nothing of it has been stored or written yet. One that fell short has no edits and no amendment.
pub struct Answered {
    pub exchange: Exchange,
    pub edits: Vec<FileEdit>,
    pub amendment: Option<Amendment>,
    pub bills: Vec<AgentUsage>,
}

/// An agent with its models, best first.
pub(super) struct Speaker {
    pub agent: Agent,
    pub models: Vec<Model>,
}

pub async fn answer(query: Query, host: Arc<dyn Host>, cancel: CancellationToken) -> Answered {
    let (edits, amendment, bills) = Default::default();
    let mut answered = Answered { exchange: query.exchange.clone(), edits, amendment, bills };
    let ending = converse(&query, host, cancel, &mut answered).await;
    answered.exchange.progress = ending.unwrap_or_else(Headway::Failed);
    answered
}

async fn converse(
    query: &Query,
    host: Arc<dyn Host>,
    cancel: CancellationToken,
    Answered { exchange, edits, amendment, bills }: &mut Answered,
) -> Result<Headway, String> {
    let library = Library::new(query.config.clone()).with_other_modes();
    let speaker = Speaker::hire(&library, query, exchange.mode.as_deref());
    library.take_warnings().into_iter().for_each(|warning| host.warn(warning));
    let speaker = speaker?;
    let wants_edits = speaker.edits() || !speaker.agent.delegates.is_empty();
    let masker = Masker::new(query.config.secret_values());
    let (workspace, duty) = match query.checkout.clone().filter(|_| wants_edits) {
        Some(repo) => (Workspace::editable(masker, repo, &query.config.env), speaker.duty()),
        None => (
            Workspace::new(masker, query.repo.clone(), query.diff.new.clone()),
            if wants_edits { NOT_CHECKED_OUT } else { READING },
        ),
    };
    let workspace = Arc::new(workspace);
    let (earlier, request) = briefing::messages(query, &workspace.masker, speaker.room())?;
    let watcher = host.clone();
    let watch = move |activity| match activity {
        Activity::Doing(doing) => watcher.doing(doing),
        Activity::Notice(notice) => watcher.warn(notice),
        Activity::Spent(_) => {}
    };
    let runner = Runner::new(workspace.clone(), &query.config.settings.limits, cancel, watch);
    let companion = Companion::new(query, &library, &speaker.agent, &workspace, &*host, earlier);
    let contract = &format!("{CONVERSATION}\n{duty}");
    let brief =
        Brief { agent: &speaker.agent, models: &speaker.models, contract, request: &request };
    let ending = runner.talk(&brief, &companion).await;

    let heard = companion.finish();
    (exchange.answer, exchange.model) = (heard.text.trim_end().to_owned(), heard.model);
    exchange.deeds = heard.deeds;
    exchange.citations = citations::find(&exchange.answer, &query.diff, &workspace);
    *bills = runner.bills();
    bills.iter().for_each(|bill| exchange.usage += bill.usage);
    match ending {
        Ok(_) => {}
        Err(Halt::Cancelled) => return Ok(Headway::Stopped),
        Err(halt) => return Err(halt.to_string()),
    }
    *amendment = heard.amendment;
    *edits = workspace.patch(&speaker.agent.id).map(|patch| patch.edits).unwrap_or_default();
    exchange.offer = (!edits.is_empty()).then(|| offer_of(edits));
    let did_nothing = exchange.deeds.is_empty() && edits.is_empty() && amendment.is_none();
    match exchange.answer.is_empty() && did_nothing {
        true => Err("the model gave an empty answer".to_owned()),
        false => Ok(Headway::Answered),
    }
}

fn offer_of(edits: &[FileEdit]) -> Offer {
    let diffs = Vec::from_iter(edits.iter().map(FileEdit::diff));
    Offer {
        files: edits.iter().map(|edit| edit.path.clone()).collect(),
        additions: diffs.iter().map(|diff| diff.additions()).sum(),
        deletions: diffs.iter().map(|diff| diff.deletions()).sum(),
        applied: Vec::new(),
    }
}

impl Speaker {
    /// The agent of `mode`, or the usual one.
    pub fn hire(library: &Library, query: &Query, mode: Option<&str>) -> Result<Self, String> {
        let load = |id: &str| id.parse().and_then(|id| library.load(&id, &[]));
        let agent = match mode {
            Some(mode) => library.mode(mode).and_then(|mode| load(&mode.agent)),
            None => load(Library::USUAL_MODE),
        };
        let mut agent = agent.map_err(|error| error.to_string())?;
        agent.effort = query.effort.or(agent.effort);
        // Code must not go to another provider than the reviewer's merely because its key is set.
        if query.config.settings.agents.default.model.is_none()
            && let Some(reviewer) = review::configured_reviewers(&query.config).first()
            && let Ok(reviewer) = load(reviewer)
        {
            agent.preference.fall_back_on(&reviewer.preference);
        }
        let passed_over = |error| library.warn(format!("{} uses another model: {error}", agent.id));
        let models = Models::new(&query.config);
        let models = agent.preference.resolve(&models, query.model.as_deref(), passed_over);
        Ok(Self { models: models.map_err(|error| error.to_string())?, agent })
    }

    pub fn edits(&self) -> bool {
        self.agent.tools.iter().any(|tool| matches!(tool, Builtin::Edit | Builtin::Write))
    }

    /// What it must be told about changing files, where that is possible.
    pub fn duty(&self) -> &'static str {
        match (self.edits(), self.agent.delegates.is_empty()) {
            (true, _) => EDITING,
            (false, true) => READING,
            (false, false) => "Files are changed by the tasks that you delegate.",
        }
    }

    /// How many bytes the change may fill, and as many again the earlier answers.
    fn room(&self) -> usize {
        const USUAL_ROOM: u64 = 48_000;
        let windows = self.models.iter().filter_map(Model::context_window);
        // A token has about four bytes, so each of the two gets a quarter of the window.
        windows.fold(USUAL_ROOM, u64::min) as usize
    }
}
