//! The pull request that a CI job runs for.

use std::fs;

use serde_json::Value;

use super::{
    ForgeError, Result,
    site::{Site, Sites, is_gitea_job},
};
use crate::{
    config::{Env, decode},
    model::{ForgeKind, Hosted, visible_line},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipeline {
    pub repository: Hosted,
    pub number: u64,
    /// The head that the job was started for, never the synthetic merge.
    pub head: Option<String>,
    pub job_url: Option<String>,
}

/// None outside CI, and in a job that is not for a pull request.
pub fn pipeline(env: &Env) -> Result<Option<Pipeline>> {
    find(&Sites::of_variables(env)?, env)
}

pub(super) fn find(sites: &Sites, env: &Env) -> Result<Option<Pipeline>> {
    let owned = |name| env.var(name).map(str::to_owned);
    let named = |cure: &str| {
        let missing = format!("this job does not say which repository it is for: set {cure}");
        repository(sites, env)?.ok_or(ForgeError::NotFound(missing))
    };
    if let Some(number) = number(env, "CI_MERGE_REQUEST_IID")? {
        // A merged-results pipeline runs on a synthetic commit, and only it names the source.
        let is_plain = env.var("CI_MERGE_REQUEST_EVENT_TYPE").is_none_or(|it| it == "detached");
        let head = owned("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
            .or(owned("CI_COMMIT_SHA").filter(|_| is_plain));
        let repository = named("CI_MERGE_REQUEST_PROJECT_PATH")?;
        return Ok(Some(Pipeline { repository, number, head, job_url: owned("CI_JOB_URL") }));
    }
    let event = event(env)?;
    let commented =
        event["issue"]["number"].as_u64().filter(|_| event["issue"]["pull_request"].is_object());
    let of_event = event["pull_request"]["number"].as_u64().or(commented);
    let Some(number) = number(env, "PR_NUMBER")?.or(of_event) else { return Ok(None) };
    let head = event["pull_request"]["head"]["sha"].as_str().filter(|_| of_event == Some(number));
    let repository = named("GH_REPO")?;
    // Gitea's pages count a repository's runs.
    let run = if is_gitea_job(env) { "GITHUB_RUN_NUMBER" } else { "GITHUB_RUN_ID" };
    let job_url = env.var(run).map(|run| {
        let path = env.var("GITHUB_REPOSITORY").unwrap_or(&repository.path);
        format!("{}/{path}/actions/runs/{run}", repository.server)
    });
    Ok(Some(Pipeline { repository, number, head: head.map(str::to_owned), job_url }))
}

/// The repository that the variables name.
pub(super) fn repository(sites: &Sites, env: &Env) -> Result<Option<Hosted>> {
    // A fork's pipeline runs in the fork, and its merge request is in the target.
    if let Some(path) = env.var("CI_MERGE_REQUEST_PROJECT_PATH").or(env.var("CI_PROJECT_PATH")) {
        return sites.home(ForgeKind::GitLab)?.repository(path).map(Some);
    }
    let path = match env.var("GH_REPO").or(env.var("GITHUB_REPOSITORY")) {
        Some(path) => path.to_owned(),
        None => match event(env)?["repository"]["full_name"].as_str() {
            Some(path) => path.to_owned(),
            None => return Ok(None),
        },
    };
    let kind = if is_gitea_job(env) { ForgeKind::Gitea } else { ForgeKind::GitHub };
    // As for `gh`, a host may come first.
    match path.trim_end_matches('/').rsplitn(3, '/').nth(2) {
        Some(host) => {
            let known = sites.iter().find(|site| site.kind == kind && site.host() == host);
            known.cloned().map_or_else(|| Site::at(kind, host), Ok)?.repository(&path[host.len()..])
        }
        None => sites.home(kind)?.repository(&path),
    }
    .map(Some)
}

fn number(env: &Env, variable: &str) -> Result<Option<u64>> {
    let parse = |text: &str| {
        text.trim_start_matches(['#', '!']).parse().map_err(|_| {
            let text = visible_line(text);
            ForgeError::Refused(format!(
                "{variable} is `{text}`; set it to a pull request's number"
            ))
        })
    };
    env.var(variable).map(parse).transpose()
}

fn event(env: &Env) -> Result<Value> {
    let Some(path) = env.var("GITHUB_EVENT_PATH") else { return Ok(Value::Null) };
    let event =
        fs::read(env.cwd.join(path)).and_then(|it| Ok(serde_json::from_str(&decode(&it).0)?));
    event.map_err(|why| {
        ForgeError::Refused(format!(
            "cannot read the event in {} ({why}); mend or unset GITHUB_EVENT_PATH",
            visible_line(path)
        ))
    })
}
