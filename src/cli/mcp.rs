//! Let a coding agent review and read comments, over MCP.

use std::process::ExitCode;

use super::Failure;
use crate::{command::mcp::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("this command is not built yet"))
}
