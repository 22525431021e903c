//! `revdeck open`.

#[cfg(unix)]
mod multiplexer;
#[cfg(unix)]
mod opener;
#[cfg(unix)]
mod pane;

use std::process::ExitCode;

use clap::CommandFactory;

use super::{
    Failure,
    client::{Client, masker},
    output,
};
use crate::{
    command::{Cli, open::Args},
    config::Env,
    model::{Event, Request, Scope, Subject},
    report::{self, Entry, counted},
};

/// The multiplexer in which a pane would open.
#[cfg(unix)]
pub fn multiplexer_around(env: &Env) -> Option<&'static str> {
    multiplexer::Multiplexer::around(env).map(multiplexer::Multiplexer::program)
}

#[cfg(not(unix))]
pub fn multiplexer_around(_: &Env) -> Option<&'static str> {
    None
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    #[cfg(unix)]
    if let Some(socket) = &args.pane {
        return pane::serve(&env, socket).map(|()| ExitCode::SUCCESS);
    }
    let mut target = args.target.read(&env).map_err(Failure::new)?;
    #[cfg(unix)]
    let is_named = target != Default::default();
    if target.scope == Scope::Auto {
        target.scope = Scope::AutoOrLastCommit;
    }
    // A mistake is reported here, and not in a pane that closes at once.
    let mut client = Client::start(&env);
    client.open(&env, target.clone())?;
    let is_piped = matches!(target.scope, Scope::PatchText(_));
    #[cfg(unix)]
    let is_shown = opener::show(&env, target, is_named, &args)?;
    #[cfg(not(unix))]
    let is_shown = false;
    match (is_shown, args.wait) {
        (true, true) => print_comments(&env, &mut client)?,
        (true, false) => {}
        (false, true) => return Err(Failure::new("--wait needs a Unix system")),
        (false, false) if is_piped => {
            return Err(Failure::new(
                "this is not tmux, zellij or screen, and another terminal cannot read this pipe; save the patch to a file, or add --wait",
            ));
        }
        (false, false) => {
            output::note("This is not tmux, zellij or screen. Run this in another terminal:");
            output::write(&env, None, command_line(&env) + "\n")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// What was typed, as the command that opens the cockpit.
fn command_line(env: &Env) -> String {
    let mut typed = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let program = typed.next().unwrap_or_default();
    let mut words = Vec::from_iter(typed.skip(1));
    let paths = words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    words.retain(|word| word != "--tab");
    if words.first().is_some_and(|word| Cli::command().find_subcommand(word).is_some()) {
        words.insert(0, "--target".to_owned());
    }
    let command = shell_words::join([program].into_iter().chain(words).chain(paths));
    format!("cd {} && {command}", shell_words::quote(&env.cwd.to_string_lossy()))
}

fn print_comments(env: &Env, client: &mut Client) -> Result<(), Failure> {
    // The files may have changed while the user was reading, and the line numbers with them.
    if let Err(failure) = client.ask(Request::Reload) {
        output::note(&format!("warning: the line numbers may be out of date: {failure}"));
    }
    let drafts = client.fetch(Request::LoadReview, |event| match event {
        Event::Drafts(drafts) => Some(drafts),
        _ => None,
    })?;
    let mut threads =
        Vec::from_iter(client.threads.values().filter(|it| it.thread.is_users_concern()));
    threads.sort_by_key(|it| (&it.thread.anchor.path, it.lines(), it.thread.created, it.thread.id));
    let masker = masker(env);
    let entries = Vec::from_iter(threads.into_iter().map(|placed| Entry::new(placed, &masker)));
    output::write(env, None, report::markdown::threads(&entries))?;
    let unsaved = drafts.iter().filter(|draft| matches!(draft.subject, Subject::Comment(_)));
    if let count @ 1.. = unsaved.count() {
        output::note(&format!("Left out: {} that the user has not saved", counted(count, "draft")));
    }
    Ok(())
}
