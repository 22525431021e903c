//! The journal of edits to each worktree, which undo reads.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};

use super::{Result, Store, threads};
use crate::model::{FileEdit, Patch, RepoPath, State, Thread, ThreadId};

/// How many edits of one worktree can be taken back.
const UNDO_DEPTH: u32 = 100;

/// A patch in the journal.
#[derive(Debug, Clone)]
pub struct Recorded {
    id: i64,
    pub patch: Patch,
    pub stage: Stage,
    /// Writing it is enough to call its threads fixed. An agent's patch needs a verdict first.
    is_proof: bool,
    /// The state that each of the threads it fixed had before.
    states: Vec<(ThreadId, State)>,
}

/// How far a patch has got. Stored as these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Writing = 0,
    Written = 1,
    Undoing = 2,
}

impl Store {
    /// Records a patch that is about to be written. The record is on disk when this returns, so
    /// not even a power cut can leave an edit with no way back.
    pub fn record_patch(&self, root: &Path, patch: Patch, is_proof: bool) -> Result<Recorded> {
        let worktree = root.as_os_str().as_encoded_bytes();
        self.db().pragma_update(None, "synchronous", "FULL")?;
        let recorded = self.write(|tx| {
            let mut states = Vec::new();
            for id in &patch.fixes {
                states.extend(threads::find(tx, *id)?.map(|(thread, _)| (*id, thread.state)));
            }
            let id = tx.query_row(
                "INSERT INTO patches SELECT max(?1, coalesce(max(id) + 1, 0)), ?2, ?3, ?4, 0, ?5
                 FROM patches RETURNING id",
                params![
                    Timestamp::now().as_microsecond(),
                    worktree,
                    patch.title,
                    serde_json::to_string(&states)?,
                    is_proof
                ],
                |row| row.get(0),
            )?;
            insert_edits(tx, id, &patch)?;
            tx.execute(
                "DELETE FROM patches WHERE id IN
                 (SELECT id FROM patches WHERE worktree = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2)",
                params![worktree, UNDO_DEPTH],
            )?;
            Ok(Recorded { id, patch, stage: Stage::Writing, is_proof, states })
        });
        self.db().pragma_update(None, "synchronous", "NORMAL")?;
        recorded
    }

    /// Notes that the patch is written and, if that is all the proof needed, marks its threads fixed.
    pub fn confirm_patch(&self, recorded: &Recorded) -> Result<()> {
        self.write(|tx| {
            tx.execute("UPDATE patches SET applied = 1 WHERE id = ?1", [recorded.id])?;
            let next =
                |now, before| if recorded.is_proof && now == before { State::Fixed } else { now };
            set_states(tx, recorded, next)
        })
    }

    /// Notes that an undo begins, or that it has written nothing after all.
    pub fn set_stage(&self, recorded: &Recorded, stage: Stage) -> Result<()> {
        let update = "UPDATE patches SET applied = ?2 WHERE id = ?1";
        Ok(self.db().execute(update, [recorded.id, stage as i64]).map(drop)?)
    }

    /// Makes one record of two patches in a row, as `whole`.
    pub fn fold_patches(&self, first: &Recorded, second: &Recorded, whole: &Patch) -> Result<()> {
        self.write(|tx| {
            tx.execute("DELETE FROM patches WHERE id = ?1", [second.id])?;
            tx.execute("DELETE FROM edits WHERE patch = ?1", [first.id])?;
            insert_edits(tx, first.id, whole)
        })
    }

    /// Removes a patch from the journal. If it `is_undone`, the threads that it fixed reopen.
    pub fn remove_patch(&self, recorded: &Recorded, is_undone: bool) -> Result<()> {
        self.write(|tx| {
            tx.execute("DELETE FROM patches WHERE id = ?1", [recorded.id])?;
            let reopens = |now| is_undone && now == State::Fixed;
            set_states(tx, recorded, |now, before| if reopens(now) { before } else { now })?;
            for id in recorded.patch.fixes.iter().filter(|_| is_undone) {
                if let Some((thread, _)) = threads::find(tx, *id)? {
                    threads::save(tx, &Thread { setback: None, ..thread }, false)?;
                }
            }
            Ok(())
        })
    }

    /// Whether a patch in this worktree is being written or undone, or was when its process died.
    pub fn has_unconfirmed_patch(&self, root: &Path) -> Result<bool> {
        let query = "SELECT count(*) > 0 FROM patches WHERE worktree = ?1 AND applied != 1";
        Ok(self.db().query_row(query, [root.as_os_str().as_encoded_bytes()], |row| row.get(0))?)
    }

    /// The agents' patches for any of `threads` that have not been undone, oldest first.
    pub fn attempts(&self, root: &Path, threads: &[ThreadId]) -> Result<Vec<Patch>> {
        let db = self.db();
        let mut records = db.prepare(
            "SELECT id, title, fixes FROM patches WHERE worktree = ?1 AND applied AND NOT is_proof
             ORDER BY id",
        )?;
        let records = records.query_map([root.as_os_str().as_encoded_bytes()], |row| {
            <(i64, String, String)>::try_from(row)
        })?;
        let mut patches = Vec::new();
        for record in records {
            let (id, title, states) = record?;
            let states: Vec<(ThreadId, State)> = serde_json::from_str(&states)?;
            let fixes = Vec::from_iter(states.iter().map(|(id, _)| *id));
            if fixes.iter().any(|id| threads.contains(id)) {
                patches.push(Patch { title, edits: load_edits(&db, id)?, fixes });
            }
        }
        Ok(patches)
    }

    pub fn last_patch(&self, root: &Path) -> Result<Option<Recorded>> {
        let db = self.db();
        let last = db.query_row(
            "SELECT id, title, fixes, applied, is_proof FROM patches WHERE worktree = ?1
             ORDER BY id DESC",
            [root.as_os_str().as_encoded_bytes()],
            |row| <(i64, String, String, i64, bool)>::try_from(row),
        );
        let Some((id, title, states, applied, is_proof)) = last.optional()? else {
            return Ok(None);
        };
        let states: Vec<(ThreadId, State)> = serde_json::from_str(&states)?;
        let fixes = states.iter().map(|(id, _)| *id).collect();
        let patch = Patch { title, edits: load_edits(&db, id)?, fixes };
        let stage = match applied {
            0 => Stage::Writing,
            1 => Stage::Written,
            _ => Stage::Undoing,
        };
        Ok(Some(Recorded { id, patch, stage, is_proof, states }))
    }
}

fn load_edits(db: &Connection, id: i64) -> Result<Vec<FileEdit>> {
    let mut edits = db.prepare(
        "SELECT path, before, after, mode FROM edits WHERE patch = ?1 ORDER BY position",
    )?;
    edits.query_and_then([id], edit_of)?.collect()
}

/// From the columns `path, before, after, mode`.
pub(super) fn edit_of(row: &rusqlite::Row) -> Result<FileEdit> {
    let path = RepoPath::new(row.get::<_, Vec<u8>>(0)?);
    Ok(FileEdit { path, before: row.get(1)?, after: row.get(2)?, mode: row.get(3)? })
}

fn insert_edits(tx: &Connection, id: i64, patch: &Patch) -> Result<()> {
    for (position, edit) in (0_i64..).zip(&patch.edits) {
        let FileEdit { path, before, after, mode } = edit;
        let row = params![id, position, path.as_bytes(), before, after, mode];
        tx.execute("INSERT INTO edits VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row)?;
    }
    Ok(())
}

/// `next` is given a thread's state now and its state before the patch.
fn set_states(
    db: &Connection,
    recorded: &Recorded,
    next: impl Fn(State, State) -> State,
) -> Result<()> {
    for (id, before) in &recorded.states {
        if let Some((mut thread, _)) = threads::find(db, *id)? {
            thread.state = next(thread.state, *before);
            threads::save(db, &thread, false)?;
        }
    }
    Ok(())
}
