//! The arguments of `revdeck init`.

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Write your own config.yaml, for all projects
    #[arg(long)]
    pub user: bool,
    /// Print the JSON Schema of config.yaml, for editors, and write nothing
    #[arg(long, conflicts_with = "user")]
    pub schema: bool,
}
