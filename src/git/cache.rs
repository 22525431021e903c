//! A shallow repository of revdeck's own, for commits that have no full clone to go into.

use std::{
    fs::{self, File},
    path::Path,
};

use super::{
    Repo,
    error::{Context, Result},
    repo::{elsewhere, run},
};
use crate::{
    config::{Env, create_private_dir},
    process,
};

impl Repo {
    /// The cache at `folder`, if it has been made. Paths are taken from where the user is in `clone`.
    pub fn cache(folder: &Path, env: &Env, clone: Option<&Self>) -> Option<Self> {
        let start = clone.map(|clone| clone.shared().start.clone());
        folder.join(".git").exists().then_some(())?;
        Self::discover_from(&elsewhere(env, folder), start).ok()
    }

    /// Makes an empty cache, for commits with ids like `commit`. Its remote is `url`, so that it
    /// shares its records with the clones of that project.
    pub fn create_cache(folder: &Path, url: &str, commit: &str, env: &Env) -> Result<()> {
        let (parent, action) = (folder.parent().unwrap_or(folder), "make a cache for the commits");
        let advice = format_args!("write to {} (REVDECK_DATA_DIR moves it)", parent.display());
        create_private_dir(parent).doing(advice)?;
        let draft = tempfile::tempdir_in(parent).doing(advice)?;
        let git = |args: &[&str]| {
            run(process::command("git", &elsewhere(env, draft.path())).args(args), b"", action)
        };
        let format =
            if commit.len() > 40 { "--object-format=sha256" } else { "--object-format=sha1" };
        git(&["init", "--quiet", "--template=", format])?;
        git(&["config", "--", "remote.origin.url", url])?;
        // Another process may have been quicker, and its cache is as good.
        fs::rename(draft.path(), folder)
            .or_else(|error| if folder.join(".git").exists() { Ok(()) } else { Err(error) })
            .doing(advice)
    }

    /// Waits until no other process is fetching into this cache. Git itself would fail instead.
    pub fn lock_cache(&self) -> Result<File> {
        let (git_dir, action) = (self.root().join(".git"), "lock the cache of commits");
        let lock = File::create(git_dir.join("revdeck.lock")).doing(action)?;
        lock.lock().doing(action)?;
        // Left by a fetch that was killed.
        let _ = fs::remove_file(git_dir.join("shallow.lock"));
        Ok(lock)
    }
}
