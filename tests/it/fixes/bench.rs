//! A repository, a stand-in model, and a host that records what a step asks of it.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use futures_util::future::{BoxFuture, ready};
use revdeck::{
    git::Repo,
    model::{Consent, Diff, Patch, Scope, Thread, ThreadId, Usage},
    workflow::writers::{Context, Host, WriteError, Written, run_agent},
    worktree,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    review::fixture::Desk,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer},
    },
};

pub const FIXER: &str = "task/review-issue-fixer";

pub struct Bench {
    pub desk: Desk,
    pub host: Arc<Recorder>,
}

pub struct Recorder {
    root: PathBuf,
    cancel: CancellationToken,
    notes: Mutex<Notes>,
}

#[derive(Default)]
pub struct Notes {
    /// The user's answer to every question, if there is a user.
    pub answer: Option<bool>,
    pub rejected: Vec<&'static str>,
    /// The run is cancelled when this line is logged.
    pub last_line: Option<&'static str>,
    pub log: String,
    pub questions: Vec<Consent>,
    pub spent: Usage,
    pub fixed: Vec<ThreadId>,
    pub added: Vec<Thread>,
}

impl Bench {
    pub fn new(repo: TestRepo, script: impl IntoIterator<Item = Answer>) -> Self {
        Self::on(Desk::new(repo, ModelServer::scripted(script)))
    }

    pub fn on(desk: Desk) -> Self {
        let (root, cancel) = (desk.repo.root.clone(), CancellationToken::new());
        Self { desk, host: Arc::new(Recorder { root, cancel, notes: Mutex::default() }) }
    }

    pub fn context(&self) -> Context {
        Context {
            config: Arc::new(self.desk.config()),
            repo: Repo::discover(&self.desk.repo.env()).unwrap(),
            model: None,
            effort: None,
            cancel: self.host.cancel.clone(),
            cache: self.desk.cache.clone(),
            host: self.host.clone(),
        }
    }

    pub fn diff(&self) -> Diff {
        self.context().repo.open(&Scope::Uncommitted.into()).unwrap()
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.host.notes()
    }

    pub fn ask(&self, agent: &str) -> Result<Written, WriteError> {
        wait(run_agent(&self.context(), agent, "Go.", &[]))
    }

    /// What the tools had answered by the last request.
    pub fn results(&self) -> Vec<String> {
        let last = self.desk.server.requests().pop().unwrap();
        last.tool_results().into_iter().map(str::to_owned).collect()
    }
}

impl Recorder {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap()
    }
}

impl Host for Recorder {
    fn output(&self, line: &str) {
        let mut notes = self.notes();
        notes.log += &format!("{line}\n");
        if notes.last_line == Some(line) {
            self.cancel.cancel();
        }
    }

    fn doing(&self, _activity: &str) {}

    fn charge(&self, more: Usage) {
        self.notes().spent += more;
    }

    fn spent(&self) -> Usage {
        self.notes().spent
    }

    fn confirm(&self, about: Consent) -> BoxFuture<'_, Option<bool>> {
        let mut notes = self.notes();
        notes.questions.push(about);
        Box::pin(ready(notes.answer))
    }

    fn approve(&self, mut patch: Patch) -> BoxFuture<'_, Option<Patch>> {
        patch.edits.retain(|edit| !self.notes().rejected.contains(&&*edit.path.to_text()));
        Box::pin(ready(Some(patch).filter(|patch| !patch.edits.is_empty())))
    }

    fn apply(&self, patch: Patch, _continues: bool) -> BoxFuture<'_, Result<(), String>> {
        Box::pin(ready(worktree::apply(&self.root, &patch).map_err(|error| error.to_string())))
    }

    fn mark_fixed(&self, threads: &[ThreadId]) {
        self.notes().fixed.extend(threads);
    }

    fn add_threads(&self, threads: Vec<Thread>) {
        self.notes().added.extend(threads);
    }
}

/// `Send`, since the engine runs steps as tasks.
pub fn wait<T>(future: impl Future<Output = T> + Send) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

pub fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit", json!({ "path": path, "old_string": old, "new_string": new }))
}

pub fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write", json!({ "path": path, "content": content }))
}

/// A turn that reads `path`.
pub fn reading(path: &str) -> Answer {
    Answer::new().call("read", json!({ "path": path }))
}

/// One turn of `calls`, then the agent's last message.
pub fn turns(calls: impl IntoIterator<Item = (&'static str, Value)>) -> [Answer; 2] {
    let call = |answer: Answer, (name, arguments)| answer.call(name, arguments);
    [calls.into_iter().fold(Answer::new(), call), Answer::new().text("Done.")]
}
