//! Gitea has no threads, only comments that are on the same line. This makes discussions of them.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join_all;
use serde::Deserialize;

use super::Gitea;
use crate::{
    forge::{
        Conversation, Discussion, Spot,
        api::{Sent, Tolerate},
        hub::{Comment, User, login},
        shared,
    },
    model::{DiscussionId, Lines, NoteId, Side, Stance, Verdict},
};

/// What the comments of one discussion have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Thread {
    pub commit: String,
    /// One of the two is 0.
    pub old_line: u32,
    pub new_line: u32,
    pub path: String,
}

#[derive(Deserialize)]
pub struct Review {
    pub id: u64,
    pub user: Option<User>,
    pub state: String,
    pub body: String,
    commit_id: String,
    comments_count: u64,
    dismissed: bool,
}

#[derive(Deserialize)]
pub struct LineComment {
    #[serde(flatten)]
    pub comment: Comment,
    path: String,
    position: u32,
    original_position: u32,
    resolver: Option<User>,
}

#[derive(Deserialize)]
struct Event {
    #[serde(flatten)]
    comment: Comment,
    #[serde(rename = "type")]
    kind: String,
    review_id: u64,
}

impl Thread {
    pub fn parse(id: &DiscussionId) -> Option<Self> {
        let [commit, old, new, path] = Vec::from_iter(id.0.splitn(4, ':'))[..] else { return None };
        let (old_line, new_line) = (old.parse().ok()?, new.parse().ok()?);
        Some(Self { commit: commit.into(), old_line, new_line, path: path.into() })
    }

    fn discussion(&self) -> Discussion {
        let Self { commit, old_line, new_line, path } = self;
        let (side, line) =
            if *old_line > 0 { (Side::Old, *old_line) } else { (Side::New, *new_line) };
        let lines = (line > 0).then(|| (side, Lines::single(line)));
        Discussion {
            id: DiscussionId(format!("{commit}:{old_line}:{new_line}:{path}")),
            spot: Some(Spot { path: path.as_str().into(), lines }),
            commit: Some(commit.clone()).filter(|commit| !commit.is_empty()),
            is_resolved: false,
            is_outdated: false,
            notes: Vec::new(),
        }
    }
}

impl Gitea {
    pub(super) async fn reviews(&self, number: u64) -> Sent<Vec<Review>> {
        self.hub.api.list(&format!("{}/reviews", self.hub.pull_route(number))).await
    }

    pub(super) async fn comments_of(&self, number: u64, review: &Review) -> Sent<Vec<LineComment>> {
        if review.comments_count == 0 {
            return Ok(Vec::new());
        }
        let route = format!("{}/reviews/{}/comments", self.hub.pull_route(number), review.id);
        self.hub.api.get(&route).await.tolerate(404)
    }

    pub(super) async fn read_conversation(&self, number: u64) -> Sent<Conversation> {
        let api = &self.hub.api;
        let [general, timeline] =
            ["comments", "timeline"].map(|list| format!("{}/{list}", self.hub.issue_route(number)));
        // Both come whole. Asked for in pages, the timeline gives a wrong total and short pages.
        let (reviews, general, timeline, you) = tokio::try_join!(
            self.published(number),
            api.get::<Vec<Comment>>(&general),
            api.get::<Option<Vec<Event>>>(&timeline),
            self.hub.account()
        )?;
        let note = |it: &Comment| it.note(NoteId(it.id.to_string()), you.as_deref());

        let on_lines =
            reviews.iter().flat_map(|(review, all)| all.iter().map(move |it| (review, it)));
        let mut on_lines = Vec::from_iter(on_lines);
        on_lines.sort_by_key(|(_, it)| it.comment.id);
        let (mut discussions, mut places, mut with_threads) =
            (Vec::new(), HashMap::new(), HashSet::new());
        for (review, it) in on_lines {
            // The comment's own commit is the one that last changed its line.
            let thread = Thread {
                commit: review.commit_id.clone(),
                old_line: it.original_position,
                new_line: it.position,
                path: it.path.clone(),
            };
            let at = *places.entry(thread).or_insert_with_key(|thread| {
                with_threads.insert(review.id);
                discussions.push(thread.discussion());
                discussions.len() - 1
            });
            discussions[at].is_resolved |= it.resolver.is_some();
            discussions[at].notes.push(note(&it.comment));
        }

        // Only the timeline has a review's text as edited, and the id to edit it by.
        let events = timeline.iter().flatten().filter(|event| event.kind == "review");
        let bodies: HashMap<_, _> = events.map(|event| (event.review_id, &event.comment)).collect();
        let bodies = reviews.iter().filter_map(|(review, _)| bodies.get(&review.id).copied());
        let whole = general.iter().chain(bodies.filter(|body| !body.text().trim().is_empty()));
        let mut whole = Vec::from_iter(whole);
        whole.sort_by_key(|it| it.id);
        discussions.extend(whole.into_iter().map(|it| shared::general(note(it))));

        let stances = reviews.iter().filter_map(|(review, _)| {
            let verdict = match review.state.as_str() {
                "APPROVED" if !review.dismissed => Verdict::Approve,
                "REQUEST_CHANGES" if !review.dismissed => Verdict::RequestChanges,
                // Such a review only carries a reply.
                "COMMENT" if review.body.is_empty() && !with_threads.contains(&review.id) => {
                    return None;
                }
                _ => Verdict::Comment,
            };
            let commit = Some(review.commit_id.clone()).filter(|commit| !commit.is_empty());
            Some((Stance { author: login(&review.user).into(), verdict, commit }, review.dismissed))
        });
        Ok(shared::conversation(discussions, stances))
    }

    /// The reviews with their comments, which take a request for each review.
    async fn published(&self, number: u64) -> Sent<Vec<(Review, Vec<LineComment>)>> {
        let mut reviews = self.reviews(number).await?;
        reviews.retain(|review| !matches!(review.state.as_str(), "PENDING" | "REQUEST_REVIEW"));
        let with_comments = |review| async move {
            self.comments_of(number, &review).await.map(|comments| (review, comments))
        };
        try_join_all(reviews.into_iter().map(with_comments)).await
    }
}
