//! Write, annotate and carry out durable plans.

#[derive(Debug, clap::Args)]
pub struct Args {}
