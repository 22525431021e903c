//! The process's surroundings, captured once so that nothing below reads them as globals.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs::DirBuilder,
    io,
    path::{Path, PathBuf},
};

use directories::{BaseDirs, ProjectDirs};

/// The working directory, the variables and the user's folders.
#[derive(Clone)]
pub struct Env {
    pub cwd: PathBuf,
    vars: BTreeMap<String, String>,
    /// Variables for revdeck alone: those from `.env`, and those that the settings name as keys.
    private: BTreeMap<String, String>,
}

impl Env {
    pub fn from_process() -> std::io::Result<Self> {
        let vars = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let cwd = std::env::current_dir()?;
        // Only Windows keeps the links and short names by which it was reached.
        Ok(Self::new(if cfg!(windows) { dunce::canonicalize(cwd)? } else { cwd }, vars))
    }

    pub fn new(cwd: PathBuf, vars: impl IntoIterator<Item = (String, String)>) -> Self {
        let vars = vars.into_iter().map(|(name, value)| (key(&name).into_owned(), value));
        Self { cwd, vars: vars.collect(), private: BTreeMap::new() }
    }

    /// A variable that is set to something other than blanks.
    pub fn var(&self, name: &str) -> Option<&str> {
        let value = self.private.get(&*key(name)).or(self.vars.get(&*key(name)));
        value.map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// The process's variables, without those that are for revdeck alone.
    pub fn vars(&self) -> impl Iterator<Item = (&str, &str)> {
        self.vars.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether this is a pipeline's job, whose files and records are gone when it ends.
    pub fn is_ci(&self) -> bool {
        self.var("CI").is_some_and(|value| value != "false")
    }

    pub fn home_dir(&self) -> Option<PathBuf> {
        self.var("HOME").map(PathBuf::from).or_else(|| Some(BaseDirs::new()?.home_dir().into()))
    }

    /// Holds `config.yaml` and the user's own themes, keymaps and agents.
    pub fn config_dir(&self) -> Option<PathBuf> {
        self.dir("REVDECK_CONFIG_DIR", |dirs| dirs.config_dir().into())
    }

    /// The user's own settings.
    pub fn config_file(&self) -> Option<PathBuf> {
        Some(super::as_saved(self.config_dir()?.join("config.yaml")))
    }

    /// Holds each project's database, trust approvals and the logs.
    pub fn data_dir(&self) -> Option<PathBuf> {
        self.dir("REVDECK_DATA_DIR", |dirs| dirs.data_local_dir().into())
    }

    pub(super) fn private_vars(&self) -> impl Iterator<Item = (&str, &str)> {
        self.private.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(super) fn set_private(&mut self, name: &str, value: String) {
        self.vars.remove(&*key(name));
        self.private.insert(key(name).into_owned(), value);
    }

    fn dir(&self, variable: &str, usual: fn(ProjectDirs) -> PathBuf) -> Option<PathBuf> {
        let chosen = self.var(variable).map(|dir| self.cwd.join(dir));
        chosen.or_else(|| ProjectDirs::from("", "", "revdeck").map(usual))
    }
}

/// Creates `dir` and its parents for this user alone: records and logs quote source code.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// On Windows `Path` and `PATH` are one variable.
fn key(name: &str) -> Cow<'_, str> {
    if cfg!(windows) { name.to_uppercase().into() } else { name.into() }
}
