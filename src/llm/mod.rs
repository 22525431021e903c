//! Streaming clients for model providers.

mod catalogue;
mod conversation;
mod draft;
mod error;
mod failure;
mod model;
mod models;
mod protocol;
mod server;
mod stream;

pub use conversation::{
    Conversation, Message, Reply, Stop, StreamEvent, Tool, ToolCall, ToolResult, Turn,
};
pub use draft::Draft;
pub use error::LlmError;
pub use model::Model;
pub use models::Models;
pub use protocol::decoder;
