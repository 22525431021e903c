//! What a CI system tells a job that runs for a pull request.

use std::fs;

use revdeck::model::ForgeKind;
use serde_json::json;

use super::{TestForge, world::PROJECT_ID};
use crate::support::TestRepo;

/// Stands for the synthetic merge, which nothing should review.
const MERGE: &str = "0123456789abcdef0123456789abcdef01234567";

impl TestForge {
    /// Makes `job` a CI job for the pull request at its present head. On GitHub and Gitea the job's
    /// summary goes to `summary.md` in [`TestRepo::outside`].
    pub fn start_job(&self, job: &mut TestRepo, number: u64) {
        let (pull, url, path) = (self.pull(number), &self.url, &self.path);
        let mut vars = vec![("CI", "true".to_owned())];
        if self.kind == ForgeKind::GitLab {
            vars.extend([
                ("GITLAB_CI", "true".into()),
                ("CI_SERVER_URL", url.clone()),
                ("CI_API_V4_URL", format!("{url}/api/v4")),
                ("CI_JOB_URL", format!("{url}/{path}/-/jobs/41")),
                ("CI_PIPELINE_SOURCE", "merge_request_event".into()),
                ("CI_PROJECT_ID", PROJECT_ID.to_string()),
                ("CI_PROJECT_PATH", path.clone()),
                ("CI_COMMIT_SHA", MERGE.into()),
                ("CI_MERGE_REQUEST_IID", number.to_string()),
                ("CI_MERGE_REQUEST_PROJECT_ID", PROJECT_ID.to_string()),
                ("CI_MERGE_REQUEST_PROJECT_PATH", path.clone()),
                ("CI_MERGE_REQUEST_PROJECT_URL", format!("{url}/{path}")),
                ("CI_MERGE_REQUEST_LABELS", pull.labels.join(",")),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", pull.head),
            ]);
        } else {
            let labels = Vec::from_iter(pull.labels.iter().map(|name| json!({ "name": name })));
            let event = json!({
                "action": "synchronize",
                "number": number,
                "repository": { "full_name": path, "html_url": format!("{url}/{path}") },
                "pull_request": {
                    "number": number,
                    "title": pull.title,
                    "labels": labels,
                    "html_url": self.pull_url(number),
                    "head": { "sha": pull.head },
                    "base": { "ref": pull.base_branch, "sha": self.tip(&pull.base_branch) },
                },
            });
            let file = |name: &str, text: String| {
                let file = job.outside().join(name);
                fs::write(&file, text).unwrap();
                file.to_str().unwrap().to_owned()
            };
            vars.extend([
                ("GITHUB_ACTIONS", "true".into()),
                ("GITHUB_SERVER_URL", url.clone()),
                ("GITHUB_REPOSITORY", path.clone()),
                ("GITHUB_RUN_ID", "41".into()),
                ("GITHUB_SHA", MERGE.into()),
                ("GITHUB_EVENT_NAME", "pull_request".into()),
                ("GITHUB_EVENT_PATH", file("event.json", event.to_string())),
                ("GITHUB_STEP_SUMMARY", file("summary.md", String::new())),
                ("GITHUB_OUTPUT", file("output.txt", String::new())),
            ]);
            vars.extend(match self.kind {
                ForgeKind::Gitea => {
                    vec![
                        ("GITEA_ACTIONS", "true".into()),
                        ("GITHUB_API_URL", format!("{url}/api/v1")),
                    ]
                }
                _ => vec![("GITHUB_GRAPHQL_URL", format!("{url}/api/graphql"))],
            });
        }
        for (name, value) in vars {
            job.set_var(name, &value);
        }
    }
}
