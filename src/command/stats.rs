//! Show ratings, acceptance, cost and health.

use jiff::{Span, Timestamp, tz::TimeZone};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck stats
  revdeck stats --since 4w --project shop
  revdeck stats --since 2026-03-01 --json")]
pub struct Args {
    /// Only the findings and runs since a date, or of the last 12h, 30d or 4w
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<Timestamp>,
    /// Only this project; the end of its name is enough
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// A date in UTC, a time with its offset, or a length of time before now.
pub(super) fn moment(text: &str) -> Result<Timestamp, String> {
    let text = text.trim().to_lowercase();
    if text.strip_suffix('m').is_some_and(|count| count.trim().parse::<u32>().is_ok()) {
        return Err("m could be minutes or months; write min or mo".to_owned());
    }
    let ago = || {
        let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
        Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp())
    };
    let exact = text.parse::<Timestamp>().or_else(|_| format!("{text}T00:00:00Z").parse());
    exact
        .ok()
        .or_else(ago)
        .ok_or_else(|| "write a date such as 2026-03-01, or 12h, 30d or 4w".into())
}
