//! The program: reads the arguments, picks a front end and turns its result into an exit code.

mod agents;
mod backlog;
mod changes;
mod client;
mod collect;
mod comments;
mod completions;
mod digest;
mod doctor;
mod eval;
mod init;
mod inquiry;
mod lifecycle;
mod man;
mod mcp;
mod open;
mod plan;
mod post;
mod stats;
mod talk;

mod log;
mod output;
mod progress;
mod review;
mod runs;
mod trust;
mod workflow;

use std::{
    io::{self, IsTerminal},
    path::Path,
    process::ExitCode,
};

use clap::{CommandFactory, Parser};

pub use crate::engine::Failure;
use crate::{
    command::{Cli, CockpitArgs, Verb},
    config::{Env, close_to},
    engine::read_input,
    model::{ReviewOptions, Scope, Work},
    tui,
};

const EXIT_FINDINGS: u8 = 1;
const EXIT_ERROR: u8 = 2;
const EXIT_INCOMPLETE: u8 = 3;

pub fn main() -> ExitCode {
    // The bare command is the usual one, and has no use for clap's tree of verbs.
    let cli = match std::env::args_os().len() {
        ..=1 => Cli { verb: None, cockpit: CockpitArgs::default() },
        _ => Cli::parse(),
    };
    run(cli).unwrap_or_else(|failure| {
        output::note(&format!("error: {failure}"));
        ExitCode::from(EXIT_ERROR)
    })
}

fn run(cli: Cli) -> Result<ExitCode, Failure> {
    let env = Env::from_process()
        .map_err(|error| Failure::new(format!("cannot use the current directory: {error}")))?;
    log::start(&env, cli.verb.as_ref().map(Verb::log).unwrap_or_default());
    match cli.verb {
        None => cockpit(env, cli.cockpit),
        Some(Verb::Review(crate::command::review::Args { verb: Some(verb), .. })) => {
            lifecycle::run(env, &verb)
        }
        Some(Verb::Review(args)) => review::run(env, args),
        Some(Verb::Comments(args)) => comments::run(env, args),
        Some(Verb::Fix(args)) => runs::start(
            &env,
            args.work(),
            Some(args.target.read(&env).map_err(Failure::new)?),
            &args.how,
        ),
        Some(Verb::Changelog(args)) => runs::start(
            &env,
            args.work(),
            Some(args.target.read(&env).map_err(Failure::new)?),
            &args.how,
        ),
        Some(Verb::Describe(args)) => runs::start(
            &env,
            Work::Describe,
            Some(args.target.read(&env).map_err(Failure::new)?),
            &args.how,
        ),
        Some(Verb::Workflow(verb)) => workflow::run(env, verb),
        Some(Verb::Runs(args)) => runs::run(env, args),
        Some(Verb::Undo { skip }) => comments::undo(env, skip),
        Some(Verb::ShowChanges(args)) => changes::run(env, args),
        Some(Verb::ListAgents(args)) => agents::list(env, args),
        Some(Verb::RunAgent(args)) => agents::run(env, args),
        Some(Verb::PostComments(args)) => post::run(env, args),
        Some(Verb::Plan(args)) => plan::run(env, args),
        Some(Verb::Ask(args)) => talk::ask(env, args),
        Some(Verb::Mode(args)) => talk::mode(env, args),
        Some(Verb::Open(args)) => open::run(env, args),
        Some(Verb::Mcp(args)) => mcp::run(env, args),
        Some(Verb::Stats(args)) => stats::run(env, args),
        Some(Verb::Collect(args)) => collect::run(env, args),
        Some(Verb::Digest(args)) => digest::run(env, args),
        Some(Verb::Eval(args)) => eval::run(env, args),
        Some(Verb::Init(args)) => init::run(env, args),
        Some(Verb::Doctor(args)) => doctor::run(env, args),
        Some(Verb::Trust(args)) => trust::run(env, args),
        Some(Verb::Completions { shell }) => completions::run(&env, shell),
        Some(Verb::Man { folder }) => man::run(&env, folder.as_deref()),
    }
}

fn cockpit(env: Env, args: CockpitArgs) -> Result<ExitCode, Failure> {
    let mut target = args.target.read(&env).map_err(Failure::new)?;
    if target.scope == Scope::Auto {
        // As with a pager, what is piped in needs no `-`. Without a terminal there is no cockpit.
        let is_piped = io::stdout().is_terminal() && !io::stdin().is_terminal();
        let patch = if is_piped { read_input(Path::new("-"), &env)? } else { Vec::new() };
        target.scope =
            if patch.is_empty() { Scope::AutoOrLastCommit } else { Scope::PatchText(patch.into()) };
    }
    let review = args.review.then(ReviewOptions::default);
    let scope = target.scope.clone();
    match tui::run(env, tui::Launch { target, review, theme: args.theme, keymap: args.keymap }) {
        Err(error @ (tui::Error::Open(_) | tui::Error::NoTerminal))
            if let Some(meant) = mistyped_command(&scope) =>
        {
            Err(Failure::new(format!("{error}. Or did you mean `revdeck {meant}`?")))
        }
        ended => Ok(ended.map(|()| ExitCode::SUCCESS)?),
    }
}

/// Any first word that is no command is taken for a revision.
fn mistyped_command(scope: &Scope) -> Option<String> {
    let (Scope::Since(word) | Scope::Branch { base: word, .. }) = scope else { return None };
    let all = Cli::command();
    close_to(word, all.get_subcommands().map(|command| command.get_name())).map(str::to_owned)
}
