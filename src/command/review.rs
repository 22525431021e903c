//! The arguments of `revdeck review`.

use std::path::PathBuf;

use clap::ValueEnum;

use super::{TargetArgs, post::PostingArgs, shared::ModelArgs};
use crate::model::{
    PostSource, Request, ReviewOptions, RunMode, RunOrder, Severity, Shard, Target, Work,
};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck review                         # uncommitted work or the branch
  revdeck review --staged --checks-only  # needs no model
  revdeck review main --fail-on high     # exit 1 on a serious finding
  revdeck review --post                  # in a pipeline: review and post
  revdeck review --format json -o review.json
  revdeck review --agent review/security -- src/auth

Exit codes:
  0 done, 1 a finding reached --fail-on, 2 error, 3 incomplete")]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    pub verb: Option<Box<super::lifecycle::Verb>>,
    #[command(flatten)]
    pub report: ReportArgs,
    /// Run only the built-in checks, which need no model
    #[arg(long, conflicts_with_all = ["model", "reasoning_effort", "ultrathink", "agents"])]
    checks_only: bool,
    /// Review every file again, ignoring cached results
    #[arg(long)]
    full: bool,
    /// Review only this share of the files, for one of N jobs; post-comments joins their reports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Post the findings and a summary on the pull request, reviewing only what is new to it
    #[arg(long, conflicts_with_all = ["shard", "bg"])]
    pub post: bool,
    /// Post a description of the change too
    #[arg(long, requires = "post", conflicts_with = "checks_only")]
    describe: bool,
    #[command(flatten)]
    pub posting: PostingArgs,
    /// Go on in the background; `revdeck runs` shows it
    #[arg(long, conflicts_with_all = ["format", "output", "code_quality_report", "fail_on", "shard"])]
    pub bg: bool,
    #[command(flatten)]
    model: ModelArgs,
    /// A reviewer to use in place of the configured ones; repeat it, or separate with commas
    #[arg(long = "agent", alias = "agents", value_name = "ID", value_delimiter = ',')]
    agents: Vec<String>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
pub struct ReportArgs {
    /// The form of the report [default: from the extension of --output, else text]
    #[arg(long, ignore_case = true, help_heading = "Report")]
    format: Option<Format>,
    /// Write the report to a file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Report")]
    pub output: Option<PathBuf>,
    /// Write GitLab's Code Quality report to a file as well
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    pub code_quality_report: Option<PathBuf>,
    /// Exit 1 if an open finding is this severe or worse: critical, high, medium or low
    #[arg(long, value_name = "SEVERITY", help_heading = "Report")]
    pub fail_on: Option<Severity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Jsonl,
    /// SARIF 2.1.0
    Sarif,
    /// GitLab's Code Quality report
    #[value(name = "codequality", alias = "code-quality")]
    CodeQuality,
    /// The body of GitHub's call that creates a review
    Github,
}

impl Args {
    /// The request for `--bg`.
    pub fn in_background(&self, target: Option<Target>) -> Request {
        let order = RunOrder::attended(Work::Review(self.options()));
        Request::Start(RunOrder { target, mode: RunMode::Background, ..order })
    }

    /// The request for `--post`, and for a shard of a pull request.
    pub fn as_bot(&self) -> Request {
        let source = PostSource::Review { options: self.options(), describe: self.describe };
        Request::Post(self.posting.order(source))
    }

    pub fn options(&self) -> ReviewOptions {
        let agents = self.agents.iter().map(|id| id.trim()).filter(|id| !id.is_empty());
        ReviewOptions {
            checks_only: self.checks_only,
            full: self.full,
            model: self.model.model.clone(),
            effort: self.model.effort(),
            agents: agents.map(str::to_owned).collect(),
            ask_above: None,
            shard: self.shard,
        }
    }
}

impl ReportArgs {
    pub fn format(&self) -> Format {
        let by_extension =
            || Format::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        self.format.or_else(by_extension).unwrap_or(Format::Text)
    }
}
