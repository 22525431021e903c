//! Open the cockpit in a tmux, zellij or screen pane.

#[derive(Debug, clap::Args)]
pub struct Args {}
