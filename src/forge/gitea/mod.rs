//! Gitea and Forgejo. Their API has no ranges, file comments, suggestions, replies or resolving.

mod conversation;
mod review;

use std::collections::HashSet;

use async_trait::async_trait;
use http::Method;
use serde::Deserialize;
use serde_json::json;

use self::conversation::Thread;
use super::{
    Abilities, Conversation, FilePatch, Forge, ForgeError, GitSource, Listing, MergeMethod,
    Proposal, Result, Submission,
    api::{Api, POLLS, before_poll, encoded},
    hub::{Hub, Label},
    shared,
};
use crate::{
    git::split_patch,
    model::{Check, DiscussionId, Hosted, NoteId, Pull, Reaction, RepoPath},
};

pub struct Gitea {
    hub: Hub,
}

#[derive(Deserialize)]
struct Comparison {
    commits: Vec<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    files: Option<Vec<File>>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
}

impl Gitea {
    pub fn new(api: Api) -> Self {
        Self { hub: Hub::new(api) }
    }

    /// Comments of every kind share one series of ids and one route.
    fn route(&self, note: &NoteId) -> Result<String> {
        let id: u64 = note.0.parse().map_err(|_| shared::unknown_id(&note.0))?;
        Ok(format!("{}/issues/comments/{id}", self.hub.repo))
    }

    /// The files that may differ between two heads. None if Gitea cannot say.
    async fn touched(&self, old: &str, new: &str) -> Option<HashSet<RepoPath>> {
        let mut touched = HashSet::new();
        for (from, to) in [(old, new), (new, old)] {
            let route = format!("{}/compare/{}...{}", self.hub.repo, encoded(from), encoded(to));
            let Comparison { commits } = self.hub.api.get(&route).await.ok()?;
            let files = commits.into_iter().flat_map(|commit| commit.files).flatten();
            touched.extend(files.map(|file| RepoPath::new(file.filename)));
        }
        Some(touched)
    }
}

#[async_trait]
impl Forge for Gitea {
    fn repository(&self) -> &Hosted {
        &self.hub.api.repository
    }

    fn abilities(&self) -> Abilities {
        Abilities { ranges: false, file_comments: false, suggestions: false, resolving: false }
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
        Ok(self.hub.statuses(commit).await?)
    }

    async fn conversation(&self, number: u64) -> Result<Conversation> {
        self.read_conversation(number).await.map_err(|fault| self.hub.api.about_pull(number, fault))
    }

    async fn reactions(&self, _number: u64, note: &NoteId) -> Result<Vec<Reaction>> {
        self.hub.reactions(&self.route(note)?).await
    }

    async fn patches(&self, pull: &Pull) -> Result<Vec<FilePatch>> {
        let api = &self.hub.api;
        let diff = api.text(&format!("{}.diff", self.hub.pull_route(pull.number))).await?;
        let files = split_patch(&diff).map_err(|why| {
            ForgeError::Unreachable(format!("Gitea's answer is broken ({why}): try again"))
        })?;
        // Gitea counts every comment's line in the latest head, so a file that has changed since
        // the reviewed one has no place for a comment.
        let latest = self.pull(pull.number).await?.head.commit;
        let touched = match latest == pull.head.commit {
            true => Some(HashSet::new()),
            false => self.touched(&pull.head.commit, &latest).await,
        };
        let patch = |(old_path, path, hunks): (RepoPath, RepoPath, Option<&str>)| {
            let is_same = touched.as_ref().is_some_and(|touched| !touched.contains(&path));
            FilePatch { path, old_path, hunks: hunks.filter(|_| is_same).map(str::to_owned) }
        };
        Ok(files.into_iter().map(patch).collect())
    }

    async fn submit(&self, pull: &Pull, review: &Submission) -> Result<()> {
        match shared::unsent(self, pull, review).await? {
            Some(rest) => self.send_review(pull.number, &rest).await,
            None => Ok(()),
        }
    }

    async fn comment(&self, number: u64, body: &str) -> Result<NoteId> {
        Ok(NoteId(self.hub.comment(number, body).await?.to_string()))
    }

    async fn reply(&self, number: u64, discussion: &DiscussionId, body: &str) -> Result<NoteId> {
        match Thread::parse(discussion) {
            Some(thread) => self.send_reply(number, &thread, body).await,
            None => self.comment(number, body).await,
        }
    }

    async fn edit(&self, _number: u64, note: &NoteId, body: &str) -> Result<()> {
        Ok(self.hub.api.write(Method::PATCH, &self.route(note)?, json!({ "body": body })).await?)
    }

    async fn delete(&self, _number: u64, note: &NoteId) -> Result<()> {
        Ok(self.hub.api.delete(&self.route(note)?).await?)
    }

    async fn resolve(
        &self,
        _number: u64,
        _discussion: &DiscussionId,
        _resolved: bool,
    ) -> Result<()> {
        Err(ForgeError::Unsupported(
            "Gitea's API cannot resolve or reopen a thread: do that in the browser".into(),
        ))
    }

    async fn react(&self, _number: u64, note: &NoteId, emoji: &str, given: bool) -> Result<()> {
        let method = if given { Method::POST } else { Method::DELETE };
        let route = format!("{}/reactions", self.route(note)?);
        let sent = self.hub.api.write(method, &route, json!({ "content": emoji })).await;
        sent.map_err(|fault| match fault.says(&["not an allowed reaction"]) {
            true => {
                ForgeError::Unsupported(format!("{} on this Gitea: choose another", fault.said))
            }
            false => fault.into(),
        })
    }

    async fn label(&self, number: u64, add: &[String], remove: &[String]) -> Result<()> {
        self.hub.add_labels(number, add).await?;
        if !remove.is_empty() {
            let route = format!("{}/labels", self.hub.issue_route(number));
            for label in self.hub.api.get::<Vec<Label>>(&route).await? {
                if remove.contains(&label.name) {
                    self.hub.api.delete(&format!("{route}/{}", label.id)).await?;
                }
            }
        }
        Ok(())
    }

    async fn create(&self, proposal: &Proposal) -> Result<Pull> {
        self.hub.create(proposal).await
    }

    async fn mark_ready(&self, pull: &Pull) -> Result<()> {
        // The title makes a draft, and someone may have changed it since.
        let title = json!({ "title": self.pull(pull.number).await?.title });
        Ok(self.hub.api.write(Method::PATCH, &self.hub.pull_route(pull.number), title).await?)
    }

    async fn set_description(&self, number: u64, text: &str) -> Result<()> {
        self.hub.update(number, json!({ "body": text })).await
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.hub.update(number, json!({ "state": "closed" })).await
    }

    async fn merge(&self, pull: &Pull, head: &str, method: MergeMethod) -> Result<()> {
        let (api, route) = (&self.hub.api, format!("{}/merge", self.hub.pull_route(pull.number)));
        let mut round = 0;
        loop {
            let request = json!({ "Do": method, "head_commit_id": head });
            let Err(fault) = api.write(Method::POST, &route, request).await else { return Ok(()) };
            // Gitea says this of a conflict too, and not only while it looks for one.
            let is_checking = fault.status == 405 && fault.says(&["try again later"]);
            if !is_checking || round == POLLS {
                return Err(match fault.status {
                    409 if fault.says(&["head out of date"]) => shared::head_moved(pull, "merged"),
                    _ if is_checking => shared::cannot_merge(
                        pull,
                        "it has conflicts, or Gitea is still checking for them",
                    ),
                    405 | 409 => shared::cannot_merge(pull, &fault.said),
                    _ => fault.into(),
                });
            }
            before_poll(round).await;
            round += 1;
        }
    }
}
