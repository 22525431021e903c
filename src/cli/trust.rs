//! `revdeck trust`.

use std::process::ExitCode;

use super::Failure;
use crate::{command::trust::Args, config::Env};

pub fn run(_env: Env, _args: Args) -> Result<ExitCode, Failure> {
    Err(Failure::new("`trust` is not built yet"))
}
