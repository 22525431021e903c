//! `revdeck eval`.

use std::process::ExitCode;

use super::Failure;
use crate::{command::eval::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("`eval` is not built yet"))
}
