//! Show ratings, acceptance, cost and health.

use std::process::ExitCode;

use super::{
    Failure,
    output::{self, Output},
};
use crate::{command::stats::Args, config::Env, model::stats::Selection, report, stats};

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let selection = Selection { since: args.since, until: None, project: args.project };
    let figures = stats::figures(&stats::scorebook(&env, warn)?, &selection)?;
    let mut output = Output::open(&env, None)?;
    output.write(match args.json {
        true => report::json::pretty(&figures),
        false => report::stats::text(&figures, output.terminal.unwrap_or_default()),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn warn(warning: String) {
    output::note(&format!("warning: {warning}"));
}
