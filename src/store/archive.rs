//! Reviews that are over.

use std::{
    io::{self, ErrorKind, Write},
    path::PathBuf,
};

use rusqlite::params;

use super::{Result, ReviewKey, Store, now, threads::column};
use crate::config::create_private_dir;
use crate::model::ThreadId;

impl Store {
    /// Writes `reviews/NAME.md` whole, or `NAME-2.md` and so on if that is taken.
    pub fn write_archive(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let folder =
            self.dir.as_ref().ok_or(io::Error::other("it cannot be used"))?.join("reviews");
        create_private_dir(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        let (mut path, mut count) = (folder.join(format!("{name}.md")), 1);
        loop {
            match file.persist_noclobber(&path) {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
                Err(failed) => return Err(failed.error),
            }
            count += 1;
            path = folder.join(format!("{name}-{count}.md"));
        }
    }

    /// The threads stay in the database, where their verdicts still count in the statistics.
    pub fn retire(&self, review: &ReviewKey, threads: &[ThreadId]) -> Result<()> {
        self.write(|tx| {
            let mut retire = tx.prepare_cached(
                "UPDATE threads SET review = 'archived:' || review, worktree = NULL, updated = ?1
                 WHERE id = ?2",
            )?;
            for id in threads {
                retire.execute(params![now(), column(*id)])?;
            }
            for table in ["marks", "receipts"] {
                tx.execute(&format!("DELETE FROM {table} WHERE review = ?1"), [&review.name])?;
            }
            Ok(())
        })
    }
}
