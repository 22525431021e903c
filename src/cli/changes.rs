//! `revdeck show-changes`.

use std::process::ExitCode;

use super::{
    Failure,
    client::Client,
    output::{self, Output},
};
use crate::{
    command::ShowChangesArgs,
    config::Env,
    model::{PullRequest, Request, visible_line},
    report::changes,
};

pub fn run(env: Env, args: ShowChangesArgs) -> Result<ExitCode, Failure> {
    let target = args.target.read(&env).map_err(Failure::new)?;
    let mut client = Client::reading(&env);
    let opened = client.open(&env, target)?;
    let files = match &args.file {
        Some(path) => vec![opened.file(path)?],
        None => opened.diff.files.iter().collect(),
    };
    // Everything is read before the output is opened, which may be one of these files.
    let patches = changes::load(&opened.diff, &files);
    let mut out = Output::open(&env, args.output.as_deref())?;
    if args.json {
        out.write(changes::json(&patches))?;
    } else {
        patches.iter().try_for_each(|patch| out.write(patch.bytes(out.terminal)))?;
    }
    for line in changes::summary(&opened.diff.label, &patches) {
        output::note(&visible_line(&line));
    }
    client.ask(Request::Pull(PullRequest::See))?;
    Ok(ExitCode::SUCCESS)
}
