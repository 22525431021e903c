//! The command line's definitions, for text typed in the cockpit.

use clap::{CommandFactory, Parser};

use super::{
    Cli, TargetArgs, Verb, comments,
    target::{has_patch_extension, is_patch_file},
};
use crate::{
    config::Env,
    model::{Request, Target},
};

/// The verbs that make sense inside the cockpit.
const VERBS: [&[&str]; 3] = [&["review"], &["undo"], &["comments", "import"]];

/// The requests that `text` means, or what is wrong with it. None when it is not a verb.
pub fn verb(text: &str) -> Option<Result<Vec<Request>, String>> {
    let starts_with = |verb: &[&str]| text.split_whitespace().take(verb.len()).eq(verb.to_vec());
    VERBS.into_iter().any(starts_with).then(|| requests(text))
}

/// The name of each verb that [`verb`] knows, and what it does.
pub fn verbs() -> Vec<(String, String)> {
    let cli = Cli::command();
    let describe = |verb: &[&str]| {
        let command = verb.iter().try_fold(&cli, |parent, name| parent.find_subcommand(name))?;
        Some((verb.join(" "), command.get_about()?.to_string()))
    };
    VERBS.into_iter().filter_map(describe).collect()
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
    let words = shell_words::split(text).map_err(|error| error.to_string())?;
    let cli = Cli::try_parse_from(["revdeck".to_owned()].into_iter().chain(words));
    match cli.map_err(first_line)?.verb {
        Some(Verb::Review(args)) if args.report != Default::default() => {
            Err("--format, --output and --fail-on are for the command line".to_owned())
        }
        Some(Verb::Review(args)) => {
            let target = args.target.typed(has_patch_extension)?;
            let open = (target != Target::default()).then_some(Request::Open(target));
            let options = args.options().attended();
            Ok(open.into_iter().chain([Request::Review(options)]).collect())
        }
        Some(Verb::Undo { skip }) => {
            Ok(vec![if skip { Request::KeepPatch } else { Request::Undo }])
        }
        Some(Verb::Comments(comments::Args { verb: comments::Verb::Import { file, .. } })) => {
            Ok(vec![Request::ImportFile(file)])
        }
        _ => Err("that command runs only on the command line".to_owned()),
    }
}

/// The status line has room for the complaint, not for the usage after it.
fn first_line(error: clap::Error) -> String {
    let text = error.to_string();
    let complaint = text.split("\n\n").next().unwrap_or_default();
    complaint.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ")
}
