//! Read runs, ratings and replies from the forges.

#[derive(Debug, clap::Args)]
pub struct Args {}
