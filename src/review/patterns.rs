//! The file patterns of profiles and settings.

use globset::{Glob, GlobSet};

use crate::model::RepoPath;

/// `*` crosses `/`, a folder's path takes everything in it, and `!` takes back earlier matches.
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
        let written = Vec::from_iter(written.iter().map(|pattern| pattern.trim().to_owned()));
        if let Some(first) = written.first().filter(|first| is_exception(first)) {
            return Err(format!("{first} has no earlier pattern to take back; put \"*\" first"));
        }
        let compile = |pattern: &String| {
            let pattern = body(pattern);
            Glob::new(&format!("{pattern}{}", if pattern.ends_with('/') { "*" } else { "" }))
        };
        let globs = written.iter().map(compile).collect::<Result<Vec<_>, _>>();
        let globs = globs.and_then(GlobSet::new).map_err(|error| error.to_string())?;
        Ok(Self { written, globs, bare })
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    /// The last pattern that matches, as it was written, unless that is an exception.
    pub fn find(&self, path: &RepoPath) -> Option<&str> {
        let is_bare = |index: &usize| !self.written[*index].contains('/');
        let by_name = self.globs.matches(&*path.name()).into_iter().filter(is_bare);
        let by_path = self.globs.matches(path.to_path()).into_iter();
        let by_path = by_path.filter(|index| !is_bare(index) || self.bare == Bare::NameOrPath);
        let by_folder = self.written.iter().rposition(|pattern| {
            let inside = path.as_bytes().strip_prefix(body(pattern).as_bytes());
            inside.is_some_and(|inside| inside.starts_with(b"/"))
        });
        let last = by_name.chain(by_path).chain(by_folder).max()?;
        Some(self.written[last].as_str()).filter(|pattern| !is_exception(pattern))
    }
}

fn is_exception(pattern: &str) -> bool {
    pattern.starts_with('!')
}

fn body(pattern: &str) -> &str {
    pattern.trim_start_matches('!').trim_start_matches("./").trim_start_matches('/')
}
