//! A temporary repository with a case's change staged in it.

use std::{fs, path::Path, sync::Arc};

use tempfile::TempDir;

use crate::{
    config::{Env, FileSource, MAX_FILE_BYTES},
    git::Repo,
    model::{Diff, Scope},
    process,
};

pub struct Sandbox {
    pub repo: Repo,
    pub diff: Arc<Diff>,
    /// Removes the repository when dropped.
    _folder: TempDir,
}

impl Sandbox {
    /// `base` is the prefix of the files of `source` that `patch` applies to.
    pub fn new(
        source: &dyn FileSource,
        base: &str,
        patch: &str,
        env: &Env,
    ) -> Result<Self, String> {
        let folder =
            TempDir::new().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        let root = folder.path().join("repo");
        // The user's hooks, filters and ignore rules must not change what is measured.
        let variables = [
            ("PATH", env.var("PATH").unwrap_or_default()),
            ("HOME", &folder.path().to_string_lossy()),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        let env = Env::new(
            root.clone(),
            variables.map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        write(
            &folder.path().join("change.patch"),
            format!("{}\n", patch.trim_end_matches('\n')).as_bytes(),
        )?;
        fs::create_dir(&root).map_err(|error| format!("cannot make a repository: {error}"))?;
        for path in source.list(base) {
            match source.read(&path).map_err(|error| format!("cannot read {path}: {error}"))? {
                Some(bytes) if bytes.len() > MAX_FILE_BYTES => {
                    return Err(format!("{path} is over 1 MiB"));
                }
                bytes => write(&root.join(&path[base.len()..]), &bytes.unwrap_or_default())?,
            }
        }
        let author = ["-c", "user.name=revdeck", "-c", "user.email=revdeck@localhost"];
        git(&env, &["init", "--quiet"])?;
        // The patch was read with plain line ends, so the files get them too.
        git(&env, &["config", "core.autocrlf", "input"])?;
        git(&env, &["add", "--all", "--force"])?;
        git(
            &env,
            &[&author[..], &["commit", "--quiet", "--allow-empty", "--message=Base"]].concat(),
        )?;
        git(&env, &["apply", "--cached", "--whitespace=nowarn", "../change.patch"])
            .map_err(|said| format!("change.patch does not apply to base/: {said}"))?;
        let repo = Repo::discover(&env).map_err(|error| error.to_string())?;
        let diff = repo.open(&Scope::Staged.into()).map_err(|error| error.to_string())?;
        if diff.files.is_empty() {
            return Err("change.patch changes nothing".to_owned());
        }
        Ok(Self { repo, diff: Arc::new(diff), _folder: folder })
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn git(env: &Env, args: &[&str]) -> Result<(), String> {
    let output = process::command("git", env).args(args).output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())
}
