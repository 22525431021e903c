//! Finds a model by name.

use tokio_util::sync::CancellationToken;

use super::{Conversation, LlmError, StreamEvent, Turn};
use crate::{config::Config, model::Usage};

/// The models that one configuration can reach.
pub struct Models {}

#[derive(Clone)]
pub struct Model {}

impl Models {
    pub fn new(_config: &Config) -> Self {
        Self {}
    }

    /// `agents.default.model`, else the usual model of the first provider that has a key.
    pub fn default_model(&self) -> Result<Model, LlmError> {
        Err(LlmError::NoModel)
    }

    /// Takes `provider/model`, a provider alone or a well-known model alone. Does no I/O.
    pub fn resolve(&self, _name: &str) -> Result<Model, LlmError> {
        Err(LlmError::NoModel)
    }
}

impl Model {
    /// `provider/model`.
    pub fn id(&self) -> &str {
        ""
    }

    pub fn context_window(&self) -> Option<u64> {
        None
    }

    /// The most output tokens that one request asks for.
    pub fn max_output(&self) -> u64 {
        0
    }

    /// The dollars that one request with these token counts costs; 0 when no price is known.
    pub fn cost(&self, _usage: &Usage) -> f64 {
        0.0
    }

    /// Asks for one answer, with retries.
    pub async fn stream(
        &self,
        _conversation: &Conversation,
        _on_event: impl FnMut(StreamEvent) + Send,
        _cancel: &CancellationToken,
    ) -> Result<Turn, LlmError> {
        Err(LlmError::NoModel)
    }
}
