//! Let a coding agent review and read comments, over MCP.

#[derive(Debug, clap::Args)]
pub struct Args {}
