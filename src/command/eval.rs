//! The arguments of `revdeck eval`.

use std::path::PathBuf;

use crate::model::Effort;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
A case is a folder with base/ (the files before the change), change.patch and
expected.yaml. Every case is a real review, at the model's usual price.

Examples:
  revdeck eval  # the built-in cases
  revdeck eval cases/ --format json -o score.json

Exit codes:
  0 done, 2 error, 3 a case could not be reviewed")]
pub struct Args {
    /// A case, or a folder of cases [default: the built-in cases]
    pub cases: Option<PathBuf>,
    /// The model to measure
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub model: Option<String>,
    /// How hard the model thinks: off, minimal, low, medium, high or xhigh
    #[arg(long, value_name = "LEVEL")]
    pub reasoning_effort: Option<Effort>,
    /// The form of the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Write the result to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}
