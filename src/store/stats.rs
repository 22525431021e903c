//! What the statistics take from a project: its name, its runs and the threads that have changed.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{ProjectKey, Result, Store};
use crate::model::{AgentUsage, RunOutcome, RunRecord, Thread, ThreadId};

/// Fewer changed threads than this are tallied in a moment.
const BACKLOG: i64 = 2000;

impl Store {
    pub fn record_run(&self, run: &RunRecord) -> Result<()> {
        let save = "INSERT OR IGNORE INTO run_records VALUES (?1, ?2)";
        self.db().execute(save, params![run.id, serde_json::to_string(run)?])?;
        Ok(())
    }

    /// Records the cost of work that is no review. The work is done, so a failure stops nothing.
    pub fn record_bills(&self, bills: &[AgentUsage]) {
        let (outcome, agents) = (RunOutcome::Other, bills.to_vec());
        let run = RunRecord { outcome, agents, ..RunRecord::ending("", Timestamp::now()) };
        if run.usage().tokens() > 0
            && let Err(error) = self.record_run(&run)
        {
            tracing::warn!("{error}");
        }
    }

    /// Whether this connection has written, and so much is untallied that `stats` would be slow.
    pub fn has_backlog(&self) -> bool {
        let (db, query) = (self.db(), "SELECT 1 FROM untallied LIMIT 1 OFFSET ?1");
        db.total_changes() > 0 && db.query_row(query, [BACKLOG], |_| Ok(())).is_ok()
    }

    /// Without this the statistics go by the folder's name, so a failure stops nothing.
    pub(super) fn name_project(&self, project: &ProjectKey) {
        let name = match project {
            ProjectKey::Repository { remote: Some(remote), .. } => remote.clone(),
            ProjectKey::Repository { common_dir, remote: None } => {
                let root = common_dir.parent().filter(|_| common_dir.ends_with(".git"));
                root.unwrap_or(common_dir).display().to_string()
            }
            ProjectKey::Patches => return,
        };
        if self.project_name().is_ok_and(|known| known.is_none()) {
            let _ = self.db().execute("INSERT OR IGNORE INTO project VALUES (1, ?1)", [name]);
        }
    }

    pub(super) fn project_name(&self) -> Result<Option<String>> {
        Ok(self.db().query_row("SELECT name FROM project", [], |row| row.get(0)).optional()?)
    }

    /// Your account on the project's forge, if a pull request has been opened.
    pub(super) fn account(&self) -> Result<Option<String>> {
        let query = "SELECT pull ->> '$.page.you' AS you FROM pulls WHERE you NOT NULL LIMIT 1";
        Ok(self.db().query_row(query, [], |row| row.get(0)).optional()?)
    }

    /// The runs recorded after the one at `position`, each with its own.
    pub(super) fn runs_after(&self, position: i64) -> Result<Vec<(i64, RunRecord)>> {
        let db = self.db();
        let mut rows =
            db.prepare("SELECT rowid, record FROM run_records WHERE rowid > ?1 ORDER BY rowid")?;
        rows.query_and_then([position], |row| {
            Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?))
        })?
        .collect()
    }

    /// Shows `visit` each thread that has changed, or `all`, with the time of its last change, or
    /// nothing for one that is gone. Returns what to give [`Self::mark_tallied`], if anything.
    pub(super) fn visit_untallied(
        &self,
        all: bool,
        mut visit: impl FnMut(ThreadId, Option<(Thread, i64)>) -> Result<()>,
    ) -> Result<Option<i64>> {
        let db = self.db();
        let last = db.query_row("SELECT max(position) FROM untallied", [], |row| row.get(0))?;
        let mut query = db.prepare(match all {
            true => "SELECT id, thread, updated FROM threads ORDER BY id",
            false => {
                "SELECT untallied.thread, threads.thread, updated
                 FROM untallied LEFT JOIN threads ON id = untallied.thread ORDER BY 1"
            }
        })?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let thread = row.get::<_, Option<String>>(1)?.map(|json| serde_json::from_str(&json));
            let id = ThreadId(i64::cast_unsigned(row.get(0)?));
            visit(id, thread.transpose()?.zip(row.get(2)?))?;
        }
        Ok(last)
    }

    pub(super) fn mark_tallied(&self, last: i64) -> Result<()> {
        self.db().execute("DELETE FROM untallied WHERE position <= ?1", [last])?;
        Ok(())
    }
}
