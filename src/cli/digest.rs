//! Print or send the week's digest.

use std::process::ExitCode;

use super::Failure;
use crate::{command::digest::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("this command is not built yet"))
}
