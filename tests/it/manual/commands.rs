//! The commands and options that the manual names are those that revdeck has.

use std::collections::BTreeSet;

use clap::{Command, CommandFactory, error::ErrorKind};
use regex::Regex;
use revdeck::command::Cli;

use super::{assert_none, pages};

#[test]
fn every_command_in_a_code_block_parses() {
    let command = Regex::new(r"(?m)(?:^|[|&(]|=\S+ |-- ) *revdeck\b([^#|>)\n]*)").unwrap();
    let (mut faults, mut count) = (Vec::new(), 0);
    for page in pages() {
        for (_, block) in page.blocks.iter().filter(|(language, _)| language == "sh") {
            for (line, [arguments]) in command.captures_iter(block).map(|found| found.extract()) {
                count += 1;
                let fault = fault(arguments, &[]);
                faults.extend(fault.map(|why| format!("{}: {line}: {why}", page.path)));
            }
        }
    }
    assert!(count > 50);
    assert_none(faults);
}

#[test]
fn every_command_in_a_sentence_parses_but_for_its_placeholders() {
    use ErrorKind::*;
    let excused = [
        MissingRequiredArgument,
        MissingSubcommand,
        DisplayHelpOnMissingArgumentOrSubcommand,
        InvalidValue,
        ValueValidation,
    ];
    let mut faults = Vec::new();
    for page in pages() {
        // A usage line lists alternatives, which no one command can hold.
        for span in page.spans.iter().filter(|span| !span.contains(['|', '<'])) {
            let Some(arguments) = span.strip_prefix("revdeck ") else { continue };
            let fault =
                fault(&arguments.replace("[OPTIONS]", "").replace(['[', ']', '…'], ""), &excused);
            faults.extend(fault.map(|why| format!("{}: {span}: {why}", page.path)));
        }
    }
    assert_none(faults);
}

#[test]
fn every_option_in_a_sentence_exists() {
    fn options(command: &Command) -> Vec<&str> {
        let own = command.get_arguments().flat_map(|option| {
            option.get_long().into_iter().chain(option.get_all_aliases().unwrap_or_default())
        });
        own.chain(command.get_subcommands().flat_map(options)).collect()
    }
    let (mut cli, option) = (Cli::command(), Regex::new(r"^--([a-z][a-z-]*)").unwrap());
    cli.build();
    let of_other_programs = ["jinja", "password"];
    let known = BTreeSet::from_iter(options(&cli).into_iter().chain(of_other_programs));
    let mut faults = Vec::new();
    for page in pages().iter().filter(|page| page.path != "docs/migrating.md") {
        let named = page.spans.iter().filter_map(|span| option.captures(span));
        let unknown = named.filter(|found| !known.contains(&found[1]));
        faults.extend(unknown.map(|found| format!("{}: there is no {}", page.path, &found[0])));
    }
    assert_none(faults);
}

fn fault(arguments: &str, excused: &[ErrorKind]) -> Option<String> {
    let words = match shell_words::split(&format!("revdeck {arguments}")) {
        Ok(words) => words,
        Err(error) => return Some(error.to_string()),
    };
    // A misspelt verb would pass for the name of a branch.
    let cli = Cli::command();
    let mut command = &cli;
    for word in &words[1..] {
        let is_verb = word
            .split('-')
            .all(|part| !part.is_empty() && part.chars().all(|letter| letter.is_ascii_lowercase()));
        match command.find_subcommand(word) {
            Some(verb) => command = verb,
            None if is_verb
                && command.has_subcommands()
                && !["main", "help"].contains(&&**word) =>
            {
                return Some(format!("`{word}` is no verb"));
            }
            None => break,
        }
    }
    let error = Cli::command().try_get_matches_from(words).err()?;
    let is_fault = error.use_stderr() && !excused.contains(&error.kind());
    is_fault.then(|| error.to_string().lines().next().unwrap_or_default().to_owned())
}
