//! The arguments of `revdeck list-agents` and `revdeck run-agent`.

use std::path::PathBuf;

use super::shared::{LogArgs, ModelArgs};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck list-agents
  revdeck list-agents --all --json")]
pub struct ListArgs {
    /// Include hidden agents, such as the verifier
    #[arg(long)]
    pub all: bool,
    /// Print JSON, with each agent's file, models and tools
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck run-agent task/notes --prompt 'Summarize the API changes'
  git log -5 | revdeck run task/notes --stdin --json")]
pub struct RunArgs {
    /// The agent, as namespace/name
    pub agent: String,
    /// The request [default: run.prompt or run.promptFile in the agent's settings]
    #[arg(short, long, value_name = "TEXT", group = "request", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Read the request from a file
    #[arg(short, long, value_name = "FILE", group = "request")]
    pub file: Option<PathBuf>,
    /// Read the request from standard input
    #[arg(long, group = "request")]
    pub stdin: bool,
    #[command(flatten)]
    pub model: ModelArgs,
    /// Write the answer to a file instead of standard output; as JSON if it ends in .json
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Give the answer as JSON, with its usage
    #[arg(long)]
    pub json: bool,
    /// Go on in the background; `revdeck runs` shows it
    #[arg(long, conflicts_with_all = ["json", "output"])]
    pub bg: bool,
    #[command(flatten)]
    pub log: LogArgs,
}
