//! GitHub and GitHub Enterprise. REST does all that it can, since its pages can be read at once,
//! cost nothing when unchanged and need no token. GraphQL does the rest.

mod conversation;
mod graphql;
pub(super) mod review;

use std::{collections::HashMap, sync::Mutex};

use async_trait::async_trait;
use http::Method;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::OnceCell;

use super::{
    Abilities, Conversation, FilePatch, Forge, ForgeError, GitSource, Listing, MergeMethod,
    Proposal, Result, Submission,
    api::{Api, encoded},
    hub::{Created, Hub, login},
    shared,
};
use crate::model::{Check, CheckState, DiscussionId, Hosted, NoteId, Pull, Reaction};

pub struct GitHub {
    hub: Hub,
    /// The name under which a token that is no user's writes.
    app: OnceCell<String>,
    /// The GraphQL id of each thread that has been read, by its first comment.
    threads: Mutex<HashMap<u64, String>>,
}

/// The three kinds of note are numbered apart. A discussion has the id of its first note.
#[derive(Clone, Copy)]
enum Id<'a> {
    Line(u64),
    General(u64),
    /// With its GraphQL id.
    Review(u64, &'a str),
}

#[derive(Deserialize)]
struct CheckRun {
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    previous_filename: Option<String>,
    patch: Option<String>,
}

#[derive(Deserialize)]
struct Comparison {
    #[serde(default)]
    files: Vec<File>,
}

impl GitHub {
    pub fn new(api: Api) -> Self {
        Self { hub: Hub::new(api), app: OnceCell::new(), threads: Mutex::default() }
    }

    fn route(&self, number: u64, id: Id) -> String {
        match id {
            Id::Line(id) => format!("{}/pulls/comments/{id}", self.hub.repo),
            Id::General(id) => format!("{}/issues/comments/{id}", self.hub.repo),
            Id::Review(id, _) => format!("{}/reviews/{id}", self.hub.pull_route(number)),
        }
    }
}

impl<'a> Id<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let parsed = match Vec::from_iter(text.splitn(3, '/'))[..] {
            ["line", id] => id.parse().ok().map(Self::Line),
            ["general", id] => id.parse().ok().map(Self::General),
            ["review", id, node] => id.parse().ok().map(|id| Self::Review(id, node)),
            _ => None,
        };
        parsed.ok_or_else(|| shared::unknown_id(text))
    }

    fn note(self) -> NoteId {
        NoteId(match self {
            Self::Line(id) => format!("line/{id}"),
            Self::General(id) => format!("general/{id}"),
            Self::Review(id, node) => format!("review/{id}/{node}"),
        })
    }
}

#[async_trait]
impl Forge for GitHub {
    fn repository(&self) -> &Hosted {
        &self.hub.api.repository
    }

    fn abilities(&self) -> Abilities {
        Abilities { ranges: true, file_comments: true, suggestions: true, resolving: true }
    }

    fn git_source(&self) -> GitSource {
        self.hub.api.git_source()
    }

    fn head_ref(&self, number: u64) -> String {
        format!("refs/pull/{number}/head")
    }

    async fn account(&self) -> Result<Option<String>> {
        Ok(self.hub.account().await?)
    }

    async fn default_branch(&self) -> Result<String> {
        self.hub.default_branch().await
    }

    async fn pull(&self, number: u64) -> Result<Pull> {
        self.hub.pull(number).await
    }

    async fn pulls(&self, listing: &Listing) -> Result<Vec<Pull>> {
        self.hub.pulls(listing).await
    }

    async fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        let route = format!("{}/commits/{}/check-runs", self.hub.repo, encoded(commit));
        let runs = self.hub.api.list_in::<CheckRun>(&route, "check_runs");
        let (runs, statuses) = tokio::try_join!(runs, self.hub.statuses(commit))?;
        let check = |run: CheckRun| Check {
            name: run.name,
            state: match run.conclusion.as_deref() {
                None => CheckState::Running,
                Some("success") => CheckState::Passed,
                Some("neutral" | "skipped") => CheckState::Skipped,
                Some(_) => CheckState::Failed,
            },
            url: run.html_url,
        };
        Ok(runs.into_iter().map(check).chain(statuses).collect())
    }

    async fn conversation(&self, number: u64) -> Result<Conversation> {
        self.read_conversation(number).await.map_err(|fault| self.hub.api.about_pull(number, fault))
    }

    async fn reactions(&self, number: u64, note: &NoteId) -> Result<Vec<Reaction>> {
        match Id::parse(&note.0)? {
            // REST has none for a review, and GraphQL is closed without a token.
            Id::Review(..) if !self.hub.api.has_token() => Ok(Vec::new()),
            Id::Review(_, node) => {
                Ok(self.reactions_of(&[node]).await?.remove(node).unwrap_or_default())
            }
            id => self.hub.reactions(&self.route(number, id)).await,
        }
    }

    async fn patches(&self, pull: &Pull) -> Result<Vec<FilePatch>> {
        let Hub { api, repo, .. } = &self.hub;
        let mut files: Vec<File> =
            api.list(&format!("{}/files", self.hub.pull_route(pull.number))).await?;
        // That list is always of the latest head.
        if self.pull(pull.number).await?.head.commit != pull.head.commit {
            let (base, head) = (encoded(&pull.base.commit), encoded(&pull.head.commit));
            files = api.get::<Comparison>(&format!("{repo}/compare/{base}...{head}")).await?.files;
        }
        let patch = |file: File| FilePatch {
            path: file.filename.as_str().into(),
            old_path: file.previous_filename.unwrap_or(file.filename).as_str().into(),
            hunks: file.patch.filter(|patch| !patch.is_empty()),
        };
        Ok(files.into_iter().map(patch).collect())
    }

    async fn submit(&self, pull: &Pull, review: &Submission) -> Result<()> {
        match shared::unsent(self, pull, review).await? {
            Some(rest) => self.send_review(pull, &rest).await,
            None => Ok(()),
        }
    }

    async fn comment(&self, number: u64, body: &str) -> Result<NoteId> {
        Ok(Id::General(self.hub.comment(number, body).await?).note())
    }

    async fn reply(&self, number: u64, discussion: &DiscussionId, body: &str) -> Result<NoteId> {
        let Id::Line(first) = Id::parse(&discussion.0)? else {
            return self.comment(number, body).await;
        };
        let route = format!("{}/comments/{first}/replies", self.hub.pull_route(number));
        let made = self.hub.api.ask::<Created>(Method::POST, &route, json!({ "body": body })).await;
        Ok(Id::Line(made.map_err(review::explained)?.id).note())
    }

    async fn edit(&self, number: u64, note: &NoteId, body: &str) -> Result<()> {
        let id = Id::parse(&note.0)?;
        let method = if matches!(id, Id::Review(..)) { Method::PUT } else { Method::PATCH };
        Ok(self.hub.api.write(method, &self.route(number, id), json!({ "body": body })).await?)
    }

    async fn delete(&self, number: u64, note: &NoteId) -> Result<()> {
        match Id::parse(&note.0)? {
            Id::Review(..) => Err(ForgeError::Unsupported(
                "GitHub cannot delete a review once it is published: edit its text instead".into(),
            )),
            id => Ok(self.hub.api.delete(&self.route(number, id)).await?),
        }
    }

    async fn resolve(&self, number: u64, discussion: &DiscussionId, resolved: bool) -> Result<()> {
        match Id::parse(&discussion.0)? {
            Id::Line(first) => self.set_resolved(number, first, resolved).await,
            _ => Err(ForgeError::Unsupported(
                "GitHub can resolve only a thread on a file or on lines".into(),
            )),
        }
    }

    async fn react(&self, number: u64, note: &NoteId, emoji: &str, given: bool) -> Result<()> {
        let (id, content) = (Id::parse(&note.0)?, graphql::content(emoji)?);
        let (api, comment) = (&self.hub.api, self.route(number, id));
        let route = format!("{comment}/reactions");
        if let Id::Review(_, node) = id {
            return self.react_to_node(node, content, given).await;
        } else if given {
            return Ok(api.write(Method::POST, &route, json!({ "content": emoji })).await?);
        }
        let (all, you) = tokio::try_join!(self.hub.given(&comment), self.you())?;
        let yours =
            all.iter().find(|it| it.content == emoji && you.as_deref() == Some(login(&it.user)));
        match yours.and_then(|it| it.id) {
            Some(id) => Ok(api.delete(&format!("{route}/{id}")).await?),
            None => Ok(()),
        }
    }

    async fn label(&self, number: u64, add: &[String], remove: &[String]) -> Result<()> {
        self.hub.add_labels(number, add).await?;
        for name in remove {
            let route = format!("{}/labels/{}", self.hub.issue_route(number), encoded(name));
            self.hub.api.delete(&route).await?;
        }
        Ok(())
    }

    async fn create(&self, proposal: &Proposal) -> Result<Pull> {
        self.hub.create(proposal).await
    }

    async fn mark_ready(&self, pull: &Pull) -> Result<()> {
        let Created { node_id, .. } = self.hub.api.get(&self.hub.pull_route(pull.number)).await?;
        self.mark_node_ready(&node_id).await
    }

    async fn set_description(&self, number: u64, text: &str) -> Result<()> {
        self.hub.update(number, json!({ "body": text })).await
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.hub.update(number, json!({ "state": "closed" })).await
    }

    async fn merge(&self, pull: &Pull, head: &str, method: MergeMethod) -> Result<()> {
        let route = format!("{}/merge", self.hub.pull_route(pull.number));
        let sent =
            self.hub.api.write(Method::PUT, &route, json!({ "sha": head, "merge_method": method }));
        sent.await.map_err(|fault| match fault.status {
            409 => shared::head_moved(pull, "merged"),
            405 => shared::cannot_merge(pull, &fault.said),
            _ => fault.into(),
        })
    }
}
