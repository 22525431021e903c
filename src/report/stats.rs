//! The statistics as text. The cockpit and the digest use the same words for each figure.

use unicode_width::UnicodeWidthStr;

use super::{Terminal, counted, terminal::Ink};
use crate::model::{
    Usage,
    stats::{Figures, Health, Problem, Quality, Rated},
    visible_line,
};

/// Stands for a figure that has no sample.
pub const NONE: &str = "none";
pub const NOTHING: &str = "Nothing is recorded for this time. Review a change and rate its findings, \
                           or read a forge's reviews with `revdeck collect`.";

const WEEKS: usize = 12;
const WORST: usize = 5;
const BAR: usize = 20;

pub fn text(figures: &Figures, terminal: Terminal) -> String {
    let mut out = format!("{}\n", terminal.paint(Ink::BOLD, &scope(figures)));
    if figures.is_empty() {
        return out + &terminal.prose(NOTHING, "");
    }
    let (quality, health) = (&figures.totals.quality, &figures.totals.health);
    let totals = [
        findings(quality),
        verdict(quality),
        runs(health),
        timing(health),
        cost(health),
        dropped(health),
    ];
    totals.iter().filter(|line| !line.is_empty()).for_each(|line| out += &terminal.prose(line, ""));

    let row =
        |it: &Quality| vec![it.name.clone(), it.findings.to_string(), acceptance(it), rating(it)];
    let latest = &figures.by_week[figures.by_week.len().saturating_sub(WEEKS)..];
    let weeks = latest.iter().map(|it| [row(it), vec![bar(it.average_rating)]].concat());
    out += &table(terminal, &["Week", "Findings", "Accepted", "Rating", ""], weeks);
    for (name, rows) in figures.comparisons() {
        out += &table(terminal, &[name, "Findings", "Accepted", "Rating"], rows.iter().map(row));
    }
    let bills = figures.cost_by_model.iter().map(|it| {
        let (runs, failures) = (it.runs.to_string(), it.failures.to_string());
        vec![it.model.clone(), runs, failures, tokens(it.tokens), dollars(it.cost)]
    });
    out += &table(terminal, &["Model", "Runs", "Failures", "Used", "Cost"], bills);

    let worst = figures.worst.iter().take(WORST).map(|it| {
        let place =
            it.url.clone().unwrap_or_else(|| format!("{} in {}", it.wording.path, it.project));
        (format!("{}: {}", rated(it), it.wording.title), place)
    });
    let problems = figures.problems.iter().take(WORST).map(|it| (problem(it), it.reason.clone()));
    let lists =
        [("Worst rated", Vec::from_iter(worst)), ("Runs that fell short", problems.collect())];
    for (heading, entries) in lists.iter().filter(|(_, entries)| !entries.is_empty()) {
        out += &format!("\n{}\n", terminal.paint(Ink::BOLD, heading));
        for (first, second) in entries {
            out += &terminal.prose(&visible_line(first), "");
            out += &format!("  {}\n", terminal.paint(Ink::DIM, second));
        }
    }
    out
}

/// `All projects, since 2026-03-02`.
pub fn scope(figures: &Figures) -> String {
    let since = figures.since.map(|time| format!("since {}", time.strftime("%F")));
    let project = figures.project.as_deref().unwrap_or("All projects");
    format!("{project}, {}", since.as_deref().unwrap_or("all time"))
}

/// `4.2 (n=31)`.
pub fn rating(quality: &Quality) -> String {
    quality.average_rating.map_or(NONE.to_owned(), |it| format!("{it:.1} (n={})", quality.ratings))
}

/// `67% (n=12)`.
pub fn acceptance(quality: &Quality) -> String {
    quality
        .acceptance
        .map_or(NONE.to_owned(), |it| format!("{:.0}% (n={})", it * 100.0, quality.decided))
}

pub fn rated(rated: &Rated) -> String {
    format!("{:.1} (n={})", rated.rating, rated.ratings)
}

pub fn verdict(quality: &Quality) -> String {
    format!("Average rating {}, accepted {}", rating(quality), acceptance(quality))
}

pub fn findings(quality: &Quality) -> String {
    let Quality { accepted, dismissed, ignored, undecided, .. } = *quality;
    let parts = [
        ("accepted", accepted),
        ("dismissed", dismissed),
        ("ignored", ignored),
        ("undecided", undecided),
    ];
    itemised(counted(quality.findings, "finding"), &parts)
}

pub fn runs(health: &Health) -> String {
    let Health { complete, incomplete, failed, failovers, .. } = *health;
    let parts = [
        ("complete", complete),
        ("incomplete", incomplete),
        ("failed", failed),
        ("with failover", failovers),
    ];
    itemised(counted(health.runs, "run"), &parts)
}

/// Empty if there was no run.
pub fn timing(health: &Health) -> String {
    let both = health.average_seconds.zip(health.longest_seconds);
    both.map(|(mean, most)| format!("{mean:.1} s a run, {most:.1} s at most")).unwrap_or_default()
}

pub fn cost(health: &Health) -> String {
    let each = health.cost_per_run.map(|each| format!(", {} a run", dollars(each)));
    let other = (health.other_cost > 0.0)
        .then(|| format!(", {} on fixes, answers and other work", dollars(health.other_cost)));
    let parts = String::from_iter(each.into_iter().chain(other));
    format!("{} for {}{parts}", dollars(health.cost), tokens(health.tokens))
}

pub fn problem(problem: &Problem) -> String {
    format!("{} {} in {}", problem.created.strftime("%F %R"), problem.outcome, problem.project)
}

pub fn dollars(cost: f64) -> String {
    if cost > 0.0 && cost < 0.01 { format!("${cost:.4}") } else { format!("${cost:.2}") }
}

pub fn tokens(count: u64) -> String {
    Usage { input: count, ..Usage::default() }.brief()
}

fn dropped(health: &Health) -> String {
    match health.stages().iter().map(|(_, count)| count).sum::<usize>() {
        0 => String::new(),
        count => itemised(format!("{count} dropped"), &health.stages()),
    }
}

/// `total`, and those of its parts that are not zero.
fn itemised(total: String, parts: &[(&str, usize)]) -> String {
    let parts = parts.iter().filter(|(_, count)| *count > 0);
    let parts = Vec::from_iter(parts.map(|(name, count)| format!("{count} {name}")));
    if parts.is_empty() { total } else { format!("{total}: {}", parts.join(", ")) }
}

fn bar(rating: Option<f64>) -> String {
    let full = |rating: f64| ((rating / 5.0 * BAR as f64).round() as usize).min(BAR);
    rating.map(full).map(|full| "▆".repeat(full) + &"·".repeat(BAR - full)).unwrap_or_default()
}

/// Nothing if there are no rows. All but the first column are set to the right.
fn table(terminal: Terminal, headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let shown =
        |row: Vec<String>| Vec::from_iter(row.iter().map(|it| visible_line(it).into_owned()));
    let mut rows = Vec::from_iter(rows.map(shown));
    if rows.is_empty() {
        return String::new();
    }
    rows.insert(0, headings.iter().map(|it| it.to_string()).collect());
    let widths = Vec::from_iter(
        (0..headings.len()).map(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0)),
    );
    let lines = rows.iter().enumerate().map(|(number, row)| {
        let cells = row.iter().zip(&widths).enumerate().map(|(at, (cell, width))| {
            let gap = " ".repeat(width - cell.width());
            if at == 0 { format!("{cell}{gap}") } else { format!("  {gap}{cell}") }
        });
        let ink = if number == 0 { Ink::BOLD } else { Ink::PLAIN };
        terminal.paint(ink, String::from_iter(cells).trim_end()) + "\n"
    });
    format!("\n{}", String::from_iter(lines))
}
