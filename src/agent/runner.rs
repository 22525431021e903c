//! Runs agents within one set of caps, moves on from a model that fails, and keeps the bill.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    Answer, Brief, Builtin, Halt, Partner, Shell, Speech, Task, Workspace,
    budget::Budget,
    draft::Draft,
    session::{Scene, Session},
};
use crate::{
    config::Limits,
    llm::LlmError,
    model::{AgentUsage, Locked, RepoPath, Usage, visible_line},
};

/// After this many conversations in a row lose their server, each despite retries, it is down.
const OUTAGES: u32 = 4;

type Listener = Box<dyn Fn(Speech) + Send + Sync>;

/// Shared by all the conversations of a run.
pub struct Runner {
    pub(super) workspace: Arc<Workspace>,
    pub(super) budget: Budget,
    pub(super) cancel: CancellationToken,
    pub(super) limits: Limits,
    pub(super) shell: Option<Shell>,
    started: Instant,
    watcher: Box<dyn Fn(Activity) + Send + Sync>,
    listener: Option<Listener>,
    books: Mutex<Books>,
}

/// Each text is one line that is safe to print.
#[derive(Debug, Clone)]
pub enum Activity {
    /// Soon replaced by the next: `reading src/cache.rs`.
    Doing(String),
    /// The run's total has grown to this.
    Spent(Usage),
    Notice(String),
}

#[derive(Default)]
struct Books {
    /// By agent and model.
    bills: BTreeMap<(String, String), AgentUsage>,
    /// By model: its last error, and how many conversations in a row it has lost.
    troubles: HashMap<String, (LlmError, u32)>,
    /// The models whose replacement has been announced.
    replaced: HashSet<String>,
}

impl Runner {
    /// The clock of the time cap starts here.
    pub fn new(
        workspace: Arc<Workspace>,
        limits: &Limits,
        cancel: CancellationToken,
        watcher: impl Fn(Activity) + Send + Sync + 'static,
    ) -> Self {
        Self {
            workspace,
            budget: Budget::new(limits.clone()),
            cancel,
            limits: limits.clone(),
            shell: None,
            started: Instant::now(),
            watcher: Box::new(watcher),
            listener: None,
            books: Mutex::default(),
        }
    }

    /// Lets an agent that has the Bash tool use it.
    pub fn with_shell(self, shell: Shell) -> Self {
        Self { shell: Some(shell), ..self }
    }

    /// Lets `listener` follow the words of every conversation, which hold placeholders for secrets.
    pub fn with_listener(self, listener: impl Fn(Speech) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    /// Counts what earlier steps of the same run used towards the caps and the reported total.
    pub fn having_spent(self, usage: Usage) -> Self {
        self.budget.charge(usage);
        self
    }

    /// Holds one conversation. With a `task`, it ends when the model calls `finish`; without, at
    /// the first answer that calls no tool. What a task was given before a failure stays with it.
    pub async fn run(
        &self,
        brief: &Brief<'_>,
        task: Option<&mut dyn Task>,
    ) -> Result<Answer, Halt> {
        self.run_in(Scene { workspace: &self.workspace, partner: None }, brief, task).await
    }

    /// Answers the latest of a person's questions.
    pub async fn talk(&self, brief: &Brief<'_>, partner: &dyn Partner) -> Result<Answer, Halt> {
        self.run_in(Scene { workspace: &self.workspace, partner: Some(partner) }, brief, None).await
    }

    /// Has another agent do part of the work, within the same caps. It sees the edits so far, and
    /// its own, which `fence` limits, join them only if it reaches its answer.
    pub async fn delegate(
        &self,
        brief: &Brief<'_>,
        fence: impl Fn(&RepoPath) -> Result<(), String> + Send + Sync + 'static,
    ) -> Result<Answer, Halt> {
        let fork = Arc::new(self.workspace.fork());
        fork.confine(fence);
        let answer = self.run_in(Scene { workspace: &fork, partner: None }, brief, None).await?;
        if let Some((ours, theirs)) = self.workspace.draft.as_ref().zip(fork.draft.as_ref()) {
            ours.absorb(theirs);
        }
        Ok(answer)
    }

    /// The work of each agent on each model so far.
    pub fn bills(&self) -> Vec<AgentUsage> {
        self.books().bills.values().cloned().collect()
    }

    async fn run_in(
        &self,
        scene: Scene<'_>,
        brief: &Brief<'_>,
        task: Option<&mut dyn Task>,
    ) -> Result<Answer, Halt> {
        let seconds = self.limits.timeout_seconds;
        let left = Duration::from_secs(seconds).saturating_sub(self.started.elapsed());
        if self.cancel.is_cancelled() {
            return Err(Halt::Cancelled);
        } else if left.is_zero() {
            return Err(Halt::Time(seconds));
        }
        tokio::select! {
            biased;
            ending = self.run_on_any_model(scene, brief, task) => ending,
            () = self.cancel.cancelled() => Err(Halt::Cancelled),
            () = tokio::time::sleep(left) => Err(Halt::Time(seconds)),
        }
    }

    /// Starts afresh on each model, since reasoning cannot be carried from one to another.
    async fn run_on_any_model(
        &self,
        scene: Scene<'_>,
        brief: &Brief<'_>,
        mut task: Option<&mut dyn Task>,
    ) -> Result<Answer, Halt> {
        let mut last: Option<(&str, Halt)> = None;
        for model in brief.models {
            if let Some((failed, halt)) = &last
                && self.books().replaced.insert((*failed).to_owned())
            {
                let notice = format!("{failed} failed, so {} takes over: {halt}", model.id());
                (self.watcher)(Activity::Notice(visible_line(&notice).into_owned()));
            }
            let ending = match self.lasting_trouble(model.id()) {
                Some(error) => Err(Halt::Model(error)),
                None => {
                    scene.workspace.draft.iter().for_each(Draft::restart);
                    self.pass_on(scene, Speech::Start { model: model.id() });
                    let task = task.as_mut().map(|task| &mut **task as &mut dyn Task);
                    let ending = Session::new(self, scene, brief, model, task).run().await;
                    self.record(brief.agent.id.as_str(), model.id(), ending.as_ref().err());
                    ending
                }
            };
            match ending {
                Err(halt) if halt.allows_failover() => last = Some((model.id(), halt)),
                ending => return ending,
            }
        }
        Err(last.map_or(Halt::Model(LlmError::NoModel), |(_, halt)| halt))
    }

    /// A review's runner has no draft and no shell, whatever the settings give its agents.
    pub(super) fn offers(&self, tool: Builtin) -> bool {
        match tool {
            Builtin::Skill => true,
            Builtin::Read | Builtin::Grep | Builtin::Glob => self.workspace.has_files(),
            Builtin::Edit | Builtin::Write => self.workspace.draft.is_some(),
            Builtin::Bash => self.shell.is_some(),
        }
    }

    pub(super) fn charge(&self, agent: &str, model: &str, turns: u32, usage: Usage) {
        let mut books = self.books();
        let bill = books.bill(agent, model);
        bill.turns += turns;
        bill.usage += usage;
        // Told under the lock, so that the totals arrive in order.
        (self.watcher)(Activity::Spent(self.budget.charge(usage)));
    }

    pub(super) fn tell(&self, doing: &str) {
        (self.watcher)(Activity::Doing(visible_line(doing).into_owned()));
    }

    pub(super) fn pass_on(&self, scene: Scene, speech: Speech) {
        scene.partner.into_iter().for_each(|partner| partner.hear(speech));
        self.listener.iter().for_each(|listener| listener(speech));
    }

    fn lasting_trouble(&self, model: &str) -> Option<LlmError> {
        let (error, count) = self.books().troubles.get(model)?.clone();
        (error.is_permanent() || count >= OUTAGES).then_some(error)
    }

    fn record(&self, agent: &str, model: &str, halt: Option<&Halt>) {
        let mut books = self.books();
        books.bill(agent, model).success &= halt.is_none();
        match halt {
            Some(Halt::Model(error))
                if error.is_permanent() || matches!(error, LlmError::Unavailable(_)) =>
            {
                let count = books.troubles.get(model).map_or(0, |(_, count)| *count);
                books.troubles.insert(model.to_owned(), (error.clone(), count + 1));
            }
            None => drop(books.troubles.remove(model)),
            Some(_) => {}
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.locked()
    }
}

impl Books {
    fn bill(&mut self, agent: &str, model: &str) -> &mut AgentUsage {
        self.bills.entry((agent.to_owned(), model.to_owned())).or_insert_with(|| AgentUsage {
            agent: agent.to_owned(),
            model: model.to_owned(),
            success: true,
            turns: 0,
            usage: Usage::default(),
        })
    }
}
