//! Where a project's configuration is read from.

use std::{io, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{
    Board,
    failure::{Failure, Result},
};
use crate::{
    config::{Config, Disk, Env, FileSource, Project},
    forge,
    git::{GitError, Repo},
    model::{PullName, Revision},
    net, pull,
};

struct NoFiles;

/// The configuration of the project that `env` is in, or of its folder outside a repository.
pub fn load_config(env: &Env) -> Result<Config> {
    match Repo::discover(env) {
        Err(GitError::NotARepository(_)) => config_of(env, None),
        found => config_of(env, Some(&found?)),
    }
}

/// The configuration of a pull request's base commit. Waits for the forge.
pub fn load_pull_config(env: &Env, name: &PullName) -> Result<Config> {
    let (here, cancel) = (Repo::discover(env).ok(), CancellationToken::new());
    let config = forge_config(env, here.as_ref(), &Board::new(drop))?;
    let open = net::runtime()?.block_on(pull::open(&config, here.as_ref(), name, &[], &cancel))?;
    Ok(open.config(env)?)
}

pub(super) fn config_of(env: &Env, repo: Option<&Repo>) -> Result<Config> {
    let root = repo.map_or(env.cwd.as_path(), Repo::root).to_owned();
    let base = repo.map(|repo| pull_request_base(env, repo)).transpose()?.flatten();
    let project = match repo.zip(base) {
        Some((repo, base)) => {
            Project { root, files: Arc::new(repo.snapshot(&base)?), trusted: true }
        }
        None => Project { files: Arc::new(Disk::new(&root)), root, trusted: false },
    };
    Ok(Config::load(env, project)?)
}

/// The configuration that finds a pull request's forge. Its base commit has the last word on the
/// rest, so the checkout, which may be the change itself, cannot keep it from being opened.
pub(super) fn forge_config(env: &Env, repo: Option<&Repo>, board: &Board) -> Result<Config> {
    config_of(env, repo).or_else(|failure| {
        let own = own_config(env)?;
        if !matches!(forge::pipeline(env), Ok(Some(_))) {
            board.warn(format!("the settings of this checkout are ignored: {failure}"));
        }
        Ok(own)
    })
}

/// Without any project's files.
pub(super) fn own_config(env: &Env) -> Result<Config> {
    let project = Project { root: env.cwd.clone(), files: Arc::new(NoFiles), trusted: false };
    Ok(Config::load(env, project)?)
}

/// In the pipeline of a pull request the files on disk are the change under review, which must
/// not set its own rules. So a base that is missing is an error, and never means the disk.
fn pull_request_base(env: &Env, repo: &Repo) -> Result<Option<Revision>> {
    let commit = env.var("CI_MERGE_REQUEST_DIFF_BASE_SHA");
    let branch = env.var("GITHUB_BASE_REF").or(env.var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"));
    let Some(name) = commit.or(branch) else { return Ok(None) };
    // In full, because a tag of the same name would win.
    let refs = branch.into_iter().flat_map(|branch| {
        [format!("refs/remotes/origin/{branch}"), format!("refs/heads/{branch}")]
    });
    let mut names = commit.map(str::to_owned).into_iter().chain(refs);
    match names.find_map(|name| repo.resolve(&name).ok()) {
        Some(base) => Ok(Some(base)),
        None => Err(Failure::new(format!(
            "this pipeline's base, {name}, is not in the clone, and the configuration must come \
             from it; fetch it, with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"
        ))),
    }
}

impl FileSource for NoFiles {
    fn read(&self, _path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn list(&self, _dir: &str) -> Vec<String> {
        Vec::new()
    }
}
