//! The part of GitHub's REST API that Gitea has taken over, so that both clients can use it.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::{
    Listing, Note, Proposal, Result,
    api::{Api, Sent, Tolerate, encoded},
    shared::{self, NOBODY},
};
use crate::model::{Check, CheckState, ForgeKind, NoteId, Pull, PullState, Reaction, Tip};

/// Those that Gitea knows unless it is told others.
const DRAFT_PREFIXES: [&str; 2] = ["WIP:", "[WIP]"];
const LABEL_COLOR: &str = "ededed";

pub struct Hub {
    pub api: Api,
    /// `/repos/OWNER/NAME`.
    pub repo: String,
    account: OnceCell<Option<String>>,
}

#[derive(Deserialize)]
pub struct User {
    login: Option<String>,
}

/// What comments of every kind have.
#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default)]
    pub node_id: String,
    pub user: Option<User>,
    pub body: Option<String>,
    html_url: Option<String>,
    /// A pending review has no date.
    #[serde(alias = "submitted_at")]
    created_at: Option<Timestamp>,
    reactions: Option<Count>,
}

#[derive(Deserialize)]
pub struct Given {
    pub id: Option<u64>,
    pub content: String,
    pub user: Option<User>,
}

#[derive(Deserialize)]
pub struct Label {
    #[serde(default)]
    pub id: u64,
    pub name: String,
}

#[derive(Deserialize)]
pub struct Created {
    pub id: u64,
    #[serde(default)]
    pub node_id: String,
}

#[derive(Deserialize)]
struct Count {
    total_count: u64,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    user: Option<User>,
    state: String,
    merged_at: Option<String>,
    draft: Option<bool>,
    base: Branch,
    head: Branch,
    merge_base: Option<String>,
    labels: Option<Vec<Label>>,
    requested_reviewers: Option<Vec<Option<User>>>,
    updated_at: Timestamp,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(rename = "ref")]
    name: String,
    label: Option<String>,
    sha: String,
    /// None once a fork is deleted.
    repo: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
    #[serde(default)]
    default_branch: String,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    #[serde(alias = "status")]
    state: String,
    target_url: Option<String>,
}

pub fn login(user: &Option<User>) -> &str {
    user.as_ref().and_then(|user| user.login.as_deref()).unwrap_or(NOBODY)
}

impl Comment {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn has_reactions(&self) -> bool {
        self.reactions.as_ref().is_some_and(|count| count.total_count > 0)
    }

    pub fn note(&self, id: NoteId, you: Option<&str>) -> Note {
        let author = login(&self.user);
        let has_none = self.reactions.is_some() && !self.has_reactions();
        Note {
            id,
            author: author.into(),
            is_yours: you == Some(author),
            body: self.text().into(),
            url: self.html_url.clone().filter(|url| !url.is_empty()),
            created: self.created_at.unwrap_or_default(),
            reactions: has_none.then(Vec::new),
        }
    }
}

impl Hub {
    pub fn new(api: Api) -> Self {
        let path = Vec::from_iter(api.repository.path.split('/').map(encoded)).join("/");
        Self { api, repo: format!("/repos/{path}"), account: OnceCell::new() }
    }

    pub fn pull_route(&self, number: u64) -> String {
        format!("{}/pulls/{number}", self.repo)
    }

    pub fn issue_route(&self, number: u64) -> String {
        format!("{}/issues/{number}", self.repo)
    }

    pub async fn account(&self) -> Sent<Option<String>> {
        if !self.api.has_token() {
            return Ok(None);
        }
        let ask = || async {
            let login = self.api.get("/user").await.map(|user: User| user.login);
            // A token of a GitHub App or workflow is no user's. On Gitea a scope is missing, and
            // without a name we would not know our own comments.
            if self.is_gitea() { login } else { login.tolerate(403) }
        };
        self.account.get_or_try_init(ask).await.cloned()
    }

    pub async fn default_branch(&self) -> Result<String> {
        Ok(self.api.get::<Repository>(&self.repo).await?.default_branch)
    }

    pub async fn pull(&self, number: u64) -> Result<Pull> {
        let read = self.api.get(&self.pull_route(number)).await;
        Ok(self.shaped(read.map_err(|fault| self.api.about_pull(number, fault))?))
    }

    pub async fn pulls(&self, listing: &Listing) -> Result<Vec<Pull>> {
        let order = if self.is_gitea() { "recentupdate" } else { "updated&direction=desc" };
        let route = |state: &str| format!("{}/pulls?state={state}&sort={order}", self.repo);
        let found: Vec<PullRequest> = match listing {
            Listing::Open => self.api.list(&route("open")).await?,
            Listing::ChangedSince(since) => {
                self.api
                    .list_while(&route("all"), |it: &PullRequest| it.updated_at >= *since)
                    .await?
            }
            Listing::From(branch) => {
                // GitHub can filter by branch only within one owner, and a fork's is not known.
                let mut found = Vec::<PullRequest>::new();
                if !self.is_gitea() {
                    let head = encoded(&format!("{}:{branch}", owner(&self.api.repository.path)));
                    found = self.api.list(&format!("{}&head={head}", route("open"))).await?;
                }
                if found.is_empty() {
                    found = self.api.list(&route("open")).await?;
                }
                found.retain(|it| it.head.name == *branch);
                found
            }
        };
        Ok(found.into_iter().map(|it| self.shaped(it)).collect())
    }

    /// The combined state is not used: it says `pending` when there are no statuses.
    pub async fn statuses(&self, commit: &str) -> Sent<Vec<Check>> {
        let route = format!("{}/commits/{}/status", self.repo, encoded(commit));
        let statuses: Vec<Status> = self.api.list_in(&route, "statuses").await?;
        let check = |status: Status| Check {
            name: status.context,
            state: match status.state.as_str() {
                "success" => CheckState::Passed,
                "pending" => CheckState::Running,
                "skipped" => CheckState::Skipped,
                _ => CheckState::Failed,
            },
            // Gitea's own jobs have a path only.
            url: status.target_url.filter(|url| !url.is_empty()).map(|url| {
                let server = reqwest::Url::parse(&self.api.repository.server);
                server.and_then(|server| server.join(&url)).map_or(url, String::from)
            }),
        };
        Ok(statuses.into_iter().map(check).collect())
    }

    pub async fn comment(&self, number: u64, body: &str) -> Result<u64> {
        let route = format!("{}/comments", self.issue_route(number));
        let made = self.api.ask::<Created>(Method::POST, &route, json!({ "body": body })).await;
        Ok(made.map_err(|fault| self.api.about_pull(number, fault))?.id)
    }

    /// `comment` is the route of a comment.
    pub async fn given(&self, comment: &str) -> Sent<Vec<Given>> {
        self.api.list(&format!("{comment}/reactions")).await
    }

    pub async fn reactions(&self, comment: &str) -> Result<Vec<Reaction>> {
        let given = self.given(comment).await?.into_iter();
        Ok(shared::reactions(given.map(|it| (it.content, login(&it.user).to_owned()))))
    }

    /// Gitea drops a label that the repository lacks, and says so only by leaving it out.
    pub async fn add_labels(&self, number: u64, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let route = format!("{}/labels", self.issue_route(number));
        let now: Vec<Label> =
            self.api.ask(Method::POST, &route, json!({ "labels": names })).await?;
        let is_missing =
            |name: &&String| !now.iter().any(|it| it.name.to_lowercase() == name.to_lowercase());
        let missing = Vec::from_iter(names.iter().filter(is_missing));
        for name in &missing {
            let label = json!({ "name": name, "color": LABEL_COLOR });
            self.api.write(Method::POST, &format!("{}/labels", self.repo), label).await?;
        }
        if !missing.is_empty() {
            self.api.write(Method::POST, &route, json!({ "labels": missing })).await?;
        }
        Ok(())
    }

    pub async fn create(&self, proposal: &Proposal) -> Result<Pull> {
        let Proposal { title, body, head, fork, base, is_draft } = proposal;
        let head = fork.as_ref().map_or(head.clone(), |fork| format!("{}:{head}", owner(fork)));
        let mut request = json!({ "title": title, "body": body, "head": head, "base": base });
        if !self.is_gitea() {
            request["draft"] = json!(is_draft);
        } else if *is_draft {
            request["title"] = json!(format!("WIP: {title}"));
        }
        Ok(self.shaped(self.api.ask(Method::POST, &format!("{}/pulls", self.repo), request).await?))
    }

    pub async fn update(&self, number: u64, fields: Value) -> Result<()> {
        let sent = self.api.write(Method::PATCH, &self.pull_route(number), fields).await;
        sent.map_err(|fault| self.api.about_pull(number, fault))
    }

    fn is_gitea(&self) -> bool {
        self.api.repository.kind == ForgeKind::Gitea
    }

    fn shaped(&self, it: PullRequest) -> Pull {
        let is_draft = it.draft.unwrap_or_default();
        let prefixes: &[&str] = if is_draft && self.is_gitea() { &DRAFT_PREFIXES } else { &[] };
        let name = |branch: &Branch| branch.repo.as_ref().map(|repo| repo.full_name.clone());
        let fork = name(&it.head).unwrap_or_else(|| format!("{NOBODY}/deleted"));
        // Once the branch is deleted, Gitea keeps its name only as the label.
        let branch = it.head.label.clone().filter(|_| it.head.name.starts_with("refs/pull/"));
        let reviewers = it.requested_reviewers.iter().flatten().filter(|user| user.is_some());
        Pull {
            repository: self.api.repository.clone(),
            number: it.number,
            url: it.html_url,
            title: shared::undrafted(&it.title, prefixes).into(),
            description: it.body.unwrap_or_default(),
            author: login(&it.user).into(),
            state: match it.state.as_str() {
                "open" => PullState::Open,
                _ if it.merged_at.is_some() => PullState::Merged,
                _ => PullState::Closed,
            },
            is_draft,
            fork: Some(fork).filter(|fork| name(&it.base).is_some_and(|base| base != *fork)),
            base: Tip { branch: it.base.name, commit: it.base.sha },
            head: Tip { branch: branch.unwrap_or(it.head.name), commit: it.head.sha },
            merge_base: it.merge_base.filter(|commit| !commit.is_empty()),
            labels: it.labels.into_iter().flatten().map(|label| label.name).collect(),
            reviewers: reviewers.map(|user| login(user).into()).collect(),
            updated: it.updated_at,
        }
    }
}

fn owner(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}
