//! Applies Patches to the working tree and takes them back.

mod error;

use std::path::Path;

pub use error::ApplyError;

use crate::model::{Patch, RepoPath, Thread};

pub fn read(root: &Path, path: &RepoPath) -> Result<Option<Vec<u8>>, ApplyError> {
    Ok(std::fs::read(root.join(path.to_path())).ok())
}
pub fn suggestion_patch(_: &Path, _: &Thread) -> Result<Patch, ApplyError> {
    Err(ApplyError::NoSuggestion)
}
pub fn apply(_: &Path, _: &Patch) -> Result<(), ApplyError> {
    Err(ApplyError::NoSuggestion)
}
pub fn undo(_: &Path, _: &Patch) -> Result<(), ApplyError> {
    Err(ApplyError::NoSuggestion)
}
