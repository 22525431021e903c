//! Read runs, ratings and replies from the forges.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo, Timestamp, Unit};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  revdeck collect  # stats.projects, else the project of this clone
  revdeck collect https://github.com/acme/shop --since 26w
  revdeck collect --every 30m --database postgres://revdeck@db/revdeck")]
pub struct Args {
    /// The address of a project
    #[arg(value_name = "PROJECT")]
    pub projects: Vec<String>,
    /// Reach back to a date, or by 30d or 26w [default: 90d, the first time]
    #[arg(long, value_name = "WHEN", value_parser = super::stats::moment)]
    pub since: Option<Timestamp>,
    /// Look for changed ratings on every pull request, however old
    #[arg(long)]
    pub full: bool,
    /// Keep running, with this pause between rounds: 30m, 2h, 1d
    #[arg(long, value_name = "PAUSE", value_parser = pause)]
    pub every: Option<Duration>,
    /// Mirror the records into this PostgreSQL [default: $REVDECK_DATABASE_URL]
    #[arg(long, value_name = "URL")]
    pub database: Option<String>,
}

fn pause(text: &str) -> Result<Duration, String> {
    let span = text.trim().to_lowercase().parse::<Span>().ok();
    let seconds =
        span.and_then(|it| it.total((Unit::Second, SpanRelativeTo::days_are_24_hours())).ok());
    let pause = seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
    pause.filter(|it| !it.is_zero()).ok_or_else(|| "write a pause such as 30m, 2h or 1d".into())
}
