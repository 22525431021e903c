//! The arguments of `revdeck eval`.

#[derive(Debug, clap::Args)]
pub struct Args {}
