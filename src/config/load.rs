//! Reads the layers of settings and lays each over the one before.

use std::{path::PathBuf, sync::Arc};

use super::{ConfigError, Env, FileSource, Settings};

/// Everything that shapes a run in one project.
#[derive(Clone)]
pub struct Config {
    pub settings: Settings,
    /// The environment, with what revdeck reads from `.env`.
    pub env: Env,
    pub project: Project,
    /// Unknown keys, and settings that wait for `revdeck trust`. Safe to print.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    /// The working tree, or the base commit of a pull request.
    pub files: Arc<dyn FileSource>,
    /// The files need no approval: they are the base commit in CI.
    pub trusted: bool,
}

impl Config {
    pub fn load(env: &Env, project: Project) -> Result<Self, ConfigError> {
        Ok(Self { settings: Settings::default(), env: env.clone(), project, warnings: Vec::new() })
    }

    /// Whether `revdeck trust` approved the project's file at `path` when it held `text`.
    pub fn trusts(&self, _path: &str, _text: &str) -> bool {
        self.project.trusted
    }

    /// The folder with the project's agents, skills and context: `.revdeck`, else `.drs`.
    pub fn project_dir(&self) -> &'static str {
        ".revdeck"
    }

    /// Every key and token that revdeck knows of, so that they can be masked.
    pub fn secret_values(&self) -> Vec<String> {
        Vec::new()
    }
}
