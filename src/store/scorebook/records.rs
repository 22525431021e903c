//! Makes one record of a finding or a run, however many sources have it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use crate::{
    model::{
        RunRecord, Usage,
        stats::{Fate, Sighting},
    },
    store::Result,
};

pub(super) const FINDINGS: [&str; 2] = ["revdeck_findings", "revdeck_feedback"];
pub(super) const RUNS: [&str; 2] = ["revdeck_runs", "revdeck_bills"];

/// A thread that is rated below this was resolved to be rid of it.
const WELCOME: f64 = 2.5;
/// Counts come from servers, and their sums must not overflow.
const MOST: u64 = 1 << 40;

/// Notes what `source` now has of a finding. Returns whether that is news.
pub(super) fn sight(
    db: &Connection,
    id: &str,
    source: &str,
    seen: Option<(&Sighting, i64)>,
) -> Result<bool> {
    let changed = match seen {
        Some((sighting, updated)) => db
            .prepare_cached(
                "INSERT INTO sightings VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                 SET updated = ?3, sighting = ?4 WHERE sighting <> ?4 OR updated <> ?3",
            )?
            .execute(params![id, source, updated, serde_json::to_string(sighting)?])?,
        None => db
            .prepare_cached("DELETE FROM sightings WHERE id = ?1 AND source = ?2")?
            .execute([id, source])?,
    };
    if changed > 0 {
        rewrite_finding(db, id)?;
    }
    Ok(changed > 0)
}

/// The findings that `source` had when it was last read.
pub(super) fn sightings(db: &Connection, source: &str) -> Result<Vec<(String, Sighting)>> {
    let mut rows = db.prepare_cached("SELECT id, sighting FROM sightings WHERE source = ?1")?;
    rows.query_and_then([source], |row| {
        Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?))
    })?
    .collect()
}

/// `url` is that of the pull request which has the run. Its record of a run is the fuller one.
/// Returns whether the source is the first, or the first pull request, to have it.
pub(super) fn add_run(
    db: &Connection,
    (source, url): (&str, Option<&str>),
    project: &str,
    run: &RunRecord,
) -> Result<bool> {
    // No finding has such an id.
    let key = |kind: &str, id: &str| format!("{kind}-{}", id.escape_default());
    let id = key("run", &run.id);
    let mut note = db.prepare_cached("INSERT OR IGNORE INTO run_sources VALUES (?1, ?2)")?;
    note.execute([&id, source])?;
    for part in &run.parts {
        if note.execute([&key("part", part), source])? > 0 {
            remove(db, RUNS, &key("run", part))?;
            note_change(db, &key("run", part), project)?;
        }
    }
    let mut joined = db.prepare_cached("SELECT 1 FROM run_sources WHERE id = ?1")?;
    let mut known = db.prepare_cached("SELECT url NOT NULL FROM revdeck_runs WHERE id = ?1")?;
    if joined.exists([key("part", &run.id)])?
        || known.query_row([&id], |row| row.get(0)).optional()? == Some(true)
    {
        return Ok(false);
    }
    remove(db, RUNS, &id)?;
    let (created, week) = (run.started.as_second(), week_of(run.started));
    let count = |count: usize| (count as u64).min(MOST).cast_signed();
    let spent =
        |usage: Usage| (usage.tokens().min(MOST).cast_signed(), usage.cost.clamp(0.0, MOST as f64));
    let ((tokens, cost), dropped) = (spent(run.usage()), run.dropped);
    db.prepare_cached(&format!("INSERT INTO revdeck_runs VALUES (?{})", ", ?".repeat(16)))?
        .execute(params![
            id,
            project,
            created,
            week,
            name_of(run.outcome)?,
            run.reason.as_deref().unwrap_or_default(),
            run.duration_ms as f64 / 1000.0,
            run.failed_over(),
            count(run.reviewed),
            tokens,
            cost,
            count(dropped.misplaced),
            count(dropped.duplicate),
            count(dropped.refuted),
            count(dropped.minor),
            count(dropped.over_budget),
            url,
        ])?;
    let mut bills = BTreeMap::<&str, (bool, Usage)>::new();
    for agent in &run.agents {
        let (failed, usage) = bills.entry(&agent.model).or_default();
        *failed |= !agent.success;
        *usage += agent.usage;
    }
    for (model, (failed, usage)) in bills {
        let (tokens, cost) = spent(usage);
        db.prepare_cached("INSERT INTO revdeck_bills VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![id, project, created, week, model, failed, tokens, cost])?;
    }
    note_change(db, &id, project).map(|()| true)
}

/// Removes all that only `source` has.
pub(super) fn forget(db: &Connection, source: &str) -> Result<()> {
    for (id, _) in sightings(db, source)? {
        sight(db, &id, source, None)?;
    }
    db.execute("DELETE FROM run_sources WHERE source = ?1", [source])?;
    for table in RUNS {
        db.execute(
            &format!("DELETE FROM {table} WHERE id NOT IN (SELECT id FROM run_sources)"),
            [],
        )?;
    }
    Ok(())
}

fn rewrite_finding(db: &Connection, id: &str) -> Result<()> {
    remove(db, FINDINGS, id)?;
    let mut rows =
        db.prepare_cached("SELECT sighting FROM sightings WHERE id = ?1 ORDER BY updated, rowid")?;
    let all = rows.query_and_then([id], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?));
    let all: Vec<Sighting> = all?.collect::<Result<_>>()?;
    // A store leaves a copy behind when its remote changes, so only the latest counts.
    let (posted, mut stored): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.comment.is_some());
    let Some(finding) = posted.into_iter().chain(stored.pop()).reduce(Sighting::joined) else {
        return Ok(());
    };
    let Sighting { project, model, reviewer, severity, feedback, wording, .. } = &finding;
    let (created, week) = (finding.created.as_second(), week_of(finding.created));
    let (mut ratings, mut score, mut replies) = (0, 0, 0);
    for (person, given) in feedback {
        ratings += u32::from(given.score.is_some());
        score += u32::from(given.score.unwrap_or(0));
        replies += given.replies;
        db.prepare_cached("INSERT INTO revdeck_feedback VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![id, project, created, week, person, given.score, given.replies])?;
    }
    let rating = (ratings > 0).then(|| f64::from(score) / f64::from(ratings));
    let fate = match finding.fate {
        Fate::Resolved if rating.is_some_and(|rating| rating < WELCOME) => Fate::Dismissed,
        fate => fate,
    };
    db.prepare_cached(&format!("INSERT INTO revdeck_findings VALUES (?{})", ", ?".repeat(15)))?
        .execute(params![
            id,
            project,
            created,
            week,
            model,
            reviewer,
            severity,
            name_of(fate)?,
            ratings,
            score,
            rating,
            replies,
            wording.as_ref().map(|it| &it.path),
            wording.as_ref().map(|it| &it.title),
            wording.as_ref().map(|it| &it.body),
            finding.comment.as_ref().map(|(_, url)| url),
        ])?;
    note_change(db, id, project)
}

fn remove(db: &Connection, tables: [&str; 2], id: &str) -> Result<()> {
    for table in tables {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?1"))?.execute([id])?;
    }
    Ok(())
}

fn note_change(db: &Connection, id: &str, project: &str) -> Result<()> {
    db.prepare_cached("INSERT OR REPLACE INTO changes (id, project) VALUES (?1, ?2)")?
        .execute([id, project])?;
    Ok(())
}

fn week_of(time: Timestamp) -> String {
    // 1970 began on a Thursday.
    let weekday = (time.as_second().div_euclid(86_400) + 3).rem_euclid(7);
    let monday = time.checked_sub(SignedDuration::from_hours(24 * weekday));
    monday.unwrap_or(time).strftime("%F").to_string()
}

fn name_of(variant: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}
