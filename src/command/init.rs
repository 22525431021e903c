//! The arguments of `revdeck init`.

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck init         # .revdeck/config.yaml; never overwrites
  revdeck init --user  # the same for all your projects
  revdeck init --ci github --source https://example.com/acme/revdeck.git")]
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
    #[command(flatten)]
    pub pipeline: CiArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Pipelines")]
pub struct CiArgs {
    /// Write a pipeline that reviews each pull request [default: for the remote's forge]
    #[arg(long, value_name = "SYSTEM", ignore_case = true, conflicts_with_all = ["user", "zed", "schema"])]
    pub ci: Option<Option<CiSystem>>,
    /// The git repository of revdeck, from which the pipeline builds it
    #[arg(long, value_name = "URL", requires = "ci")]
    pub source: Option<String>,
    /// The branch, tag or full commit id to build [default: the source's default branch]
    #[arg(long, requires = "ci")]
    pub rev: Option<String>,
    /// Share each review among this many jobs
    #[arg(long, value_name = "N", requires = "ci", value_parser = clap::value_parser!(u16).range(1..=200))]
    pub shards: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum CiSystem {
    Github,
    Gitlab,
    Docker,
}
