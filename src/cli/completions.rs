//! `revdeck completions`.

use std::{any::TypeId, process::ExitCode, sync::LazyLock};

use clap::{Arg, Command, CommandFactory, builder::PossibleValuesParser};
use clap_complete::Shell;

use super::{Failure, output};
use crate::{
    command::Cli,
    config::Env,
    model::{Effort, Severity, State, Verbosity},
};

static DEFINITIONS: LazyLock<Command> = LazyLock::new(Cli::command);

/// Stands for any word that is not a command, until the script for zsh is written.
const TARGET: &str = "TARGET";

pub fn run(env: &Env, shell: Shell) -> Result<ExitCode, Failure> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    let mut root = offered(&DEFINITIONS, shell).version(env!("CARGO_PKG_VERSION"));
    clap_complete::generate(shell, &mut root, "revdeck", &mut script);
    let mut script = String::from_utf8(script)?;
    if shell == Shell::Zsh {
        script = script
            .replace(&format!("({TARGET})\n"), "(*)\n")
            .replace(&format!("'{TARGET}:' \\\n"), "")
            .replace("commands \"$@\"\n", "commands \"$@\" || _files\n");
    } else if shell == Shell::Fish {
        // The cockpit's options may also follow TARGET.
        let commands = Vec::from_iter(DEFINITIONS.get_subcommands().map(Command::get_name));
        let no_command = format!("\"not __fish_seen_subcommand_from {}\" -l", commands.join(" "));
        script = script.replace("\"__fish_revdeck_needs_command\" -l", &no_command);
    }
    output::write(env, None, script).map(|()| ExitCode::SUCCESS)
}

/// `command` without what is hidden, which the generator would offer too.
fn offered(command: &'static Command, shell: Shell) -> Command {
    let arguments = command.get_arguments().filter(|it| !it.is_hide_set()).map(with_values);
    let below = command.get_subcommands().filter(|it| !it.is_hide_set());
    let bare = Command::new(command.get_name())
        .about(command.get_about().cloned().unwrap_or_default())
        .visible_aliases(command.get_visible_aliases())
        .disable_help_subcommand(true)
        .subcommands(below.map(|it| offered(it, shell)));
    if shell == Shell::Zsh && bare.has_subcommands() && command.get_positionals().count() > 0 {
        // The script would look for the command after TARGET, and not in its place.
        let options = Vec::from_iter(arguments.filter(|it| !it.is_positional()));
        let paths = Arg::new("paths").num_args(1..).value_hint(clap::ValueHint::AnyPath);
        return bare.args(&options).subcommand(Command::new(TARGET).args(options).arg(paths));
    }
    bare.args(arguments)
}

/// The types that parse their own names do not tell clap of them.
fn with_values(argument: &Arg) -> Arg {
    let names = [
        (TypeId::of::<Severity>(), Severity::ALL.map(Severity::name).to_vec()),
        (TypeId::of::<Effort>(), Effort::ALL.map(Effort::name).to_vec()),
        (TypeId::of::<State>(), State::ALL.map(State::name).to_vec()),
        (TypeId::of::<Verbosity>(), Verbosity::ALL.map(Verbosity::name).to_vec()),
    ];
    let found = names.into_iter().find(|(kind, _)| argument.get_value_parser().type_id() == *kind);
    let Some((_, names)) = found else { return argument.clone() };
    let names = names.iter().map(|name| &*name.to_lowercase().leak());
    argument.clone().value_parser(PossibleValuesParser::new(names))
}
