//! Brings the scorebook up to date with the stores of this machine's projects.

use std::{collections::BTreeMap, fs};

use rusqlite::{OptionalExtension, params};

use super::{Scorebook, records};
use crate::{
    model::{
        RunRecord,
        stats::{Feedback, Sighting},
    },
    store::{
        Result, Store,
        open::{DATABASE, PROJECTS},
    },
};

impl Scorebook {
    /// Reads what has changed. Ratings are in the name of `you` where no account on a forge is
    /// known. Returns why each store that cannot be read is left as it last was.
    pub fn catch_up(&mut self, you: &str, mask: &dyn Fn(&str) -> String) -> Result<Vec<String>> {
        let projects = self.data_dir.join(PROJECTS);
        let is_there = |folder: &str| projects.join(folder).join(DATABASE).try_exists();
        let entries = fs::read_dir(&projects).into_iter().flatten().flatten();
        let mut stores = Vec::from_iter(entries.filter_map(|entry| {
            let folder = entry.file_name().into_string().ok()?;
            let made = entry.path().join(DATABASE).metadata().ok()?.created().ok();
            Some((made, folder))
        }));
        // Of two equal copies the last one read counts, which should be in the newer store.
        stores.sort();
        for known in self.rows("SELECT folder FROM stores", [])? {
            let folder = known["folder"].as_str().unwrap_or_default();
            if is_there(folder).is_ok_and(|is_there| !is_there) {
                let tx = self.db.transaction()?;
                records::forget(&tx, folder)?;
                tx.execute("DELETE FROM stores WHERE folder = ?1", [folder])?;
                tx.commit()?;
            }
        }
        // Writes reach all over each index. The scans of the figures are faster with a small cache.
        self.db.pragma_update(None, "cache_size", -64_000)?;
        let troubles = stores.iter().filter_map(|(made, folder)| {
            let read = |store| self.read(&store, folder, &format!("{made:?}"), you, mask);
            let error = Store::open_dir(&projects.join(folder)).and_then(read).err()?;
            Some(format!("the figures of {folder} may be out of date: {error}"))
        });
        let troubles = troubles.collect();
        self.db.pragma_update(None, "cache_size", -2000)?;
        Ok(troubles)
    }

    fn read(
        &mut self,
        store: &Store,
        folder: &str,
        made: &str,
        you: &str,
        mask: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        let project = store.project_name()?.unwrap_or_else(|| folder.to_owned());
        let you = store.account()?.as_deref().unwrap_or(you).to_lowercase();
        let reading = format!("{project} {you} {made}");
        // Taken before the store is read, so that an older reading never replaces a newer.
        let tx = self.db.transaction()?;
        let query = "SELECT last_run FROM stores WHERE folder = ?1 AND reading = ?2";
        let known = tx.query_row(query, [folder, &reading], |row| row.get(0)).optional()?;
        if known.is_none() {
            records::forget(&tx, folder)?;
        }
        let last_thread = store.visit_untallied(known.is_none(), |id, stored| {
            let seen = stored.and_then(|(thread, updated)| {
                let rated = thread.rating.map(|it| Feedback { score: Some(it), replies: 0 });
                let feedback = BTreeMap::from_iter(rated.map(|it| (you.clone(), it)));
                Some((Sighting::of(&thread, &project, feedback, mask)?, updated))
            });
            let seen = seen.as_ref().map(|(sighting, updated)| (sighting, *updated));
            records::sight(&tx, &id.to_string(), folder, seen).map(drop)
        })?;
        let mut last_run = known.unwrap_or(0);
        for (position, run) in store.runs_after(last_run)? {
            let run = RunRecord { reason: run.reason.as_deref().map(mask), ..run };
            records::add_run(&tx, (folder, None), &project, &run)?;
            last_run = position;
        }
        if known != Some(last_run) {
            let save = "INSERT OR REPLACE INTO stores VALUES (?1, ?2, ?3)";
            tx.execute(save, params![folder, reading, last_run])?;
        }
        tx.commit()?;
        last_thread.map_or(Ok(()), |last| store.mark_tallied(last))
    }
}
