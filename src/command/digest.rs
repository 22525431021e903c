//! Print or send the week's digest.

#[derive(Debug, clap::Args)]
pub struct Args {}
