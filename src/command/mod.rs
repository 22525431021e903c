//! What can be typed, on the command line or in the palette, and the requests that it means.

pub mod agents;
pub mod collect;
pub mod comments;
pub mod digest;
pub mod doctor;
pub mod eval;
pub mod init;
pub mod lifecycle;
pub mod mcp;
pub mod open;
pub mod plan;
pub mod post;
pub mod stats;
pub mod talk;

mod palette;
pub mod review;
pub mod shared;
mod target;
pub mod trust;
pub mod workflow;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

pub use palette::{target, verb, verbs};
pub use target::{TargetArgs, TargetFlags};

const EXAMPLES: &str = "\
With no command, revdeck opens the cockpit, where ? lists the keys.

Examples:
  revdeck                        # uncommitted work, else the branch
  revdeck --review               # the same, with the reviewers running
  revdeck main -- src/           # what this branch changed under src/
  git diff | revdeck             # a patch
  revdeck 482                    # a pull request, with its threads
  revdeck review --fail-on high  # no cockpit; exit 1 on a serious finding
  revdeck fix --severity high    # fix those findings, and test the fix
  revdeck comments export        # open threads, for a coding agent

Exit codes:
  0 done, 1 a finding reached --fail-on, 2 error, 3 incomplete";

/// Read a diff, triage review findings as they stream in, and apply their suggestions
#[derive(Debug, Parser)]
#[command(name = "revdeck", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Option<Verb>,
    #[command(flatten)]
    pub cockpit: CockpitArgs,
}

#[derive(Debug, Default, Args)]
pub struct CockpitArgs {
    /// Start the reviewers at once
    #[arg(long)]
    pub review: bool,
    /// A built-in theme, or one of your own
    #[arg(long, value_name = "NAME")]
    pub theme: Option<String>,
    /// default, vim, emacs, or a keymap of your own
    #[arg(long, value_name = "NAME")]
    pub keymap: Option<String>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Subcommand)]
pub enum Verb {
    /// Review a change and report the findings
    Review(review::Args),
    /// List, add and decide threads from a script
    Comments(comments::Args),
    /// Have an agent fix findings, then test and review the fix
    Fix(workflow::FixArgs),
    /// Ask an agent about a finding, some lines or the whole change
    Ask(talk::AskArgs),
    /// List the agents that can answer questions, or choose one
    Mode(talk::ModeArgs),
    /// Add a change to the changelog, in the file's own style
    Changelog(workflow::ChangelogArgs),
    /// Write a title, summary and walkthrough of a change
    Describe(workflow::DescribeArgs),
    /// Run, list, show and check workflows
    #[command(subcommand)]
    Workflow(workflow::WorkflowVerb),
    /// List, wait for, cancel and rerun past and background runs
    Runs(workflow::RunsArgs),
    /// Take back the last edit that revdeck made in this working tree
    #[command(after_help = "\
Examples:
  revdeck undo         # repeat it to go back further
  revdeck undo --skip  # if you have since changed the same lines")]
    Undo {
        /// Keep that edit, so that the next undo reaches the one before it
        #[arg(long)]
        skip: bool,
    },
    /// Print a change as a patch or as JSON
    ShowChanges(ShowChangesArgs),
    /// List the agents that this project can use
    ListAgents(agents::ListArgs),
    /// Run one agent on a prompt
    #[command(visible_alias = "run")]
    RunAgent(agents::RunArgs),
    /// Post saved reviews on a pull or merge request
    PostComments(post::Args),
    /// Write, annotate and carry out durable plans
    Plan(plan::Args),
    /// Open the cockpit in a tmux, zellij or screen pane
    Open(open::Args),
    /// Let a coding agent review and read comments, over MCP
    Mcp(mcp::Args),
    /// Show ratings, acceptance, cost and health
    Stats(stats::Args),
    /// Read runs, ratings and replies from the forges
    Collect(collect::Args),
    /// Print or send the week's digest
    Digest(digest::Args),
    /// Measure review quality on a folder of cases
    Eval(eval::Args),
    /// Write a starting configuration for this project
    Init(init::Args),
    /// Check the set-up and say what to do about each problem
    Doctor(doctor::Args),
    /// Approve the project settings, gates and workflows that run commands, write or name endpoints
    Trust(trust::Args),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  revdeck completions bash > ~/.revdeck.bash   # source it in ~/.bashrc
  revdeck completions zsh > ~/.zfunc/_revdeck  # a folder in $fpath
  revdeck completions fish > ~/.config/fish/completions/revdeck.fish")]
    Completions {
        /// The shell that will read it
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command
    #[command(after_help = "\
Examples:
  revdeck man > revdeck.1
  revdeck man ~/.cargo/share/man/man1  # then `man revdeck-review`")]
    Man {
        /// Write all the pages into this folder
        #[arg(value_hint = clap::ValueHint::DirPath)]
        folder: Option<PathBuf>,
    },
}

impl Verb {
    pub fn log(&self) -> shared::LogArgs {
        match self {
            Self::Fix(workflow::FixArgs { how, .. })
            | Self::Changelog(workflow::ChangelogArgs { how, .. })
            | Self::Describe(workflow::DescribeArgs { how, .. })
            | Self::Workflow(workflow::WorkflowVerb::Run(workflow::RunArgs { how, .. })) => how.log,
            Self::Review(review::Args { verb: Some(verb), .. }) => verb.how().log,
            Self::RunAgent(args) => args.log,
            Self::Plan(args) => args.verb.work().map(|(_, how)| how.log).unwrap_or_default(),
            _ => shared::LogArgs::default(),
        }
    }
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck show-changes --staged
  revdeck show-changes main --json -o changes.json
  revdeck show-changes v1.0..v1.1 --file src/lib.rs")]
pub struct ShowChangesArgs {
    /// Print JSON: each file with its status, line counts and patch
    #[arg(long)]
    pub json: bool,
    /// Show only this file
    #[arg(long, value_name = "PATH")]
    pub file: Option<String>,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub target: TargetArgs,
}
