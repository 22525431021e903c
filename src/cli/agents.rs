//! `revdeck list-agents` and `revdeck run-agent`.

use std::process::ExitCode;

use super::Failure;
use crate::{
    command::agents::{ListArgs, RunArgs},
    config::Env,
};

pub fn list(_env: Env, _args: ListArgs) -> Result<ExitCode, Failure> {
    Err(Failure::new("`list-agents` is not built yet"))
}

pub fn run(_env: Env, _args: RunArgs) -> Result<ExitCode, Failure> {
    Err(Failure::new("`run-agent` is not built yet"))
}
