//! What has been read from forges, and what is due to be read again.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use rusqlite::params;

use super::{Scorebook, records};
use crate::{
    model::{
        NoteId, Pull, RunRecord, ThreadId,
        stats::{Fate, Sighting},
    },
    store::Result,
};

/// A forge counts in seconds, on a clock of its own. A pull request that was read this soon after
/// a change may have changed again with the same time on it.
const SETTLING_MS: i64 = 5 * 60 * 1000;

/// One pull request at one moment.
pub struct Reading {
    pub pull: Pull,
    /// When the forge was asked.
    pub asked: Timestamp,
    pub findings: BTreeMap<ThreadId, Sighting>,
    pub runs: Vec<RunRecord>,
    /// Everyone's comments.
    pub notes: HashSet<NoteId>,
}

impl Scorebook {
    /// The time up to which the project's pull requests have been read with these settings.
    pub fn listed(&mut self, project: &str, settings: &str) -> Result<Option<Timestamp>> {
        let tx = self.db.transaction()?;
        let changed = tx.execute(
            "INSERT INTO forges VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE
             SET settings = ?2, listed = (SELECT min(updated) FROM pulls WHERE project = ?1)
             WHERE settings <> ?2",
            [project, settings],
        )?;
        if changed > 0 {
            tx.execute("UPDATE pulls SET read = 0 WHERE project = ?1", [project])?;
        }
        let query = "SELECT listed FROM forges WHERE project = ?1";
        let listed: Option<i64> = tx.query_row(query, [project], |row| row.get(0))?;
        tx.commit()?;
        Ok(listed.and_then(|it| Timestamp::from_millisecond(it - SETTLING_MS).ok()))
    }

    pub fn mark_listed(&self, project: &str, time: Timestamp) -> Result<()> {
        let save = "UPDATE forges SET listed = ?2 WHERE project = ?1";
        self.db.execute(save, params![project, time.as_millisecond()])?;
        Ok(())
    }

    /// Whether `pull` has been read since it last changed.
    pub fn has_read(&self, project: &str, pull: &Pull) -> Result<bool> {
        let query = "SELECT 1 FROM pulls
            WHERE project = ?1 AND number = ?2 AND updated = ?3 AND read > updated + ?4";
        let (number, updated) = (pull.number.cast_signed(), pull.updated.as_millisecond());
        Ok(self.db.prepare_cached(query)?.exists(params![project, number, updated, SETTLING_MS])?)
    }

    /// Of the pull requests that have findings, the `recent` ones that changed last, and the
    /// `others` that have gone unread the longest. The longest unread come first.
    pub fn rated_pulls(&self, project: &str, recent: u32, others: u32) -> Result<Vec<Pull>> {
        let mut rows = self.db.prepare(
            "WITH rated AS (SELECT number, updated, read FROM pulls WHERE project = ?1 AND has_findings),
             recent AS (SELECT number FROM rated ORDER BY updated DESC, number DESC LIMIT ?2),
             others AS (SELECT number FROM rated WHERE number NOT IN recent ORDER BY read LIMIT ?3)
             SELECT pull FROM pulls WHERE project = ?1 AND (number IN recent OR number IN others)
             ORDER BY read",
        )?;
        rows.query_and_then(params![project, recent, others], |row| {
            Ok(serde_json::from_str(&row.get::<_, String>(0)?)?)
        })?
        .collect()
    }

    /// Stops reading a pull request that the forge no longer has. Its records stay.
    pub fn abandon(&self, project: &str, number: u64) -> Result<()> {
        let delete = "DELETE FROM pulls WHERE project = ?1 AND number = ?2";
        self.db.execute(delete, params![project, number.cast_signed()])?;
        Ok(())
    }

    /// Saves all of it or none. Returns how many findings are new or changed, and how many runs.
    pub fn save(&mut self, project: &str, reading: &Reading) -> Result<(usize, usize)> {
        let Reading { pull, asked, findings, runs, notes } = reading;
        let (number, asked) = (pull.number.cast_signed(), asked.as_millisecond());
        let (source, tx) = (format!("{project}#{number}"), self.db.transaction()?);
        let later =
            "SELECT 1 FROM pulls WHERE project = ?1 AND number = ?2 AND read > ?3 AND read <= ?4";
        if tx.prepare(later)?.exists(params![project, number, asked, crate::store::now()])? {
            return Ok((0, 0));
        }
        let mut all = BTreeMap::from_iter(records::sightings(&tx, &source)?);
        for before in all.values_mut() {
            if before.comment.as_ref().is_some_and(|(note, _)| !notes.contains(note)) {
                // Someone has deleted the comment, and its reactions with it.
                before.fate = before.fate.max(Fate::Dismissed);
                (before.feedback, before.wording) = Default::default();
            }
        }
        all.extend(findings.iter().map(|(id, sighting)| (id.to_string(), sighting.clone())));
        let (mut changed, mut added) = (0, 0);
        for (id, sighting) in &all {
            changed += usize::from(records::sight(&tx, id, &source, Some((sighting, 0)))?);
        }
        for run in runs {
            added += usize::from(records::add_run(&tx, (&source, Some(&pull.url)), project, run)?);
        }
        let brief = serde_json::to_string(&Pull { description: String::new(), ..pull.clone() })?;
        let updated = pull.updated.as_millisecond();
        tx.execute(
            "INSERT OR REPLACE INTO pulls VALUES (?, ?, ?, ?, ?, ?)",
            params![project, number, brief, updated, asked, !findings.is_empty()],
        )?;
        tx.commit()?;
        Ok((changed, added))
    }
}
