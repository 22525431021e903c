//! `revdeck post-comments`.

use std::{path::Path, process::ExitCode};

use super::{Failure, review::Headless};
use crate::{
    command::post::{Args, pull_request},
    config::Env,
    engine::read_input,
    model::{PostSource, Request, SavedReport},
};

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let target = args.target.read(&env).and_then(pull_request).map_err(Failure::new)?;
    // Read first, since the report may be written over one of them.
    let reports = args
        .inputs
        .iter()
        .map(|path| SavedReport { name: path.display().to_string(), bytes: read(path, &env) });
    let Args { skip_repo_check, skip_branch_check, .. } = args;
    let source =
        PostSource::Reports { reports: reports.collect(), skip_repo_check, skip_branch_check };
    let request = Request::Post(args.posting.order(source));
    Headless { env: &env, report: &args.report, options: Default::default() }.run(target, request)
}

fn read(path: &Path, env: &Env) -> Result<Vec<u8>, String> {
    let name = path.display().to_string();
    // A shell passes on a pattern that matches nothing.
    if name.contains('*') && !env.cwd.join(path).exists() {
        return Err(format!(
            "no job left a report that matches {name}; the logs of the shards say why"
        ));
    }
    read_input(path, env).map_err(|failure| failure.to_string())
}
