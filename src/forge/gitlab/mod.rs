//! GitLab, hosted or self-managed.

mod conversation;
mod request;
mod review;

use std::{
    collections::HashMap,
    sync::{Mutex, OnceLock},
};

use async_trait::async_trait;
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

pub use self::conversation::emoji;
use self::request::MergeRequest;
use super::{
    Abilities, Conversation, FilePatch, Forge, ForgeError, GitSource, Listing, MergeMethod,
    Proposal, Result, Submission,
    api::{Api, POLLS, Sent, before_poll, encoded},
    shared,
};
use crate::{
    config::Env,
    model::{Check, DiscussionId, Hosted, NoteId, Pull, Reaction},
};

pub struct GitLab {
    api: Api,
    /// The project's number, once an answer has told it. Unlike the path, it outlasts a rename
    /// and a proxy that decodes `%2F`.
    id: OnceLock<u64>,
    user: OnceCell<User>,
    /// The merge request that each head was read from.
    heads: Mutex<HashMap<String, u64>>,
    /// The paths of forks, by their numbers.
    forks: Mutex<HashMap<u64, String>>,
}

#[derive(Clone, Deserialize)]
struct User {
    id: u64,
    username: String,
}

#[derive(Deserialize)]
struct Project {
    id: u64,
    path_with_namespace: String,
    default_branch: Option<String>,
    merge_method: Option<String>,
}

#[derive(Deserialize)]
struct Created {
    /// None if the note held nothing but commands.
    id: Option<u64>,
}

/// Text in which GitLab finds no quick action, such as `/merge` at the start of a line. Code fences
/// get no exception, since only GitLab's own parser knows where they end.
fn without_quick_actions(text: &str) -> String {
    let text = text.replace('\r', "");
    // GitLab trims a text before it looks.
    let (blank, rest) = text.split_at(text.len() - text.trim_start().len());
    let lines = rest.split_inclusive('\n').flat_map(|line| {
        let is_command =
            line.strip_prefix('/').is_some_and(|it| it.starts_with(char::is_alphabetic));
        [if is_command { "\\" } else { "" }, line]
    });
    [blank].into_iter().chain(lines).collect()
}

impl GitLab {
    pub fn new(api: Api, env: &Env) -> Self {
        let is_of_job =
            env.var("CI_MERGE_REQUEST_PROJECT_URL") == Some(api.repository.to_string().as_str());
        let id = env.var("CI_MERGE_REQUEST_PROJECT_ID").filter(|_| is_of_job);
        let id = id.and_then(|id| id.parse::<u64>().ok()).map(OnceLock::from).unwrap_or_default();
        Self { api, id, user: OnceCell::new(), heads: Mutex::default(), forks: Mutex::default() }
    }

    fn project(&self) -> String {
        let id = self.id.get().map_or_else(|| encoded(&self.api.repository.path), u64::to_string);
        format!("/projects/{id}")
    }

    fn route(&self, number: u64) -> String {
        format!("{}/merge_requests/{number}", self.project())
    }

    /// As [`Self::route`], for a write, which the old path of a moved project does not take.
    async fn write_route(&self, number: u64) -> Sent<String> {
        if self.id.get().is_none() {
            self.read_project().await?;
        }
        Ok(self.route(number))
    }

    async fn note_route(&self, number: u64, note: &NoteId) -> Sent<String> {
        let id: u64 = note.0.parse().map_err(|_| shared::unknown_id(&note.0))?;
        Ok(format!("{}/notes/{id}", self.write_route(number).await?))
    }

    async fn discussion_route(&self, number: u64, discussion: &DiscussionId) -> Sent<String> {
        Ok(format!("{}/discussions/{}", self.write_route(number).await?, encoded(&discussion.0)))
    }

    async fn read_project(&self) -> Sent<Project> {
        let project: Project = self.api.get(&self.project()).await?;
        self.id.get_or_init(|| project.id);
        Ok(project)
    }

    async fn user(&self) -> Sent<Option<&User>> {
        match self.api.has_token() {
            true => self.user.get_or_try_init(|| self.api.get("/user")).await.map(Some),
            false => Ok(None),
        }
    }

    async fn update(&self, number: u64, fields: Value) -> Result<()> {
        let sent = self.api.write(Method::PUT, &self.write_route(number).await?, fields).await;
        sent.map_err(|fault| self.api.about_pull(number, fault))
    }

    async fn add_note(&self, to: &str, body: &str) -> Result<NoteId> {
        let note = json!({ "body": without_quick_actions(body) });
        let Created { id } = self.api.ask(Method::POST, &format!("{to}/notes"), note).await?;
        let id =
            id.ok_or(ForgeError::Refused("GitLab made no comment of that text: reword it".into()))?;
        Ok(NoteId(id.to_string()))
    }
}

#[async_trait]
impl Forge for GitLab {
    fn repository(&self) -> &Hosted {
        &self.api.repository
    }

    fn abilities(&self) -> Abilities {
        Abilities { ranges: true, file_comments: true, suggestions: true, resolving: true }
    }

    fn git_source(&self) -> GitSource {
        self.api.git_source()
    }

    fn head_ref(&self, number: u64) -> String {
        format!("refs/merge-requests/{number}/head")
    }

    async fn account(&self) -> Result<Option<String>> {
        Ok(self.user().await?.map(|user| user.username.clone()))
    }

    async fn default_branch(&self) -> Result<String> {
        self.read_project().await?.default_branch.ok_or_else(|| {
            let project = self.repository();
            ForgeError::NotFound(format!(
                "{project} shows no branch: push one, or use a token that may read it"
            ))
        })
    }

    async fn pull(&self, number: u64) -> Result<Pull> {
        let mut request = self.request(number).await;
        // It has no diff for a moment after it is created.
        for round in 0..POLLS {
            if !request.as_ref().is_ok_and(MergeRequest::is_being_prepared) {
                break;
            }
            before_poll(round).await;
            request = self.request(number).await;
        }
        Ok(self.with_fork(request.map_err(|fault| self.api.about_pull(number, fault))?).await)
    }

    async fn pulls(&self, listing: &Listing) -> Result<Vec<Pull>> {
        let filter = match listing {
            Listing::Open => "state=opened".into(),
            Listing::From(branch) => format!("state=opened&source_branch={}", encoded(branch)),
            Listing::ChangedSince(since) => {
                format!("state=all&updated_after={}", encoded(&since.to_string()))
            }
        };
        let route =
            format!("{}/merge_requests?{filter}&order_by=updated_at&sort=desc", self.project());
        let mut pulls = Vec::new();
        for request in self.api.list(&route).await? {
            let is_short = matches!(listing, Listing::From(_));
            pulls.push(if is_short { self.with_fork(request).await } else { self.shaped(request) });
        }
        Ok(pulls)
    }

    async fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        Ok(self.read_checks(commit).await?)
    }

    async fn conversation(&self, number: u64) -> Result<Conversation> {
        self.read_conversation(number).await.map_err(|fault| self.api.about_pull(number, fault))
    }

    async fn reactions(&self, number: u64, note: &NoteId) -> Result<Vec<Reaction>> {
        let awards = self.awards(&self.note_route(number, note).await?).await?.into_iter();
        Ok(shared::reactions(
            awards.map(|it| (conversation::emoji(&it.name).into(), it.user.username)),
        ))
    }

    async fn patches(&self, pull: &Pull) -> Result<Vec<FilePatch>> {
        self.read_patches(pull).await
    }

    async fn submit(&self, pull: &Pull, review: &Submission) -> Result<()> {
        self.send_review(pull, review).await
    }

    async fn comment(&self, number: u64, body: &str) -> Result<NoteId> {
        self.add_note(&self.write_route(number).await?, body).await
    }

    async fn reply(&self, number: u64, discussion: &DiscussionId, body: &str) -> Result<NoteId> {
        self.add_note(&self.discussion_route(number, discussion).await?, body).await
    }

    async fn edit(&self, number: u64, note: &NoteId, body: &str) -> Result<()> {
        let body = json!({ "body": without_quick_actions(body) });
        Ok(self.api.write(Method::PUT, &self.note_route(number, note).await?, body).await?)
    }

    async fn delete(&self, number: u64, note: &NoteId) -> Result<()> {
        Ok(self.api.delete(&self.note_route(number, note).await?).await?)
    }

    async fn resolve(&self, number: u64, discussion: &DiscussionId, resolved: bool) -> Result<()> {
        let route = self.discussion_route(number, discussion).await?;
        Ok(self.api.write(Method::PUT, &route, json!({ "resolved": resolved })).await?)
    }

    async fn react(&self, number: u64, note: &NoteId, emoji: &str, given: bool) -> Result<()> {
        let (note, name) = (self.note_route(number, note).await?, conversation::award(emoji));
        let route = format!("{note}/award_emoji");
        if given {
            return match self.api.write(Method::POST, &route, json!({ "name": name })).await {
                Err(fault) if !fault.says(&["already been taken"]) => Err(fault.into()),
                _ => Ok(()),
            };
        }
        let (awards, you) = tokio::try_join!(self.awards(&note), self.user())?;
        match awards
            .iter()
            .find(|it| it.name == name && you.is_some_and(|you| you.id == it.user.id))
        {
            Some(yours) => Ok(self.api.delete(&format!("{route}/{}", yours.id)).await?),
            None => Ok(()),
        }
    }

    async fn label(&self, number: u64, add: &[String], remove: &[String]) -> Result<()> {
        let [add, remove] = [add, remove].map(|names| (!names.is_empty()).then_some(names));
        if add.is_none() && remove.is_none() {
            return Ok(());
        }
        self.update(number, json!({ "add_labels": add, "remove_labels": remove })).await
    }

    async fn create(&self, proposal: &Proposal) -> Result<Pull> {
        let Proposal { title, body, head, fork, base, is_draft } = proposal;
        let target = self.read_project().await?.id;
        // A merge request is made in the project that has its branch.
        let source = fork.as_deref().map_or(target.to_string(), encoded);
        let request = json!({
            "title": if *is_draft { format!("Draft: {title}") } else { title.clone() },
            "description": without_quick_actions(body),
            "source_branch": head,
            "target_branch": base,
            "target_project_id": fork.as_ref().map(|_| target),
        });
        let made = self
            .api
            .ask(Method::POST, &format!("/projects/{source}/merge_requests"), request)
            .await?;
        Ok(Pull { fork: fork.clone(), ..self.shaped(made) })
    }

    async fn mark_ready(&self, pull: &Pull) -> Result<()> {
        // The title makes a draft, and someone may have changed it since.
        let title = self.shaped(self.request(pull.number).await?).title;
        self.update(pull.number, json!({ "title": title })).await
    }

    async fn set_description(&self, number: u64, text: &str) -> Result<()> {
        self.update(number, json!({ "description": without_quick_actions(text) })).await
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.update(number, json!({ "state_event": "close" })).await
    }

    async fn merge(&self, pull: &Pull, head: &str, method: MergeMethod) -> Result<()> {
        self.merge_at(pull, head, method).await
    }
}
