//! An agent's edits, held in memory until its work is approved.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    process::Stdio,
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::Workspace;
use crate::{
    config::Env,
    model::{FileEdit, RepoPath, secrets::is_key_file},
    process, worktree,
};

/// Errors are sentences for the model.
pub(super) struct Draft {
    /// Its folder is the top of the working tree.
    env: Env,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    edits: BTreeMap<RepoPath, FileEdit>,
    /// Each file as the agent last read it.
    read: HashMap<RepoPath, blake3::Hash>,
}

impl Draft {
    pub fn new(root: &Path, env: &Env) -> Self {
        let mut env = env.clone();
        env.cwd = root.to_owned();
        Self { env, state: Mutex::default() }
    }

    pub fn edits(&self) -> Vec<FileEdit> {
        self.state().edits.values().filter(|edit| edit.before != edit.after).cloned().collect()
    }

    pub fn get(&self, path: &RepoPath) -> Option<FileEdit> {
        self.state().edits.get(path).cloned()
    }

    pub fn put(&self, edit: FileEdit) {
        self.state().edits.insert(edit.path.clone(), edit);
    }

    pub fn discard(&self) {
        *self.state() = State::default();
    }

    pub fn note_reading(&self, path: &RepoPath, bytes: &[u8]) {
        self.state().read.insert(path.clone(), blake3::hash(bytes));
    }

    /// Adds the created files to sorted `paths`, and takes the deleted ones out.
    pub fn amend_listing(&self, paths: &mut Vec<RepoPath>) {
        for edit in self.state().edits.values() {
            match (paths.binary_search(&edit.path), &edit.after) {
                (Err(at), Some(_)) => paths.insert(at, edit.path.clone()),
                (Ok(at), None) => drop(paths.remove(at)),
                _ => {}
            }
        }
    }

    /// The edit of `path` so far, which at first changes nothing. Only a file that the agent could
    /// read may be changed, and only one that it could then read may be created.
    pub fn open(&self, workspace: &Workspace, path: RepoPath) -> Result<FileEdit, String> {
        if let Some(edit) = self.get(&path) {
            return Ok(edit);
        } else if is_key_file(&path) {
            return Err(format!("{path} is a key file, which cannot be changed."));
        }
        let root = &self.env.cwd;
        let before = worktree::read(root, &path).map_err(|error| format!("{error}."))?;
        match &before {
            None => self.check_new(&path)?,
            Some(bytes) if workspace.bytes(&path).as_ref() != Ok(bytes) => {
                return Err(format!("{path} is ignored or hidden from git, so it is left alone."));
            }
            Some(bytes) => {
                if self.state().read.get(&path).is_some_and(|seen| *seen != blake3::hash(bytes)) {
                    return Err(format!("{path} changed after you read it. Read it again."));
                }
            }
        }
        Ok(FileEdit { mode: worktree::mode(root, &path), after: before.clone(), before, path })
    }

    fn check_new(&self, path: &RepoPath) -> Result<(), String> {
        let nests = |other: &RepoPath| {
            let (ours, theirs) = (path.to_path(), other.to_path());
            ours.starts_with(&theirs) || theirs.starts_with(&ours)
        };
        if let Some(other) = self.state().edits.keys().find(|other| nests(other)) {
            return Err(format!("{path} and {other} cannot both be files."));
        }
        let mut git = process::command("git", &self.env);
        git.args(["check-ignore", "--quiet", &format!("./{path}")]).stdin(Stdio::null());
        match git.output().map_err(|error| format!("Cannot run git: {error}."))?.status.code() {
            Some(1) => Ok(()),
            _ => Err(format!("{path} is ignored or in a submodule, so it cannot be created.")),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
