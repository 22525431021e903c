//! Where a project's plans are kept. They are plain files, since people edit them.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{Result, Store, StoreError, files::unwritable};
use crate::config::create_private_dir;

const PLANS: &str = "plans";

impl Store {
    /// It need not exist yet.
    pub fn plans_dir(&self) -> Result<PathBuf> {
        Ok(self.dir.as_ref().or(self.copied_from.as_ref()).ok_or(StoreError::NoHome)?.join(PLANS))
    }

    /// Copies in the plans of `former` that this store lacks.
    pub(super) fn absorb_plans(&self, former: &Self) -> Result<()> {
        let (Ok(ours), Ok(theirs)) = (self.plans_dir(), former.plans_dir()) else { return Ok(()) };
        for plan in fs::read_dir(theirs).into_iter().flatten().flatten() {
            let place = ours.join(plan.file_name());
            let copy_whole = || {
                create_private_dir(&ours)?;
                let unfinished = tempfile::tempdir_in(&ours)?;
                copy_into(&plan.path(), unfinished.path())?;
                fs::rename(unfinished.path(), &place)
            };
            if plan.path().is_dir() && !place.exists() {
                copy_whole().map_err(unwritable(&place))?;
            }
        }
        Ok(())
    }
}

fn copy_into(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, place) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            create_private_dir(&place)?;
            copy_into(&source, &place)?;
        } else if source.is_file() {
            fs::copy(source, place)?;
        }
    }
    Ok(())
}
