//! What is said to a model and what it answers, whatever the protocol.

use std::time::Duration;

use serde_json::Value;

use crate::model::{Effort, Usage};

/// Only ever append to `messages`: providers bind reasoning and caches to all that came before.
#[derive(Debug, Clone, Default)]
pub struct Conversation {
    /// Cached by the provider, so it should be the same for every unit of a reviewer.
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// `None` leaves it to the model.
    pub effort: Option<Effort>,
    /// Lowers the model's limit on output tokens, reasoning included.
    pub max_output: Option<u64>,
}

#[derive(Debug, Clone)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// One for each call of the reply before.
    ToolResults(Vec<ToolResult>),
}

#[derive(Debug, Clone)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object.
    pub parameters: Value,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub(super) verbatim: Option<Verbatim>,
}

/// A reply in its protocol's own form, which only the model that gave it can take back.
#[derive(Debug, Clone)]
pub(super) struct Verbatim {
    pub model: String,
    pub output: Vec<Value>,
    /// The tokens that the model had read.
    pub read: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// A JSON object, or what to tell the model about arguments that were malformed or cut off.
    pub arguments: Result<Value, String>,
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub call_id: String,
    pub content: String,
    pub is_error: bool,
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub message: Reply,
    /// With its cost. Estimated when the server reports none, so that the caps still hold.
    pub usage: Usage,
    pub stop: Stop,
}

/// Why an answer ended. Whether tools were called shows in [`Reply::calls`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// The output limit or the context window cut it short.
    Length,
    /// The model or the provider's filter declined.
    Refused,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StreamEvent {
    Text(String),
    /// A call whose arguments have just parsed. It is also in the finished [`Turn`].
    ToolCall(ToolCall),
    /// What an attempt that broke off had used. It is in no [`Turn`], so add it to the bill.
    Wasted(Usage),
    /// The answer so far is void, and the next attempt may repeat its calls.
    Retry {
        reason: String,
        delay: Duration,
    },
}
