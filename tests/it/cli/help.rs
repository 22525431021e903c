//! What is made from the definitions of the commands: help, man pages, completions and the reference.

use std::fs;

use clap::{Arg, Command, CommandFactory};
use revdeck::command::Cli;

use crate::support::{TestRepo, generated, pty::Pty};

const INTRODUCTION: &str = "\
# Command reference

Every command and option, made from their definitions by a test (run it with `REVDECK_UPDATE=1`).
`revdeck COMMAND --help` and the man pages add examples. [Commands](commands.md) has the forms of
`TARGET`, the exit codes and the output formats.
";

#[test]
fn every_command_has_examples_of_itself_that_parse() {
    for command in commands() {
        let (name, notes) =
            (full_name(&command), command.get_after_help().map(|it| it.to_string()));
        let examples = notes.as_ref().and_then(|it| it.split_once("Examples:\n"));
        let examples = examples.unwrap_or_else(|| panic!("`{name}` has no examples")).1;
        for example in examples.lines().take_while(|line| !line.is_empty()) {
            // A man page indents it by five more.
            assert!(example.len() <= 75, "too wide: {example}");
            let words = shell_words::split(example).unwrap();
            let start = words.iter().rposition(|word| word == "revdeck").unwrap();
            let words = words[start..].iter().take_while(|word| ![">", "|"].contains(&&word[..]));
            let parsed = Cli::command().try_get_matches_from(words);
            let parsed = parsed.unwrap_or_else(|error| panic!("{example}\n{error}"));
            let verbs = std::iter::successors(parsed.subcommand(), |(_, it)| it.subcommand());
            let run = verbs.fold("revdeck".to_owned(), |all, (verb, _)| format!("{all} {verb}"));
            assert!(run.starts_with(name), "not an example of `{name}`: {example}");
        }
    }
}

#[test]
fn help_explains_every_argument_and_keeps_its_tables_at_80_columns() {
    for command in commands() {
        let name = full_name(&command).to_owned();
        let help = command.clone().term_width(80).render_long_help().to_string();
        let tables =
            arguments(&command).filter_map(Arg::get_long_help).chain(command.get_after_help());
        for table in tables {
            let wrapped = table.to_string().lines().find(|it| !help.contains(it)).map(String::from);
            assert_eq!(wrapped, None, "{name}");
        }
        for argument in arguments(&command) {
            assert!(argument.get_help().is_some(), "`{name}` does not explain {argument}");
        }
    }
}

#[test]
fn every_command_has_a_man_page() {
    let repo = TestRepo::new();
    repo.revdeck_ok(&["man", "share/man1"]);
    let commands = commands();
    assert_eq!(fs::read_dir(repo.root.join("share/man1")).unwrap().count(), commands.len());
    for command in commands {
        let page = repo.read(&format!("share/man1/{}.1", full_name(&command).replace(' ', "-")));
        let page = page.replace("\\-", "-");
        assert!(page.contains("\n.SH EXAMPLES\n.nf\n"), "{page}");
        for long in arguments(&command).filter_map(Arg::get_long) {
            let entry = page.split_once(&format!("\\fB--{long}\\fR")).map(|it| it.1.lines().nth(1));
            assert!(entry.flatten().is_some_and(|help| help.len() > 5), "--{long} in {page}");
        }
    }
    assert_eq!(repo.revdeck_ok(&["man"]), repo.read("share/man1/revdeck.1"));
    assert!(super::error(&repo, &["man", "share/man1/revdeck.1"]).contains("cannot create"));
    assert!(super::error(&repo, &["man", ".git"]).contains("inside .git"));
    repo.git(&["add", "share"]);
    repo.revdeck_ok(&["man", "share/man1"]);
}

#[test]
#[ignore = "needs bash, zsh and fish"]
fn each_shell_completes_commands_options_values_and_files() {
    const CASES: [(&str, &str); 9] = [
        ("revdeck show-", "show-changes"),
        ("revdeck review pub", "publish"),
        ("revdeck review publish 12 --appr", "--approve"),
        ("revdeck review main --fail-", "--fail-on"),
        ("revdeck review --fail-on cri", "critical"),
        ("revdeck comments list --state prop", "proposed"),
        ("revdeck main --keym", "--keymap"),
        ("revdeck post-comments -i zebr", "zebra.patch"),
        ("revdeck zebr", "zebra.patch"),
    ];
    let repo = TestRepo::with(&[("zebra.patch", "")]);
    for (shell, file) in [("bash", "bash"), ("zsh", "_revdeck"), ("fish", "fish")] {
        let script = repo.revdeck_ok(&["completions", shell]);
        assert!(!script.contains("take-over"), "{shell} offers a hidden command");
        repo.write(&format!("scripts/{file}"), script);
    }
    let zsh = "fpath+=$PWD/scripts; autoload compinit; compinit -uD";
    for (shell, bare, setup) in [("bash", "--norc", ". scripts/bash"), ("zsh", "-f", zsh)] {
        let mut terminal = Pty::spawn(repo.command(shell).arg(bare), 120, 24);
        terminal.send(&format!("{setup}; PS1=ready$((6*7))\n")).awaits("ready42");
        for (typed, word) in CASES {
            let start = typed.rsplit_once(' ').unwrap().0;
            terminal.send(&format!("\x15{typed}\t")).awaits(&format!("{start} {word}"));
        }
    }
    for (typed, word) in CASES {
        let script = format!("source scripts/fish; complete -C '{typed}'");
        let offered = repo.command("fish").args(["-c", &script]).output().unwrap().stdout;
        assert!(offered.starts_with(word.as_bytes()), "{typed}");
    }
}

#[test]
fn the_command_reference_matches_the_definitions() {
    let commands = commands();
    let mut reference = INTRODUCTION.to_owned();
    let mut shared: Vec<(&str, String)> = Vec::new();
    for command in &commands {
        let (name, about) = (full_name(command), command.get_about().unwrap());
        let level = if name.split(' ').count() > 2 { "###" } else { "##" };
        let usage = command.clone().render_usage().to_string();
        let usage = usage.lines().next().unwrap().trim_start_matches("Usage: ");
        let aliases = command.get_visible_aliases().map(|alias| format!(" Also called `{alias}`."));
        let title = name.trim_start_matches("revdeck ");
        reference +=
            &format!("\n{level} {title}\n\n`{usage}`: {about}.{}", String::from_iter(aliases));
        let (mut own, mut links) = (list(command, None), Vec::new());
        let mut headings = Vec::from_iter(arguments(command).filter_map(Arg::get_help_heading));
        headings.sort_unstable();
        headings.dedup();
        for heading in headings {
            let group = (heading, list(command, Some(heading)));
            if commands.iter().filter(|it| list(it, Some(heading)) == group.1).count() == 1 {
                own += &group.1;
                continue;
            }
            links.push(format!("[{heading}](#{}-options)", heading.to_lowercase()));
            match shared.iter().find(|(known, _)| *known == heading) {
                Some(known) => assert_eq!(*known, group, "one heading has two sets of options"),
                None => shared.push(group),
            }
        }
        if !links.is_empty() {
            reference += &format!(" Shared options: {}.", links.join(", "));
        }
        reference += &if own.is_empty() { "\n".to_owned() } else { format!("\n\n{own}") };
    }
    reference += "\n## Shared options\n";
    for (heading, options) in shared {
        reference += &format!("\n### {heading} options\n\n{options}");
    }
    generated::assert_file("docs/command-reference.md", &reference);
}

/// Every command that a user can see, each before those under it.
fn commands() -> Vec<Command> {
    fn tree(command: &Command) -> Vec<Command> {
        let below = command.get_subcommands().filter(|it| !it.is_hide_set()).flat_map(tree);
        [command.clone()].into_iter().chain(below).collect()
    }
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    tree(&root)
}

fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|it| !it.is_hide_set() && it.get_id() != "help")
}

/// The arguments under one heading, as Markdown. TARGET and its paths have a page of their own.
fn list(command: &Command, heading: Option<&str>) -> String {
    let item = |argument: &Arg| {
        let short = argument.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
        let aliases = argument.get_visible_aliases().into_iter().flatten();
        let aliases = String::from_iter(aliases.map(|alias| format!(", `--{alias}`")));
        let mut help = argument.get_help().unwrap().to_string();
        let values = argument.get_possible_values();
        if argument.get_action().takes_values() && !values.is_empty() {
            let values = Vec::from_iter(values.iter().map(|it| it.get_name()));
            help += &format!(" [one of: {}]", values.join(", "));
            if let [default] = argument.get_default_values() {
                help += &format!(" [default: {}]", default.display());
            }
        }
        format!("- {short}`{argument}`{aliases}: {help}\n")
    };
    let is_target = |it: &Arg| it.is_last_set() || it.get_long_help().is_some();
    arguments(command)
        .filter(|it| it.get_help_heading() == heading && !is_target(it))
        .map(item)
        .collect()
}
