//! The three wire formats. Each turns a conversation into a request and events into a draft.
//!
//! Servers differ in what they leave out, so events are read as loose JSON: a missing field is
//! empty, and an unknown event is skipped.

mod chat;
mod messages;
mod responses;

use serde_json::{Value, json};

use super::{Conversation, Model, Reply, ToolCall, draft::Draft};
use crate::{
    config::Api,
    model::{Effort, Usage},
};

/// Stands in for an answer with nothing in it, which servers refuse to be sent back.
const NO_ANSWER: &str = "(no answer)";

pub trait Decoder: Send {
    fn event(&mut self, event: &Value, draft: &mut Draft);

    /// The answer as the model must see it again, reasoning and signatures included.
    fn output(self: Box<Self>, text: &str, calls: &[ToolCall]) -> Vec<Value>;
}

pub fn request(model: &Model, conversation: &Conversation) -> Value {
    match model.server.api {
        Api::OpenaiCompletions => chat::request(model, conversation),
        Api::OpenaiResponses => responses::request(model, conversation),
        Api::AnthropicMessages => messages::request(model, conversation),
    }
}

pub fn decoder(api: Api) -> Box<dyn Decoder> {
    match api {
        Api::OpenaiCompletions => Box::<chat::Chunks>::default(),
        Api::OpenaiResponses => Box::<responses::Items>::default(),
        Api::AnthropicMessages => Box::<messages::Blocks>::default(),
    }
}

/// What `model` itself said, word for word. Another model's reasoning means nothing to it, so
/// that reply is rebuilt by `plain` from its text and calls.
fn replay(model: &Model, reply: &Reply, plain: fn(&str, &[ToolCall]) -> Vec<Value>) -> Vec<Value> {
    match &reply.verbatim {
        _ if reply.text.trim().is_empty() && reply.calls.is_empty() => plain(NO_ANSWER, &[]),
        Some(verbatim) if verbatim.model == model.id() => verbatim.output.clone(),
        _ => plain(&reply.text, &reply.calls),
    }
}

/// Servers parse the calls in a conversation's history, so broken arguments go back as none.
fn arguments(call: &ToolCall) -> Value {
    call.arguments.clone().unwrap_or_else(|_| json!({}))
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn append(field: &mut Value, more: &str) {
    match field {
        Value::String(text) => text.push_str(more),
        other => *other = more.into(),
    }
}

/// Marks the end of a prefix for Anthropic's cache.
fn mark_for_cache(block: Option<&mut Value>) {
    if let Some(Value::Object(block)) = block {
        block.insert("cache_control".to_owned(), json!({ "type": "ephemeral" }));
    }
}

fn openai_effort(effort: Effort) -> &'static str {
    if effort == Effort::Off { "none" } else { effort.name() }
}

/// OpenAI counts cached tokens as part of the input.
fn openai_usage(input: &Value, output: &Value, details: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let (cache_read, cache_write) =
        (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
    let input = count(input).saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, output: count(output), cache_read, cache_write, cost: 0.0 }
}
