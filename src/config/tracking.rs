//! Which files came with the repository, and which are the user's own. Only git's word counts.

use std::{
    ffi::OsStr,
    path::Path,
    process::{Command, Stdio},
};

use super::{Config, ConfigError, is_secret_variable, settings_files};

impl Config {
    /// Whether the repository has made `path` a link to a file that git ignores. Anyone can commit
    /// such a link, and the file behind it is private.
    pub fn links_to_ignored(&self, path: &str) -> bool {
        let root = &self.project.root;
        let steps = Path::new(path).ancestors().filter(|step| !step.as_os_str().is_empty());
        let Some(link) = steps.filter(|step| root.join(step).is_symlink()).last() else {
            return false;
        };
        let Ok(target) = dunce::canonicalize(root.join(path)) else { return false };
        let lists = |options: &[&str], path: &Path| {
            let mut pathspec = OsStr::new(":(literal)").to_owned();
            pathspec.push(path);
            self.git_lists(options, &pathspec) == Some(true)
        };
        lists(&[], link) && lists(&["--others", "--ignored", "--exclude-standard"], &target)
    }

    /// Refuses a `run.promptFile` that git ignores, if the repository's settings may have named it.
    pub fn check_prompt_file(&self, path: &str) -> Result<(), ConfigError> {
        let lists = |options: &[&str], path: &str| {
            self.git_lists(options, format!(":(literal,icase){path}").as_ref()) == Some(true)
        };
        if lists(&["--others", "--ignored", "--exclude-standard"], path)
            && settings_files(self.project.files.as_ref()).iter().any(|file| lists(&[], file))
        {
            return Err(ConfigError::invalid(
                path,
                "git ignores this file, so run.promptFile cannot name it",
            ));
        }
        Ok(())
    }

    /// Whether `git ls-files` lists anything; `None` outside a repository.
    pub(super) fn git_lists(&self, options: &[&str], pathspec: &OsStr) -> Option<bool> {
        let output = Command::new("git")
            .arg("ls-files")
            .args(options)
            .arg("--")
            .arg(pathspec)
            .current_dir(&self.project.root)
            .env_clear()
            .envs(self.env.vars().filter(|(name, _)| !is_secret_variable(name)))
            .env("GIT_LITERAL_PATHSPECS", "0")
            .stdin(Stdio::null())
            .output();
        output.ok().filter(|output| output.status.success()).map(|output| !output.stdout.is_empty())
    }
}
