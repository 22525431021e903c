//! Threads, and the verdicts on them.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Loose, Result, ReviewKey, Store, StoreError, drafts, now};
use crate::model::{
    Anchor, MarkKey, Origin, RepoPath, State, Subject, Thread, ThreadId, Verification,
};

/// Who is changing a thread.
#[derive(Debug, Clone, Copy)]
pub enum Author<'a> {
    /// A verdict or an edit, which the pipeline must respect from now on.
    Person,
    /// A person's draft, which is forgotten in the same transaction.
    Draft(&'a Subject),
    Program,
}

/// A thread of another review, on work that was in this worktree and in no branch.
#[derive(Debug, Clone)]
pub struct Stray {
    pub thread: Thread,
    pub review: String,
    pub loose: Loose,
}

impl Store {
    /// A review's threads, oldest first. Those that a dead run was checking become unverified.
    pub fn threads(&self, review: &ReviewKey) -> Result<Vec<Thread>> {
        let is_checking = |thread: &Thread| thread.verification == Verification::Checking;
        let threads = in_review(&self.db(), &review.name)?;
        let idle = threads.iter().any(is_checking).then(|| self.lock_out_reviews()).flatten();
        let Some(_idle) = idle else { return Ok(threads) };
        self.write(|tx| {
            let mut threads = in_review(tx, &review.name)?;
            for thread in threads.iter_mut().filter(|thread| is_checking(thread)) {
                thread.verification = Verification::Unverified;
                save(tx, thread, false)?;
            }
            Ok(threads)
        })
    }

    /// How many threads a review has, and those of them that have been written `since` a time.
    pub fn latest_threads(
        &self,
        review: &ReviewKey,
        since: Timestamp,
    ) -> Result<(usize, Vec<Thread>)> {
        let (db, count) = (self.db(), "SELECT count(*) FROM threads WHERE review = ?1");
        let count: u32 = db.query_row(count, [&review.name], |row| row.get(0))?;
        let query = "SELECT thread FROM threads WHERE review = ?1 AND updated >= ?2";
        let mut rows = db.prepare_cached(query)?;
        let written = rows.query_and_then(params![review.name, since.as_millisecond()], parse)?;
        Ok((count as usize, written.collect::<Result<_>>()?))
    }

    pub fn thread_ids(&self, review: &ReviewKey) -> Result<Vec<ThreadId>> {
        let db = self.db();
        let mut rows = db.prepare_cached("SELECT id FROM threads WHERE review = ?1")?;
        rows.query_and_then([&review.name], |row| Ok(ThreadId(i64::cast_unsigned(row.get(0)?))))?
            .collect()
    }

    pub fn thread(&self, id: ThreadId) -> Result<Thread> {
        Ok(load(&self.db(), id)?.0)
    }

    /// Whether a thread is stored, and no person has decided or edited it.
    pub fn is_undecided(&self, id: ThreadId) -> Result<bool> {
        Ok(find(&self.db(), id)?.is_some_and(|(_, decided)| !decided))
    }

    /// Adds a person's comment, and forgets its draft.
    pub fn add_comment(&self, review: &ReviewKey, thread: &Thread, draft: &Subject) -> Result<()> {
        self.write(|tx| {
            drafts::forget(tx, draft)?;
            insert(tx, review, thread, true)
        })
    }

    /// Adds findings, and returns the id that each is stored under. That is another thread's if
    /// a second process stored the very same finding after `since`.
    pub fn add_findings(
        &self,
        review: &ReviewKey,
        threads: &[Thread],
        since: Timestamp,
    ) -> Result<Vec<ThreadId>> {
        self.write(|tx| {
            let mut twins = tx.prepare_cached(
                "SELECT id FROM threads WHERE review = ?1 AND signature = ?2 AND created >= ?3",
            )?;
            let add = |thread: &Thread| {
                let key = params![review.name, signature(thread), since.as_millisecond()];
                match twins.query_row(key, |row| row.get(0)).optional()? {
                    Some(twin) => Ok(ThreadId(i64::cast_unsigned(twin))),
                    None => insert(tx, review, thread, false).map(|()| thread.id),
                }
            };
            threads.iter().map(add).collect()
        })
    }

    /// Changes all of `ids` or none. `change` sees each thread as it is stored at this moment, and
    /// whether a person has decided or edited it.
    pub fn change_threads(
        &self,
        ids: &[ThreadId],
        author: Author,
        mut change: impl FnMut(&mut Thread, bool),
    ) -> Result<Vec<Thread>> {
        self.write(|tx| {
            let decides = match author {
                Author::Person => true,
                Author::Draft(subject) => {
                    drafts::forget(tx, subject)?;
                    !matches!(subject, Subject::Reply(_) | Subject::EditReply(..))
                }
                Author::Program => false,
            };
            let update = |id: &ThreadId| {
                let (mut thread, decided) = load(tx, *id)?;
                change(&mut thread, decided);
                save(tx, &thread, decides).map(|()| thread)
            };
            ids.iter().map(update).collect()
        })
    }

    /// Removes a person's own comment. The findings that it absorbed are proposed again.
    pub fn delete_comment(&self, review: &ReviewKey, id: ThreadId) -> Result<()> {
        self.write(|tx| {
            if load(tx, id)?.0.origin != Origin::User {
                return Err(StoreError::NotYours);
            }
            tx.execute("DELETE FROM threads WHERE id = ?1", [column(id)])?;
            tx.execute("DELETE FROM drafts WHERE thread = ?1", [column(id)])?;
            for mut thread in in_review(tx, &review.name)? {
                if thread.merged_into == Some(id) {
                    (thread.state, thread.reason, thread.merged_into) =
                        (State::Proposed, None, None);
                    save(tx, &thread, false)?;
                }
            }
            Ok(())
        })
    }

    pub fn move_anchors(&self, moves: &[(ThreadId, Anchor)]) -> Result<()> {
        self.keep_up(moves, |thread, anchor| thread.anchor.clone_from(anchor))
    }

    /// Stores what has become of each thread's code. Other processes are not told: each worktree has
    /// its own idea of that, and two cockpits would correct each other for ever.
    pub fn keep_up<T>(&self, news: &[(ThreadId, T)], take: fn(&mut Thread, &T)) -> Result<()> {
        if news.is_empty() {
            return Ok(());
        }
        let mut db = self.db();
        let tx = db.transaction()?;
        for (id, it) in news {
            if let Some((mut thread, _)) = find(&tx, *id)? {
                take(&mut thread, it);
                save(&tx, &thread, false)?;
            }
        }
        Ok(tx.commit()?)
    }

    /// Those that are on any of `paths`.
    pub fn strays(&self, review: &ReviewKey, paths: &[&RepoPath]) -> Result<Vec<Stray>> {
        let db = self.db();
        let mut rows = db.prepare_cached(
            "SELECT thread, review, base FROM threads WHERE worktree = ?1 AND review != ?2
             AND thread ->> '$.anchor.path' IN (SELECT value FROM json_each(?3))",
        )?;
        let key = params![review.worktree(), review.name, serde_json::to_string(paths)?];
        let rows = rows.query_and_then(key, |row| {
            Ok(Stray {
                thread: parse(row)?,
                review: row.get(1)?,
                loose: Loose { base: row.get(2)? },
            })
        })?;
        rows.collect()
    }

    /// Moves the strays in `followed` to `review`, and ties those in `stayed` to their own.
    pub fn settle_strays(
        &self,
        review: &ReviewKey,
        followed: &[ThreadId],
        stayed: &[ThreadId],
    ) -> Result<()> {
        self.write(|tx| {
            if let Some(id) = followed.first() {
                // It shows only while the change is the one that was reviewed.
                let copy = "INSERT OR IGNORE INTO receipts SELECT ?1, change, receipt, ?2
                    FROM receipts WHERE review = (SELECT review FROM threads WHERE id = ?3)";
                tx.execute(copy, params![review.name, now(), column(*id)])?;
            }
            for id in followed {
                let moved = "UPDATE threads SET review = ?1, updated = ?2 WHERE id = ?3";
                tx.execute(moved, params![review.name, now(), column(*id)])?;
            }
            for id in stayed {
                tx.execute("UPDATE threads SET worktree = NULL WHERE id = ?1", [column(*id)])?;
            }
            Ok(())
        })
    }

    pub fn has_review(&self, name: &str) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM threads WHERE review = ?1)
            OR EXISTS (SELECT 1 FROM marks WHERE review = ?1)
            OR EXISTS (SELECT 1 FROM drafts WHERE review = ?1)
            OR EXISTS (SELECT 1 FROM exchanges WHERE review = ?1)";
        Ok(self.db().query_row(query, [name], |row| row.get(0))?)
    }

    /// Gives a renamed branch the records of its old name.
    pub fn rename_review(&self, former: &str, review: &ReviewKey) -> Result<()> {
        self.write(|tx| rename(tx, former, &review.name))
    }
}

pub(super) fn rename(db: &Connection, former: &str, review: &str) -> Result<()> {
    for table in ["threads", "drafts", "marks", "receipts", "exchanges"] {
        let rename = format!("UPDATE OR REPLACE {table} SET review = ?1 WHERE review = ?2");
        db.execute(&rename, [review, former])?;
    }
    Ok(())
}

pub(super) fn column(id: ThreadId) -> i64 {
    id.0.cast_signed()
}

/// A thread, and whether a person has decided it.
pub(super) fn find(db: &Connection, id: ThreadId) -> Result<Option<(Thread, bool)>> {
    let mut row = db.prepare_cached("SELECT thread, decided FROM threads WHERE id = ?1")?;
    let row = row.query_row([column(id)], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)));
    row.optional()?.map(|(json, decided)| Ok((serde_json::from_str(&json)?, decided))).transpose()
}

pub(super) fn save(db: &Connection, thread: &Thread, decides: bool) -> Result<()> {
    db.prepare_cached(
        "UPDATE threads SET thread = ?1, decided = decided OR ?2, updated = max(updated + 1, ?3)
         WHERE id = ?4",
    )?
    .execute(params![serde_json::to_string(thread)?, decides, now(), column(thread.id)])?;
    Ok(())
}

fn load(db: &Connection, id: ThreadId) -> Result<(Thread, bool)> {
    find(db, id)?.ok_or(StoreError::NoThread(id))
}

pub(super) fn in_review(db: &Connection, review: &str) -> Result<Vec<Thread>> {
    // In the table's own order, since SQLite would copy all the text in order to sort it.
    let mut rows = db.prepare_cached(
        "SELECT thread, created FROM threads
         WHERE rowid IN (SELECT rowid FROM threads WHERE review = ?1) ORDER BY rowid",
    )?;
    let rows = rows.query_and_then([review], |row| Ok((row.get::<_, i64>(1)?, parse(row)?)))?;
    let mut rows: Vec<_> = rows.collect::<Result<_>>()?;
    rows.sort_by_cached_key(|(created, _)| *created);
    Ok(rows.into_iter().map(|(_, thread)| thread).collect())
}

/// The thread in the first column.
fn parse(row: &Row) -> Result<Thread> {
    Ok(serde_json::from_str(&row.get::<_, String>(0)?)?)
}

pub(super) fn insert(
    db: &Connection,
    review: &ReviewKey,
    thread: &Thread,
    decided: bool,
) -> Result<()> {
    db.prepare_cached("INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8)")?.execute(
        params![
            column(thread.id),
            review.name,
            serde_json::to_string(thread)?,
            signature(thread),
            decided,
            review.worktree_if_loose(),
            review.loose.as_ref().and_then(|loose| loose.base.as_ref()),
            now(),
        ],
    )?;
    Ok(())
}

fn signature(thread: &Thread) -> i64 {
    let said = (&thread.anchor, &thread.origin, &thread.title, &thread.body);
    MarkKey::of(&[&serde_json::to_vec(&said).unwrap_or_default()]).0.cast_signed()
}
