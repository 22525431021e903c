//! Which charts each page of the statistics view has.

use jiff::{ToSpan, civil::Date};

use super::panel::{Measure, Panel, Shape};
use crate::{
    model::stats::{Figures, Health, Quality},
    report::{counted, stats as words},
};

/// Ten years.
const MOST_WEEKS: usize = 520;

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Ratings,
    Compare,
    Cost,
    Health,
    Worst,
}

impl Page {
    pub const ALL: [Self; 5] =
        [Self::Ratings, Self::Compare, Self::Cost, Self::Health, Self::Worst];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ratings => "Ratings",
            Self::Compare => "Compare",
            Self::Cost => "Cost",
            Self::Health => "Health",
            Self::Worst => "Worst",
        }
    }

    /// The first says what the figures are of.
    pub fn panels(self, figures: &Figures) -> Vec<Panel> {
        let (quality, health) = (&figures.totals.quality, &figures.totals.health);
        let (mut lines, charts) = match self {
            _ if figures.is_empty() => (vec![words::NOTHING.to_owned()], Vec::new()),
            Self::Ratings => {
                (vec![words::verdict(quality), words::findings(quality)], ratings(figures))
            }
            Self::Compare => (vec![words::verdict(quality)], comparisons(figures)),
            Self::Cost => (vec![words::cost(health)], costs(figures)),
            Self::Health => (vec![words::runs(health), words::timing(health)], runs(figures)),
            Self::Worst => (vec!["No finding is rated below 4.".to_owned()], Vec::new()),
        };
        lines.retain(|line| !line.is_empty());
        if self == Self::Ratings && quality.ratings == 0 && !figures.is_empty() {
            lines.push("The chart appears once a finding is rated.".to_owned());
        }
        let summary =
            Panel { title: words::scope(figures), is_wide: true, shape: Shape::Text(lines) };
        let has_data = |panel: &Panel| match &panel.shape {
            Shape::Text(lines) => !lines.is_empty(),
            Shape::Trend(weeks) => weeks.iter().any(|(_, rating)| rating.is_some()),
            Shape::Columns(columns) => columns.iter().any(|(_, Measure(length, _))| *length > 0.0),
            Shape::Rows(_, rows) => !rows.is_empty(),
        };
        [summary].into_iter().chain(charts.into_iter().filter(has_data)).collect()
    }
}

fn ratings(figures: &Figures) -> Vec<Panel> {
    let weeks = every_week(&figures.by_week, |week| &week.name);
    let trend =
        weeks.iter().map(|(day, week)| (day.to_string(), week.and_then(|it| it.average_rating)));
    let given =
        |score: u8| figures.scores.iter().find(|it| it.score == score).map_or(0, |it| it.ratings);
    let scores = (1..=5).map(|score| (format!("★{score}"), given(score) as f64));
    vec![
        Panel { is_wide: true, ..panel("Average rating by week", Shape::Trend(trend.collect())) },
        panel("Ratings by week", by_week(&weeks, |it| it.ratings as f64, whole)),
        panel("Ratings given", Shape::Columns(scaled(scores, whole))),
    ]
}

fn comparisons(figures: &Figures) -> Vec<Panel> {
    let row = |it: &Quality| {
        let accepted = Measure(it.acceptance.unwrap_or(0.0), words::acceptance(it));
        let rating = Measure(it.average_rating.unwrap_or(0.0) / 5.0, words::rating(it));
        (it.name.clone(), vec![accepted, rating])
    };
    let chart = |(name, rows): (&str, &[Quality])| {
        let shape = Shape::Rows(&["Accepted", "Rating"], rows.iter().map(row).collect());
        Panel { is_wide: true, ..panel(name, shape) }
    };
    figures.comparisons().map(chart).into()
}

fn costs(figures: &Figures) -> Vec<Panel> {
    let weeks = every_week(&figures.runs_by_week, |week| &week.name);
    let models = figures.cost_by_model.iter();
    let projects = figures.runs_by_project.iter().map(|it| (it.name.clone(), it.cost));
    let tokens = models.clone().map(|it| (it.model.clone(), it.tokens as f64));
    vec![
        Panel {
            is_wide: true,
            ..panel("Cost by week", by_week(&weeks, |it| it.cost, words::dollars))
        },
        panel("Cost by model", rows(models.map(|it| (it.model.clone(), it.cost)), words::dollars)),
        panel("Cost by project", rows(projects, words::dollars)),
        panel("Tokens by model", rows(tokens, |count| words::tokens(count as u64))),
    ]
}

fn runs(figures: &Figures) -> Vec<Panel> {
    let weeks = every_week(&figures.runs_by_week, |week| &week.name);
    let seconds = |it: &Health| it.average_seconds.unwrap_or(0.0);
    let stages =
        figures.totals.health.stages().map(|(name, count)| (name.to_owned(), count as f64));
    let failures = figures.cost_by_model.iter().map(|it| {
        let words = format!("{} of {}", it.failures, counted(it.runs, "run"));
        (it.model.clone(), vec![Measure(it.failures as f64 / it.runs as f64, words)])
    });
    let problems =
        figures.problems.iter().map(|it| format!("{}: {}", words::problem(it), it.reason));
    vec![
        panel("Runs by week", by_week(&weeks, |it| it.runs as f64, whole)),
        panel("Seconds a run, by week", by_week(&weeks, seconds, |it| format!("{it:.1}"))),
        panel("Findings dropped, by stage", rows(stages.into_iter(), whole)),
        panel("Failures by model", Shape::Rows(&[], failures.collect())),
        Panel { is_wide: true, ..panel("Runs that fell short", Shape::Text(problems.collect())) },
    ]
}

fn panel(title: &str, shape: Shape) -> Panel {
    Panel { title: title.to_owned(), is_wide: false, shape }
}

/// With the weeks in between that have no record, so that time runs evenly.
fn every_week<T>(known: &[T], name: fn(&T) -> &str) -> Vec<(Date, Option<&T>)> {
    let day = |week: &T| name(week).parse::<Date>().ok();
    let Some((first, last)) = known.first().and_then(day).zip(known.last().and_then(day)) else {
        return Vec::new();
    };
    let mondays = last.series((-1).weeks()).take_while(|monday| *monday >= first).take(MOST_WEEKS);
    let find =
        |monday: Date| known.binary_search_by_key(&Some(monday), day).ok().map(|at| &known[at]);
    let mut weeks = Vec::from_iter(mondays.map(|monday| (monday, find(monday))));
    weeks.reverse();
    weeks
}

fn by_week<T>(
    weeks: &[(Date, Option<&T>)],
    value: impl Fn(&T) -> f64,
    words: fn(f64) -> String,
) -> Shape {
    let values = weeks
        .iter()
        .map(|(day, week)| (day.strftime("%m-%d").to_string(), week.map_or(0.0, &value)));
    Shape::Columns(scaled(values, words))
}

fn rows(values: impl Iterator<Item = (String, f64)>, words: fn(f64) -> String) -> Shape {
    Shape::Rows(&[], scaled(values, words).into_iter().map(|(name, it)| (name, vec![it])).collect())
}

/// The greatest fills its bar.
fn scaled(
    values: impl Iterator<Item = (String, f64)>,
    words: fn(f64) -> String,
) -> Vec<(String, Measure)> {
    let values = Vec::from_iter(values);
    let most = values.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max);
    values.into_iter().map(|(name, value)| (name, Measure(value / most, words(value)))).collect()
}

fn whole(count: f64) -> String {
    format!("{count:.0}")
}
