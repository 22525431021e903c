//! The arguments of `revdeck mcp`.

use super::TargetArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Speaks the Model Context Protocol on standard input and output. It cannot
publish or merge.

Examples:
  claude mcp add revdeck -- revdeck mcp
  codex mcp add revdeck -- revdeck mcp
  revdeck mcp --skill > SKILL.md")]
pub struct Args {
    /// Print a SKILL.md that teaches an agent to use revdeck, and serve nothing
    #[arg(long, exclusive = true)]
    pub skill: bool,
    #[command(flatten)]
    pub target: TargetArgs,
}
