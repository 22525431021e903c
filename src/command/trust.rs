//! The arguments of `revdeck trust`.

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck trust --show  # read what would be approved
  revdeck trust
  revdeck trust --pr 12")]
pub struct Args {
    /// Show what needs approval, and approve nothing
    #[arg(long)]
    pub show: bool,
    /// Withdraw every approval for this checkout
    #[arg(long, conflicts_with = "show")]
    pub revoke: bool,
    /// The settings of a pull request's base commit, in place of those on disk
    #[arg(long, alias = "mr", value_name = "NUMBER|BRANCH|URL")]
    pub pr: Option<String>,
}
