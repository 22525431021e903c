//! Narrows a change to the paths that the user named.

use std::path::Path;

use bstr::ByteSlice;
use gix::{attrs::search::Outcome, pathspec::Search};

use super::{
    Repo,
    error::{Context, Result},
};
use crate::model::RepoPath;

#[derive(Default)]
pub enum Pathspec {
    #[default]
    Everything,
    /// The paths that start with these bytes.
    Starting(Vec<u8>),
    Patterns(Search),
}

impl Pathspec {
    /// `patterns` are relative to `start`, which is relative to `root`.
    pub fn new(patterns: &[String], start: &Path, root: &Path) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self::Everything);
        }
        let parse = |pattern: &String| {
            let action = format_args!("use the path `{pattern}`");
            let parse = |text: &str| gix::pathspec::parse(text.as_bytes(), Default::default());
            let parsed = parse(pattern).doing(action)?;
            // gix takes a pattern that comes to the top folder for the prefix `.`.
            match parsed.clone().normalize(start, root).doing(action)?.always_matches() {
                true if parsed.is_excluded() => parse(":(top,exclude)*").doing(action),
                true => parse(":(top)*").doing(action),
                false => Ok(parsed),
            }
        };
        let parsed = patterns.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let search = Search::from_specs(parsed, Some(start), root).doing("use those paths")?;
        Ok(Self::Patterns(search))
    }

    pub fn in_repo(patterns: &[String], repo: &Repo) -> Result<Self> {
        Self::new(patterns, &repo.shared().start, repo.root())
    }

    /// Whether anything under `folder` could be selected.
    pub fn reaches(&self, folder: &[u8]) -> bool {
        let name = folder.strip_suffix(b"/").unwrap_or(folder).as_bstr();
        match self {
            Self::Everything => true,
            Self::Starting(start) => start.starts_with(folder) || folder.starts_with(start),
            Self::Patterns(search) => search.can_match_relative_path(name, Some(true)),
        }
    }

    /// `attributes` looks up the path's attributes, for `:(attr:…)` patterns.
    pub fn selects(
        &mut self,
        path: &RepoPath,
        is_submodule: bool,
        mut attributes: impl FnMut(&mut Outcome) -> bool,
    ) -> bool {
        let search = match self {
            Self::Everything => return true,
            Self::Starting(start) => return path.as_bytes().starts_with(start),
            Self::Patterns(search) => search,
        };
        let mut attributes = |_: &bstr::BStr, _, _, wanted: &mut Outcome| attributes(wanted);
        search
            .pattern_matching_relative_path(
                path.as_bytes().into(),
                Some(is_submodule),
                &mut attributes,
            )
            .is_some_and(|found| !found.is_excluded())
    }
}
