//! What reviews leave behind: the last receipt, and results to reuse.

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{Result, ReviewKey, Store, days_ago, now};
use crate::model::Receipt;

const CACHE_DAYS: i64 = 90;
const MARK_DAYS: i64 = 365;

/// The change that a receipt is for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A digest of all the paths.
    pub paths: u64,
    /// A digest of each file, in the same order; none for a file that the run never read.
    pub contents: Vec<Option<u64>>,
}

impl Store {
    pub fn receipt(&self, review: &ReviewKey) -> Result<Option<(Fingerprint, Receipt)>> {
        let query = "SELECT change, receipt FROM receipts WHERE review = ?1";
        let row: Option<(String, String)> =
            self.db().query_row(query, [&review.name], |row| row.try_into()).optional()?;
        let Some((change, receipt)) = row else { return Ok(None) };
        Ok(Some((serde_json::from_str(&change)?, serde_json::from_str(&receipt)?)))
    }

    /// Also clears out the cached results and viewed marks that are too old to matter.
    pub fn save_receipt(
        &self,
        review: &ReviewKey,
        change: &Fingerprint,
        receipt: &Receipt,
    ) -> Result<()> {
        let (change, receipt) = (serde_json::to_string(change)?, serde_json::to_string(receipt)?);
        self.write(|tx| {
            let save = "INSERT OR REPLACE INTO receipts VALUES (?1, ?2, ?3, ?4)";
            tx.execute(save, params![review.name, change, receipt, now()])?;
            tx.execute("DELETE FROM cache WHERE updated < ?1", [days_ago(CACHE_DAYS)])?;
            tx.execute("DELETE FROM marks WHERE updated < ?1", [days_ago(MARK_DAYS)])?;
            Ok(())
        })
    }

    /// A result that is still in use is kept from growing old.
    pub fn cached(&self, key: &[u8; 32]) -> Result<Option<String>> {
        let row: Option<(String, i64)> = self
            .db()
            .prepare_cached("SELECT value, updated FROM cache WHERE key = ?1")?
            .query_row([key], |row| row.try_into())
            .optional()?;
        if let Some((value, _)) = row.as_ref().filter(|(_, updated)| *updated < days_ago(7)) {
            self.cache(key, value)?;
        }
        Ok(row.map(|(value, _)| value))
    }

    pub fn cache(&self, key: &[u8; 32], value: &str) -> Result<()> {
        self.db()
            .prepare_cached("INSERT OR REPLACE INTO cache VALUES (?1, ?2, ?3)")?
            .execute(params![key, value, now()])?;
        Ok(())
    }
}
