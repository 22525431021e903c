//! Runs the queries of `figures.sql`.

use std::cmp::Reverse;

use rusqlite::params;
use serde::{Deserialize, de::DeserializeOwned};

use super::Scorebook;
use crate::{
    model::{
        Severity,
        stats::{Award, Figures, Health, Participant, Quality, Selection, Totals},
    },
    store::Result,
};

const FIGURES: &str = include_str!("figures.sql");
const SCOPE: &str = "created >= ?1 AND created < ?2 AND (?3 IS NULL OR project = ?3)";

/// A row of a query that groups in several ways at once.
#[derive(Deserialize)]
struct Slice<T> {
    dimension: String,
    #[serde(flatten)]
    row: T,
}

/// The query called `name`, over the records that meet `scope`, with awards for each `period`.
pub fn figure(name: &str, scope: &str, period: &str) -> String {
    let text = |name: &str| {
        let mut queries = FIGURES.split("-- name: ").filter_map(|query| query.split_once('\n'));
        queries.find(|(called, _)| called.trim() == name).unwrap_or_default().1.trim()
    };
    let query = text(name).replace("{effort}", text("effort"));
    query.replace("{scope}", scope).replace("{period}", period)
}

impl Scorebook {
    /// Every project that has a finding or a run.
    pub fn projects(&self) -> Result<Vec<String>> {
        let mut rows = self.db.prepare(
            "SELECT * FROM (SELECT DISTINCT project FROM revdeck_findings)
             UNION SELECT * FROM (SELECT DISTINCT project FROM revdeck_runs)",
        )?;
        Ok(rows.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The selection's project must be named in full.
    pub fn figures(&self, selection: &Selection) -> Result<Figures> {
        let _snapshot = self.snapshot()?;
        let mut quality: Vec<Slice<Quality>> = self.query("quality", selection)?;
        quality.sort_by_key(|it| (Reverse(it.row.findings), it.row.name.clone()));
        let mut health: Vec<Slice<Health>> = self.query("health", selection)?;
        health.sort_by_key(|it| it.row.name.clone());
        let (mut by_week, mut by_severity) =
            (take(&mut quality, "week"), take(&mut quality, "severity"));
        by_week.sort_by_key(|week| week.name.clone());
        by_severity.sort_by_key(|it| Reverse(it.name.parse::<Severity>().ok()));
        Ok(Figures {
            since: selection.since,
            project: selection.project.clone(),
            totals: Totals {
                health: take(&mut health, "all").pop().unwrap_or_default(),
                quality: take(&mut quality, "all").pop().unwrap_or_default(),
            },
            by_week,
            by_model: take(&mut quality, "model"),
            by_reviewer: take(&mut quality, "reviewer"),
            by_project: take(&mut quality, "project"),
            by_severity,
            scores: self.query("scores", selection)?,
            runs_by_week: take(&mut health, "week"),
            runs_by_project: take(&mut health, "project"),
            cost_by_model: self.query("spending", selection)?,
            problems: self.query("problems", selection)?,
            worst: self.query("worst", selection)?,
        })
    }

    /// Who took part, the most points first, and the awards for the selection as a whole.
    pub fn participation(&self, selection: &Selection) -> Result<(Vec<Participant>, Vec<Award>)> {
        Ok((self.query("people", selection)?, self.query("awards", selection)?))
    }

    fn query<T: DeserializeOwned>(&self, name: &str, selection: &Selection) -> Result<Vec<T>> {
        let since = selection.since.map_or(i64::MIN, |time| time.as_second());
        let until = selection.until.map_or(i64::MAX, |time| time.as_second());
        let rows =
            self.rows(&figure(name, SCOPE, "''"), params![since, until, selection.project])?;
        Ok(serde_json::from_value(rows.into())?)
    }
}

fn take<T>(slices: &mut Vec<Slice<T>>, dimension: &str) -> Vec<T> {
    slices.extract_if(.., |slice| slice.dimension == dimension).map(|slice| slice.row).collect()
}
