//! Puts GitHub's three lists of comments together into discussions.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use super::{GitHub, Id};
use crate::{
    forge::{
        Conversation, Discussion, Spot,
        api::{Sent, Tolerate},
        hub::{Comment, login},
        shared,
    },
    model::{DiscussionId, Lines, Reaction, Side, Stance, Verdict},
};

/// A longer list of reactions may have been cut.
const REACTIONS_AT_ONCE: usize = 100;

#[derive(Deserialize)]
pub struct Review {
    #[serde(flatten)]
    pub comment: Comment,
    pub state: String,
    commit_id: Option<String>,
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    comment: Comment,
    pull_request_review_id: Option<u64>,
    in_reply_to_id: Option<u64>,
    path: String,
    subject_type: Option<String>,
    side: Option<String>,
    start_side: Option<String>,
    /// None once it is outdated.
    line: Option<u32>,
    start_line: Option<u32>,
    commit_id: Option<String>,
    original_line: Option<u32>,
    original_start_line: Option<u32>,
    original_commit_id: Option<String>,
}

struct Comments {
    on_lines: Vec<LineComment>,
    general: Vec<Comment>,
    /// By GraphQL id.
    reactions: HashMap<String, Vec<Reaction>>,
}

impl GitHub {
    pub(super) async fn reviews(&self, number: u64) -> Sent<Vec<Review>> {
        self.hub.api.list(&format!("{}/reviews", self.hub.pull_route(number))).await
    }

    pub(super) async fn read_conversation(&self, number: u64) -> Sent<Conversation> {
        let (comments, mut reviews, resolutions, you) = tokio::try_join!(
            self.comments(number),
            self.reviews(number),
            self.resolutions(number),
            self.you()
        )?;
        let Comments { mut on_lines, general, mut reactions } = comments;
        let pending = reviews.extract_if(.., |review| review.state == "PENDING");
        let pending: HashSet<_> = pending.map(|review| Some(review.comment.id)).collect();
        on_lines.retain(|it| !pending.contains(&it.pull_request_review_id));
        on_lines.sort_by_key(|it| it.comment.id);

        let mut note = |comment: &Comment, id: Id| {
            let mut note = comment.note(id.note(), you.as_deref());
            note.reactions = reactions.remove(&comment.node_id).or(note.reactions);
            note
        };
        let mut threads = BTreeMap::new();
        for it in &on_lines {
            let id = it.comment.id;
            let thread =
                threads.entry(it.in_reply_to_id.unwrap_or(id)).or_insert_with(|| it.thread());
            thread.is_resolved |= resolutions.get(&id) == Some(&true);
            thread.notes.push(note(&it.comment, Id::Line(id)));
        }
        let mut discussions = Vec::from_iter(threads.into_values());
        discussions.extend(general.iter().map(|it| shared::general(note(it, Id::General(it.id)))));
        let bodies = reviews.iter().map(|it| &it.comment).filter(|it| !it.text().trim().is_empty());
        discussions
            .extend(bodies.map(|it| shared::general(note(it, Id::Review(it.id, &it.node_id)))));

        // GitHub wraps each reply in a review, which says nothing of what its author has read.
        let firsts = on_lines.iter().filter(|it| it.in_reply_to_id.is_none());
        let with_threads: HashSet<_> = firsts.filter_map(|it| it.pull_request_review_id).collect();
        let stances = reviews.iter().filter_map(|Review { comment, state, commit_id }| {
            let verdict = match state.as_str() {
                "APPROVED" => Verdict::Approve,
                "CHANGES_REQUESTED" => Verdict::RequestChanges,
                "COMMENTED" if comment.text().is_empty() && !with_threads.contains(&comment.id) => {
                    return None;
                }
                _ => Verdict::Comment,
            };
            let stance =
                Stance { author: login(&comment.user).into(), verdict, commit: commit_id.clone() };
            Some((stance, state == "DISMISSED"))
        });
        Ok(shared::conversation(discussions, stances))
    }

    /// REST only counts reactions, so those that have any are looked up together.
    async fn comments(&self, number: u64) -> Sent<Comments> {
        let api = &self.hub.api;
        let [on_lines, general] =
            [self.hub.pull_route(number), self.hub.issue_route(number)].map(|it| it + "/comments");
        let (on_lines, general) =
            tokio::try_join!(api.list::<LineComment>(&on_lines), api.list::<Comment>(&general))?;
        let all = on_lines.iter().map(|it| &it.comment).chain(&general);
        let wanted = all.filter(|it| it.has_reactions() && api.has_token());
        let nodes = Vec::from_iter(wanted.map(|it| it.node_id.as_str()));
        // One of them may have been deleted since.
        let mut reactions = self.reactions_of(&nodes).await.tolerate(404)?;
        reactions.retain(|_, all| {
            all.iter().map(|it| it.accounts.len()).sum::<usize>() < REACTIONS_AT_ONCE
        });
        Ok(Comments { on_lines, general, reactions })
    }
}

impl LineComment {
    /// The discussion that this begins, without its notes.
    fn thread(&self) -> Discussion {
        // A comment on a file claims to be on line 1.
        let is_on_file = self.subject_type.as_deref() == Some("file");
        let is_outdated = self.line.is_none() && !is_on_file;
        let (start, end, commit) = match is_outdated {
            true => (self.original_start_line, self.original_line, &self.original_commit_id),
            false => (self.start_line, self.line, &self.commit_id),
        };
        let side = if self.side.as_deref() == Some("LEFT") { Side::Old } else { Side::New };
        // A range may start on the other side, where the numbers mean other lines.
        let start = start.filter(|_| self.start_side == self.side);
        let lines =
            end.filter(|_| !is_on_file).map(|end| (side, Lines::new(start.unwrap_or(end), end)));
        Discussion {
            id: DiscussionId(Id::Line(self.comment.id).note().0),
            spot: Some(Spot { path: self.path.as_str().into(), lines }),
            commit: commit.clone(),
            is_resolved: false,
            is_outdated,
            notes: Vec::new(),
        }
    }
}
