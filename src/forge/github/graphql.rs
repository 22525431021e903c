//! What only GitHub's GraphQL API knows or does.

use std::collections::HashMap;

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::GitHub;
use crate::{
    forge::{
        ForgeError, Result,
        api::{Effect, Sent, Tolerate},
        hub::{User, login},
        shared,
    },
    model::{Locked, Reaction, visible_line},
};

/// A cursor comes only with the page before it, so threads are read from both ends at once.
const THREADS: &str =
    "query($owner: String!, $name: String!, $number: Int!, $after: String, $before: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    front: reviewThreads(first: 100, after: $after) {
      totalCount pageInfo { more: hasNextPage cursor: endCursor }
      nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    }
    back: reviewThreads(last: 100, before: $before) {
      totalCount pageInfo { more: hasPreviousPage cursor: startCursor }
      nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    }
  } }
}";
const REACTIONS: &str = "query($ids: [ID!]!) { nodes(ids: $ids) {
  ... on Reactable { id reactions(first: 100) { nodes { content user { login } } } }
} }";
const VIEWER: &str = "query { viewer { login } }";
const RESOLVE: &str =
    "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }";
const REOPEN: &str =
    "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { id } } }";
const REACT: &str = "mutation($id: ID!, $content: ReactionContent!) {
  addReaction(input: {subjectId: $id, content: $content}) { clientMutationId }
}";
const UNREACT: &str = "mutation($id: ID!, $content: ReactionContent!) {
  removeReaction(input: {subjectId: $id, content: $content}) { clientMutationId }
}";
const READY: &str = "mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { id } }
}";
const ADD_THREAD: &str = "mutation($input: AddPullRequestReviewThreadInput!) {
  addPullRequestReviewThread(input: $input) { thread { id } }
}";

/// GraphQL's names for [`Reaction::COMMON`].
const CONTENTS: [&str; 8] =
    ["THUMBS_UP", "THUMBS_DOWN", "LAUGH", "HOORAY", "CONFUSED", "HEART", "ROCKET", "EYES"];
const IDS_AT_ONCE: usize = 100;

#[derive(Deserialize)]
struct Ends {
    front: Threads,
    back: Threads,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Threads {
    total_count: usize,
    page_info: PageInfo,
    nodes: Vec<Option<Thread>>,
}

#[derive(Deserialize)]
struct PageInfo {
    more: bool,
    cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: String,
    is_resolved: bool,
    comments: Nodes<Numbered>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Numbered {
    full_database_id: Option<String>,
}

#[derive(Deserialize)]
struct Nodes<T> {
    nodes: Vec<Option<T>>,
}

#[derive(Deserialize)]
struct Reactable {
    id: String,
    reactions: Nodes<Given>,
}

#[derive(Deserialize)]
struct Given {
    content: String,
    user: Option<User>,
}

pub fn content(emoji: &str) -> Result<&'static str> {
    let at = Reaction::COMMON.iter().position(|known| *known == emoji);
    at.map(|at| CONTENTS[at]).ok_or_else(|| {
        let (emoji, known) = (visible_line(emoji), Reaction::COMMON.join(", "));
        ForgeError::Unsupported(format!("GitHub has no reaction `{emoji}`: choose from {known}"))
    })
}

fn emoji(content: &str) -> String {
    let at = CONTENTS.iter().position(|known| *known == content);
    at.map_or(content.to_lowercase(), |at| Reaction::COMMON[at].into())
}

impl GitHub {
    /// The name under which the token writes, as REST gives it.
    pub(super) async fn you(&self) -> Sent<Option<String>> {
        let account = self.hub.account().await?;
        if account.is_some() || !self.hub.api.has_token() {
            return Ok(account);
        }
        let ask = || async {
            let viewer = self.hub.api.graphql(Effect::Read, VIEWER, json!({}), "/viewer/login");
            viewer.await.tolerate(403).map(|login: Option<String>| {
                let login = login.as_deref().unwrap_or("github-actions");
                format!("{}[bot]", login.trim_end_matches("[bot]"))
            })
        };
        Ok(Some(self.app.get_or_try_init(ask).await?.clone()))
    }

    /// Whether each thread is resolved, by its first comment. Not known without a token.
    pub(super) async fn resolutions(&self, number: u64) -> Sent<HashMap<u64, bool>> {
        let api = &self.hub.api;
        let (owner, name) = api.repository.path.split_once('/').unwrap_or_default();
        let mut variables = json!({ "owner": owner, "name": name, "number": number });
        let mut threads = HashMap::new();
        let mut goes_on = api.has_token();
        while goes_on {
            let ends =
                api.graphql(Effect::Read, THREADS, variables.clone(), "/repository/pullRequest");
            let Ends { front, back } = ends.await?;
            let before = threads.len();
            let read = front.nodes.into_iter().chain(back.nodes).flatten();
            threads.extend(read.map(|thread| (thread.id.clone(), thread)));
            goes_on = front.page_info.more
                && back.page_info.more
                && (before + 1..front.total_count).contains(&threads.len());
            variables["after"] = json!(front.page_info.cursor);
            variables["before"] = json!(back.page_info.cursor);
        }
        let (mut resolutions, mut known) = (HashMap::new(), self.threads.locked());
        for thread in threads.into_values() {
            let first = thread.comments.nodes.into_iter().flatten().next();
            if let Some(first) = first.and_then(|it| it.full_database_id?.parse().ok()) {
                resolutions.insert(first, thread.is_resolved);
                known.insert(first, thread.id);
            }
        }
        Ok(resolutions)
    }

    pub(super) async fn set_resolved(&self, number: u64, first: u64, resolved: bool) -> Result<()> {
        let known = || self.threads.locked().get(&first).cloned();
        if known().is_none() {
            self.resolutions(number).await?;
        }
        // Without a token nothing was read, and the write says what is missing.
        let id = known().or((!self.hub.api.has_token()).then(String::new));
        let id = id.ok_or_else(|| shared::unknown_id(&first.to_string()))?;
        self.mutate(if resolved { RESOLVE } else { REOPEN }, json!({ "id": id })).await
    }

    /// The first hundred of each.
    pub(super) async fn reactions_of(
        &self,
        nodes: &[&str],
    ) -> Sent<HashMap<String, Vec<Reaction>>> {
        let mut batches = Vec::new();
        for ids in nodes.chunks(IDS_AT_ONCE) {
            let variables = json!({ "ids": ids });
            batches.push(self.hub.api.graphql::<Vec<Option<Reactable>>>(
                Effect::Read,
                REACTIONS,
                variables,
                "/nodes",
            ));
        }
        let shaped = |it: Reactable| {
            let given = it.reactions.nodes.into_iter().flatten();
            (it.id, shared::reactions(given.map(|it| (emoji(&it.content), login(&it.user).into()))))
        };
        Ok(try_join_all(batches).await?.into_iter().flatten().flatten().map(shaped).collect())
    }

    pub(super) async fn react_to_node(&self, node: &str, content: &str, given: bool) -> Result<()> {
        if !given {
            let (ids, emoji) = ([node], emoji(content));
            let (all, you) = tokio::try_join!(self.reactions_of(&ids), self.you())?;
            let mut same = all.values().flatten().filter(|reaction| reaction.emoji == emoji);
            if !same.any(|reaction| you.as_ref().is_some_and(|you| reaction.accounts.contains(you)))
            {
                return Ok(());
            }
        }
        self.mutate(if given { REACT } else { UNREACT }, json!({ "id": node, "content": content }))
            .await
    }

    pub(super) async fn mark_node_ready(&self, node: &str) -> Result<()> {
        self.mutate(READY, json!({ "id": node })).await
    }

    /// False if GitHub has no such place, which it says with no error.
    pub(super) async fn add_thread(&self, input: Value) -> Sent<bool> {
        let (variables, thread) = (json!({ "input": input }), "/addPullRequestReviewThread/thread");
        let made: Value =
            self.hub.api.graphql(Effect::Write, ADD_THREAD, variables, thread).await?;
        Ok(!made.is_null())
    }

    async fn mutate(&self, mutation: &str, variables: Value) -> Result<()> {
        self.hub.api.graphql::<Value>(Effect::Write, mutation, variables, "").await?;
        Ok(())
    }
}
