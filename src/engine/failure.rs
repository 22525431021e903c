//! An error as the user reads it.

use std::{
    error::Error,
    fmt,
    panic::{self, AssertUnwindSafe},
};

pub(super) type Result<T, E = Failure> = std::result::Result<T, E>;

/// What went wrong and what to do. `?` makes one from any error, with its causes.
#[derive(Debug, Clone)]
pub struct Failure(String);

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl<E: Error> From<E> for Failure {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| (*cause).source()) {
            let cause = cause.to_string();
            // Many errors already quote their cause.
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self(message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Runs `task`, and turns a panic in it into a failure.
pub(super) fn guarded<T>(task: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure(format!("revdeck hit a bug of its own ({text}); please report it")))
    })
}
