//! The queue: takes messages in order, skips work that the next one repeats, and ends each
//! request exactly once.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        mpsc::{Receiver, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use super::{
    Board,
    aside::{Sequel, Served},
    failure::{Result, guarded},
    session::Session,
};
use crate::{
    config::Env,
    model::{Event, Outcome, PullRequest, Request, Ticket, WorkflowRun},
    review::{Ending, Update},
};

/// How long closing waits for a cancelled review or run to hand in what it has.
const GRACE: Duration = Duration::from_secs(3);

pub(super) enum Message {
    Asked(Asked),
    FilesChanged,
    StoreChanged,
    ReceiptWanted,
    Update(Box<Update>),
    Ended(Result<Ending>),
    RunsChanged,
    /// A run has changed the working tree.
    Edited,
    RunEnded(Box<WorkflowRun>),
    /// Work aside has ended, or a timer has something to do. Only a request has a ticket.
    Resume(Option<Ticket>, CancellationToken, Result<Sequel>),
    Close,
}

pub(super) struct Asked {
    pub ticket: Ticket,
    pub request: Request,
    pub cancel: CancellationToken,
}

struct Worker {
    session: Session,
    board: Arc<Board>,
    queue: VecDeque<Message>,
    /// Requests that were skipped for the next one, and end as it does.
    skipped: Vec<Ticket>,
    /// The request that started the running review.
    reviewing: Option<Asked>,
    /// Reviews that wait for a cancelled one to end.
    waiting: Vec<Asked>,
    /// The request whose groundwork is being done.
    preparing: Option<Asked>,
    /// Later requests, which would mean something else if they were served before it.
    held: Vec<Asked>,
    sender: Sender<Message>,
    /// How many requests are being worked on aside.
    aside: usize,
    /// Set once the engine is dropped.
    deadline: Option<Instant>,
}

pub(super) fn serve(
    env: Env,
    recalls: bool,
    board: Arc<Board>,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
) {
    let mut worker = Worker {
        session: Session::new(env, recalls, board.clone(), sender.clone()),
        sender,
        aside: 0,
        board,
        queue: VecDeque::new(),
        skipped: Vec::new(),
        reviewing: None,
        waiting: Vec::new(),
        preparing: None,
        held: Vec::new(),
        deadline: None,
    };
    while let Some(message) = worker.next(&inbox) {
        worker.handle(message);
    }
    for asked in
        worker.reviewing.iter().chain(&worker.waiting).chain(&worker.preparing).chain(&worker.held)
    {
        worker.board.emit(Event::Done { ticket: asked.ticket, outcome: Outcome::Cancelled });
    }
    worker.session.runs.abandon();
    worker.unasked(Session::close);
}

impl Worker {
    fn next(&mut self, inbox: &Receiver<Message>) -> Option<Message> {
        self.queue.extend(inbox.try_iter());
        self.queue.pop_front().or_else(|| match self.deadline {
            None => inbox.recv().ok(),
            Some(_)
                if !self.session.runs.cancel_all()
                    && self.reviewing.is_none()
                    && self.aside == 0 =>
            {
                None
            }
            Some(end) => inbox.recv_timeout(end.saturating_duration_since(Instant::now())).ok(),
        })
    }

    fn handle(&mut self, message: Message) {
        use Message::{Close, FilesChanged, ReceiptWanted, RunsChanged, StoreChanged};
        let is_queued =
            |is: fn(&Message) -> bool| self.deadline.is_some() || self.queue.iter().any(is);
        match message {
            Message::Asked(asked) if self.is_repeated_next(&asked.request) => {
                self.skipped.push(asked.ticket);
            }
            Message::Asked(asked) => self.answer(asked),
            FilesChanged if is_queued(|later| matches!(later, FilesChanged | Close)) => {}
            FilesChanged => self.unasked(Session::files_changed),
            StoreChanged if is_queued(|later| matches!(later, StoreChanged | Close)) => {}
            StoreChanged => self.unasked(Session::store_changed),
            ReceiptWanted if is_queued(|later| matches!(later, ReceiptWanted | Close)) => {}
            ReceiptWanted => self.unasked(Session::send_receipt),
            Message::Update(update) => self.unasked(|session| session.update_review(*update)),
            Message::Ended(ending) => {
                let result = guarded(|| self.session.end_review(ending));
                match self.reviewing.take() {
                    Some(asked) if asked.cancel.is_cancelled() && result.is_ok() => {
                        self.end(asked.ticket, Outcome::Cancelled);
                    }
                    Some(asked) => self.end(asked.ticket, outcome(result)),
                    None => {}
                }
                for asked in std::mem::take(&mut self.waiting) {
                    self.answer(asked);
                }
            }
            RunsChanged if is_queued(|later| matches!(later, RunsChanged | Close)) => {}
            RunsChanged => self.unasked(Session::runs_changed),
            Message::Edited => self.unasked(Session::show_edit),
            Message::RunEnded(run) => {
                self.unasked(Session::show_edit);
                self.session.runs.end(*run);
            }
            Message::Resume(ticket, cancel, sequel) => {
                self.aside -= usize::from(ticket.is_some());
                let served = guarded(|| sequel?(&mut self.session));
                self.go_on(ticket, cancel, served);
            }
            Close => {
                self.session.talks.stop_all();
                self.deadline = Some(Instant::now() + GRACE);
            }
        }
    }

    fn is_repeated_next(&self, request: &Request) -> bool {
        let Some(Message::Asked(next)) = self.queue.front() else { return false };
        match (request, &next.request) {
            (Request::Reload, Request::Reload) => true,
            (Request::SaveDraft(this), Request::SaveDraft(next)) => this.subject == next.subject,
            _ => false,
        }
    }

    fn answer(&mut self, asked: Asked) {
        if self.preparing.is_some()
            && !(self.session.is_open() && is_about_the_screen(&asked.request))
        {
            return self.held.push(asked);
        }
        match guarded(|| self.session.groundwork(&asked.request)) {
            Ok(None) => self.begin(asked),
            Ok(Some(work)) => {
                let (ticket, cancel) = (asked.ticket, asked.cancel.clone());
                self.preparing = Some(asked);
                self.go_on(Some(ticket), cancel, Ok(work));
            }
            Err(failure) => self.end(asked.ticket, outcome(Err(failure))),
        }
    }

    fn prepared(&mut self, asked: Asked, result: Result<Option<String>>) {
        let is_all = matches!(asked.request, Request::Open(_) | Request::Reload);
        match result {
            Ok(_) if !is_all => self.begin(asked),
            Err(_) if asked.cancel.is_cancelled() => self.end(asked.ticket, Outcome::Cancelled),
            result => self.end(asked.ticket, outcome(result)),
        }
        for asked in std::mem::take(&mut self.held) {
            self.answer(asked);
        }
    }

    fn begin(&mut self, asked: Asked) {
        let is_review = matches!(asked.request, Request::Review(_));
        let is_run =
            matches!(asked.request, Request::Start(_) | Request::Rerun(..) | Request::TakeOver(_));
        match &self.reviewing {
            _ if is_run => match guarded(|| self.session.start_run(&asked)) {
                Ok(None) => {}
                ended => self.end(asked.ticket, outcome(ended)),
            },
            Some(running) if is_review && running.cancel.is_cancelled() => self.waiting.push(asked),
            Some(_) if is_review => {
                self.end(asked.ticket, Outcome::Failed("a review is already running".to_owned()));
            }
            None if is_review => {
                match guarded(|| self.session.serve(asked.request.clone(), &asked.cancel)) {
                    Ok(_) => self.reviewing = Some(asked),
                    Err(failure) => self.end(asked.ticket, outcome(Err(failure))),
                }
            }
            _ => {
                let served = guarded(|| self.session.serve(asked.request, &asked.cancel));
                self.go_on(Some(asked.ticket), asked.cancel, served);
            }
        }
    }

    fn go_on(&mut self, ticket: Option<Ticket>, cancel: CancellationToken, served: Result<Served>) {
        let result = match served {
            Ok(Served::Aside(work)) => {
                self.aside += usize::from(ticket.is_some());
                let worker = self.sender.clone();
                thread::spawn(move || {
                    let sequel = guarded(|| work(cancel.clone()));
                    let _ = worker.send(Message::Resume(ticket, cancel, sequel));
                });
                return;
            }
            Ok(Served::Done(line)) => Ok(line),
            Err(failure) => Err(failure),
        };
        match (self.preparing.take_if(|asked| Some(asked.ticket) == ticket), ticket) {
            (Some(asked), _) => self.prepared(asked, result),
            (None, Some(ticket)) => self.end(ticket, outcome(result)),
            (None, None) => self.unasked(|_| result.map(drop)),
        }
    }

    fn end(&mut self, ticket: Ticket, outcome: Outcome) {
        for ticket in self.skipped.drain(..).chain([ticket]) {
            self.board.emit(Event::Done { ticket, outcome: outcome.clone() });
        }
    }

    /// Does work that has no ticket to fail.
    fn unasked(&mut self, task: impl FnOnce(&mut Session) -> Result<()>) {
        if let Err(failure) = guarded(|| task(&mut self.session)) {
            self.board.warn(failure.to_string());
        }
    }
}

/// Whether `request` is about what is shown now, whatever is about to be opened.
fn is_about_the_screen(request: &Request) -> bool {
    use Request::*;
    matches!(
        request,
        Cancel
            | Submit(_)
            | SaveDraft(_)
            | DiscardDraft(_)
            | Decide { .. }
            | Delete(_)
            | DeleteReply(..)
            | Mark { .. }
            | Answer(..)
            | CancelRun(_)
            | Pull(PullRequest::List | PullRequest::React { .. })
    )
}

fn outcome(result: Result<Option<String>>) -> Outcome {
    result.map_or_else(
        |failure| {
            tracing::warn!("a request failed: {failure}");
            Outcome::Failed(failure.to_string())
        },
        Outcome::Finished,
    )
}
