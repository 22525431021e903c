//! Writes a patch whole or not at all.

use std::{
    collections::HashSet,
    fs::{self, Metadata},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

use super::{
    ApplyError,
    confine::{forbidden, inspect, place, read},
};
use crate::model::{FileEdit, Patch};

/// Starts the name of a file that is still being written. Six random characters follow.
pub const UNFINISHED: &str = ".revdeck-";

/// Refuses unless every file is exactly as the patch expects. Each is replaced in one step, so no
/// reader or crash sees half of one.
pub fn apply(root: &Path, patch: &Patch) -> Result<(), ApplyError> {
    apply_edits(root, &patch.edits)
}

pub fn apply_edits(root: &Path, edits: &[FileEdit]) -> Result<(), ApplyError> {
    let mut paths = HashSet::new();
    let mut steps = Vec::new();
    for edit in edits {
        if !paths.insert(&edit.path) {
            return Err(forbidden(&edit.path, "the patch edits it twice"));
        }
        steps.push(Step::check(root, edit)?);
    }
    steps.retain(|step| step.edit.before != step.edit.after);
    let outcome = carry_out(&steps);
    // Folders that were made for a file, or that held only a deleted one, go with it.
    for step in &steps {
        let folders = step.place.ancestors().skip(1).take_while(|folder| *folder != root);
        let deleted = outcome.is_ok() && step.edit.after.is_none();
        let spare =
            if deleted { usize::MAX } else { step.missing_folders * usize::from(outcome.is_err()) };
        let is_here = |folder: &Path| std::env::current_dir().is_ok_and(|cwd| cwd == folder);
        folders
            .take(spare)
            .filter(|folder| !is_here(folder))
            .for_each(|folder| drop(fs::remove_dir(folder)));
    }
    outcome
}

struct Step<'a> {
    edit: &'a FileEdit,
    place: PathBuf,
    existing: Option<Metadata>,
    missing_folders: usize,
}

/// Everything that needs space is written first, so that only renames can still fail.
fn carry_out(steps: &[Step]) -> Result<(), ApplyError> {
    let prepared =
        steps.iter().map(|step| step.prepare(&step.edit.after).map_err(|cause| step.failed(cause)));
    let prepared = prepared.collect::<Result<Vec<_>, _>>()?;
    for (done, (step, replacement)) in steps.iter().zip(prepared).enumerate() {
        if let Err(cause) = step.commit(replacement) {
            for earlier in steps[..done].iter().rev() {
                let restored =
                    earlier.prepare(&earlier.edit.before).and_then(|old| earlier.commit(old));
                restored.map_err(|cause| earlier.failed(cause))?;
            }
            return Err(step.failed(cause));
        }
    }
    Ok(())
}

impl<'a> Step<'a> {
    fn check(root: &Path, edit: &'a FileEdit) -> Result<Self, ApplyError> {
        let place = place(root, &edit.path)?;
        let existing = inspect(root, &edit.path)?;
        let folders = || place.ancestors().skip(1).take_while(|folder| *folder != root);
        // A git folder need not be called `.git`, and its hooks and configuration run code.
        if folders()
            .any(|folder| ["HEAD", "objects", "refs"].iter().all(|name| folder.join(name).exists()))
        {
            return Err(forbidden(&edit.path, "it is inside a git folder"));
        }
        if read(root, &edit.path)? != edit.before {
            return Err(ApplyError::Stale(edit.path.clone()));
        }
        let missing_folders = folders().take_while(|folder| !folder.exists()).count();
        Ok(Self { edit, place, existing, missing_folders })
    }

    /// Writes `bytes` beside the file, with its permissions and, if we may, its owner.
    fn prepare(&self, bytes: &Option<Vec<u8>>) -> io::Result<Option<TempPath>> {
        let (Some(bytes), Some(folder)) = (bytes, self.place.parent()) else { return Ok(None) };
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if self.existing.is_none() && self.edit.mode.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let file = builder.prefix(UNFINISHED).tempfile_in(folder)?;
        file.as_file().write_all(bytes)?;
        if let Some(existing) = &self.existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                fchown(file.as_file(), Some(existing.uid()), Some(existing.gid())).ok();
            }
            file.as_file().set_permissions(existing.permissions())?;
        }
        #[cfg(unix)]
        if let Some(mode) = self.edit.mode.filter(|_| self.existing.is_none()) {
            file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        }
        file.as_file().sync_all()?;
        Ok(Some(file.into_temp_path()))
    }

    fn commit(&self, replacement: Option<TempPath>) -> io::Result<()> {
        match replacement {
            Some(file) => file.persist(&self.place).map_err(|failure| failure.error),
            None => fs::remove_file(&self.place),
        }
    }

    fn failed(&self, cause: io::Error) -> ApplyError {
        ApplyError::Write { path: self.edit.path.clone(), cause }
    }
}
