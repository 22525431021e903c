//! The arguments of `revdeck workflow`, `runs`, `fix`, `changelog` and `describe`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{
    TargetArgs, TargetFlags,
    shared::{LogArgs, ModelArgs},
};
use crate::model::{FixOrder, RunId, RunMode, RunOrder, Severity, Target, Work};

#[derive(Debug, Subcommand)]
#[command(after_help = "\
Examples:
  revdeck workflow list
  revdeck workflow show local-review
  revdeck workflow run local-changelog-update")]
pub enum WorkflowVerb {
    /// Run a workflow
    Run(RunArgs),
    /// List the packaged workflows, your own and the project's
    #[command(after_help = "\
Examples:
  revdeck workflow list --json")]
    List {
        /// Print JSON, with each workflow's file and inputs
        #[arg(long)]
        json: bool,
    },
    /// Print a workflow's file
    #[command(after_help = "\
Examples:
  revdeck workflow show local-review")]
    Show {
        /// The workflow
        name: String,
        /// Print its entry in `workflow list --json`
        #[arg(long)]
        json: bool,
    },
    /// Check workflows without running them
    #[command(after_help = "\
Examples:
  revdeck workflow validate
  revdeck workflow validate .revdeck/workflows/release.yaml")]
    Validate {
        /// A workflow's name or file [default: all]
        #[arg(value_name = "NAME|FILE")]
        names: Vec<String>,
    },
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck workflow run local-review --json -o review.json
  revdeck workflow run tag-changelog-update -i from=v1.0 -i to=v1.1 --bg")]
pub struct RunArgs {
    /// The workflow [default: workflow.default in the settings]
    name: Option<String>,
    /// Set an input; repeat it for each
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    input: Vec<(String, String)>,
    /// Set an input to the text of a file in the repository
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    input_file: Vec<(String, String)>,
    #[command(flatten)]
    pub how: HowArgs,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck fix            # every open finding and comment
  revdeck fix 3fa9 b07c  # these two
  revdeck fix --severity high --dry-run > fix.patch

Exit codes:
  0 all fixed, 1 something is still open, regressed or fails a gate,
  2 error, 3 incomplete")]
pub struct FixArgs {
    /// Findings or comments, by id or the start of one [default: every open one]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only findings this severe or worse: critical, high, medium or low
    #[arg(long, conflicts_with = "ids")]
    severity: Option<Severity>,
    /// How often the agent may try, the first time included [default: fix.maxIterations, else 3]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    attempts: Option<u32>,
    /// Change nothing, and print the patch
    #[arg(long, conflicts_with = "bg")]
    dry_run: bool,
    #[command(flatten)]
    pub how: HowArgs,
    #[command(flatten)]
    pub target: TargetFlags,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck changelog                 # under the unreleased heading
  revdeck changelog v1.0.0..v1.1.0  # under the release that the tag names
  revdeck changelog --dry-run")]
pub struct ChangelogArgs {
    /// The changelog, from the top of the repository [default: the project's]
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Change nothing, and print the patch
    #[arg(long, conflicts_with = "bg")]
    dry_run: bool,
    #[command(flatten)]
    pub how: HowArgs,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck describe  # uncommitted work, else this branch
  revdeck describe main --json -o description.json")]
pub struct DescribeArgs {
    #[command(flatten)]
    pub how: HowArgs,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck runs
  revdeck runs show 7 --logs
  revdeck runs wait 7")]
#[command(args_conflicts_with_subcommands = true)]
pub struct RunsArgs {
    #[command(subcommand)]
    pub verb: Option<RunsVerb>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub enum RunsVerb {
    /// List the latest runs in this working tree; the same as no command
    #[command(after_help = "\
Examples:
  revdeck runs list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show each node of a run, and its result
    #[command(after_help = "\
Examples:
  revdeck runs show 7 --logs")]
    Show {
        /// The number of the run
        #[arg(value_parser = run_id)]
        id: RunId,
        /// Include what each node printed
        #[arg(long)]
        logs: bool,
        #[command(flatten)]
        result: ResultArgs,
    },
    /// Wait for a run to end, then print its result and exit as it did
    #[command(after_help = "\
Examples:
  revdeck runs wait 7 --json -o result.json")]
    Wait {
        /// The number of the run
        #[arg(value_parser = run_id)]
        id: RunId,
        #[command(flatten)]
        result: ResultArgs,
    },
    /// Stop a run
    #[command(after_help = "\
Examples:
  revdeck runs cancel 7")]
    Cancel {
        /// The number of the run
        #[arg(value_parser = run_id)]
        id: RunId,
    },
    /// Run again from the node that failed, keeping the results of the finished ones
    #[command(after_help = "\
Examples:
  revdeck runs rerun 7 --bg")]
    Rerun {
        /// The number of the run
        #[arg(value_parser = run_id)]
        id: RunId,
        /// Go on in the background; `revdeck runs` shows it
        #[arg(long, conflicts_with_all = ["json", "output"])]
        bg: bool,
        #[command(flatten)]
        result: ResultArgs,
    },
    /// What `--bg` starts
    #[command(hide = true)]
    TakeOver {
        /// The number of the run
        #[arg(value_parser = run_id)]
        id: RunId,
    },
}

/// What every command that starts a run takes.
#[derive(Debug, Args)]
#[command(next_help_heading = "Run")]
pub struct HowArgs {
    /// Go on in the background; `revdeck runs` shows it
    #[arg(long, conflicts_with_all = ["json", "output"])]
    pub bg: bool,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    pub log: LogArgs,
}

#[derive(Debug, Default, PartialEq, Args)]
pub struct ResultArgs {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    /// Write the result to a file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl RunArgs {
    pub fn work(&self) -> Work {
        let files = self.input_file.iter().map(|(name, file)| (name.clone(), file.into()));
        let (name, inputs) = (self.name.clone(), self.input.iter().cloned().collect());
        Work::Workflow { name, inputs, files: files.collect() }
    }
}

impl FixArgs {
    pub fn work(&self) -> Work {
        let Self { severity, attempts, dry_run, .. } = *self;
        Work::Fix(FixOrder { threads: self.ids.clone(), severity, attempts, dry_run })
    }
}

impl ChangelogArgs {
    pub fn work(&self) -> Work {
        Work::Changelog { file: self.file.clone(), dry_run: self.dry_run }
    }
}

impl HowArgs {
    /// `usual` is the mode without `--bg`.
    pub fn order(&self, work: Work, target: Option<Target>, usual: RunMode) -> RunOrder {
        let mode = if self.bg { RunMode::Background } else { usual };
        RunOrder {
            work,
            target,
            model: self.model.model.clone(),
            effort: self.model.effort(),
            mode,
        }
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let split = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let (name, value) = split.ok_or("write the input's name, `=`, and then its value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn run_id(text: &str) -> Result<RunId, &'static str> {
    text.trim_start_matches('#').parse().map(RunId).or(Err("give a number from `revdeck runs`"))
}
