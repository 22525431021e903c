//! Streaming clients for model providers.

mod conversation;
mod error;
mod model;

pub use conversation::{
    Conversation, Message, Reply, Stop, StreamEvent, Tool, ToolCall, ToolResult, Turn,
};
pub use error::LlmError;
pub use model::{Model, Models};
