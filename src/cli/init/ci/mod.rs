//! `revdeck init --ci`.

mod source;
mod template;

use std::path::Path;

use serde_yaml::Value;
use source::Source;

use super::create;
use crate::{
    cli::{Failure, output},
    command::init::{CiArgs, CiSystem},
    config::{ConfigError, Env, parse_yaml, read_text},
    engine::load_config,
    forge,
    git::Repo,
    model::ForgeKind,
};

const GITHUB_WORKFLOW: &str = ".github/workflows/revdeck.yml";
const GITLAB_JOBS: &str = ".gitlab/revdeck.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
const USUAL_STAGE: &str = "test";
const DOCKERFILE: &str = "revdeck.Dockerfile";

const GITHUB_STEPS: &str = "
1. Add a model's key, such as ANTHROPIC_API_KEY, as a secret of the repository.
2. If it is public, allow pull_request_target for this workflow in its Actions policies.
3. For outside contributors, make the label safe-to-review, and the environment
   external-pr-review with required reviewers.
4. Put the file on the default branch. The next pull request is reviewed.
";

const GITLAB_STEPS: &str = "
1. Make an access token with the Developer role and the `api` scope.
2. Add it as the CI/CD variable GITLAB_TOKEN, and a model's key, such as ANTHROPIC_API_KEY,
   as another. Mask both, and do not protect them.
3. Commit, push and open a merge request.
";

/// Writes the files that are not there yet, and returns what to tell the user.
pub fn write(env: &Env, args: &CiArgs) -> Result<String, Failure> {
    let repo = Repo::discover(env)?;
    let system = args.ci.flatten().map_or_else(|| system_of(env, &repo), Ok)?;
    let shards = args.shards.unwrap_or(1);
    if system == CiSystem::Docker && shards > 1 {
        return Err(Failure::new(
            "--shards is for a pipeline; any job can run `revdeck review --shard`",
        ));
    }
    let Some(url) = &args.source else {
        return Err(Failure::new(
            "the pipeline builds revdeck from its source: add --source URL, the git repository that you got it from",
        ));
    };
    let source = Source::find(env, url, args.rev.as_deref().unwrap_or("HEAD"))?;
    let (path, text, next) = match system {
        CiSystem::Github => (GITHUB_WORKFLOW, template::github(&source, shards), GITHUB_STEPS),
        CiSystem::Gitlab => {
            (GITLAB_JOBS, template::gitlab(&source, shards, &stage(repo.root())), GITLAB_STEPS)
        }
        CiSystem::Docker => (DOCKERFILE, template::dockerfile(&source), ""),
    };
    if !add(repo.root(), path, &text)? {
        return Ok(format!(
            "{path} exists and is left as it is. Remove it to get a new one, or set its REVDECK_COMMIT to {}.\n",
            source.commit
        ));
    }
    let mut said =
        format!("Wrote {path}, which builds commit {:.12} of {}.\n", source.commit, source.url);
    if system == CiSystem::Gitlab {
        said += &include(repo.root())?;
    }
    Ok(said + next)
}

fn system_of(env: &Env, repo: &Repo) -> Result<CiSystem, Failure> {
    match forge::repository(&load_config(env)?, &repo.remote_urls()).map(|hosted| hosted.kind) {
        Ok(ForgeKind::GitHub) => Ok(CiSystem::Github),
        Ok(ForgeKind::GitLab) => Ok(CiSystem::Gitlab),
        Ok(ForgeKind::Gitea) => Err(Failure::new(
            "there is no workflow for Gitea; `--ci docker` gives an image in which a job can run `revdeck review --post`",
        )),
        Err(_) => {
            Err(Failure::new("no remote says which CI this is: use --ci github, gitlab or docker"))
        }
    }
}

/// GitLab refuses a whole pipeline if one job names a stage that it does not have.
fn stage(root: &Path) -> String {
    let stages = stages(root).unwrap_or_else(|error| {
        output::note(&format!("warning: {error}; check that it has the stage `{USUAL_STAGE}`"));
        Vec::new()
    });
    let has_usual = stages.iter().any(|stage| stage == USUAL_STAGE);
    stages.into_iter().next().filter(|_| !has_usual).unwrap_or(USUAL_STAGE.to_owned())
}

/// Without `.pre` and `.post`, since a pipeline that has jobs only in those does not run.
fn stages(root: &Path) -> Result<Vec<String>, ConfigError> {
    let text = read_text(&root.join(GITLAB_PIPELINE))?.unwrap_or_default();
    let pipeline: Value = parse_yaml(GITLAB_PIPELINE, &text)?;
    let names = pipeline["stages"].as_sequence().into_iter().flatten().filter_map(Value::as_str);
    Ok(names.filter(|name| !name.starts_with('.')).map(str::to_owned).collect())
}

/// A pipeline that exists is the user's to edit.
fn include(root: &Path) -> Result<String, Failure> {
    if add(root, GITLAB_PIPELINE, template::gitlab_pipeline())? {
        return Ok(format!("Wrote {GITLAB_PIPELINE}, which includes it.\n"));
    }
    let text = read_text(&root.join(GITLAB_PIPELINE))?.unwrap_or_default();
    if text
        .lines()
        .any(|line| line.split('#').next().is_some_and(|line| line.contains(GITLAB_JOBS)))
    {
        return Ok(String::new());
    }
    Ok(format!(
        "Add this to {GITLAB_PIPELINE}, or join it with the `include` and `workflow` that are there:\n\n{}",
        template::gitlab_pipeline()
    ))
}

/// False if the file exists.
fn add(root: &Path, path: &str, text: &str) -> Result<bool, Failure> {
    let mut folders =
        Path::new(path).ancestors().skip(1).filter(|folder| folder.file_name().is_some());
    if let Some(link) = folders.find(|folder| root.join(folder).is_symlink()) {
        return Err(Failure::new(format!("{} is a link; make it a folder", link.display())));
    }
    create(&root.join(path), text)
        .map_err(|error| Failure::new(format!("cannot write {path}: {error}")))
}
