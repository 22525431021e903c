//! Open the cockpit in a tmux, zellij or screen pane.

use std::process::ExitCode;

use super::Failure;
use crate::{command::open::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("this command is not built yet"))
}
