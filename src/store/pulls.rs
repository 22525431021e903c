//! What was last read of each pull request, so that it opens at once and offline.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Result, ReviewKey, Store, now,
    threads::{self, column},
};
use crate::model::{Hosted, NoteId, Pull, PullPage, Thread, ThreadId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    /// At the head that was last open, whose commits were at hand then.
    pub opened: Pull,
    pub page: PullPage,
}

/// How a comment stood on the forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Heard {
    /// Of its text.
    pub digest: u64,
    pub is_resolved: bool,
}

/// A review while the forge's side of it is merged in. What is left in it is stored.
pub struct Merge<'a> {
    pub threads: Vec<Thread>,
    pub heard: HashMap<NoteId, Heard>,
    /// The threads that a draft is about.
    pub drafted: HashSet<ThreadId>,
    /// Whether an id is that of another review's thread, so that no thread of this one can have it.
    pub is_taken: &'a dyn Fn(ThreadId) -> bool,
}

impl Store {
    pub fn pull(&self, review: &str) -> Result<Option<Remembered>> {
        json(&self.db(), "SELECT pull FROM pulls WHERE review = ?1", review)
    }

    pub fn save_pull(&self, review: &str, pull: &Remembered) -> Result<()> {
        let save = "INSERT INTO pulls VALUES (?1, ?2, 0, NULL, ?3)
            ON CONFLICT DO UPDATE SET pull = excluded.pull, updated = excluded.updated";
        self.db().execute(save, params![review, serde_json::to_string(pull)?, now()])?;
        Ok(())
    }

    /// The head that a person last looked at, which is the only one that they can approve.
    pub fn seen_head(&self, review: &str) -> Result<Option<String>> {
        let query = "SELECT seen FROM pulls WHERE review = ?1";
        Ok(self.db().query_row(query, [review], |row| row.get(0)).optional()?.flatten())
    }

    /// Does nothing for a pull request that has not been saved.
    pub fn see_head(&self, review: &str, head: &str) -> Result<()> {
        self.db().execute("UPDATE pulls SET seen = ?2 WHERE review = ?1", [review, head])?;
        Ok(())
    }

    pub fn pull_list(&self, repository: &Hosted) -> Result<Option<Vec<(Pull, bool)>>> {
        let query = "SELECT list FROM pull_lists WHERE repository = ?1";
        json(&self.db(), query, &repository.to_string())
    }

    pub fn save_pull_list(&self, repository: &Hosted, list: &[(Pull, bool)]) -> Result<()> {
        let save = "INSERT OR REPLACE INTO pull_lists VALUES (?1, ?2)";
        self.db().execute(save, [repository.to_string(), serde_json::to_string(list)?])?;
        Ok(())
    }

    /// The review of the pull request that the review `branch` has become part of.
    pub fn pull_of_branch(&self, branch: &str) -> Result<Option<String>> {
        let query = "SELECT review FROM pull_branches WHERE branch = ?1";
        Ok(self.db().query_row(query, [branch], |row| row.get(0)).optional()?)
    }

    /// Moves what the review `branch` holds into that of its pull request, and keeps them as one.
    pub fn join_branch(&self, branch: &str, review: &str) -> Result<()> {
        if self.pull_of_branch(branch)?.as_deref() == Some(review) && !self.has_review(branch)? {
            return Ok(());
        }
        self.write(|tx| {
            tx.execute("INSERT OR REPLACE INTO pull_branches VALUES (?1, ?2)", [branch, review])?;
            threads::rename(tx, branch, review)
        })
    }

    /// Lets the branches of a pull request that is over start afresh.
    pub fn release_branches(&self, review: &str) -> Result<()> {
        self.db().execute("DELETE FROM pull_branches WHERE review = ?1", [review])?;
        Ok(())
    }

    pub fn heard(&self, review: &ReviewKey) -> Result<HashMap<NoteId, Heard>> {
        heard(&self.db(), &review.name)
    }

    /// Lets `merge` change a review with what the forge said when it was asked at `asked`. Does
    /// nothing, and returns false, if something later has been stored.
    pub fn merge(
        &self,
        review: &ReviewKey,
        asked: Timestamp,
        merge: impl FnOnce(&mut Merge),
    ) -> Result<bool> {
        self.write(|tx| {
            let (name, asked) = (&review.name, asked.as_millisecond());
            // A time that is still to come is from a clock that has been put back since.
            let later = "SELECT 1 FROM pulls WHERE review = ?1 AND synced > ?2 AND synced <= ?3";
            if tx.prepare(later)?.exists(params![name, asked, now()])? {
                return Ok(false);
            }
            mark_synced(tx, name, asked)?;
            let (threads, heard) = (threads::in_review(tx, name)?, heard(tx, name)?);
            let elsewhere = "SELECT 1 FROM threads WHERE id = ?1 AND review != ?2";
            let mut merged = Merge {
                threads: threads.clone(),
                heard: heard.clone(),
                drafted: drafted(tx)?,
                // If this cannot be read, storing a second thread with the id fails.
                is_taken: &|id| {
                    let query = tx.prepare_cached(elsewhere);
                    query.and_then(|mut it| it.exists(params![column(id), name])).unwrap_or(false)
                },
            };
            merge(&mut merged);
            save_threads(tx, review, threads, &merged.threads)?;
            save_heard(tx, name, heard, &merged.heard).map(|()| true)
        })
    }

    /// Stores what the forge has just been told of one comment of a thread, so that an older
    /// reading cannot take it back.
    pub fn record_told(
        &self,
        review: &ReviewKey,
        (id, note): (ThreadId, &NoteId),
        change: impl FnOnce(&mut Thread, &mut Heard),
    ) -> Result<()> {
        self.write(|tx| {
            mark_synced(tx, &review.name, now())?;
            let Some((was, _)) = threads::find(tx, id)? else { return Ok(()) };
            let query = "SELECT digest, resolved FROM notes WHERE review = ?1 AND note = ?2";
            let heard = tx.query_row(query, [&review.name, &note.0], read_heard).optional()?;
            let (mut thread, mut heard) = (was.clone(), heard.unwrap_or_default());
            change(&mut thread, &mut heard);
            save_threads(tx, review, vec![was], &[thread])?;
            save_heard(tx, &review.name, HashMap::new(), &[(note.clone(), heard)].into())
        })
    }
}

fn mark_synced(db: &Connection, review: &str, time: i64) -> Result<()> {
    db.execute("UPDATE pulls SET synced = ?2 WHERE review = ?1", params![review, time])?;
    Ok(())
}

fn save_threads(
    db: &Connection,
    review: &ReviewKey,
    was: Vec<Thread>,
    is: &[Thread],
) -> Result<()> {
    let mut was: HashMap<_, _> = was.into_iter().map(|thread| (thread.id, thread)).collect();
    for thread in is {
        match was.remove(&thread.id) {
            None => threads::insert(db, review, thread, true)?,
            Some(was) if was == *thread => {}
            Some(_) => {
                threads::save(db, thread, true)?;
                // What the forge has no longer follows uncommitted work to other branches.
                db.prepare_cached("UPDATE threads SET worktree = NULL WHERE id = ?1")?
                    .execute([column(thread.id)])?;
            }
        }
    }
    for id in was.into_keys() {
        db.execute("DELETE FROM threads WHERE id = ?1", [column(id)])?;
    }
    Ok(())
}

fn save_heard(
    db: &Connection,
    review: &str,
    mut was: HashMap<NoteId, Heard>,
    is: &HashMap<NoteId, Heard>,
) -> Result<()> {
    let mut save = db.prepare_cached("INSERT OR REPLACE INTO notes VALUES (?1, ?2, ?3, ?4)")?;
    for (note, heard) in is {
        if was.remove(note) != Some(*heard) {
            save.execute(params![review, note.0, heard.digest.cast_signed(), heard.is_resolved])?;
        }
    }
    for note in was.into_keys() {
        db.execute("DELETE FROM notes WHERE review = ?1 AND note = ?2", [review, &note.0])?;
    }
    Ok(())
}

fn heard(db: &Connection, review: &str) -> Result<HashMap<NoteId, Heard>> {
    let mut rows =
        db.prepare_cached("SELECT digest, resolved, note FROM notes WHERE review = ?1")?;
    rows.query_and_then([review], |row| Ok((NoteId(row.get(2)?), read_heard(row)?)))?.collect()
}

fn read_heard(row: &rusqlite::Row) -> rusqlite::Result<Heard> {
    Ok(Heard { digest: i64::cast_unsigned(row.get(0)?), is_resolved: row.get(1)? })
}

fn drafted(db: &Connection) -> Result<HashSet<ThreadId>> {
    let mut rows = db.prepare_cached("SELECT thread FROM drafts WHERE thread NOT NULL")?;
    rows.query_and_then([], |row| Ok(ThreadId(i64::cast_unsigned(row.get(0)?))))?.collect()
}

fn json<T: DeserializeOwned>(db: &Connection, query: &str, key: &str) -> Result<Option<T>> {
    let text: Option<String> = db.query_row(query, [key], |row| row.get(0)).optional()?;
    Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
}
