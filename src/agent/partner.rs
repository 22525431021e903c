//! The other side of a conversation that a person is following.

use futures_util::future::BoxFuture;

use super::{Arguments, Runner};
use crate::llm::Tool;

pub trait Partner: Send + Sync {
    /// The questions before this one, each with its answer. They are masked before they are sent.
    fn earlier(&self) -> Vec<(String, String)>;

    /// Offered besides the agent's own. Their calls are served one after another.
    fn tools(&self) -> Vec<Tool>;

    /// `tool` is the name of one of [`Self::tools`]. An error says how to correct the call.
    fn serve<'a>(
        &'a self,
        runner: &'a Runner,
        tool: &'a str,
        arguments: Arguments<'a>,
    ) -> BoxFuture<'a, Result<String, String>>;

    fn hear(&self, speech: Speech);
}

/// An answer as it arrives.
#[derive(Clone, Copy)]
pub enum Speech<'a> {
    /// This model starts from the beginning, and whatever another said or did is void.
    Start {
        model: &'a str,
    },
    /// A turn begins.
    Turn,
    Text(&'a str),
    /// The text of this turn is void.
    Retry,
}
