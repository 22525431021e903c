//! `revdeck init`.

use std::process::ExitCode;

use super::Failure;
use crate::{command::init::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("`init` is not built yet"))
}
