//! The files that a task may change.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use globset::{Glob, GlobBuilder, GlobMatcher};

use crate::model::RepoPath;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A file, a folder or a glob, from the top of the repository.
#[derive(Debug, Clone)]
pub struct FileScope {
    /// Empty for the whole repository.
    text: String,
    /// A plan is read at every step, and few of its globs are then matched.
    glob: Option<(Glob, OnceLock<GlobMatcher>)>,
}

/// Whether a task with `scopes` may change `path`.
pub fn allows(scopes: &[FileScope], path: &RepoPath) -> bool {
    scopes.is_empty() || scopes.iter().any(|scope| scope.holds(path))
}

/// Whether two tasks could change the same file. In doubt they could.
pub fn overlap(ours: &[FileScope], theirs: &[FileScope]) -> bool {
    let meet = |(a, b): (PathBuf, PathBuf)| a.starts_with(&b) || b.starts_with(&a);
    let mut pairs = ours.iter().flat_map(|a| theirs.iter().map(|b| (a.root(), b.root())));
    ours.is_empty() || theirs.is_empty() || pairs.any(meet)
}

impl FileScope {
    pub fn new(written: &str) -> Result<Self, String> {
        let parts = written.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let parts = Vec::from_iter(parts);
        if written.starts_with(['/', '~']) || parts.contains(&"..") {
            return Err(format!("`{written}` is outside the repository; give a path from its top"));
        }
        let text = parts.join("/");
        let glob = text.contains(WILDCARDS).then(|| {
            let built = GlobBuilder::new(&text).literal_separator(true).build();
            built.map_err(|error| format!("`{written}` is not a glob: {}", error.kind()))
        });
        Ok(Self { glob: glob.transpose()?.map(|glob| (glob, OnceLock::new())), text })
    }

    pub fn text(&self) -> &str {
        if self.text.is_empty() { "." } else { &self.text }
    }

    /// Whether it is the name of this very file.
    pub fn names(&self, path: &RepoPath) -> bool {
        path.as_bytes() == self.text.as_bytes()
    }

    /// A name such as `app/[id]` is a path as well as a glob.
    pub fn holds(&self, path: &RepoPath) -> bool {
        let path = path.to_path();
        let matches = |(glob, matcher): &(Glob, OnceLock<GlobMatcher>)| {
            let matcher = matcher.get_or_init(|| glob.compile_matcher());
            path.ancestors().any(|part| matcher.is_match(part))
        };
        path.starts_with(&self.text) || self.glob.as_ref().is_some_and(matches)
    }

    /// All that it holds is at or under this. Some file systems ignore letter case.
    fn root(&self) -> PathBuf {
        let lower = self.text.to_lowercase();
        lower.split('/').take_while(|part| !part.contains(WILDCARDS)).map(Path::new).collect()
    }
}
