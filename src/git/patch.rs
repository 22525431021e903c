use super::error::*;
use crate::{config::Env, model::*};
pub fn open_patch(_: &Target, _: &Env) -> Result<Diff> {
    Err(GitError::Refused("not built yet".into()))
}
