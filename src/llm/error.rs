//! Why a model gave no answer, and what to do about it.

/// Each message is one line that is safe to print and holds no key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LlmError {
    #[error(
        "no model is configured: set ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's key \
         (`revdeck doctor` lists them)"
    )]
    NoModel,
    /// The model's provider needs a key and has none.
    #[error("{0}")]
    NoKey(String),
    /// An unknown provider, a bad address or a key command that failed.
    #[error("{0}")]
    Setup(String),
    /// A refused key, a spent quota or an unknown model: every later request would fail too.
    #[error("{0}")]
    Denied(String),
    /// A rate limit, an outage, or a cut or stalled stream that outlasted the retries.
    #[error("{0}")]
    Unavailable(String),
    /// The conversation does not fit the context window.
    #[error("{0}")]
    TooLong(String),
    /// The server would not take this one request.
    #[error("{0}")]
    Rejected(String),
    #[error("cancelled")]
    Cancelled,
}

impl LlmError {
    /// Whether another model might answer the same request.
    pub fn allows_failover(&self) -> bool {
        !matches!(self, Self::Cancelled)
    }

    /// Whether it is pointless to ask this model anything else in this run.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::NoModel | Self::NoKey(_) | Self::Setup(_) | Self::Denied(_))
    }
}
