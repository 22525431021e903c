//! Durable plans: their files, the planner that writes them, and `go`, which carries them out.
//!
//! A plan is a [`Folder`] among a project's [`Plans`]. The words are in `PLAN.md` and belong to
//! whoever edits it; what has been done is in a state file, and is only shown in the text.

mod annotations;
mod document;
mod edits;
mod folder;
mod go;
mod job;
mod planner;
mod scope;
mod shelf;
mod snapshot;
mod state;

use std::{fmt::Display, io, path::Path};

pub use annotations::review_name;
pub use document::{Document, Header};
pub use folder::{Folder, PLAN_FILE};
pub use job::PlanJob;
pub use shelf::Plans;

use crate::{store::StoreError, workflow::writers::WriteError};

type Result<T, E = PlanError> = std::result::Result<T, E>;

/// What went wrong and what to do.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

impl PlanError {
    fn of(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    fn file(verb: &str, file: &Path, cause: io::Error) -> Self {
        Self(format!("cannot {verb} {}: {cause}", file.display()))
    }
}

impl From<StoreError> for PlanError {
    fn from(error: StoreError) -> Self {
        Self::of(error)
    }
}

impl From<PlanError> for WriteError {
    fn from(PlanError(why): PlanError) -> Self {
        Self::Failed(why)
    }
}
