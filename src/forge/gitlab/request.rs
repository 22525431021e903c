//! A merge request itself: its state, its checks, its diffs and its merge.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{GitLab, Project, User};
use crate::{
    forge::{
        FilePatch, ForgeError, MergeMethod, Result,
        api::{POLLS, Sent, before_poll, encoded},
        shared::{self, NOBODY},
    },
    model::{Check, CheckState, Locked, Pull, PullState, Tip},
};

const DRAFT_PREFIXES: [&str; 5] = ["Draft:", "[Draft]", "(Draft)", "WIP:", "[WIP]"];
/// Some servers fail on longer pages of diffs.
const DIFFS_PER_PAGE: usize = 20;
const UNSETTLED: [&str; 4] = ["checking", "unchecked", "preparing", "approvals_syncing"];
const OBSTACLES: [(&str, &str); 9] = [
    ("conflict", "it has conflicts; resolve them"),
    ("need_rebase", "it needs a rebase"),
    ("draft_status", "it is a draft; mark it ready"),
    ("not_approved", "it lacks an approval"),
    ("requested_changes", "a reviewer has requested changes"),
    ("discussions_not_resolved", "it has threads to resolve"),
    ("ci_still_running", "its pipeline is still running"),
    ("ci_must_pass", "its pipeline must pass"),
    ("not_open", "it is not open"),
];

#[derive(Deserialize)]
pub struct MergeRequest {
    iid: u64,
    project_id: u64,
    /// None once a fork is deleted.
    source_project_id: Option<u64>,
    web_url: String,
    title: String,
    description: Option<String>,
    author: Option<User>,
    state: String,
    draft: Option<bool>,
    work_in_progress: Option<bool>,
    source_branch: String,
    target_branch: String,
    pub sha: Option<String>,
    diff_refs: Option<DiffRefs>,
    #[serde(default)]
    labels: Vec<String>,
    pub reviewers: Option<Vec<User>>,
    updated_at: Timestamp,
    head_pipeline: Option<Pipeline>,
    detailed_merge_status: Option<String>,
}

/// The diff of a merge request after one push.
#[derive(Deserialize)]
pub struct Version {
    id: u64,
    pub base_commit_sha: Option<String>,
    pub start_commit_sha: Option<String>,
    head_commit_sha: Option<String>,
    #[serde(default)]
    diffs: Vec<FileDiff>,
}

#[derive(Default, Deserialize)]
struct DiffRefs {
    base_sha: Option<String>,
    start_sha: Option<String>,
    head_sha: Option<String>,
}

#[derive(Deserialize)]
struct FileDiff {
    old_path: String,
    new_path: String,
    diff: Option<String>,
}

#[derive(Deserialize)]
struct Pipeline {
    sha: Option<String>,
    #[serde(rename = "ref")]
    name: Option<String>,
    status: String,
    web_url: Option<String>,
}

#[derive(Deserialize)]
struct Job {
    name: String,
    status: String,
    allow_failure: Option<bool>,
    target_url: Option<String>,
}

impl MergeRequest {
    pub fn is_being_prepared(&self) -> bool {
        self.state == "opened" && self.diff_refs.as_ref().is_none_or(|refs| refs.head_sha.is_none())
    }

    fn fork(&self) -> Option<u64> {
        self.source_project_id.filter(|source| *source != self.project_id)
    }
}

impl GitLab {
    pub(super) async fn request(&self, number: u64) -> Sent<MergeRequest> {
        self.api.get(&self.route(number)).await
    }

    /// A merge request gives only the number of its fork, which must do if that is private.
    pub(super) async fn with_fork(&self, request: MergeRequest) -> Pull {
        let unknown = request.fork().filter(|id| !self.forks.locked().contains_key(id));
        if let Some(id) = unknown
            && let Ok(fork) = self.api.get::<Project>(&format!("/projects/{id}")).await
        {
            self.forks.locked().insert(id, fork.path_with_namespace);
        }
        self.shaped(request)
    }

    pub(super) fn shaped(&self, it: MergeRequest) -> Pull {
        self.id.get_or_init(|| it.project_id);
        let fork =
            it.fork().map(|id| self.forks.locked().get(&id).cloned().unwrap_or(id.to_string()));
        let is_draft = it.draft.or(it.work_in_progress).unwrap_or_default();
        let refs = it.diff_refs.unwrap_or_default();
        let head = it.sha.or(refs.head_sha.clone()).unwrap_or_default();
        self.heads.locked().insert(head.clone(), it.iid);
        Pull {
            repository: self.api.repository.clone(),
            number: it.iid,
            url: it.web_url,
            title: shared::undrafted(&it.title, if is_draft { &DRAFT_PREFIXES } else { &[] })
                .into(),
            description: it.description.unwrap_or_default(),
            author: it.author.map_or(NOBODY.into(), |user| user.username),
            state: match it.state.as_str() {
                "merged" => PullState::Merged,
                "closed" => PullState::Closed,
                _ => PullState::Open,
            },
            is_draft,
            // For a moment after a push, the diff is still that of the head before.
            merge_base: refs.base_sha.filter(|_| refs.head_sha.as_ref() == Some(&head)),
            base: Tip { branch: it.target_branch, commit: refs.start_sha.unwrap_or_default() },
            head: Tip { branch: it.source_branch, commit: head },
            fork: fork.or(it.source_project_id.is_none().then(|| format!("{NOBODY}/deleted"))),
            labels: it.labels,
            reviewers: it.reviewers.into_iter().flatten().map(|user| user.username).collect(),
            updated: it.updated_at,
        }
    }

    /// The jobs of a merged-results pipeline belong to a synthetic commit, and those of a fork to
    /// another project. Only the merge request knows of such a pipeline.
    pub(super) async fn read_checks(&self, commit: &str) -> Sent<Vec<Check>> {
        let number = self.heads.locked().get(commit).copied();
        let request = async {
            match number {
                Some(number) => self.request(number).await.map(Some),
                None => Ok(None),
            }
        };
        let route = format!("{}/repository/commits/{}/statuses", self.project(), encoded(commit));
        let (jobs, request) = tokio::try_join!(self.api.list::<Job>(&route), request)?;
        let mut checks = Vec::from_iter(jobs.into_iter().map(|job| Check {
            name: job.name,
            state: check_state(&job.status, job.allow_failure.unwrap_or_default()),
            url: job.target_url,
        }));
        let request = request.filter(|request| request.sha.as_deref() == Some(commit));
        if let Some(pipeline) = request.and_then(|request| request.head_pipeline) {
            let is_merged =
                pipeline.name.is_some_and(|it| it.starts_with("refs/") && !it.ends_with("/head"));
            let state = check_state(&pipeline.status, false);
            if (is_merged || pipeline.sha.as_deref() == Some(commit))
                && checks.iter().all(|check| check.state < state)
            {
                checks.push(Check { name: "pipeline".into(), state, url: pipeline.web_url });
            }
        }
        Ok(checks)
    }

    /// The version at `head`, and whether it is the latest.
    pub(super) async fn version(&self, pull: &Pull, head: &str) -> Result<(Version, bool)> {
        let versions: Vec<Version> =
            self.api.list(&format!("{}/versions", self.route(pull.number))).await?;
        let found = versions
            .into_iter()
            .enumerate()
            .find(|(_, it)| it.head_commit_sha.as_deref() == Some(head));
        found.map(|(at, version)| (version, at == 0)).ok_or_else(|| {
            ForgeError::HeadMoved(format!(
                "GitLab has no diff of {} at the reviewed commit: refresh and try again",
                pull.reference()
            ))
        })
    }

    pub(super) async fn read_patches(&self, pull: &Pull) -> Result<Vec<FilePatch>> {
        let route = self.route(pull.number);
        let mut diffs: Vec<FileDiff> =
            self.api.list_by(&format!("{route}/diffs"), DIFFS_PER_PAGE).await?;
        // Asked afterwards, so that a push between two pages is noticed.
        let (version, is_latest) = self.version(pull, &pull.head.commit).await?;
        if !is_latest {
            diffs =
                self.api.get::<Version>(&format!("{route}/versions/{}", version.id)).await?.diffs;
        }
        let patch = |file: FileDiff| FilePatch {
            path: file.new_path.as_str().into(),
            old_path: file.old_path.as_str().into(),
            hunks: file.diff.filter(|diff| diff.starts_with("@@")),
        };
        Ok(diffs.into_iter().map(patch).collect())
    }

    pub(super) async fn merge_at(
        &self,
        pull: &Pull,
        head: &str,
        method: MergeMethod,
    ) -> Result<()> {
        if method == MergeMethod::Rebase
            && self.read_project().await?.merge_method.is_none_or(|it| it == "merge")
        {
            return Err(ForgeError::Unsupported(
                "on GitLab the project's settings choose a rebase, and this one's do not: merge or squash".into(),
            ));
        }
        let route = format!("{}/merge", self.write_route(pull.number).await?);
        let mut round = 0;
        loop {
            let request = json!({ "sha": head, "squash": method == MergeMethod::Squash });
            let Err(fault) = self.api.write(Method::PUT, &route, request).await else {
                return Ok(());
            };
            let now = match fault.status {
                409 => return Err(shared::head_moved(pull, "merged")),
                // With a token that it refuses, this read fails too.
                401 | 405 | 406 | 422 => self.request(pull.number).await?,
                _ => return Err(fault.into()),
            };
            let status = now.detailed_merge_status.unwrap_or_default();
            if fault.status == 401 {
                return Err(ForgeError::Denied(format!(
                    "your role does not allow merging {}: ask a maintainer",
                    pull.reference()
                )));
            } else if now.sha.is_some_and(|sha| sha != head) {
                return Err(shared::head_moved(pull, "merged"));
            }
            // It may have finished checking between the two requests.
            let may_pass =
                UNSETTLED.contains(&status.as_str()) || status == "mergeable" && round == 0;
            if !may_pass || round == POLLS {
                let known = OBSTACLES.iter().find(|(name, _)| *name == status);
                let unknown =
                    || self.api.quote(&format!("{} {}", fault.said, status.replace('_', " ")));
                return Err(shared::cannot_merge(
                    pull,
                    &known.map_or_else(unknown, |it| it.1.into()),
                ));
            }
            before_poll(round).await;
            round += 1;
        }
    }
}

fn check_state(status: &str, may_fail: bool) -> CheckState {
    match status {
        "success" => CheckState::Passed,
        "skipped" => CheckState::Skipped,
        "failed" | "canceled" | "manual" if may_fail => CheckState::Skipped,
        "failed" | "canceled" | "canceling" => CheckState::Failed,
        _ => CheckState::Running,
    }
}
