//! Conversations, the edits that they offer, and the mode of each working tree.

use rusqlite::{Connection, OptionalExtension, params};

use super::{Result, ReviewKey, Store, days_ago, drafts, now, threads::column};
use crate::model::{
    FileEdit, Subject,
    talk::{Exchange, ExchangeId},
};

/// Edits hold whole files, and are stale long before this.
const OFFER_DAYS: i64 = 30;

impl Store {
    /// Those of all the review's conversations, oldest first.
    pub fn exchanges(&self, review: &ReviewKey) -> Result<Vec<Exchange>> {
        let db = self.db();
        let mut rows = db.prepare_cached(
            "SELECT exchange FROM exchanges LEFT JOIN threads ON threads.id = exchanges.thread
             WHERE coalesce(threads.review, exchanges.review) = ?1
             ORDER BY exchanges.created, exchanges.rowid",
        )?;
        rows.query_and_then([&review.name], |row| {
            Ok(serde_json::from_str(&row.get::<_, String>(0)?)?)
        })?
        .collect()
    }

    /// Adds a question in place of its draft, and of the attempts at it that are `replaced`.
    pub fn add_exchange(
        &self,
        review: &ReviewKey,
        exchange: &Exchange,
        replaced: &[ExchangeId],
    ) -> Result<()> {
        self.write(|tx| {
            drafts::forget(tx, &Subject::Question(exchange.topic.clone()))?;
            remove(tx, replaced)?;
            let (thread, json) =
                (exchange.topic.thread().map(column), serde_json::to_string(exchange)?);
            let row = params![key(exchange.id), review.name, thread, json, now()];
            Ok(tx.execute("INSERT INTO exchanges VALUES (?1, ?2, ?3, ?4, ?5)", row).map(drop)?)
        })
    }

    /// Stores an exchange as it is now, with any new edits. Returns false if it has been forgotten.
    pub fn update_exchange(&self, exchange: &Exchange, edits: &[FileEdit]) -> Result<bool> {
        self.write(|tx| {
            let row = params![serde_json::to_string(exchange)?, key(exchange.id)];
            if tx.execute("UPDATE exchanges SET exchange = ?1 WHERE id = ?2", row)? == 0 {
                return Ok(false);
            }
            tx.execute("DELETE FROM offers WHERE created < ?1", [days_ago(OFFER_DAYS)])?;
            for FileEdit { path, before, after, mode } in edits {
                let row = params![key(exchange.id), path.as_bytes(), before, after, mode, now()];
                tx.execute("INSERT INTO offers VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row)?;
            }
            Ok(true)
        })
    }

    pub fn forget_exchanges(&self, ids: &[ExchangeId]) -> Result<()> {
        self.write(|tx| remove(tx, ids))
    }

    pub fn offered_edits(&self, id: ExchangeId) -> Result<Vec<FileEdit>> {
        let db = self.db();
        let mut rows = db.prepare_cached(
            "SELECT path, before, after, mode FROM offers WHERE exchange = ?1 ORDER BY path",
        )?;
        rows.query_and_then([key(id)], super::patches::edit_of)?.collect()
    }

    pub fn mode(&self, review: &ReviewKey) -> Result<Option<String>> {
        let query = "SELECT mode FROM modes WHERE worktree = ?1";
        Ok(self.db().query_row(query, [review.worktree()], |row| row.get(0)).optional()?)
    }

    pub fn set_mode(&self, review: &ReviewKey, mode: Option<&str>) -> Result<()> {
        let worktree = review.worktree();
        self.write(|tx| {
            match mode {
                Some(mode) => {
                    tx.execute("REPLACE INTO modes VALUES (?1, ?2)", params![worktree, mode])
                }
                None => tx.execute("DELETE FROM modes WHERE worktree = ?1", [worktree]),
            }?;
            Ok(())
        })
    }
}

fn key(id: ExchangeId) -> i64 {
    id.0.cast_signed()
}

fn remove(db: &Connection, ids: &[ExchangeId]) -> Result<()> {
    for id in ids {
        db.execute("DELETE FROM exchanges WHERE id = ?1", [key(*id)])?;
        db.execute("DELETE FROM offers WHERE exchange = ?1", [key(*id)])?;
    }
    Ok(())
}
