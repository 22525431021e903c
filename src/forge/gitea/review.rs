//! Publishes a review on Gitea, where a reply is a review too.

use http::Method;
use serde_json::{Value, json};

use super::{
    Gitea,
    conversation::{Review, Thread},
};
use crate::{
    forge::{ForgeError, Remark, Result, RowKind, Submission, hub::login, shared},
    model::{ForgeKind, NoteId, Verdict},
};

impl Gitea {
    pub(super) async fn send_review(&self, number: u64, review: &Submission) -> Result<()> {
        let comments: Vec<Value> = review.comments.iter().map(placed).collect::<Result<_>>()?;
        // Any other word, such as GitHub's APPROVE, leaves the review pending.
        let event = match review.verdict {
            Verdict::Comment => "COMMENT",
            Verdict::Approve => "APPROVED",
            Verdict::RequestChanges => "REQUEST_CHANGES",
        };
        let request = json!({ "event": event, "body": review.body, "commit_id": review.commit, "comments": comments });
        self.post_review(number, request, review.signature).await.map(drop)
    }

    pub(super) async fn send_reply(
        &self,
        number: u64,
        thread: &Thread,
        body: &str,
    ) -> Result<NoteId> {
        let Thread { commit, old_line, new_line, path } = thread;
        let comment = json!({ "path": path, "body": body, "old_position": old_line, "new_position": new_line });
        let request = json!({ "event": "COMMENT", "commit_id": commit, "comments": [comment] });
        let review = self.post_review(number, request, body).await?;
        let made = self.comments_of(number, &review).await?.pop();
        made.map(|it| NoteId(it.comment.id.to_string())).ok_or_else(|| {
            ForgeError::Unreachable(
                "Gitea took the reply and does not show it: refresh to check".into(),
            )
        })
    }

    /// Gitea would publish the account's pending review along with it, so that is looked for first.
    async fn post_review(&self, number: u64, request: Value, signature: &str) -> Result<Review> {
        let (api, route) = (&self.hub.api, format!("{}/reviews", self.hub.pull_route(number)));
        let (reviews, you) = tokio::try_join!(self.reviews(number), self.hub.account())?;
        // An administrator sees those of everyone.
        let is_yours =
            |it: &&Review| it.state == "PENDING" && you.as_deref() == Some(login(&it.user));
        if let Some(pending) = reviews.iter().find(is_yours) {
            let comments = self.comments_of(number, pending).await?;
            let texts = comments.iter().map(|it| it.comment.text()).chain([pending.body.as_str()]);
            if shared::is_leftover(texts, signature) {
                api.delete(&format!("{route}/{}", pending.id)).await?;
            } else if !comments.is_empty() || !pending.body.is_empty() {
                return Err(shared::pending_elsewhere(ForgeKind::Gitea));
            }
        }
        api.ask(Method::POST, &route, request).await.map_err(|fault| {
            match fault.says(&["your own pull"]) {
                true => shared::own_pull(),
                false => fault.into(),
            }
        })
    }
}

/// A range goes on its last line.
fn placed(remark: &Remark) -> Result<Value> {
    let Some((_, row)) = remark.position.rows else {
        return Err(ForgeError::Misplaced(
            "Gitea's API cannot comment on a file as a whole: choose a line".into(),
        ));
    };
    let (key, line) = if row.kind == RowKind::Removed {
        ("old_position", row.old)
    } else {
        ("new_position", row.new)
    };
    Ok(json!({ "path": remark.position.path.to_text(), "body": remark.body, key: line }))
}
