//! The command line's definitions, for text typed in the cockpit.

use clap::{CommandFactory, Parser};

use super::{
    Cli, TargetArgs, Verb, comments,
    target::{has_patch_extension, is_patch_file},
    workflow::{HowArgs, RunsArgs, RunsVerb, WorkflowVerb},
};
use crate::{
    config::Env,
    model::{Request, RunMode, Target, Work},
};

/// The verbs that make sense inside the cockpit.
const VERBS: &[&[&str]] = &[
    &["review"],
    &["review", "new"],
    &["review", "edit"],
    &["review", "auto"],
    &["review", "address"],
    &["review", "publish"],
    &["review", "complete"],
    &["review", "merge"],
    &["fix"],
    &["changelog"],
    &["describe"],
    &["undo"],
    &["mode"],
    &["comments", "import"],
    &["workflow", "run"],
    &["runs", "cancel"],
    &["runs", "rerun"],
    &["plan", "init"],
    &["plan", "new"],
    &["plan", "update"],
    &["plan", "annotate"],
    &["plan", "finalize"],
    &["plan", "go"],
    &["plan", "list"],
    &["plan", "show"],
];

/// The requests that `text` means, or what is wrong with it. None when it is not a verb.
pub fn verb(text: &str) -> Option<Result<Vec<Request>, String>> {
    let starts_with = |verb: &[&str]| text.split_whitespace().take(verb.len()).eq(verb.to_vec());
    VERBS.iter().copied().any(starts_with).then(|| requests(text))
}

/// The name of each verb that [`verb`] knows, and what it does.
pub fn verbs() -> Vec<(String, String)> {
    let cli = Cli::command();
    let describe = |verb: &[&str]| {
        let command = verb.iter().try_fold(&cli, |parent, name| parent.find_subcommand(name))?;
        Some((verb.join(" "), command.get_about()?.to_string()))
    };
    VERBS.iter().copied().filter_map(describe).collect()
}

/// TARGET as it would be typed on the command line.
pub fn target(words: &[String], env: &Env) -> Result<Target, String> {
    #[derive(Parser)]
    #[command(no_binary_name = true, disable_help_flag = true)]
    struct Typed {
        #[command(flatten)]
        target: TargetArgs,
    }
    Typed::try_parse_from(words).map_err(first_line)?.target.typed(|word| is_patch_file(word, env))
}

fn requests(text: &str) -> Result<Vec<Request>, String> {
    // A plan's prompt is prose, whose apostrophes quote nothing.
    let words = match text.trim_start().starts_with("plan ") && text.contains('\'') {
        true => text.split_whitespace().map(str::to_owned).collect(),
        false => shell_words::split(text).map_err(|error| error.to_string())?,
    };
    let cli = Cli::try_parse_from(["revdeck".to_owned()].into_iter().chain(words));
    match cli.map_err(first_line)?.verb {
        Some(Verb::Review(super::review::Args { verb: Some(verb), .. })) => {
            Ok(vec![super::lifecycle::request(&verb)?])
        }
        Some(Verb::Review(args)) if args.report != Default::default() => {
            Err("--format, --output and --fail-on are for the command line".to_owned())
        }
        Some(Verb::Review(args)) if args.post || args.posting != Default::default() => {
            Err("--post is for the command line; here, accept findings and publish them".to_owned())
        }
        Some(Verb::Review(args)) if args.bg => {
            Ok(vec![args.in_background(named(args.target.typed(has_patch_extension)?))])
        }
        Some(Verb::Fix(args)) => {
            start(args.work(), args.target.typed(has_patch_extension)?, &args.how)
        }
        Some(Verb::Changelog(args)) => {
            start(args.work(), args.target.typed(has_patch_extension)?, &args.how)
        }
        Some(Verb::Describe(args)) => {
            start(Work::Describe, args.target.typed(has_patch_extension)?, &args.how)
        }
        Some(Verb::Workflow(WorkflowVerb::Run(args))) => {
            start(args.work(), Target::default(), &args.how)
        }
        Some(Verb::Runs(RunsArgs { verb: Some(RunsVerb::Cancel { id }), .. })) => {
            Ok(vec![Request::CancelRun(id)])
        }
        Some(Verb::Runs(RunsArgs { verb: Some(RunsVerb::Rerun { id, bg, .. }), .. })) => {
            Ok(vec![Request::Rerun(id, if bg { RunMode::Background } else { RunMode::Attended })])
        }
        Some(Verb::Review(args)) => {
            let open = named(args.target.typed(has_patch_extension)?).map(Request::Open);
            let options = args.options().attended();
            Ok(open.into_iter().chain([Request::Review(options)]).collect())
        }
        Some(Verb::Mode(args)) => Ok(vec![Request::Talk(args.request())]),
        Some(Verb::Plan(args)) => Ok(vec![args.verb.request()?]),
        Some(Verb::Undo { skip }) => {
            Ok(vec![if skip { Request::KeepPatch } else { Request::Undo }])
        }
        Some(Verb::Comments(comments::Args { verb: comments::Verb::Import { file, .. } })) => {
            Ok(vec![Request::ImportFile(file)])
        }
        _ => Err("that command runs only on the command line".to_owned()),
    }
}

fn start(work: Work, target: Target, how: &HowArgs) -> Result<Vec<Request>, String> {
    if how.result != Default::default() {
        return Err("--json and --output are for the command line".to_owned());
    }
    Ok(vec![Request::Start(how.order(work, named(target), RunMode::Attended))])
}

/// None when nothing was typed, which means what is open.
fn named(target: Target) -> Option<Target> {
    Some(target).filter(|target| *target != Target::default())
}

/// The status line has room for the complaint, not for the usage after it.
fn first_line(error: clap::Error) -> String {
    let text = error.to_string();
    let complaint = text.split("\n\n").next().unwrap_or_default();
    complaint.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ")
}
