//! The cockpit.

use crate::{
    config::Env,
    model::{ReviewOptions, Target},
};

/// How the cockpit starts.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub target: Target,
    /// Start a review at once.
    pub review: Option<ReviewOptions>,
    pub theme: Option<String>,
    pub keymap: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the cockpit needs a terminal; use `revdeck review` or `revdeck show-changes` in scripts"
    )]
    NoTerminal,
}

pub fn run(_env: Env, _launch: Launch) -> Result<(), Error> {
    Err(Error::NoTerminal)
}
