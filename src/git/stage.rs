use super::{Repo, error::*};
use crate::model::*;
impl Repo {
    pub fn stage(&self, _: &Diff, _: &Staging) -> Result<()> {
        Err(GitError::Refused("not built yet".into()))
    }
    pub fn unstage(&self, _: &Diff, _: &Staging) -> Result<()> {
        Err(GitError::Refused("not built yet".into()))
    }
}
