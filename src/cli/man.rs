//! `revdeck man`: the help of each command as a man page.

use std::{fs, io, path::Path, process::ExitCode};

use clap::{Command, CommandFactory};
use clap_mangen::{
    Man,
    roff::{Roff, roman},
};

use super::{
    Failure,
    output::{self, Output},
};
use crate::{command::Cli, config::Env};

pub fn run(env: &Env, folder: Option<&Path>) -> Result<ExitCode, Failure> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let Some(folder) = folder else {
        return output::write(env, None, page(&root)?).map(|()| ExitCode::SUCCESS);
    };
    fs::create_dir_all(env.cwd.join(folder))
        .map_err(|error| Failure::new(format!("cannot create {}: {error}", folder.display())))?;
    let mut waiting = vec![&root];
    while let Some(command) = waiting.pop() {
        let name = command.get_display_name().unwrap_or(command.get_name());
        Output::create(env, &folder.join(format!("{name}.1")))?.write(page(command)?)?;
        waiting.extend(command.get_subcommands().filter(|it| !it.is_hide_set()));
    }
    Ok(ExitCode::SUCCESS)
}

/// In what follows the options of a help text, each paragraph under a heading such as `Examples:`
/// becomes a section that keeps its lines, and the others join the description.
fn page(command: &Command) -> io::Result<Vec<u8>> {
    let mut description = format!("{}.", command.get_about().cloned().unwrap_or_default());
    let mut sections = Roff::new();
    for paragraph in command.get_after_help().cloned().unwrap_or_default().to_string().split("\n\n")
    {
        let Some((heading, lines)) = paragraph.split_once(":\n") else {
            description += &format!("\n\n{paragraph}");
            continue;
        };
        sections.control("SH", [heading.to_uppercase().as_str()]).control("nf", []);
        sections.extend(lines.lines().map(|line| roman(line.trim_start())));
        sections.control("fi", []);
    }
    // The synopsis that clap_mangen would write shows no option's value.
    let usage = command.clone().render_usage().to_string().replacen("Usage: ", "", 1);
    let command = command.clone().override_usage(usage).long_about(description);
    // It would also leave out the help of an option that only `--help` shows.
    let command = command.mut_args(|argument| argument.hide_short_help(false));
    let has_commands = command.has_subcommands();
    let man = Man::new(command.subcommand_help_heading("COMMANDS"))
        .source(concat!("revdeck ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    if has_commands {
        man.render_subcommands_section(&mut page)?;
    }
    man.render_options_section(&mut page)?;
    sections.to_writer(&mut page)?;
    Ok(page)
}
