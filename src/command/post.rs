//! Post saved reviews on a pull or merge request.

#[derive(Debug, clap::Args)]
pub struct Args {}
