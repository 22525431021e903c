//! The arguments of `revdeck doctor`.

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also send the model one short request, which costs a few tokens
    #[arg(long)]
    pub ask_model: bool,
    /// Do not ask the forges whether they accept their tokens
    #[arg(long, conflicts_with = "ask_model")]
    pub offline: bool,
}
