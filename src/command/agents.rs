//! The arguments of `revdeck list-agents` and `revdeck run-agent`.

#[derive(Debug, clap::Args)]
pub struct ListArgs {}

#[derive(Debug, clap::Args)]
pub struct RunArgs {}
