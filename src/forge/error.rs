//! What can go wrong with a forge. Each message names the cause and the cure.

pub type Result<T> = std::result::Result<T, ForgeError>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    /// The token is missing, wrong or too weak for this.
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    RateLimited(String),
    /// No answer, or a server error. A write may have taken effect.
    #[error("{0}")]
    Unreachable(String),
    /// The forge would not put a comment where it was asked to.
    #[error("{0}")]
    Misplaced(String),
    #[error("{0}")]
    HeadMoved(String),
    /// Its API has no such thing.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Refused(String),
}
