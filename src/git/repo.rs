//! Finds the repository as git would, and runs the `git` program in it.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, atomic::AtomicBool},
    thread,
};

use bstr::ByteSlice;
use gix::{ThreadSafeRepository, discover::upwards, open::Options};

use super::{
    error::{Context, GitError, Result},
    parallel::Pool,
};
use crate::{config::Env, process};

/// The variables that name one repository, and so must not reach a submodule.
const LOCATION_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// gix would keep up to 96 MiB of delta bases for each thread.
const SMALL_CACHES: [&str; 1] = ["core.deltaBaseCacheLimit=2m"];

/// A repository with a working tree. Clones are cheap and share open packs.
#[derive(Clone)]
pub struct Repo(Arc<Shared>);

pub struct Shared {
    gix: ThreadSafeRepository,
    root: PathBuf,
    pub(super) env: Env,
    /// Where the user is, from the top of the working tree.
    pub(super) start: PathBuf,
    pub(super) index_path: PathBuf,
    pub(super) databases: Pool<gix::OdbHandle>,
    /// Set once a partial clone's remote has failed us, so that it is not asked for every file.
    pub(super) offline: AtomicBool,
}

impl Repo {
    /// The repository around `env.cwd`, or the one that `GIT_DIR` names.
    pub fn discover(env: &Env) -> Result<Self> {
        Self::discover_from(env, None)
    }

    /// Paths are taken from `start`, if it is given, and not from `env.cwd`.
    pub(super) fn discover_from(env: &Env, start: Option<PathBuf>) -> Result<Self> {
        let named = |variable| env.var(variable).map(|path| env.cwd.join(path));
        let (mut repo, work_tree) = match named("GIT_DIR") {
            Some(git_dir) => open_named(git_dir, env)?,
            None => open_enclosing(env)?,
        };
        let Some(root) = named("GIT_WORK_TREE").or(work_tree) else {
            return Err(GitError::Bare(repo.git_dir().into()));
        };
        let root = dunce::canonicalize(&root).doing(format_args!("open {}", root.display()))?;
        repo.work_tree = Some(root.clone());
        let index_path = match env.var("GIT_INDEX_FILE") {
            Some(path) => root.join(path),
            None => repo.git_dir().join("index"),
        };
        let inside =
            || Some(dunce::canonicalize(&env.cwd).ok()?.strip_prefix(&root).ok()?.to_owned());
        Ok(Self(Arc::new(Shared {
            start: start.or_else(inside).unwrap_or_default(),
            gix: repo,
            root,
            env: env.clone(),
            index_path,
            databases: Pool::default(),
            offline: AtomicBool::new(false),
        })))
    }

    /// The top of the working tree, with no link in its path.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub(super) fn shared(&self) -> &Shared {
        &self.0
    }

    /// A handle for this thread.
    pub(super) fn gix(&self) -> gix::Repository {
        self.0.gix.to_thread_local()
    }

    /// The repository whose working tree is exactly `folder`.
    pub(super) fn nested(&self, folder: &Path) -> Option<Self> {
        folder.join(".git").exists().then_some(())?;
        Self::discover(&elsewhere(&self.0.env, folder)).ok().filter(|repo| repo.root() == folder)
    }

    /// The `git` program, at the top of the working tree.
    pub(super) fn git(&self, args: &[&str]) -> Command {
        let mut command = process::command("git", &self.0.env);
        command.current_dir(self.root()).args(args).env("GIT_TERMINAL_PROMPT", "0");
        // These may be relative to another folder. When unset they stay so, because naming a
        // repository turns off git's check of who owns it.
        if LOCATION_VARIABLES.iter().any(|name| self.0.env.var(name).is_some()) {
            let paths = [self.0.gix.git_dir(), self.root(), &self.0.index_path];
            command.envs(LOCATION_VARIABLES.into_iter().zip(paths));
        }
        command
    }
}

/// `env` in another repository.
pub(super) fn elsewhere(env: &Env, folder: &Path) -> Env {
    let vars = env.vars().filter(|(name, _)| !LOCATION_VARIABLES.contains(name));
    Env::new(folder.into(), vars.map(|(name, value)| (name.to_owned(), value.to_owned())))
}

/// Runs `command` on `input` and returns what it printed; a failure carries git's own words.
pub(super) fn run(command: &mut Command, input: &[u8], action: &str) -> Result<Vec<u8>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().doing(format_args!("run git to {action}"))?;
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // If git stops reading early, its exit status says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().doing(action)
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(GitError::failed(action, complaint(&output.stderr.to_str_lossy())))
}

/// Git's message on one line. The cause can follow a warning or run over several lines; what
/// comes after a blank line is advice.
pub(super) fn complaint(stderr: &str) -> String {
    let lines: Vec<_> = (stderr.trim().lines().map(str::trim))
        .take_while(|line| !line.is_empty())
        .map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: "))
        .collect();
    if lines.is_empty() { "git failed".to_owned() } else { lines.join(" ") }
}

/// Options under which gix leaves the location variables to us.
fn options(base: &Options) -> Options {
    base.clone_without_trust().lossy_config(true).config_overrides(SMALL_CACHES)
}

fn open_named(git_dir: PathBuf, env: &Env) -> Result<(ThreadSafeRepository, Option<PathBuf>)> {
    if gix::discover::is_git(&git_dir).is_err() {
        return Err(GitError::NotARepository(git_dir));
    }
    let repo = gix::open_opts(git_dir, options(&Options::default()).open_path_as_is(true));
    let repo = repo.doing("open the repository")?;
    let config = repo.config_snapshot();
    let work_tree = match repo.workdir() {
        Some(configured) if config.string("core.worktree").is_some() => Some(configured.into()),
        None if config.boolean("core.bare") == Some(true) => None,
        _ => Some(env.cwd.clone()),
    };
    Ok((repo.into_sync(), work_tree))
}

fn open_enclosing(env: &Env) -> Result<(ThreadSafeRepository, Option<PathBuf>)> {
    let ceilings = env.var("GIT_CEILING_DIRECTORIES").into_iter().flat_map(std::env::split_paths);
    let ceilings: Vec<PathBuf> = ceilings.collect();
    let search = || upwards::Options {
        ceiling_dirs: ceilings.clone(),
        match_ceiling_dir_or_error: false,
        cross_fs: env.var("GIT_DISCOVERY_ACROSS_FILESYSTEM").is_some(),
        ..Default::default()
    };
    match ThreadSafeRepository::discover_opts(&env.cwd, search(), |base, _| options(&base)) {
        Ok(repo) => {
            let work_tree = repo.work_tree.clone();
            Ok((repo, work_tree))
        }
        Err(_) if gix::discover::upwards_opts(&env.cwd, search()).is_err() => {
            Err(GitError::NotARepository(env.cwd.clone()))
        }
        Err(cause) => Err(GitError::failed("open the repository", cause)),
    }
}
