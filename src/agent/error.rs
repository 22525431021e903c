//! Why an agent cannot start, and why one stopped short.

use crate::{config::ConfigError, llm::LlmError};

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("{0:?} is not an agent id; write namespace/name, as in review/unified-reviewer")]
    BadId(String),
    #[error("unknown agent {id}; {hint}`revdeck list-agents` shows them all")]
    Unknown { id: String, hint: String },
    #[error("{id} is turned off by `enabled: false` in {file}")]
    Disabled { id: String, file: String },
    #[error("there is no mode {name:?}; {hint}`mode` lists them")]
    NoMode { name: String, hint: String },
    #[error("{agent} needs the skill {skill:?}, which is not at {}", tried.join(" or "))]
    MissingSkill { agent: String, skill: String, tried: Vec<String> },
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// The end of a conversation that did not reach its answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("the run was stopped")]
    Cancelled,
    #[error("the run reached its time cap of {0} s (limits.timeoutSeconds)")]
    Time(u64),
    #[error("another request could pass the cost cap of ${0} (limits.maxCost)")]
    Cost(f64),
    #[error("another request could pass the cap of {0} tokens (limits.maxTokens)")]
    Tokens(u64),
    #[error("the agent did not finish within its cap of {0} turns (limits.maxTurns)")]
    Turns(u32),
    #[error("the model ended without calling `finish`; check that it supports tool calls")]
    NoFinish,
    #[error("the model's answer was cut off at its output limit")]
    CutOff,
    #[error("the model declined to answer")]
    Refused,
    #[error(transparent)]
    Model(LlmError),
}

impl Halt {
    /// Whether the fault lies with this model, so that another may do better.
    pub(super) fn allows_failover(&self) -> bool {
        match self {
            Self::Model(error) => error.allows_failover(),
            Self::NoFinish | Self::Refused => true,
            _ => false,
        }
    }
}

impl From<LlmError> for Halt {
    fn from(error: LlmError) -> Self {
        match error {
            LlmError::Cancelled => Self::Cancelled,
            error => Self::Model(error),
        }
    }
}
