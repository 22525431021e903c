//! Post saved reviews on a pull or merge request.

use std::process::ExitCode;

use super::Failure;
use crate::{command::post::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("this command is not built yet"))
}
