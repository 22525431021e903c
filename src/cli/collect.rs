//! Read runs, ratings and replies from the forges.

use std::process::ExitCode;

use super::Failure;
use crate::{command::collect::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("this command is not built yet"))
}
