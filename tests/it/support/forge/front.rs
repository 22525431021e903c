//! What stands between a client and any of the forges: a log, and a network that can be made to fail.

use std::{
    io,
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use revdeck::model::ForgeKind;
use serde_json::{Value, json};

use super::{Limit, TestForge, site::Server};
use crate::support::http::{Headers, Request, Response};

const PATIENCE: Duration = Duration::from_secs(60);

/// A request that reached the forge, and its answer.
#[derive(Debug, Clone)]
pub struct Exchange {
    pub method: String,
    /// With the query, as it was sent.
    pub path: String,
    /// By lower-case name.
    pub headers: Headers,
    pub body: Value,
    /// Zero until it is answered.
    pub status: u16,
    pub answer: Value,
}

pub struct Front {
    address: String,
    kind: ForgeKind,
    state: Mutex<State>,
    changed: Condvar,
}

type Test = Box<dyn Fn(&Exchange) -> bool + Send>;

#[derive(Default)]
struct State {
    log: Vec<Exchange>,
    /// How many exchanges at the start of the log the test has forgotten.
    forgotten: usize,
    /// How many writes are left until the mishap.
    after_write: Option<(usize, Mishap)>,
    /// How often each is still to be given.
    refusals: Vec<(usize, Test, Refusal)>,
    hold: Option<Test>,
    held: usize,
    /// Counts the releases, so that a request knows when its own has come.
    round: usize,
    delay: Duration,
    is_offline: bool,
    is_stopped: bool,
}

#[derive(Clone, Copy)]
enum Mishap {
    Cut,
    Hold,
    Fail(u16),
}

#[derive(Clone, Copy)]
enum Refusal {
    Status(u16),
    Rate(Limit),
}

impl Exchange {
    /// A fetch or a push.
    pub fn is_git(&self) -> bool {
        is_git(self.path.split('?').next().unwrap_or_default())
    }

    /// A call of the API that is meant to change something.
    pub fn is_write(&self) -> bool {
        match self.body["query"].as_str() {
            Some(query) => query.trim_start().starts_with("mutation"),
            None => self.method != "GET" && !self.is_git(),
        }
    }
}

pub(super) fn is_git(path: &str) -> bool {
    ["/info/refs", "/git-upload-pack", "/git-receive-pack"].iter().any(|end| path.ends_with(end))
}

/// Writes are counted from 1 and from the time of the call.
impl TestForge {
    /// In the order in which they arrived, those of git among them.
    pub fn requests(&self) -> Vec<Exchange> {
        let state = self.front.state();
        state.log[state.forgotten..].to_vec()
    }

    pub fn writes(&self) -> Vec<Exchange> {
        self.requests().into_iter().filter(Exchange::is_write).collect()
    }

    pub fn forget_requests(&self) {
        self.front.update(|state| state.forgotten = state.log.len());
    }

    /// That write takes effect, and its connection is closed with no answer.
    pub fn cut_after_write(&self, nth: usize) {
        self.front.update(|state| state.after_write = Some((nth, Mishap::Cut)));
    }

    /// That write takes effect, and is answered with `status` all the same.
    pub fn fail_after_write(&self, nth: usize, status: u16) {
        self.front.update(|state| state.after_write = Some((nth, Mishap::Fail(status))));
    }

    /// That write takes effect, and its answer waits for [`Self::release`].
    pub fn hold_after_write(&self, nth: usize) {
        self.front.update(|state| state.after_write = Some((nth, Mishap::Hold)));
    }

    /// Runs `command` and kills it once that write has taken effect. False if it ended before.
    pub fn kill_after_write(&self, nth: usize, command: &mut Command) -> bool {
        self.hold_after_write(nth);
        let silent = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = silent.spawn().unwrap();
        let mut is_held = false;
        while !is_held && child.try_wait().unwrap().is_none() {
            is_held = self.front.has_holds(1, Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        self.heal();
        is_held
    }

    /// Requests that pass the test wait for [`Self::release`] before the forge sees them.
    pub fn hold(&self, test: impl Fn(&Exchange) -> bool + Send + 'static) {
        self.front.update(|state| state.hold = Some(Box::new(test)));
    }

    /// Blocks until `count` requests are being held.
    pub fn wait_for_holds(&self, count: usize) {
        assert!(self.front.has_holds(count, PATIENCE), "{count} requests were never held");
    }

    /// Lets the held requests go on, and holds no more.
    pub fn release(&self) {
        self.front.update(|state| {
            (state.hold, state.held) = (None, 0);
            state.round += 1;
        });
    }

    /// The next call of the API is answered with `status` and has no effect.
    pub fn fail_next(&self, status: u16) {
        self.fail(1, status, |exchange| !exchange.is_git());
    }

    /// As [`Self::fail_next`], for the next `times` requests that pass the test.
    pub fn fail(
        &self,
        times: usize,
        status: u16,
        test: impl Fn(&Exchange) -> bool + Send + 'static,
    ) {
        let refusal = (times, Box::new(test) as Test, Refusal::Status(status));
        self.front.update(|state| state.refusals.push(refusal));
    }

    /// The next `times` calls of the API that pass the test meet a rate limit, as this forge words it.
    pub fn limit(
        &self,
        times: usize,
        limit: Limit,
        test: impl Fn(&Exchange) -> bool + Send + 'static,
    ) {
        let test = move |exchange: &Exchange| !exchange.is_git() && test(exchange);
        let refusal = (times, Box::new(test) as Test, Refusal::Rate(limit));
        self.front.update(|state| state.refusals.push(refusal));
    }

    /// Every request takes this much longer.
    pub fn delay(&self, delay: Duration) {
        self.front.update(|state| state.delay = delay);
    }

    /// Every connection is closed with no answer, until [`Self::heal`].
    pub fn go_offline(&self) {
        self.front.update(|state| state.is_offline = true);
    }

    /// Ends every cut, failure, limit, hold and outage, also those that are yet to come.
    pub fn heal(&self) {
        self.front.update(|state| {
            (state.after_write, state.is_offline) = (None, false);
            state.refusals.clear();
        });
        self.release();
    }
}

impl Front {
    pub fn start(kind: ForgeKind, listener: TcpListener, server: Arc<dyn Server>) -> Arc<Self> {
        let address = listener.local_addr().unwrap().to_string();
        let front =
            Arc::new(Self { address, kind, state: Mutex::default(), changed: Condvar::new() });
        let shared = front.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.state().is_stopped) {
                let (front, server) = (shared.clone(), server.clone());
                // A client that hangs up is part of many tests, so the result is not checked.
                thread::spawn(move || front.serve(&stream, &*server));
            }
        });
        front
    }

    pub fn stop(&self) {
        self.update(|state| state.is_stopped = true);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(&self.address);
    }

    fn serve(&self, stream: &TcpStream, server: &dyn Server) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let request = Request::read(stream)?;
        let exchange = Exchange {
            method: request.method.clone(),
            path: request.target.clone(),
            headers: request.headers.clone(),
            body: request.json(),
            status: 0,
            answer: Value::Null,
        };
        let mut state = self.state();
        if state.is_offline {
            return Ok(());
        }
        let (index, delay) = (state.log.len(), state.delay);
        state.log.push(exchange.clone());
        let refusal = state.refusal(&exchange);
        if state.hold.as_ref().is_some_and(|test| test(&exchange)) {
            state = self.wait_for_release(state);
        }
        drop(state);
        thread::sleep(delay);
        let mut response = match refusal {
            Some(Refusal::Status(status)) => failure(status),
            Some(Refusal::Rate(limit)) => rate_limit(self.kind, limit, &request),
            None => server.answer(&request),
        };

        let answer = response.json();
        let mut state = self.state();
        (state.log[index].status, state.log[index].answer) = (response.status, answer);
        match (refusal.is_none() && exchange.is_write()).then(|| state.mishap()).flatten() {
            Some(Mishap::Cut) => return Ok(()),
            Some(Mishap::Hold) => state = self.wait_for_release(state),
            Some(Mishap::Fail(status)) => response = failure(status),
            None => {}
        }
        drop(state);
        response.write(stream)
    }

    fn wait_for_release<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.held += 1;
        self.changed.notify_all();
        let round = state.round;
        self.changed.wait_while(state, |state| state.round == round && !state.is_stopped).unwrap()
    }

    fn has_holds(&self, count: usize, patience: Duration) -> bool {
        let waited = self.changed.wait_timeout_while(self.state(), patience, |s| s.held < count);
        !waited.unwrap().1.timed_out()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }
}

impl State {
    fn refusal(&mut self, exchange: &Exchange) -> Option<Refusal> {
        let (times, _, refusal) =
            self.refusals.iter_mut().find(|(times, test, _)| *times > 0 && test(exchange))?;
        *times -= 1;
        Some(*refusal)
    }

    /// Counts a write.
    fn mishap(&mut self) -> Option<Mishap> {
        let (left, mishap) = self.after_write.take()?;
        self.after_write = (left > 1).then(|| (left - 1, mishap));
        (left <= 1).then_some(mishap)
    }
}

fn failure(status: u16) -> Response {
    let reason = http::StatusCode::from_u16(status).unwrap().to_string();
    match status {
        // These come from a proxy, which knows no JSON.
        502..=504 => Response::text(status, format!("<html><h1>{reason}</h1></html>"))
            .with("content-type", "text/html"),
        _ => Response::of(status, json!({ "message": reason })),
    }
}

fn rate_limit(kind: ForgeKind, limit: Limit, request: &Request) -> Response {
    const HOUR: u32 = 3600;
    match (kind, limit) {
        (ForgeKind::GitHub, Limit::Hourly) => {
            let message = "API rate limit exceeded for user ID 1.";
            let response = if request.path().ends_with("/graphql") {
                let error = json!({ "type": "RATE_LIMITED", "message": message });
                Response::of(200, json!({ "errors": [error] }))
            } else {
                Response::of(403, json!({ "message": message }))
            };
            let reset = Timestamp::now().as_second() + i64::from(HOUR);
            response.with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", reset)
        }
        (ForgeKind::GitHub, Limit::Burst(seconds)) => {
            let message = "You have exceeded a secondary rate limit.";
            Response::of(403, json!({ "message": message })).with("retry-after", seconds)
        }
        (_, Limit::Hourly) => rate_limit(kind, Limit::Burst(HOUR), request),
        (_, Limit::Burst(seconds)) => {
            Response::text(429, "Retry later\n").with("retry-after", seconds)
        }
    }
}
