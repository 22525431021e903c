//! The arguments of `revdeck post-comments`, and those that `review --post` shares with it.

use std::path::PathBuf;

use super::{TargetArgs, review::ReportArgs};
use crate::model::{PostOrder, PostSource, PullName, Scope, Target, Verbosity};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck post-comments -i review.json --pr 12
  revdeck post-comments -i review.json --owner acme --repo shop --pr 12
  revdeck post-comments -i review.json --project acme/shop --mr 12
  revdeck post-comments -i shard-*.json  # after `review --shard`

Exit codes:
  0 posted, 1 a finding reached --fail-on, 2 error, 3 incomplete")]
pub struct Args {
    /// A review document or a workflow's envelope, or - for standard input; several are joined
    #[arg(short, long = "input", value_name = "FILE", required = true, num_args = 1..)]
    pub inputs: Vec<PathBuf>,
    /// Post although this clone is of another project
    #[arg(long)]
    pub skip_repo_check: bool,
    /// Post although this checkout is not at the pull request's head
    #[arg(long)]
    pub skip_branch_check: bool,
    #[command(flatten)]
    pub posting: PostingArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
pub struct PostingArgs {
    /// How much to post: quiet, v, vv or vvv. A label such as review::-vv can raise it
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, help_heading = "Posting")]
    verbosity: Option<Verbosity>,
    /// Give each posted finding a link that opens it in Cursor
    #[arg(
        long,
        overrides_with = "skip_fix_in_cursor",
        hide_short_help = true,
        help_heading = "Posting"
    )]
    fix_in_cursor: bool,
    /// Give no link to Cursor, whatever the settings say
    #[arg(long, hide_short_help = true, help_heading = "Posting")]
    skip_fix_in_cursor: bool,
}

impl PostingArgs {
    pub fn order(&self, source: PostSource) -> PostOrder {
        let is_given = self.fix_in_cursor || self.skip_fix_in_cursor;
        PostOrder {
            source,
            verbosity: self.verbosity,
            cursor_links: is_given.then_some(self.fix_in_cursor),
        }
    }
}

/// `target`, if it is a pull request. With none, that of the pipeline or of this branch.
pub fn pull_request(target: Target) -> Result<Target, String> {
    match target.scope {
        Scope::Auto => Ok(Target { scope: Scope::Pull(PullName::Current), ..target }),
        Scope::Pull(_) => Ok(target),
        _ => Err("only a pull or merge request can be posted on; give its number or URL, or no \
                  target for that of the pipeline or of this branch"
            .to_owned()),
    }
}
