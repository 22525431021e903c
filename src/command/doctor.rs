//! The arguments of `revdeck doctor`.

#[derive(Debug, clap::Args)]
pub struct Args {}
