//! A stand-in model server on loopback. It speaks whichever protocol a request's path asks for.

mod answer;
mod wire;

use std::{
    collections::BTreeMap,
    io::{self, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Condvar, Mutex},
    thread,
    time::Duration,
};

pub use answer::Answer;
use serde_json::Value;
use wire::Piece;

use super::{TestRepo, http};

pub struct ModelServer {
    /// The base URL, which ends in `/v1`.
    pub url: String,
    address: String,
    shared: Arc<Shared>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Chat,
    Messages,
    Responses,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    respond: Box<dyn FnMut(&Request) -> Answer + Send>,
    requests: Vec<Request>,
    /// How often a stream has reached a hold.
    held: usize,
    released: bool,
    stopped: bool,
}

impl ModelServer {
    /// Gives `answers` in order, and after them an error that is not retried.
    pub fn scripted(answers: impl IntoIterator<Item = Answer>) -> Self {
        let mut answers = Vec::from_iter(answers).into_iter();
        Self::with(move |_| {
            answers.next().unwrap_or_else(|| Answer::error(400, "the script has ended"))
        })
    }

    /// Answers each request as `respond` says. Use this when requests come in parallel.
    pub fn with(respond: impl FnMut(&Request) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let respond = Box::new(respond);
        let state =
            State { respond, requests: Vec::new(), held: 0, released: false, stopped: false };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let server = Self { url: format!("http://{address}/v1"), address, shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.state.lock().is_ok_and(|state| state.stopped) {
                    break;
                }
                let shared = shared.clone();
                // A client that hangs up is part of many tests, so the result is not checked.
                thread::spawn(move || shared.serve(stream));
            }
        });
        server
    }

    /// Makes this server the repository's model, `stand-in/model`, over Chat Completions.
    pub fn connect(&self, repo: &mut TestRepo) {
        self.connect_as(repo, Protocol::Chat);
    }

    pub fn connect_as(&self, repo: &mut TestRepo, protocol: Protocol) {
        repo.set_var("AGENT_MODEL", "stand-in/model");
        repo.set_var("AGENT_PROVIDER_BASE_URL", &self.url);
        repo.set_var("AGENT_PROVIDER_API", protocol.name());
        repo.set_var("AGENT_API_KEY", "stand-in-key");
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.state.lock().unwrap().requests.clone()
    }

    /// Blocks until streams have reached [`Answer::hold`] `count` times in all.
    pub fn wait_for_holds(&self, count: usize) {
        let state = self.shared.state.lock().unwrap();
        let patience = Duration::from_secs(60);
        let waited = self.shared.changed.wait_timeout_while(state, patience, |s| s.held < count);
        assert!(!waited.unwrap().1.timed_out(), "{count} holds were never reached");
    }

    /// Lets every stream past its holds, now and from now on.
    pub fn release(&self) {
        self.shared.update(|state| state.released = true);
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.shared.update(|state| state.stopped = true);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(&self.address);
    }
}

impl Protocol {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Messages, Self::Responses];

    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "openai-completions",
            Self::Messages => "anthropic-messages",
            Self::Responses => "openai-responses",
        }
    }
}

impl Request {
    pub fn protocol(&self) -> Protocol {
        match self.path.rsplit('/').next() {
            Some("messages") => Protocol::Messages,
            Some("responses") => Protocol::Responses,
            _ => Protocol::Chat,
        }
    }

    /// Every string of the system prompt and the messages, one after another.
    pub fn text(&self) -> String {
        let parts = ["system", "instructions", "messages", "input"];
        parts.iter().map(|part| strings(&self.body[part])).collect()
    }

    /// How many numbered findings or threads it asks about.
    pub fn entry_count(&self) -> usize {
        self.text().matches("{\"number\":").count()
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<&str> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.filter_map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str()).collect()
    }

    /// What the tools have answered so far, oldest first.
    pub fn tool_results(&self) -> Vec<&str> {
        let items = self.body.get("input").unwrap_or(&self.body["messages"]).as_array().unwrap();
        let blocks = items.iter().flat_map(|item| {
            [item].into_iter().chain(item["content"].as_array().into_iter().flatten())
        });
        blocks
            .filter_map(|block| match block["type"].as_str().or(block["role"].as_str())? {
                "tool" | "tool_result" => block["content"].as_str(),
                "function_call_output" => block["output"].as_str(),
                _ => None,
            })
            .collect()
    }

    pub fn key(&self) -> Option<&str> {
        let header = self.headers.get("x-api-key").or(self.headers.get("authorization"))?;
        Some(header.trim_start_matches("Bearer "))
    }

    fn read(stream: &TcpStream) -> io::Result<Self> {
        let request = http::Request::read(stream)?;
        Ok(Self { body: request.json(), path: request.target, headers: request.headers })
    }
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner()));
        self.changed.notify_all();
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let request = Request::read(&stream)?;
        let (answer, number) = {
            let mut state = self.state.lock().unwrap();
            state.requests.push(request.clone());
            ((state.respond)(&request), state.requests.len())
        };
        for piece in wire::encode(&answer, request.protocol(), number) {
            match piece {
                Piece::Bytes(bytes) => stream.write_all(&bytes)?,
                Piece::Hold => self.hold(),
            }
        }
        Ok(())
    }

    fn hold(&self) {
        let mut state = self.state.lock().unwrap();
        state.held += 1;
        self.changed.notify_all();
        drop(self.changed.wait_while(state, |state| !state.released && !state.stopped));
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}
