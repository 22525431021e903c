//! Runs of workflows and verbs. A run is alive for as long as its process holds its lock file.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};

use super::{Lock, News, Result, Store, StoreError, files};
use crate::model::{NodeRun, RunId, RunState, WorkflowRun};

/// For each worktree.
const RUNS_KEPT: u32 = 50;
const NEXT_VERSION: &str = "(SELECT coalesce(max(version), 0) + 1 FROM runs)";

/// The position and the result of each node that has changed.
pub type Changed<'a, R> = [(usize, Option<&'a R>)];

impl Store {
    /// Gives the run its id, and forgets the oldest ones.
    pub fn add_run<R: Serialize>(
        &self,
        root: &Path,
        asked: &impl Serialize,
        run: &mut WorkflowRun,
        changed: &Changed<R>,
    ) -> Result<Lock> {
        let (worktree, asked) =
            (root.as_os_str().as_encoded_bytes(), serde_json::to_string(asked)?);
        self.write_as(News::Runs, |tx| {
            let add = "INSERT INTO runs VALUES (NULL, ?1, ?2, '', 1, 0, 0) RETURNING id";
            run.id = RunId(tx.query_row(add, params![worktree, asked], |row| row.get(0))?);
            save(tx, run, changed)?;
            let mut forget = tx.prepare(
                "DELETE FROM runs WHERE NOT running AND id IN (SELECT id FROM runs
                 WHERE worktree = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2) RETURNING id",
            )?;
            for old in forget.query_map(params![worktree, RUNS_KEPT], |row| row.get(0))? {
                let _ = self.lock_file(RunId(old?)).map(fs::remove_file);
            }
            // Before the commit, so that nobody sees the run without its lock.
            self.lock_file(run.id).map_or(Ok(Lock::none()), |path| files::lock(&path, File::lock))
        })
    }

    pub fn save_run<R: Serialize>(&self, run: &WorkflowRun, changed: &Changed<R>) -> Result<()> {
        self.write_as(News::Runs, |tx| save(tx, run, changed))
    }

    /// One whose process has died is marked interrupted.
    pub fn run(&self, root: &Path, id: RunId) -> Result<WorkflowRun> {
        let run = load(&self.db(), root, id)?;
        if run.state.has_ended() || self.is_alive(id) {
            return Ok(run);
        }
        self.write_as(News::Runs, |tx| {
            // It may have ended between the first look and the test of its lock.
            let mut run = load(tx, root, id)?;
            if !run.state.has_ended() {
                interrupt(&mut run);
                save::<()>(tx, &run, &Vec::from_iter((0..run.nodes.len()).map(|at| (at, None))))?;
            }
            Ok(run)
        })
    }

    /// The runs that are going on or have changed `since` a version, newest first.
    pub fn runs(&self, root: &Path, since: i64) -> Result<Vec<WorkflowRun>> {
        let query = "SELECT id FROM runs WHERE worktree = ?1 AND (running OR version > ?2) ORDER BY id DESC";
        let key = params![root.as_os_str().as_encoded_bytes(), since];
        let ids: Vec<u32> = self
            .db()
            .prepare_cached(query)?
            .query_map(key, |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let runs = ids.into_iter().map(|id| self.run(root, RunId(id)));
        runs.filter(|run| !matches!(run, Err(StoreError::NoRun(_)))).collect()
    }

    pub fn runs_version(&self) -> Result<i64> {
        Ok(self.db().query_row(&format!("SELECT {NEXT_VERSION} - 1"), [], |row| row.get(0))?)
    }

    /// What [`Self::add_run`] was given.
    pub fn run_asked<T: DeserializeOwned>(&self, id: RunId) -> Result<T> {
        let query = "SELECT asked FROM runs WHERE id = ?1";
        let asked: Option<String> =
            self.db().query_row(query, [id.0], |row| row.get(0)).optional()?;
        Ok(serde_json::from_str(&asked.ok_or(StoreError::NoRun(id))?)?)
    }

    /// The nodes that have a result, in order.
    pub fn run_results<R: DeserializeOwned>(&self, id: RunId) -> Result<Vec<(Arc<NodeRun>, R)>> {
        let db = self.db();
        let mut rows = db.prepare(
            "SELECT node, result FROM run_nodes WHERE run = ?1 AND result NOT NULL ORDER BY position",
        )?;
        let read = |row: rusqlite::Result<(String, String)>| {
            let (node, result) = row?;
            Ok((serde_json::from_str(&node)?, serde_json::from_str(&result)?))
        };
        rows.query_map([id.0], |row| row.try_into())?.map(read).collect()
    }

    pub fn cancel_run(&self, id: RunId) -> Result<()> {
        self.db().execute("UPDATE runs SET cancelled = 1 WHERE id = ?1", [id.0])?;
        Ok(())
    }

    pub fn is_run_cancelled(&self, id: RunId) -> Result<bool> {
        let query = "SELECT cancelled FROM runs WHERE id = ?1";
        Ok(self.db().prepare_cached(query)?.query_row([id.0], |row| row.get(0))?)
    }

    /// Returns when the run's process has finished with it, or died.
    pub fn await_run(&self, id: RunId) {
        let _ = self.open_lock(id).map(|file| file.lock_shared());
        while cfg!(windows) && self.dir.is_some() && self.is_alive(id) {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }

    /// Here a child does not inherit the lock, but it does keep the file open for writing.
    #[cfg(windows)]
    fn is_alive(&self, id: RunId) -> bool {
        use std::os::windows::fs::OpenOptionsExt;
        const SHARED_WITH_READERS: u32 = 1;
        const SHARING_VIOLATION: i32 = 32;
        let open = |path| File::options().read(true).share_mode(SHARED_WITH_READERS).open(path);
        let is_held = |error: std::io::Error| error.raw_os_error() == Some(SHARING_VIOLATION);
        self.lock_file(id).is_none_or(|path| open(path).is_err_and(is_held))
    }

    #[cfg(not(windows))]
    fn is_alive(&self, id: RunId) -> bool {
        self.dir.is_none() || self.open_lock(id).is_some_and(|file| file.try_lock_shared().is_err())
    }

    fn open_lock(&self, id: RunId) -> Option<File> {
        File::open(self.lock_file(id)?).ok()
    }

    fn lock_file(&self, id: RunId) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(format!("run-{id}.lock")))
    }
}

fn save<R: Serialize>(db: &Connection, run: &WorkflowRun, changed: &Changed<R>) -> Result<()> {
    let head = serde_json::to_string(&WorkflowRun { nodes: Vec::new(), ..run.clone() })?;
    let update =
        format!("UPDATE runs SET run = ?2, running = ?3, version = {NEXT_VERSION} WHERE id = ?1");
    db.prepare_cached(&update)?.execute(params![run.id.0, head, !run.state.has_ended()])?;
    let mut save_node = db.prepare_cached(
        "INSERT INTO run_nodes VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
         SET node = excluded.node, result = coalesce(excluded.result, result)",
    )?;
    for (position, result) in changed {
        let node = serde_json::to_string(&run.nodes[*position])?;
        let result = result.map(serde_json::to_string).transpose()?;
        save_node.execute(params![run.id.0, *position as i64, node, result])?;
    }
    Ok(())
}

fn load(db: &Connection, root: &Path, id: RunId) -> Result<WorkflowRun> {
    // One statement, so that the run and its nodes are from the same moment.
    let mut query = db.prepare_cached(
        "SELECT -1, run FROM runs WHERE id = ?1 AND worktree = ?2
         UNION ALL SELECT position, node FROM run_nodes WHERE run = ?1 ORDER BY 1",
    )?;
    let key = params![id.0, root.as_os_str().as_encoded_bytes()];
    let mut rows = query.query_map(key, |row| <(i64, String)>::try_from(row))?;
    let Some((-1, head)) = rows.next().transpose()? else { return Err(StoreError::NoRun(id)) };
    let nodes = rows.map(|row| Ok(serde_json::from_str(&row?.1)?)).collect::<Result<_>>()?;
    Ok(WorkflowRun { nodes, ..serde_json::from_str(&head)? })
}

/// When the process died is not known, so the run ends at the last time that it recorded.
fn interrupt(run: &mut WorkflowRun) {
    let times = run.nodes.iter().flat_map(|node| [node.started, node.ended]).flatten();
    let ended: Timestamp = times.max().unwrap_or(run.started);
    let why = "its process died".to_owned();
    for node in run.nodes.iter_mut().filter(|node| !node.state.has_ended()).map(Arc::make_mut) {
        node.state = node.started.map_or(RunState::Skipped, |_| RunState::Interrupted);
        (node.ended, node.activity) = (node.started.and(Some(ended)), why.clone());
    }
    (run.state, run.ended, run.error) = (RunState::Interrupted, Some(ended), Some(why));
}
