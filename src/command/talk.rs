//! The arguments of `revdeck ask` and `revdeck mode`.

use clap::Args;

use super::{TargetFlags, comments::Location, shared::ModelArgs};
use crate::model::talk::TalkRequest;

#[derive(Debug, Args)]
#[command(after_help = "\
There is one conversation for each thread, each place and the change as a whole,
shared with the cockpit. Without QUESTION it is printed. It is never published
or exported.

Examples:
  revdeck ask --thread 3fa9 'Can the list really be empty here?'
  revdeck ask --at src/cache.rs:42-44 --mode copilot 'Use the constant'
  revdeck ask --at src/cache.rs:42-44 --apply
  revdeck ask 'In which order should I read this?'")]
pub struct AskArgs {
    /// Your question, or - for standard input
    pub question: Option<String>,
    /// Ask about a finding or comment
    #[arg(long, value_name = "ID", conflicts_with = "at")]
    pub thread: Option<String>,
    /// Ask about PATH:LINE, PATH:FIRST-LAST or PATH
    #[arg(long, value_name = "PATH:LINE")]
    pub at: Option<Location>,
    /// Who answers this question; `revdeck mode` lists them
    #[arg(long, value_name = "NAME", requires = "question")]
    pub mode: Option<String>,
    /// Apply the edits that the conversation last offered; `revdeck undo` takes them back
    #[arg(long, conflicts_with = "question")]
    pub apply: bool,
    /// Delete the conversation
    #[arg(long, conflicts_with_all = ["question", "apply"])]
    pub forget: bool,
    #[command(flatten)]
    pub models: ModelArgs,
    #[command(flatten)]
    pub target: TargetFlags,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  revdeck mode
  revdeck mode tutor
  revdeck mode reset")]
pub struct ModeArgs {
    /// The mode, or `reset` for none [default: list them]
    pub name: Option<String>,
    /// List the agents of skills too
    #[arg(long)]
    include_skills: bool,
}

impl ModeArgs {
    pub fn request(self) -> TalkRequest {
        match self.name {
            None => TalkRequest::ListModes { with_skills: self.include_skills },
            Some(name) if name.eq_ignore_ascii_case("reset") => TalkRequest::SetMode(None),
            name => TalkRequest::SetMode(name),
        }
    }
}
