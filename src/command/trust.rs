//! The arguments of `revdeck trust`.

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show what needs approval, and approve nothing
    #[arg(long)]
    pub show: bool,
    /// Withdraw every approval for this checkout
    #[arg(long, conflicts_with = "show")]
    pub revoke: bool,
}
