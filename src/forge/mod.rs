//! GitHub, GitLab and Gitea behind one trait.

mod address;
mod api;
mod error;
mod gitea;
mod github;
mod gitlab;
mod hub;
mod pipeline;
mod shared;
mod site;
mod token;
mod types;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

pub use address::{locate, repository, server};
pub use error::{ForgeError, Result};
pub use github::review::{COMMENTS_AT_ONCE, review_comment};
pub use gitlab::emoji as gitlab_emoji;
pub use pipeline::{Pipeline, pipeline};
pub use types::*;

use self::{api::Api, site::Sites, token::Token};
use crate::{
    config::Config,
    model::{Check, DiscussionId, ForgeKind, Hosted, NoteId, Pull, Reaction},
};

/// A client with the token that belongs to the repository's server, if there is one. Sends nothing.
pub async fn connect(config: &Config, repository: &Hosted) -> Result<Arc<dyn Forge>> {
    let site = Sites::of(config)?.holding(repository)?;
    let token = Token::find(&site, &config.env).await?;
    let api = Api::new(repository.clone(), site, token)?;
    Ok(match repository.kind {
        ForgeKind::GitHub => Arc::new(github::GitHub::new(api)),
        ForgeKind::GitLab => Arc::new(gitlab::GitLab::new(api, &config.env)),
        ForgeKind::Gitea => Arc::new(gitea::Gitea::new(api)),
    })
}

/// One repository on one forge. Reads are paged to the end and retried. A write is sent once,
/// unless the forge says that it did nothing.
#[async_trait]
pub trait Forge: Send + Sync {
    fn repository(&self) -> &Hosted;

    fn abilities(&self) -> Abilities;

    /// Where git finds the repository.
    fn git_source(&self) -> GitSource;

    /// The ref that holds the head of a pull request, a fork's too.
    fn head_ref(&self, number: u64) -> String;

    /// Whose token this is. None without a token, and for one that belongs to no user.
    async fn account(&self) -> Result<Option<String>>;

    async fn default_branch(&self) -> Result<String>;

    async fn pull(&self, number: u64) -> Result<Pull>;

    /// Most recently changed first.
    async fn pulls(&self, listing: &Listing) -> Result<Vec<Pull>>;

    /// Read the pull request first: on GitLab only that leads to a merged-results pipeline.
    async fn checks(&self, commit: &str) -> Result<Vec<Check>>;

    /// Everything said on a pull request: on lines, on files and on the whole.
    async fn conversation(&self, number: u64) -> Result<Conversation>;

    /// For a forge whose notes come without them.
    async fn reactions(&self, number: u64, note: &NoteId) -> Result<Vec<Reaction>>;

    /// The forge's own diff, which decides where a comment can go.
    async fn patches(&self, pull: &Pull) -> Result<Vec<FilePatch>>;

    /// Publishes one review. After a failure some of it may be there, and calling again sends the
    /// rest. [`ForgeError::Misplaced`] and [`ForgeError::HeadMoved`] leave no draft behind.
    async fn submit(&self, pull: &Pull, review: &Submission) -> Result<()>;

    /// A comment on the pull request as a whole.
    async fn comment(&self, number: u64, body: &str) -> Result<NoteId>;

    async fn reply(&self, number: u64, discussion: &DiscussionId, body: &str) -> Result<NoteId>;

    async fn edit(&self, number: u64, note: &NoteId, body: &str) -> Result<()>;

    /// Succeeds if the note is gone already.
    async fn delete(&self, number: u64, note: &NoteId) -> Result<()>;

    async fn resolve(&self, number: u64, discussion: &DiscussionId, resolved: bool) -> Result<()>;

    /// Succeeds if the reaction is as asked already.
    async fn react(&self, number: u64, note: &NoteId, emoji: &str, given: bool) -> Result<()>;

    /// Creates the labels that the repository lacks.
    async fn label(&self, number: u64, add: &[String], remove: &[String]) -> Result<()>;

    async fn create(&self, proposal: &Proposal) -> Result<Pull>;

    async fn mark_ready(&self, pull: &Pull) -> Result<()>;

    async fn set_description(&self, number: u64, text: &str) -> Result<()>;

    async fn close(&self, number: u64) -> Result<()>;

    /// Fails with [`ForgeError::HeadMoved`] unless `head` is still the head.
    async fn merge(&self, pull: &Pull, head: &str, method: MergeMethod) -> Result<()>;
}

/// Which pull requests to list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Listing {
    Open,
    /// The open ones from this branch.
    From(String),
    /// In any state.
    ChangedSince(Timestamp),
}
