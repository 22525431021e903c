//! The arguments of `revdeck comments`.

use std::{path::PathBuf, str::FromStr};

use clap::Subcommand;

use super::TargetFlags;
use crate::model::{Lines, Severity, State, Thread};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck comments list --state proposed --severity high
  revdeck comments add src/cache.rs:42-44 'Is this still needed?'
  revdeck comments dismiss 3fa9 --reason 'Checked by the caller'
  revdeck comments export --state accepted")]
pub struct Args {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Debug, Subcommand)]
pub enum Verb {
    /// List the threads of this branch or pull request, in every state
    #[command(after_help = "\
Examples:
  revdeck comments list --state proposed --severity high
  revdeck comments list --pr 12 --origin forge --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        target: TargetFlags,
    },
    /// Comment on a line, a range or a file, and print the new thread's id
    #[command(after_help = "\
Examples:
  revdeck comments add src/cache.rs:42-44 'Is this still needed?'
  revdeck comments add . 'This needs a test' --pr 12")]
    Add {
        /// PATH:LINE, PATH:FIRST-LAST, PATH, or . for the change as a whole
        #[arg(value_name = "PATH:LINE")]
        location: Location,
        /// Markdown, or - for standard input. A `suggestion` code block can be applied later
        #[arg(allow_hyphen_values = true)]
        body: String,
        /// Count lines in the old version of the file, to comment on removed code
        #[arg(long)]
        old: bool,
        #[command(flatten)]
        target: TargetFlags,
    },
    /// Accept findings as your own comments
    #[command(after_help = "\
Examples:
  revdeck comments accept 3fa9 b07c")]
    Accept(Ids),
    /// Reject findings, so that later reviews do not raise them again
    #[command(after_help = "\
Examples:
  revdeck comments dismiss 3fa9 --reason 'Checked by the caller'")]
    Dismiss {
        /// Why they are wrong or unwanted
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        ids: Ids,
    },
    /// Answer a thread, on the forge at once if it has the thread
    #[command(after_help = "\
Examples:
  revdeck comments reply 5d02 'Done' --pr 12")]
    Reply {
        /// The thread, by its id or the start of it
        id: String,
        /// Markdown, or - for standard input
        #[arg(allow_hyphen_values = true)]
        body: String,
        /// Keep the reply for `revdeck review publish`
        #[arg(long)]
        draft: bool,
        #[command(flatten)]
        target: TargetFlags,
    },
    /// Close threads that need nothing more, on the forge too if it has them
    #[command(after_help = "\
Examples:
  revdeck comments resolve 5d02 --pr 12")]
    Resolve(Ids),
    /// Take back `resolve` or `dismiss`
    #[command(after_help = "\
Examples:
  revdeck comments reopen 3fa9")]
    Reopen(Ids),
    /// Delete a comment of your own, here and on its forge
    #[command(after_help = "\
Examples:
  revdeck comments delete 3fa9")]
    Delete {
        /// The thread, by its id or the start of it
        id: String,
        #[command(flatten)]
        target: TargetFlags,
    },
    /// Apply a thread's suggestion to the working tree; `revdeck undo` takes it back
    #[command(after_help = "\
Examples:
  revdeck comments apply 81c0")]
    Apply {
        /// The thread, by its id or the start of it
        id: String,
        #[command(flatten)]
        target: TargetFlags,
    },
    /// Print open threads as Markdown with their code, for a coding agent
    #[command(after_help = "\
Examples:
  revdeck comments export --state accepted
  revdeck comments export --pr 12 -o todo.md")]
    Export {
        /// Write to a file instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        target: TargetFlags,
    },
    /// Add the findings of a DRS, SARIF or GitLab Code Quality report
    #[command(after_help = "\
Examples:
  revdeck comments import eslint.sarif
  ruff check --output-format sarif | revdeck comments import -")]
    Import {
        /// The report, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        target: TargetFlags,
    },
}

#[derive(Debug, clap::Args)]
pub struct Ids {
    /// Threads, each by its id or the start of it
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    #[command(flatten)]
    pub target: TargetFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filter")]
pub struct Filter {
    /// proposed, accepted, published, dismissed, dropped, fixed or resolved; separate with commas
    #[arg(long, value_delimiter = ',')]
    state: Vec<State>,
    /// Threads in every state
    #[arg(long, conflicts_with = "state")]
    all: bool,
    /// Findings this severe or worse: critical, high, medium or low
    #[arg(long)]
    severity: Option<Severity>,
    /// Who raised it; separate with commas
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = ["agent", "check", "import", "forge", "user"])]
    origin: Vec<String>,
    /// Threads in this file or folder
    #[arg(long)]
    pub path: Option<String>,
}

/// A path as typed, with the lines after its last colon.
#[derive(Debug, Clone)]
pub struct Location {
    pub path: String,
    pub lines: Option<Lines>,
}

impl Filter {
    /// Tests everything but the path. `usual` picks the states when none were asked for.
    pub fn admits(&self, thread: &Thread, usual: fn(State) -> bool) -> bool {
        let is_origin = |origin: &String| origin.eq_ignore_ascii_case(thread.origin.kind());
        let in_state = match self.state[..] {
            [] => self.all || usual(thread.state),
            _ => self.state.contains(&thread.state),
        };
        in_state
            && thread.severity >= self.severity
            && (self.origin.is_empty() || self.origin.iter().any(is_origin))
    }
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_range = |range: &str| range.bytes().all(|b| b.is_ascii_digit() || b == b'-');
        let Some((path, range)) = text.rsplit_once(':').filter(|(_, range)| is_range(range)) else {
            return Ok(Self { path: text.to_owned(), lines: None });
        };
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        match (first.parse(), last.parse()) {
            (Ok(first @ 1..), Ok(last @ 1..)) => {
                Ok(Self { path: path.to_owned(), lines: Some(Lines::new(first, last)) })
            }
            _ => Err("lines count from 1, as in src/lib.rs:42 or src/lib.rs:42-44".to_owned()),
        }
    }
}
