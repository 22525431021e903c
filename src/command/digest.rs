//! Print or send the week's digest.

use jiff::Timestamp;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck digest
  revdeck digest --week 2026-03-02 --project shop
  revdeck digest --webhook  # to $REVDECK_WEBHOOK_URL")]
pub struct Args {
    /// The seven days from this date [default: the last seven]
    #[arg(long, value_name = "DATE", value_parser = super::stats::moment)]
    pub week: Option<Timestamp>,
    /// Only this project; the end of its name is enough
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// Send it to a Mattermost or Slack webhook; without URL, to $REVDECK_WEBHOOK_URL
    #[arg(long, value_name = "URL")]
    pub webhook: Option<Option<String>>,
    /// An address that lacks its option, which clap's own error would quote.
    #[arg(hide = true)]
    pub stray: Vec<String>,
}
