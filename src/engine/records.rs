//! The store, opened only when it is needed, and what to do when it cannot be.

use std::path::PathBuf;

use super::failure::{Failure, Result};
use crate::{
    config::Env,
    git::{Identity, Repo},
    store::{ProjectKey, Store, StoreError},
};

/// Fails if nothing can be saved for the project that `env` is in.
pub fn check_records(env: &Env) -> Result<()> {
    let mut records = Records::new(env.data_dir());
    if let Ok(repo) = Repo::discover(env) {
        records.belong_to(&repo.identity()?)?;
    }
    records.lasting().map(drop)
}

pub(super) struct Records {
    data_dir: Option<PathBuf>,
    project: ProjectKey,
    open: Option<Store>,
    /// Why `open` is a store in memory.
    trouble: Option<String>,
    /// Whether that store at least started with the records on disk.
    is_copy: bool,
}

impl Records {
    pub fn new(data_dir: Option<PathBuf>) -> Self {
        Self { data_dir, project: ProjectKey::Patches, open: None, trouble: None, is_copy: false }
    }

    /// Says which repository this is. Returns true if that moved an open store, as a new remote does.
    pub fn belong_to(&mut self, identity: &Identity) -> Result<bool> {
        let project = ProjectKey::Repository {
            common_dir: identity.common_dir.clone(),
            remote: identity.remotes.first().cloned(),
        };
        let former =
            self.open.as_ref().filter(|_| project != self.project && self.trouble.is_none());
        let Some((former, data_dir)) = former.zip(self.data_dir.as_ref()) else {
            self.project = project;
            return Ok(false);
        };
        let store = Store::open(data_dir, &project)?;
        store.absorb(former)?;
        (self.project, self.open) = (project, Some(store));
        Ok(true)
    }

    /// The store, unless nothing was ever written to it. Creates nothing.
    pub fn existing(&mut self) -> Result<Option<Store>> {
        let is_on_disk =
            || self.data_dir.as_ref().is_some_and(|dir| Store::exists(dir, &self.project));
        (self.open.is_some() || is_on_disk()).then(|| self.any()).transpose()
    }

    /// The store on disk, if it has been opened.
    pub fn opened(&self) -> Option<&Store> {
        self.open.as_ref().filter(|_| self.trouble.is_none())
    }

    /// The store, or one in memory: reading a diff and reviewing it work on a read-only disk.
    pub fn any(&mut self) -> Result<Store> {
        if let Some(store) = &self.open {
            return Ok(store.clone());
        }
        let data_dir = self.data_dir.as_ref().ok_or(StoreError::NoHome);
        let store = data_dir.and_then(|dir| Store::open(dir, &self.project)).or_else(|error| {
            self.trouble = Some(error.to_string());
            let copy = self.data_dir.as_ref().and_then(|dir| Store::copy(dir, &self.project).ok());
            self.is_copy = copy.is_some();
            copy.map_or_else(Store::in_memory, Ok)
        })?;
        Ok(self.open.insert(store).clone())
    }

    /// The store on disk, for what a person must never think is saved when it is not.
    pub fn lasting(&mut self) -> Result<Store> {
        let store = self.any()?;
        self.check().map(|()| store)
    }

    /// Goes back to the disk if that has become possible, and then returns the store there.
    pub fn mend(&mut self) -> Option<Store> {
        let memory = self.open.as_ref().filter(|_| self.trouble.is_some())?;
        let store = Store::open(self.data_dir.as_ref()?, &self.project).ok()?;
        store.absorb_memory(memory).ok()?;
        self.trouble = None;
        Some(self.open.insert(store).clone())
    }

    /// The store for reading runs, of which a copy in memory has only those of this process.
    pub fn for_runs(&mut self) -> Result<Store> {
        let store = self.any()?;
        match &self.trouble {
            Some(trouble) if store.runs_version()? == 0 => Err(Failure::new(trouble)),
            _ => Ok(store),
        }
    }

    /// Fails if there are records on disk that cannot even be read.
    pub fn check_reading(&self) -> Result<()> {
        let trouble = self.trouble.as_ref().filter(|_| !self.is_copy);
        trouble.map_or(Ok(()), |trouble| Err(Failure::new(trouble)))
    }

    /// Fails if the store on disk could not be opened.
    pub fn check(&self) -> Result<()> {
        match &self.trouble {
            Some(trouble) => Err(Failure::new(format!("nothing can be saved: {trouble}"))),
            None => Ok(()),
        }
    }
}
