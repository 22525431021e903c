mod commands;
mod dotenv;
mod files;
mod layers;

mod reference;
mod trust;

use std::sync::Arc;

use revdeck::config::{Config, ConfigError, Disk, Project};

use crate::support::TestRepo;

const PROJECT_FILE: &str = ".revdeck/config.yaml";

#[track_caller]
pub fn load(repo: &TestRepo) -> Config {
    try_load(repo).unwrap()
}

pub fn repo_with_vars(vars: &[(&str, &str)]) -> TestRepo {
    let mut repo = TestRepo::new();
    vars.iter().for_each(|(name, value)| repo.set_var(name, value));
    repo
}

fn try_load(repo: &TestRepo) -> Result<Config, ConfigError> {
    let files = Arc::new(Disk::new(&repo.root));
    Config::load(&repo.env(), Project { root: repo.root.clone(), files, trusted: false })
}

fn project(settings: impl AsRef<[u8]>) -> TestRepo {
    let repo = TestRepo::new();
    repo.write(PROJECT_FILE, settings);
    repo
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text:?}"));
}
