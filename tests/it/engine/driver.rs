//! A front end for tests: it keeps what a cockpit would keep.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{
        Arc,
        mpsc::{self, Receiver},
    },
    time::Duration,
};

use revdeck::{
    config::Env,
    engine::Engine,
    model::{
        Anchor, Diff, Draft, Event, Lines, MarkKey, Outcome, Patch, Placed, Pull, PullEvent,
        PullPage, Question, Receipt, Request, RunId, Scope, Side, Subject, Thread, ThreadId,
        Ticket, WorkflowRun,
    },
};

/// Only a hang reaches this.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Driver {
    pub engine: Engine,
    events: Receiver<Event>,
    pub diff: Option<Arc<Diff>>,
    pub threads: Vec<Placed>,
    pub marks: HashSet<MarkKey>,
    pub drafts: Vec<Draft>,
    pub receipt: Option<Receipt>,
    pub proposed: Option<Patch>,
    /// Each as it was last sent.
    pub runs: BTreeMap<RunId, Arc<WorkflowRun>>,
    /// Those that have not been withdrawn.
    pub questions: Vec<Question>,
    pub agents: Vec<(String, String)>,
    pub page: Option<Arc<PullPage>>,
    /// Each list of pull requests, as it came.
    pub lists: Vec<Vec<(Pull, bool)>>,
    pub commits: usize,
    pub notices: Vec<String>,
    pub done: Vec<(Ticket, Outcome)>,
}

impl Driver {
    pub fn start(env: Env) -> Self {
        let (sink, events) = mpsc::channel();
        Self::of(Engine::start(env, move |event| drop(sink.send(event))), events)
    }

    /// With the engine of a cockpit.
    pub fn attended(env: Env) -> Self {
        let (sink, events) = mpsc::channel();
        Self::of(Engine::attended(env, move |event| drop(sink.send(event))), events)
    }

    fn of(engine: Engine, events: Receiver<Event>) -> Self {
        Self {
            engine,
            page: None,
            commits: 0,
            lists: Vec::new(),
            events,
            diff: None,
            threads: Vec::new(),
            marks: HashSet::new(),
            drafts: Vec::new(),
            receipt: None,
            proposed: None,
            runs: BTreeMap::new(),
            questions: Vec::new(),
            agents: Vec::new(),
            notices: Vec::new(),
            done: Vec::new(),
        }
    }

    /// Opens what the bare command would, with its review.
    pub fn open(env: Env) -> Self {
        let mut driver = Self::start(env);
        driver.ok(Request::Open(Scope::AutoOrLastCommit.into()));
        driver.ok(Request::LoadReview);
        driver
    }

    pub fn ask(&mut self, request: Request) -> Outcome {
        let ticket = self.engine.send(request);
        self.outcome(ticket)
    }

    #[track_caller]
    pub fn ok(&mut self, request: Request) -> Option<String> {
        match self.ask(request) {
            Outcome::Finished(line) => line,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    pub fn refused(&mut self, request: Request) -> String {
        match self.ask(request) {
            Outcome::Failed(message) => message,
            other => panic!("{other:?}"),
        }
    }

    pub fn outcome(&mut self, ticket: Ticket) -> Outcome {
        self.until(|driver| driver.done.iter().any(|(done, _)| *done == ticket));
        self.done.iter().find(|(done, _)| *done == ticket).unwrap().1.clone()
    }

    pub fn until(&mut self, is_so: impl Fn(&Self) -> bool) {
        while !is_so(self) {
            let event = self.events.recv_timeout(PATIENCE);
            self.take(event.unwrap_or_else(|_| panic!("gave up with {:#?}", self.threads)));
        }
    }

    /// Waits until the engine has done everything that the requests so far led to.
    pub fn settle(&mut self) {
        self.ok(Request::ListCommits);
    }

    pub fn anchor(&self, path: &str, line: u32) -> Anchor {
        let diff = self.diff.as_ref().unwrap();
        let file = diff.load(diff.file(&path.into()).unwrap());
        Anchor::lines(path.into(), Side::New, Lines::single(line), &file.text().unwrap().new)
            .unwrap()
    }

    pub fn comment(&mut self, path: &str, line: u32, text: &str) -> ThreadId {
        self.submit(Subject::Comment(self.anchor(path, line)), text);
        self.threads.last().unwrap().thread.id
    }

    pub fn submit(&mut self, subject: Subject, text: &str) {
        self.ok(Request::Submit(Draft { subject, text: text.to_owned() }));
    }

    pub fn apply(&mut self, id: ThreadId) {
        self.ok(Request::ProposeSuggestion(id));
        let patch = self.proposed.take().unwrap();
        self.ok(Request::Apply(patch));
    }

    #[track_caller]
    pub fn only(&self) -> &Thread {
        assert_eq!(self.threads.len(), 1, "{:#?}", self.threads);
        &self.threads[0].thread
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Opened { diff, .. } => (self.diff, self.receipt) = (Some(diff), None),
            Event::Threads(threads) => self.threads = threads,
            Event::Thread(placed) => {
                match self.threads.iter_mut().find(|it| it.thread.id == placed.thread.id) {
                    Some(known) => *known = *placed,
                    None => self.threads.push(*placed),
                }
            }
            Event::Marks(marks) => self.marks = marks,
            Event::Drafts(drafts) => self.drafts = drafts,
            Event::Reviewed(receipt) => self.receipt = Some(receipt),
            Event::Proposed(patch) => self.proposed = Some(patch),
            Event::Run(run) => drop(self.runs.insert(run.id, run)),
            Event::Question(question) => self.questions.push(question),
            Event::Withdrawn(id) => self.questions.retain(|it| it.id != id),
            Event::Agents(agents) => self.agents = agents,
            Event::Pull(PullEvent::Shown(page)) => self.page = Some(page),
            Event::Pull(PullEvent::Listed(list)) => self.lists.push(list),
            Event::Commits(commits) => self.commits = commits.len(),
            Event::Notice(notice) => self.notices.push(notice),
            Event::Done { ticket, outcome } => {
                assert!(
                    self.done.iter().all(|(done, _)| *done != ticket),
                    "{ticket:?} ended twice"
                );
                self.done.push((ticket, outcome));
            }
            _ => {}
        }
    }
}
