//! The arguments of `revdeck doctor`.

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck doctor
  revdeck doctor --ask-model  # also check that the key and the model work")]
pub struct Args {
    /// Also send the model one short request, which costs a few tokens
    #[arg(long)]
    pub ask_model: bool,
    /// Do not ask the forges whether they accept their tokens
    #[arg(long, conflicts_with = "ask_model")]
    pub offline: bool,
}
