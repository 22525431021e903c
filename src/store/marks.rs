//! What has been viewed.

use std::collections::HashSet;

use rusqlite::params;

use super::{Result, ReviewKey, Store, now};
use crate::model::MarkKey;

impl Store {
    /// A review's marks, with those made on uncommitted work in this worktree. A key names
    /// content, so those match only where the work has gone.
    pub fn marks(&self, review: &ReviewKey) -> Result<HashSet<MarkKey>> {
        let db = self.db();
        let mut rows = db.prepare_cached(
            "SELECT key FROM marks WHERE review = ?1
             UNION ALL SELECT key FROM marks WHERE worktree = ?2",
        )?;
        rows.query_and_then(params![review.name, review.worktree()], |row| {
            Ok(MarkKey(i64::cast_unsigned(row.get(0)?)))
        })?
        .collect()
    }

    pub fn mark(&self, review: &ReviewKey, keys: &[MarkKey], viewed: bool) -> Result<()> {
        self.write(|tx| {
            let mut set = tx.prepare_cached("INSERT OR REPLACE INTO marks VALUES (?1, ?2, ?3, ?4)")?;
            let mut clear = tx.prepare_cached(
                "DELETE FROM marks WHERE (review = ?1 AND key = ?2) OR (worktree = ?3 AND key = ?2)",
            )?;
            for key in keys.iter().map(|key| key.0.cast_signed()) {
                if viewed {
                    set.execute(params![review.name, key, review.worktree_if_loose(), now()])?;
                } else {
                    clear.execute(params![review.name, key, review.worktree()])?;
                }
            }
            Ok(())
        })
    }
}
