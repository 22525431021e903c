//! Where a run is recorded, and the settings that it starts with.

use crate::{
    config::{Config, Env},
    engine::{
        failure::{Failure, Result},
        project,
    },
    forge,
    git::{GitError, Repo},
    store::StoreError,
};

/// In the data directory.
const STAND_IN: &str = "outside";

#[derive(Clone)]
pub struct Home {
    /// Outside any repository, an empty one that only holds the runs.
    pub repo: Repo,
    /// Why there is no repository.
    pub absence: Option<Failure>,
}

impl Home {
    pub fn find(env: &Env) -> Result<Self> {
        match Repo::discover(env) {
            Err(absence @ GitError::NotARepository(_)) => {
                Ok(Self { repo: stand_in(env)?, absence: Some(absence.into()) })
            }
            found => Ok(Self { repo: found?, absence: None }),
        }
    }

    /// With the reason, if these are good only for work on pull requests, which bring their own.
    pub fn config(&self, env: &Env) -> Result<(Config, Option<Failure>)> {
        let repo = Some(&self.repo).filter(|_| self.absence.is_none());
        match project::config_of(env, repo) {
            Ok(config) => Ok((config, self.absence.clone())),
            // A pipeline's shallow clone lacks the base, and what it has is the change under review.
            Err(lack) if matches!(forge::pipeline(env), Ok(Some(_))) => {
                Ok((project::own_config(env)?, Some(lack)))
            }
            Err(failure) => Err(failure),
        }
    }
}

fn stand_in(env: &Env) -> Result<Repo> {
    let folder = env.data_dir().ok_or(StoreError::NoHome)?.join(STAND_IN);
    if !folder.exists() {
        Repo::create_cache(&folder, &folder.to_string_lossy(), "", env)?;
    }
    let damaged = || Failure::new(format!("{} is damaged; delete it", folder.display()));
    Repo::cache(&folder, env, None).ok_or_else(damaged)
}
