//! A week in a few lines, which read the same in a terminal, in Mattermost and in Slack.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use serde_json::json;

use super::{Result, StatsError, figures};
use crate::{
    model::{
        stats::{Quality, Rated, Selection},
        visible_line,
    },
    net::{http_client, root_cause},
    report::{counted, stats as words},
    store::Scorebook,
};

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
const LISTED: usize = 3;
const MOST_CHARS: usize = 100;
const PATIENCE: Duration = Duration::from_secs(30);

/// The seven days from `start`, or else up to now, beside the seven before them.
pub fn write(
    book: &Scorebook,
    start: Option<Timestamp>,
    project: Option<String>,
) -> Result<String> {
    let shifted = |time: Timestamp, by: SignedDuration| time.checked_add(by).unwrap_or(time);
    let second = SignedDuration::from_secs(1);
    let since = start.unwrap_or_else(|| Timestamp::now() + second - WEEK);
    let until = shifted(since, WEEK);
    let now = figures(book, &Selection { since: Some(since), until: Some(until), project })?;
    let week = Selection { since: Some(since), until: Some(until), project: now.project.clone() };
    let earlier =
        Selection { since: Some(shifted(since, -WEEK)), until: Some(since), ..week.clone() };
    let (before, (people, awards)) = (figures(book, &earlier)?, book.participation(&week)?);

    let of = now.project.as_ref().map(|it| format!(" of {}", quoted(it))).unwrap_or_default();
    let (first, last) = (since.strftime("%F"), shifted(until, -second).strftime("%F"));
    let mut text = format!("Review digest{of}, {first} to {last}\n");
    let mut section = |heading: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("\n{heading}\n- {}\n", lines.join("\n- "));
        }
    };
    if now.is_empty() {
        return Ok(text + "\nNo reviews.\n");
    }
    let compared = |name: &str, figure: fn(&Quality) -> String| {
        let was = figure(&before.totals.quality);
        let was =
            if was == words::NONE { String::new() } else { format!("; the week before, {was}") };
        format!("{name}: {}{was}", figure(&now.totals.quality))
    };
    section(
        "In all",
        vec![
            compared("Average rating", words::rating),
            compared("Accepted", words::acceptance),
            words::findings(&now.totals.quality),
            words::runs(&now.totals.health),
            words::cost(&now.totals.health),
        ],
    );
    let models = now.by_model.iter().take(2 * LISTED).map(|it| {
        format!(
            "{}: rated {}, accepted {}",
            quoted(&it.name),
            words::rating(it),
            words::acceptance(it)
        )
    });
    section("Models", models.collect());
    let people = people.iter().take(2 * LISTED).map(|it| {
        let (points, ratings) = (counted(it.points, "point"), counted(it.ratings, "rating"));
        format!("{}: {points} ({ratings}, {} answered)", quoted(&it.person), it.answered)
    });
    section("People", people.collect());
    let awards = awards.chunk_by(|a, b| a.award == b.award).map(|winners| {
        let names = Vec::from_iter(winners.iter().map(|it| quoted(&it.person))).join(", ");
        format!("{} ({}): {names}", winners[0].award, winners[0].amount)
    });
    section("Awards", awards.collect());
    section("Worst rated", now.worst.iter().take(LISTED).map(worst).collect());
    Ok(text)
}

/// Posts to an incoming webhook. Its address is a secret, so no error has any part of it.
pub async fn send(address: &str, text: &str) -> Result<()> {
    let refused = |why: &str| StatsError::Refused(format!("the digest was not sent: {why}"));
    let url =
        Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| refused("a webhook's address starts with https://"))?;
    let host = url.host_str().unwrap_or_default().to_owned();
    let failed = |error: reqwest::Error| {
        refused(&root_cause(&error.without_url()).replace(&host, "the webhook's host"))
    };
    let request = http_client(&url).map_err(failed)?.post(url).timeout(PATIENCE);
    match request.json(&json!({ "text": text })).send().await.map_err(failed)?.status() {
        status if status.is_success() => Ok(()),
        status => Err(refused(&format!("the webhook answered {status}; check its address"))),
    }
}

fn worst(rated: &Rated) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ":/.-_#%".contains(c);
    let link =
        rated.url.as_ref().filter(|url| url.starts_with("http") && url.chars().all(is_plain));
    let place = link.cloned().unwrap_or_else(|| format!("in {}", quoted(&rated.project)));
    format!("{}: {} {place}", words::rated(rated), quoted(&rated.wording.title))
}

/// A code span, where neither chat reads markup. Both look for `<…>` before they look for spans,
/// and a preview in a notification has no spans at all, so those signs become look-alikes.
fn quoted(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let line = visible_line(&line).replace("://", ":∕∕");
    let mut safe = String::from_iter(line.chars().take(MOST_CHARS).map(|c| match c {
        '`' => '\'',
        '<' => '‹',
        '>' => '›',
        '@' => '＠',
        '&' => '＆',
        '\\' => '＼',
        c => c,
    }));
    if safe.is_empty() || line.chars().count() > MOST_CHARS {
        safe.push('…');
    }
    format!("`{safe}`")
}
