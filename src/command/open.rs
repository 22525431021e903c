//! The arguments of `revdeck open`.

use std::path::PathBuf;

use super::TargetArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
A pane that is already open for this working tree is used again. Outside tmux,
zellij and screen the command to run is printed.

Examples:
  revdeck open
  revdeck open main --tab
  revdeck open --wait > comments.md")]
pub struct Args {
    /// Open a tab or window, not a pane beside this one
    #[arg(long)]
    pub tab: bool,
    /// Wait until the cockpit is closed, then print the user's comments as Markdown
    #[arg(long)]
    pub wait: bool,
    /// Be the pane, and take orders on this socket
    #[arg(long, hide = true, value_name = "SOCKET", exclusive = true)]
    pub pane: Option<PathBuf>,
    #[command(flatten)]
    pub target: TargetArgs,
}
