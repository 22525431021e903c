//! All that a model may see of a repository: one revision, less its key files, with secrets masked.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use bstr::ByteSlice;

use super::{AgentId, draft::Draft, sight::Excerpt};
use crate::{
    config::Env,
    git::{Repo, Snapshot, is_binary},
    model::{
        Patch, RepoPath, Revision,
        secrets::{Masker, is_key_file},
    },
};

/// Errors are sentences for the model.
pub struct Workspace {
    pub masker: Arc<Masker>,
    source: Option<(Repo, Revision)>,
    /// Listing a revision takes time, and many reviews call no tool.
    snapshot: OnceLock<Result<Snapshot, String>>,
    /// Laid over the snapshot. Without it, no agent is offered a tool that edits.
    pub(super) draft: Option<Draft>,
}

impl Workspace {
    pub fn new(masker: impl Into<Arc<Masker>>, repo: Option<Repo>, revision: Revision) -> Self {
        // The checkout beside a patch file may be any version of the code.
        let source = repo.filter(|_| revision != Revision::Patch).map(|repo| (repo, revision));
        Self { masker: masker.into(), source, snapshot: OnceLock::new(), draft: None }
    }

    /// The working tree, for one conversation that may edit a copy of it in memory.
    pub fn editable(masker: impl Into<Arc<Masker>>, repo: Repo, env: &Env) -> Self {
        let draft = Some(Draft::new(repo.root(), env));
        Self { draft, ..Self::new(masker, Some(repo), Revision::Worktree) }
    }

    /// What `agent` has changed so far, if anything.
    pub fn patch(&self, agent: &AgentId) -> Option<Patch> {
        let edits = Some(self.draft.as_ref()?.edits()).filter(|edits| !edits.is_empty())?;
        Some(Patch { title: format!("edits of {agent}"), edits, fixes: Vec::new() })
    }

    pub fn has_files(&self) -> bool {
        self.source.is_some()
    }

    /// Lets the agent change `path`, or what is under it, even if that sets up revdeck itself.
    pub fn unlock(&self, path: &RepoPath) {
        self.draft.iter().for_each(|draft| draft.unlock(path));
    }

    /// Refuses every edit that `fence` has a sentence against.
    pub fn confine(&self, fence: impl Fn(&RepoPath) -> Result<(), String> + Send + Sync + 'static) {
        if let Some(draft) = &self.draft {
            draft.confine(Arc::new(fence));
        }
    }

    /// The same files with the edits so far, for another conversation to go on from.
    pub(super) fn fork(&self) -> Self {
        Self {
            masker: self.masker.clone(),
            source: self.source.clone(),
            snapshot: OnceLock::new(),
            draft: self.draft.as_ref().map(Draft::fork),
        }
    }

    /// The file as it is in the revision, before any edit. Not masked, so not for a model's eyes.
    pub fn original(&self, path: &RepoPath) -> Option<Vec<u8>> {
        let bytes = self.snapshot().ok()?.read(path).ok()?;
        (!is_key_file(path) && !is_binary(&bytes)).then_some(bytes)
    }

    /// The masked text of the file that the model calls `name`.
    pub fn text(&self, name: &str) -> Result<String, String> {
        self.show(name, |text| (text.to_owned(), 0..usize::MAX))
    }

    /// What `excerpt` makes of that text for the model. It also gives the indexes of the lines that
    /// it shows, since a model may overwrite only what it has seen.
    pub fn show(
        &self,
        name: &str,
        excerpt: impl FnOnce(&str) -> (String, Range<usize>),
    ) -> Result<String, String> {
        let path = RepoPath::new(self.relative(name)?);
        let bytes = self.bytes(&path)?;
        if is_binary(&bytes) {
            return Err(format!("{path} is a binary file."));
        }
        let text = self.masked(&bytes);
        let (shown, lines) = excerpt(&text);
        if let Some(draft) = &self.draft {
            let (version, line_count) = (blake3::hash(&bytes), text.lines().count());
            draft.note_showing(Excerpt { path, version, lines, line_count });
        }
        Ok(shown)
    }

    /// `name` as a path from the top of the repository; empty for the top itself.
    pub fn relative(&self, name: &str) -> Result<String, String> {
        let root = self.source.as_ref().and_then(|(repo, _)| repo.root().to_str());
        let below_root = root.and_then(|root| name.strip_prefix(root)?.strip_prefix('/'));
        let inside = below_root.unwrap_or(name);
        let outside = || format!("{name} is outside the repository. Give a path from its top.");
        if inside.len() > 1 && inside.starts_with('/') {
            return Err(outside());
        }
        Ok(RepoPath::normalised(inside).ok_or_else(outside)?.to_string())
    }

    /// The files at or under `scope`, which is a result of [`Self::relative`].
    pub(super) fn paths(&self, scope: &str) -> Result<Vec<RepoPath>, String> {
        let mut paths = self.snapshot()?.paths().map_err(|error| error.to_string())?.to_vec();
        self.draft.iter().for_each(|draft| draft.amend_listing(&mut paths));
        paths.retain(|path| {
            let rest = path.as_bytes().strip_prefix(scope.as_bytes());
            rest.is_some_and(|rest| scope.is_empty() || matches!(rest, [] | [b'/', ..]))
                && !is_key_file(path)
        });
        Ok(paths)
    }

    /// Not masked, so not for a model's eyes.
    pub(super) fn bytes(&self, path: &RepoPath) -> Result<Vec<u8>, String> {
        if is_key_file(path) {
            return Err(format!("{path} is a key file, which cannot be read."));
        }
        if let Some(edit) = self.draft.as_ref().and_then(|draft| draft.get(path)) {
            return edit.after.ok_or_else(|| format!("You have deleted {path}."));
        }
        self.snapshot()?.read(path).map_err(|error| {
            format!("{error}. Use glob to find a file; links and ignored files cannot be read.")
        })
    }

    /// Whole files are masked, since a secret that spans lines is not recognised from a part.
    pub(super) fn masked(&self, bytes: &[u8]) -> String {
        self.masker.mask(bytes.to_str_lossy().trim_start_matches('\u{feff}')).into_owned()
    }

    fn snapshot(&self) -> Result<&Snapshot, String> {
        let list = || {
            let (repo, revision) = self.source.as_ref().ok_or("There is no repository to read.")?;
            repo.snapshot(revision).map_err(|error| error.to_string())
        };
        self.snapshot.get_or_init(list).as_ref().map_err(String::clone)
    }
}
