//! Requests that change the working tree or the index.

use std::path::Path;

use super::Session;
use crate::{
    engine::failure::Result,
    git::{self, Repo},
    model::{Diff, Staging},
    store::Store,
};

impl Session {
    pub(super) fn edit(
        &mut self,
        edit: impl FnOnce(&Store, &Path) -> Result<String>,
    ) -> Result<Option<String>> {
        let repo = self.repo()?;
        let done = edit(&self.store()?, repo.root())?;
        self.show_change();
        Ok(Some(done))
    }

    pub(super) fn stage(
        &mut self,
        stage: fn(&Repo, &Diff, &Staging) -> Result<(), git::GitError>,
        verb: &str,
        staging: &Staging,
    ) -> Result<Option<String>> {
        stage(&self.repo()?, &self.view()?.diff, staging)?;
        self.show_change();
        Ok(Some(match staging {
            Staging::File(path) => format!("{verb} {path}"),
            Staging::Changes { path, .. } => format!("{verb} part of {path}"),
        }))
    }

    /// Reloads after a change of our own, which stands even if it cannot be shown.
    fn show_change(&mut self) {
        self.show_edit().unwrap_or_else(|failure| self.board.warn(failure.to_string()));
    }
}
