//! Show ratings, acceptance, cost and health.

#[derive(Debug, clap::Args)]
pub struct Args {}
