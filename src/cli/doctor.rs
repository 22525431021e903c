//! `revdeck doctor`.

use std::process::ExitCode;

use super::Failure;
use crate::{command::doctor::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("`doctor` is not built yet"))
}
