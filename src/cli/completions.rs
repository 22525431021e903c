//! `revdeck completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Failure, output};
use crate::{command::Cli, config::Env};

pub fn run(env: &Env, shell: Shell) -> Result<ExitCode, Failure> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "revdeck", &mut script);
    output::write(env, None, script).map(|()| ExitCode::SUCCESS)
}
