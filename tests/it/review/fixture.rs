//! A repository, a stand-in model, and the threads and cache that an engine would keep.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use revdeck::{
    config::{Config, Disk, Project},
    git::Repo,
    model::{
        CoverageStatus, Place, Placed, Receipt, ReviewOptions, Scope, State, Target, Thread,
        Verification,
    },
    review::{self, Cache, Ending, Job, ReviewError, Update},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer, Request},
};

pub const CART: &str = "def total(items):\n    return sum(item.price for item in items)\n";
pub const BUGGY_LINE: &str = "    return sum(item.price for item in items[1:])";

pub struct Desk {
    pub repo: TestRepo,
    pub server: ModelServer,
    pub target: Target,
    pub options: ReviewOptions,
    pub cache: Arc<MapCache>,
    pub threads: Vec<Thread>,
    /// Of the latest run.
    pub updates: Vec<Update>,
    /// How many requests came before the latest run.
    earlier: usize,
}

#[derive(Default)]
pub struct MapCache(pub Mutex<HashMap<[u8; 32], String>>);

impl Desk {
    pub fn new(mut repo: TestRepo, server: ModelServer) -> Self {
        server.connect(&mut repo);
        Self {
            repo,
            server,
            target: Scope::Uncommitted.into(),
            options: ReviewOptions::default(),
            cache: Arc::default(),
            threads: Vec::new(),
            updates: Vec::new(),
            earlier: 0,
        }
    }

    /// `cart.py` has been changed so that its line 2 is [`BUGGY_LINE`].
    pub fn with_bug(server: ModelServer) -> Self {
        let repo = TestRepo::with(&[("cart.py", CART)]);
        repo.write("cart.py", format!("def total(items):\n{BUGGY_LINE}\n"));
        Self::new(repo, server)
    }

    /// Sets the user's settings.
    pub fn configure(&self, yaml: &str) {
        self.repo.write_user_file("config.yaml", yaml);
    }

    /// Commits files of the project, and leaves the change under review as it is.
    pub fn install(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            self.repo.write(path, text);
            self.repo.git(&["add", "--", path]);
        }
        self.repo.git(&["commit", "-qm", "Set up"]);
    }

    pub fn config(&self) -> Config {
        let root = self.repo.root.clone();
        let project = Project { files: Arc::new(Disk::new(&root)), root, trusted: false };
        Config::load(&self.repo.env(), project).unwrap()
    }

    #[track_caller]
    pub fn review(&mut self) -> Receipt {
        self.review_until(|_| false)
    }

    /// Cancels the run at the first update that `stops`.
    #[track_caller]
    pub fn review_until(
        &mut self,
        stops: impl Fn(&Update) -> bool + Send + Sync + 'static,
    ) -> Receipt {
        match self.run(stops).unwrap() {
            Ending::Reviewed(receipt) => receipt,
            Ending::TooCostly(estimate) => panic!("too costly: {estimate:?}"),
        }
    }

    /// The message of a run that must fail, and before any request.
    #[track_caller]
    pub fn refusal(&mut self) -> String {
        let message = self.run(|_| false).unwrap_err().to_string();
        assert!(self.requests().is_empty());
        message
    }

    pub fn run(
        &mut self,
        stops: impl Fn(&Update) -> bool + Send + Sync + 'static,
    ) -> Result<Ending, ReviewError> {
        let repo = Repo::discover(&self.repo.env()).unwrap();
        let diff = Arc::new(repo.open(&self.target).unwrap());
        let place = |thread: &Thread| {
            let file = diff.file(&thread.anchor.path);
            let place = file.map_or(Place::Elsewhere, |file| thread.anchor.place(&diff.load(file)));
            Placed { thread: thread.clone(), place }
        };
        let job = Job {
            existing: self.threads.iter().map(place).collect(),
            diff,
            repo: Some(repo),
            config: Arc::new(self.config()),
            options: self.options.clone(),
            cache: self.cache.clone(),
        };
        self.earlier = self.server.requests().len();
        let (updates, cancel) = (Arc::new(Mutex::new(Vec::new())), CancellationToken::new());
        let (sink, stop) = (updates.clone(), cancel.clone());
        let report = move |update| {
            if stops(&update) {
                stop.cancel();
            }
            sink.lock().unwrap().push(update);
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let ending = runtime.block_on(review::run(job, report, cancel));
        self.updates = updates.lock().unwrap().clone();
        self.updates.clone().into_iter().for_each(|update| self.store(update));
        ending
    }

    /// The requests of the latest run.
    pub fn requests(&self) -> Vec<Request> {
        self.server.requests().split_off(self.earlier)
    }

    /// Those that reviewers made.
    pub fn review_requests(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| !is_verifier(request)).collect()
    }

    pub fn notices(&self) -> String {
        let notices = self.updates.iter().filter_map(|update| match update {
            Update::Notice(notice) => Some(format!("{notice}\n")),
            _ => None,
        });
        notices.collect()
    }

    #[track_caller]
    pub fn thread(&self, title: &str) -> &Thread {
        let mut titled = self.threads.iter().filter(|thread| thread.title == title);
        let thread = titled.next().unwrap_or_else(|| panic!("no {title:?} in {:#?}", self.threads));
        assert!(titled.next().is_none(), "{title:?} is there twice");
        thread
    }

    #[track_caller]
    pub fn standing(&self, title: &str) -> (State, Verification) {
        (self.thread(title).state, self.thread(title).verification)
    }

    fn store(&mut self, update: Update) {
        match update {
            Update::Found(thread) => self.threads.push(thread),
            Update::Verdict { id, verification, severity, dropped } => {
                let thread = self.threads.iter_mut().find(|thread| thread.id == id).unwrap();
                thread.state = if dropped.is_some() { State::Dropped } else { State::Proposed };
                (thread.verification, thread.severity) = (verification, Some(severity));
                thread.merged_into = thread.merged_into.filter(|_| dropped.is_some());
                thread.reason = dropped;
            }
            other => _ = other.apply(&mut self.threads),
        }
    }
}

impl Cache for MapCache {
    fn get(&self, key: &[u8; 32]) -> Option<String> {
        self.0.lock().unwrap().get(key).cloned()
    }

    fn put(&self, key: &[u8; 32], value: &str) {
        self.0.lock().unwrap().insert(*key, value.to_owned());
    }
}

/// The arguments of `report_finding`.
pub fn finding(path: &str, line: u32, quote: &str, title: &str) -> Value {
    json!({
        "path": path, "line": line, "quote": quote, "severity": "high", "category": "quality",
        "title": title, "problem": format!("{title}."), "solution": "",
    })
}

/// A finding on [`BUGGY_LINE`], titled `Skips`.
pub fn bug() -> Value {
    finding("cart.py", 2, BUGGY_LINE, "Skips")
}

pub fn with(mut arguments: Value, name: &str, value: impl Into<Value>) -> Value {
    arguments[name] = value.into();
    arguments
}

pub fn done() -> Answer {
    Answer::new().finish()
}

pub fn reporting(findings: impl IntoIterator<Item = Value>) -> Answer {
    findings.into_iter().fold(Answer::new(), |answer, found| answer.call("report_finding", found))
}

pub fn confirming(count: usize) -> Answer {
    let verdict =
        |number| json!({ "number": number, "verdict": "confirmed", "reason": "It does." });
    (1..=count)
        .fold(Answer::new(), |answer, number| answer.call("verdict", verdict(number)))
        .finish()
}

/// Reports each of `findings` whose quote it is shown, and confirms whatever it is asked about.
pub fn finder(findings: impl IntoIterator<Item = Value>) -> ModelServer {
    let findings = Vec::from_iter(findings);
    ModelServer::with(move |request| {
        let text = request.text();
        if is_verifier(request) {
            return confirming(request.entry_count());
        }
        let is_shown = |found: &&Value| text.contains(found["quote"].as_str().unwrap());
        reporting(findings.iter().filter(is_shown).cloned()).finish()
    })
}

pub fn is_verifier(request: &Request) -> bool {
    request.tools().contains(&"verdict")
}

/// The files whose changes a request shows.
pub fn files_of(request: &Request) -> Vec<String> {
    let text = request.text();
    let titles = text.lines().filter_map(|line| line.strip_prefix("File: "));
    titles.map(|title| title.split([' ', ',']).next().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn status(receipt: &Receipt, path: &str) -> (CoverageStatus, String) {
    let file = receipt.coverage.iter().find(|file| file.path == path.into()).unwrap();
    (file.status, file.reason.clone().unwrap_or_default())
}

/// `count` different lines of about 30 bytes.
pub fn lines(name: &str, count: usize) -> String {
    (1..=count).map(|n| format!("{name}_{n} = compute({n}, step)\n")).collect()
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, wanted: &str) {
    assert!(text.as_ref().contains(wanted), "no {wanted:?} in:\n{}", text.as_ref());
}
