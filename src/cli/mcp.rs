//! `revdeck mcp`.

use std::process::ExitCode;

use super::{Failure, client::Client, output};
use crate::{
    command::mcp::Args,
    config::{Env, assets},
    mcp,
    model::{Event, Target},
};

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    if args.skill {
        output::write(&env, None, assets::get("assets/skill/SKILL.md").unwrap_or_default())?;
        return Ok(ExitCode::SUCCESS);
    } else if std::env::args_os().any(|word| word == "-" || word == "--target=-") {
        return Err(Failure::new("standard input carries the protocol; name a patch file"));
    }
    let target = args.target.read(&env).map_err(Failure::new)?;
    let mut client = Client::start(&env);
    let link: mcp::Link = Box::new(move |request, watch| {
        client.follow(request, |event| match event {
            Event::Notice(notice) => output::note(&notice),
            event => watch(event),
        })
    });
    mcp::serve(env, Some(target).filter(|it| *it != Target::default()), link)?;
    Ok(ExitCode::SUCCESS)
}
