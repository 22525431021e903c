//! The arguments of `revdeck init`.

#[derive(Debug, clap::Args)]
pub struct Args {}
