//! Rating a finding, and the statistics view's keys.

use jiff::{SignedDuration, Timestamp};

use super::App;
use crate::{
    model::{
        Request,
        action::Stats,
        stats::{Selection, StatsEvent, StatsRequest},
    },
    report::stats as words,
    tui::{
        overlay::{Dialog, Overlay},
        stats::{StatsPane, comment},
        viewport::Direction,
    },
};

/// In days. None is all time.
const PERIODS: [Option<i64>; 4] = [None, Some(84), Some(28), Some(7)];

#[derive(Default)]
pub struct StatsState {
    pub pane: StatsPane,
    period: usize,
    /// What was last asked for. Answers can overtake one another.
    selection: Selection,
    /// Those that had a record when all were last shown.
    projects: Vec<String>,
}

pub fn perform(app: &mut App, action: Stats) {
    match action {
        Stats::RateOne => rate(app, Some(1)),
        Stats::RateTwo => rate(app, Some(2)),
        Stats::RateThree => rate(app, Some(3)),
        Stats::RateFour => rate(app, Some(4)),
        Stats::RateFive => rate(app, Some(5)),
        Stats::Unrate => rate(app, None),
        Stats::ToggleStats if is_shown(app) => close(app),
        Stats::ToggleStats => {
            app.overlays.push(Overlay::Stats);
            load(app);
        }
        Stats::NextPage => app.stats.pane.turn(Direction::Forward),
        Stats::PreviousPage => app.stats.pane.turn(Direction::Backward),
        Stats::ChangePeriod => {
            app.stats.period = (app.stats.period + 1) % PERIODS.len();
            load(app);
        }
        Stats::ChangeProject => {
            let StatsState { selection, projects, .. } = &mut app.stats;
            let next = projects.iter().find(|name| Some(*name) > selection.project.as_ref());
            selection.project = next.cloned();
            load(app);
        }
        Stats::ReadComment => {
            if let Some(rated) = app.stats.pane.selected().cloned() {
                let dialog = Dialog::new(format!("Rated {}", words::rated(&rated)), comment(rated));
                app.overlays.push(Overlay::Dialog(Box::new(dialog)));
            }
        }
    }
}

pub fn obstacle(app: &App, action: Stats) -> Option<&'static str> {
    let thread = app.current_thread().map(|placed| &placed.thread);
    let (allowed, why) = match action {
        Stats::RateOne | Stats::RateTwo | Stats::RateThree | Stats::RateFour | Stats::RateFive => {
            // Only a finding that was posted with revdeck has a severity.
            let why = match thread.and_then(|it| it.severity) {
                Some(_) => "to rate this, add its author to botAccounts",
                None => "select a finding to rate",
            };
            (thread.is_some_and(|it| it.origin.is_reviewer()), why)
        }
        Stats::Unrate => (thread.is_some_and(|it| it.rating.is_some()), "select a rated finding"),
        Stats::ReadComment => (app.stats.pane.selected().is_some(), "no comment is selected"),
        Stats::ChangeProject => (app.stats.projects.len() > 1, "there is no other project"),
        Stats::ToggleStats | Stats::NextPage | Stats::PreviousPage | Stats::ChangePeriod => {
            (true, "")
        }
    };
    (!allowed).then_some(why)
}

pub fn receive(app: &mut App, StatsEvent::Figures(selection, figures): StatsEvent) {
    if selection != app.stats.selection {
        return;
    }
    if selection.project.is_none() {
        let with_runs = figures.runs_by_project.iter().map(|it| &it.name);
        let names = figures.by_project.iter().map(|it| &it.name).chain(with_runs);
        app.stats.projects = names.cloned().collect();
        app.stats.projects.sort();
        app.stats.projects.dedup();
    }
    app.stats.pane.replace(figures);
}

pub fn is_shown(app: &App) -> bool {
    app.overlays.iter().any(|overlay| matches!(overlay, Overlay::Stats))
}

pub fn close(app: &mut App) {
    app.overlays.retain(|overlay| !matches!(overlay, Overlay::Stats));
}

fn rate(app: &mut App, rating: Option<u8>) {
    if let Some(id) = app.current_thread().map(|placed| placed.thread.id) {
        app.send(Request::Stats(StatsRequest::Rate(id, rating)));
    }
}

fn load(app: &mut App) {
    let ago = |days: i64| Timestamp::now() - SignedDuration::from_hours(24 * days);
    app.stats.selection.since = PERIODS[app.stats.period].map(ago);
    app.send(Request::Stats(StatsRequest::Load(app.stats.selection.clone())));
}
