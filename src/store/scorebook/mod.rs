//! One database for the statistics of all projects, fed by their stores and by their forges.

mod figures;
mod forges;
mod records;
mod stores;

use std::path::{Path, PathBuf};

pub use figures::figure;
pub use forges::Reading;
use rusqlite::{Connection, Params, params, types::ValueRef};
use rusqlite_migration::M;
use serde_json::{Map, Value};

use super::{Result, open::open_database};

/// The statements that create what [`figure`]'s queries read, in SQLite or PostgreSQL.
pub const TABLES: &str = include_str!("tables.sql");

const SCHEMAS: &[M] = &[M::up(concat!(include_str!("tables.sql"), include_str!("sources.sql")))];
const BATCH: i64 = 1000;

pub struct Scorebook {
    db: Connection,
    data_dir: PathBuf,
}

/// Some findings and runs as they are now, for a mirror.
pub struct Batch {
    /// Where the next batch starts.
    pub position: i64,
    pub ids: Vec<String>,
    /// Each table's name, and its rows with those ids as a JSON array.
    pub tables: Vec<(&'static str, String)>,
}

impl Scorebook {
    pub fn open(data_dir: &Path) -> Result<Self> {
        let db = open_database(data_dir, "statistics.db", SCHEMAS)?;
        Ok(Self { db, data_dir: data_dir.to_owned() })
    }

    /// Tells its positions from those of a scorebook elsewhere.
    pub fn id(&self) -> Result<String> {
        Ok(self.db.query_row("SELECT id FROM book", [], |row| row.get(0))?)
    }

    /// The next of a project's records that changed after `position`.
    pub fn changed_after(&self, project: &str, position: i64) -> Result<Option<Batch>> {
        let _snapshot = self.snapshot()?;
        let changed =
            "FROM changes WHERE position > ?1 AND project = ?2 ORDER BY position LIMIT ?3";
        let values = params![position, project, BATCH];
        let mut query = self.db.prepare(&format!("SELECT position, id {changed}"))?;
        let changes = query.query_map(values, |row| <(i64, String)>::try_from(row))?;
        let (positions, ids): (Vec<_>, Vec<_>) = changes.collect::<Result<_, _>>()?;
        let Some(&position) = positions.last() else { return Ok(None) };
        let table = |table: &'static str| {
            let query = format!("SELECT * FROM {table} WHERE id IN (SELECT id {changed})");
            Ok((table, Value::from(self.rows(&query, values)?).to_string()))
        };
        let tables = [records::FINDINGS, records::RUNS].concat().into_iter().map(table);
        Ok(Some(Batch { position, ids, tables: tables.collect::<Result<_>>()? }))
    }

    /// While it lasts, queries agree with one another. It keeps no writer waiting.
    fn snapshot(&self) -> Result<rusqlite::Transaction<'_>> {
        Ok(rusqlite::Transaction::new_unchecked(&self.db, rusqlite::TransactionBehavior::Deferred)?)
    }

    /// Each row as an object with the names of the columns.
    fn rows(&self, query: &str, values: impl Params) -> Result<Vec<Value>> {
        let mut query = self.db.prepare(query)?;
        let names = Vec::from_iter(query.column_names().map(str::to_owned));
        let rows = query.query_map(values, |row| {
            let cells = names.iter().enumerate().map(|(at, name)| {
                let value = match row.get_ref_unwrap(at) {
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Real(number) => number.into(),
                    // PostgreSQL has no text with a NUL in it.
                    ValueRef::Text(text) => String::from_utf8_lossy(text).replace('\0', "␀").into(),
                    ValueRef::Null | ValueRef::Blob(_) => Value::Null,
                };
                (name.clone(), value)
            });
            Ok(Map::from_iter(cells).into())
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
