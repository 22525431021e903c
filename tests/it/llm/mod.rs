mod dialects;
mod failures;
#[cfg(target_os = "linux")]
mod https;
mod providers;
mod recorded;
mod streaming;

use revdeck::llm::{
    Conversation, LlmError, Message, Model, Models, StreamEvent, Tool, ToolResult, Turn,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    config::load,
    support::{
        TestRepo,
        model_server::{Answer, ModelServer, Protocol},
    },
};

/// Puts [`question`] to the repository's default model.
pub fn ask(repo: &TestRepo) -> Result<Turn, LlmError> {
    converse(&Models::new(&load(repo)).default_model()?, &question()).0
}

pub fn question() -> Conversation {
    let parameters = json!({ "type": "object", "properties": { "path": { "type": "string" } } });
    Conversation {
        system: "You review code.".to_owned(),
        messages: vec![Message::User("Look at a.rs.".to_owned())],
        tools: vec![Tool { name: "read".to_owned(), description: "Reads.".to_owned(), parameters }],
        ..Conversation::default()
    }
}

pub fn converse(
    model: &Model,
    conversation: &Conversation,
) -> (Result<Turn, LlmError>, Vec<StreamEvent>) {
    let (mut events, cancel) = (Vec::new(), CancellationToken::new());
    (block_on(model.stream(conversation, |event| events.push(event), &cancel)), events)
}

/// `Send`, because callers spawn these futures.
fn block_on<T>(future: impl Future<Output = T> + Send) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// A model that gives `answers`, and is retried without a pause.
fn scripted(protocol: Protocol, answers: impl IntoIterator<Item = Answer>) -> (ModelServer, Model) {
    scripted_with(protocol, "", answers)
}

fn scripted_with(
    protocol: Protocol,
    settings: &str,
    answers: impl IntoIterator<Item = Answer>,
) -> (ModelServer, Model) {
    let (server, mut repo) = (ModelServer::scripted(answers), TestRepo::new());
    server.connect_as(&mut repo, protocol);
    let quick = "pi: {retry: {provider: {maxRetryDelayMs: 1}}}";
    repo.write_user_file("config.yaml", format!("{quick}\n{settings}"));
    (server, Models::new(&load(&repo)).default_model().unwrap())
}

fn events(events: &[Value]) -> Answer {
    Answer::raw(200, String::from_iter(events.iter().map(|event| format!("data: {event}\n\n"))))
}

/// [`question`], the model's `turn`, and a result for each of its calls.
fn answered(turn: Turn) -> Conversation {
    let results = Vec::from_iter(turn.message.calls.iter().map(|call| ToolResult {
        call_id: call.id.clone(),
        content: "fn main() {}".to_owned(),
        is_error: false,
    }));
    let mut conversation = question();
    conversation.messages.extend([Message::Assistant(turn.message), Message::ToolResults(results)]);
    conversation
}
