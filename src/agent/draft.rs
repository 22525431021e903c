//! An agent's edits, held in memory until its work is approved.

use std::{
    collections::BTreeMap,
    path::Path,
    process::Stdio,
    sync::{Arc, Mutex, MutexGuard},
};

use super::{
    Workspace,
    sight::{Excerpt, Seen, Sights},
};
use crate::{
    config::{Env, PROJECT_DIRS, PROJECT_FILES},
    model::{FileEdit, Locked, RepoPath, secrets::is_key_file},
    process, worktree,
};

/// Says why a file may not be changed.
pub(super) type Fence = Arc<dyn Fn(&RepoPath) -> Result<(), String> + Send + Sync>;

/// Errors are sentences for the model.
pub(super) struct Draft {
    /// Its folder is the top of the working tree.
    env: Env,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    edits: BTreeMap<RepoPath, FileEdit>,
    /// The edits that each conversation starts from.
    inherited: BTreeMap<RepoPath, FileEdit>,
    fence: Option<Fence>,
    sights: Sights,
    /// The files and folders of revdeck's own that the job is about.
    unlocked: Vec<RepoPath>,
}

impl Draft {
    pub fn new(root: &Path, env: &Env) -> Self {
        let mut env = env.clone();
        env.cwd = root.to_owned();
        Self { env, state: Mutex::default() }
    }

    /// A draft that starts from this one as it is now.
    pub fn fork(&self) -> Self {
        let state = State { inherited: self.state().edits.clone(), ..State::default() };
        Self { env: self.env.clone(), state: state.into() }
    }

    /// Takes the edits of a fork, which include this draft's own.
    pub fn absorb(&self, fork: &Self) {
        let edits = fork.state().edits.clone();
        self.state().edits = edits;
    }

    pub fn confine(&self, fence: Fence) {
        self.state().fence = Some(fence);
    }

    pub fn edits(&self) -> Vec<FileEdit> {
        self.state().edits.values().filter(|edit| edit.before != edit.after).cloned().collect()
    }

    pub fn get(&self, path: &RepoPath) -> Option<FileEdit> {
        self.state().edits.get(path).cloned()
    }

    /// `is_known` if the model can tell the whole text that the edit leaves.
    pub fn put(&self, edit: FileEdit, is_known: bool) {
        let mut state = self.state();
        if let Some(after) = edit.after.as_ref().filter(|_| is_known) {
            state.sights.know(edit.path.clone(), after);
        }
        state.edits.insert(edit.path.clone(), edit);
    }

    /// Before each conversation.
    pub fn restart(&self) {
        let mut state = self.state();
        state.edits = state.inherited.clone();
        state.sights.restart();
    }

    /// Before each request to the model.
    pub fn begin_turn(&self) {
        self.state().sights.send();
    }

    pub fn note_showing(&self, excerpt: Excerpt) {
        self.state().sights.add(excerpt);
    }

    /// How much the model has seen of the file as `edit` leaves it.
    pub fn seen(&self, edit: &FileEdit) -> Seen {
        match edit.after.as_deref() {
            None | Some([]) => Seen::Wholly,
            Some(bytes) => self.state().sights.of(&edit.path, bytes),
        }
    }

    pub fn unlock(&self, path: &RepoPath) {
        self.state().unlocked.extend(is_revdecks_own(path).then(|| path.clone()));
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
        let fence = self.state().fence.clone();
        fence.map_or(Ok(()), |fence| fence(&path))?;
        if let Some(edit) = self.get(&path) {
            return Ok(edit);
        } else if is_key_file(&path) {
            return Err(format!("{path} is a key file, which cannot be changed."));
        }
        let holds = |named: &RepoPath| path.to_path().starts_with(named.to_path());
        if is_revdecks_own(&path) && !self.state().unlocked.iter().any(holds) {
            return Err(format!("{path} sets up revdeck itself, so it is left to the user."));
        }
        let root = &self.env.cwd;
        let before = worktree::read(root, &path).map_err(|error| format!("{error}."))?;
        match &before {
            None if self.state().sights.of(&path, b"") != Seen::Never => {
                return Err(format!("{path} was deleted after you read it, so it is left alone."));
            }
            None => self.check_new(&path)?,
            Some(bytes) if workspace.bytes(&path).as_ref() != Ok(bytes) => {
                return Err(format!("{path} is ignored or hidden from git, so it is left alone."));
            }
            Some(bytes) => {
                if self.state().sights.of(&path, bytes) == Seen::OtherVersion {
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
        self.state.locked()
    }
}

/// Settings, agents, workflows and review instructions, which judge an agent's work. In any letter
/// case, since a file system may ignore it.
fn is_revdecks_own(path: &RepoPath) -> bool {
    let path = path.to_text().to_lowercase();
    PROJECT_FILES.contains(&&*path) || path.split('/').any(|name| PROJECT_DIRS.contains(&name))
}
