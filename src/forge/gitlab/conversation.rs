//! GitLab's discussions, approvals and emoji.

use jiff::Timestamp;
use serde::Deserialize;

use super::{GitLab, User};
use crate::{
    forge::{
        Conversation, Discussion, Note, Spot,
        api::{Sent, Tolerate},
        shared::{self, NOBODY},
    },
    model::{DiscussionId, Lines, NoteId, Side, Stance, Verdict},
};

/// GitHub's name and GitLab's, where they differ.
const EMOJI: [(&str, &str); 4] =
    [("+1", "thumbsup"), ("-1", "thumbsdown"), ("laugh", "laughing"), ("hooray", "tada")];

#[derive(Deserialize)]
pub struct Award {
    pub id: u64,
    pub name: String,
    pub user: User,
}

#[derive(Deserialize)]
struct Thread {
    id: String,
    notes: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    author: Option<User>,
    created_at: Timestamp,
    #[serde(default)]
    system: bool,
    resolved: Option<bool>,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    head_sha: Option<String>,
    old_path: Option<String>,
    new_path: Option<String>,
    old_line: Option<u32>,
    new_line: Option<u32>,
    line_range: Option<Range>,
}

#[derive(Deserialize)]
struct Range {
    start: Option<End>,
    end: Option<End>,
}

#[derive(Deserialize)]
struct End {
    line_code: Option<String>,
}

#[derive(Default, Deserialize)]
struct Approvals {
    #[serde(default)]
    approved_by: Vec<Reviewer>,
}

#[derive(Deserialize)]
struct Reviewer {
    user: User,
    state: Option<String>,
}

pub fn emoji(award: &str) -> &str {
    EMOJI.iter().find(|(_, theirs)| *theirs == award).map_or(award, |(ours, _)| ours)
}

pub fn award(emoji: &str) -> &str {
    EMOJI.iter().find(|(ours, _)| *ours == emoji).map_or(emoji, |(_, theirs)| theirs)
}

impl GitLab {
    pub(super) async fn awards(&self, note: &str) -> Sent<Vec<Award>> {
        self.api.list(&format!("{note}/award_emoji")).await
    }

    pub(super) async fn approvers(&self, number: u64) -> Sent<Vec<User>> {
        let approvals =
            self.api.get::<Approvals>(&format!("{}/approvals", self.route(number))).await;
        Ok(approvals.tolerate(404)?.approved_by.into_iter().map(|it| it.user).collect())
    }

    pub(super) async fn read_conversation(&self, number: u64) -> Sent<Conversation> {
        let [threads, reviewers] =
            ["discussions", "reviewers"].map(|list| format!("{}/{list}", self.route(number)));
        let (threads, request, approvers, reviewers, you) = tokio::try_join!(
            self.api.list::<Thread>(&threads),
            self.request(number),
            self.approvers(number),
            async { self.api.list::<Reviewer>(&reviewers).await.tolerate(404) },
            self.user()
        )?;
        let pull = self.shaped(request);
        let note = |it: Comment| Note {
            id: NoteId(it.id.to_string()),
            is_yours: you.zip(it.author.as_ref()).is_some_and(|(you, author)| you.id == author.id),
            author: it.author.map_or(NOBODY.into(), |user| user.username),
            body: it.body.unwrap_or_default(),
            url: Some(format!("{}#note_{}", pull.url, it.id)),
            created: it.created_at,
            reactions: None,
        };
        let discussions = threads.into_iter().filter_map(|Thread { id, mut notes }| {
            notes.retain(|it| !it.system);
            let position = notes.first_mut()?.position.take();
            let commit = position.as_ref().and_then(|it| it.head_sha.clone());
            Some(Discussion {
                id: DiscussionId(id),
                spot: position.and_then(Position::spot),
                // GitLab moves a thread to each new head for as long as its lines are there.
                is_outdated: commit.as_ref().is_some_and(|commit| *commit != pull.head.commit),
                commit,
                is_resolved: notes[0].resolved == Some(true)
                    && notes.iter().all(|it| it.resolved != Some(false)),
                notes: notes.into_iter().map(note).collect(),
            })
        });

        let approved = approvers.into_iter().map(|user| (user, Verdict::Approve));
        let reviewed = reviewers.into_iter().filter_map(|it| match it.state.as_deref()? {
            "requested_changes" => Some((it.user, Verdict::RequestChanges)),
            "reviewed" => Some((it.user, Verdict::Comment)),
            _ => None,
        });
        let stance = |(user, verdict): (User, _)| {
            (Stance { author: user.username, verdict, commit: None }, false)
        };
        Ok(shared::conversation(discussions.collect(), approved.chain(reviewed).map(stance)))
    }
}

impl Position {
    fn spot(self) -> Option<Spot> {
        let range = self.line_range.and_then(|range| range.start.zip(range.end));
        let last =
            self.new_line.map(|new| (Side::New, new)).or(self.old_line.map(|old| (Side::Old, old)));
        let lines = last.map(|(side, last)| {
            // After a push GitLab may have moved the line and not the range, so its length counts.
            let length =
                range.and_then(|(start, end)| end.line(side)?.checked_sub(start.line(side)?));
            (side, Lines::new(last.saturating_sub(length.unwrap_or(0)).max(1), last))
        });
        Some(Spot { path: self.new_path.or(self.old_path)?.as_str().into(), lines })
    }
}

impl End {
    /// A line code ends in the counters of both sides, even of one that the line is not on.
    fn line(&self, side: Side) -> Option<u32> {
        self.line_code.as_ref()?.rsplit('_').nth(usize::from(side == Side::Old))?.parse().ok()
    }
}
