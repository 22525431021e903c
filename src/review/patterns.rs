//! The file patterns of profiles and settings.

use globset::{Glob, GlobSet};

use crate::model::RepoPath;

/// `*` crosses `/`, and a pattern that ends in `/` takes everything in that folder.
pub(super) struct Patterns {
    written: Vec<String>,
    globs: GlobSet,
    bare: Bare,
}

/// What a pattern without a `/` is compared with; any other is compared with the whole path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bare {
    Name,
    NameOrPath,
}

impl Patterns {
    pub fn new(written: &[String], bare: Bare) -> Result<Self, String> {
        let compile = |pattern: &String| {
            let pattern = pattern.trim().trim_start_matches("./").trim_start_matches('/');
            Glob::new(&format!("{pattern}{}", if pattern.ends_with('/') { "*" } else { "" }))
        };
        let globs = written.iter().map(compile).collect::<Result<Vec<_>, _>>();
        let globs = globs.and_then(GlobSet::new).map_err(|error| error.to_string())?;
        Ok(Self { written: written.to_vec(), globs, bare })
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    /// The first pattern that matches, as it was written.
    pub fn find(&self, path: &RepoPath) -> Option<&str> {
        let is_bare = |index: &usize| !self.written[*index].contains('/');
        let by_name = self.globs.matches(&*path.name()).into_iter().filter(is_bare);
        let by_path = self.globs.matches(path.to_path()).into_iter();
        let by_path = by_path.filter(|index| !is_bare(index) || self.bare == Bare::NameOrPath);
        by_name.chain(by_path).min().map(|index| self.written[index].as_str())
    }
}
