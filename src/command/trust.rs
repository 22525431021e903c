//! The arguments of `revdeck trust`.

#[derive(Debug, clap::Args)]
pub struct Args {}
