//! The arguments of `revdeck init`.

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Write your own config.yaml, for all projects
    #[arg(long)]
    pub user: bool,
    /// Add tasks that open the cockpit to Zed's tasks.json: the project's, or with --user yours
    #[arg(long, conflicts_with = "schema")]
    pub zed: bool,
    /// Print the JSON Schema of config.yaml, for editors, and write nothing
    #[arg(long, conflicts_with = "user")]
    pub schema: bool,
}
