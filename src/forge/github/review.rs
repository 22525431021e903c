//! Publishes a review on GitHub: in one request if that can hold it, else through a pending one.

use http::Method;
use serde_json::{Value, json};

use super::GitHub;
use crate::{
    forge::{
        Forge, ForgeError, Remark, Result, Row, RowKind, Submission,
        api::Fault,
        hub::{Comment, Created},
        shared,
    },
    model::{ForgeKind, Pull, Verdict, visible_line},
};

/// Far more than this in one request makes GitHub time out.
pub const COMMENTS_AT_ONCE: usize = 30;
const PENDING: [&str; 1] = ["one pending review"];
const MISPLACED: [&str; 4] =
    ["could not be resolved", "part of the diff", "same hunk", "must precede the end line"];

/// Says what GitHub's refusal of a review or a reply means.
pub fn explained(fault: Fault) -> ForgeError {
    match fault.status {
        422 if fault.says(&PENDING) => shared::pending_elsewhere(ForgeKind::GitHub),
        422 if fault.says(&["your own pull request"]) => shared::own_pull(),
        422 if fault.says(&MISPLACED) => ForgeError::Misplaced(format!(
            "GitHub's diff has no place for one of the comments ({}): refresh and publish again",
            fault.said
        )),
        422 if fault.says(&["not part of the pull request"]) => ForgeError::HeadMoved(
            "the reviewed commit is no longer part of the pull request: review its new head".into(),
        ),
        422 if fault.says(&["not permitted to approve"]) => ForgeError::Denied(format!(
            "{}: allow it in the repository's Actions settings, or publish as a comment",
            fault.said
        )),
        _ => fault.into(),
    }
}

/// One of the `comments` of the call that creates a review.
pub fn review_comment(remark: &Remark) -> Value {
    placed(remark, "start_line", "start_side")
}

impl GitHub {
    pub(super) async fn send_review(&self, pull: &Pull, review: &Submission) -> Result<()> {
        let (mut first, mut later): (Vec<_>, Vec<_>) =
            review.comments.iter().partition(|remark| remark.position.rows.is_some());
        later.extend(first.drain(first.len().min(COMMENTS_AT_ONCE)..));
        let comments = Vec::from_iter(first.into_iter().map(review_comment));
        let event = match review.verdict {
            Verdict::Comment => "COMMENT",
            Verdict::Approve => "APPROVE",
            Verdict::RequestChanges => "REQUEST_CHANGES",
        };
        let mut request =
            json!({ "commit_id": review.commit, "body": review.body, "comments": comments });
        if later.is_empty() {
            request["event"] = json!(event);
            return self.start_review(pull.number, request, review.signature).await.map(drop);
        }

        // A pending review with no text at all could not be told from the user's.
        if review.body.trim().is_empty() {
            let signature = review.signature.trim_start_matches("<!--").trim_end_matches("-->");
            request["body"] = json!(format!("<!--{signature}-->"));
        }
        let pending = self.start_review(pull.number, request, review.signature).await?;
        let route = format!("{}/reviews/{}", self.hub.pull_route(pull.number), pending.id);
        let finished = async {
            for remark in later {
                self.add_remark(&pending.node_id, remark).await?;
            }
            // Adding them may have taken minutes.
            if review.verdict == Verdict::Approve
                && self.pull(pull.number).await?.head.commit != review.commit
            {
                return Err(shared::head_moved(pull, "approved"));
            }
            let submitted = json!({ "event": event, "body": review.body });
            self.hub
                .api
                .write(Method::POST, &format!("{route}/events"), submitted)
                .await
                .map_err(explained)
        };
        let outcome = finished.await;
        if outcome.as_ref().is_err_and(|error| !matches!(error, ForgeError::Unreachable(_))) {
            // It would block the user in the browser. If this fails, the next try removes it.
            let _ = self.discard_leftover(pull.number, review.signature).await;
        }
        outcome
    }

    async fn start_review(&self, number: u64, request: Value, signature: &str) -> Result<Created> {
        let (api, route) = (&self.hub.api, format!("{}/reviews", self.hub.pull_route(number)));
        match api.ask(Method::POST, &route, request.clone()).await {
            Err(fault) if fault.says(&PENDING) => {
                self.discard_leftover(number, signature).await?;
                api.ask(Method::POST, &route, request).await
            }
            sent => sent,
        }
        .map_err(explained)
    }

    /// Only the token's own pending review is ever listed.
    async fn discard_leftover(&self, number: u64, signature: &str) -> Result<()> {
        let reviews = self.reviews(number).await?;
        let Some(pending) = reviews.iter().find(|review| review.state == "PENDING") else {
            return Ok(());
        };
        let route = format!("{}/reviews/{}", self.hub.pull_route(number), pending.comment.id);
        let comments: Vec<Comment> = self.hub.api.list(&format!("{route}/comments")).await?;
        if !shared::is_leftover(
            comments.iter().chain([&pending.comment]).map(Comment::text),
            signature,
        ) {
            return Err(shared::pending_elsewhere(ForgeKind::GitHub));
        }
        Ok(self.hub.api.delete(&route).await?)
    }

    async fn add_remark(&self, pending: &str, remark: &Remark) -> Result<()> {
        let mut input = placed(remark, "startLine", "startSide");
        input["pullRequestReviewId"] = json!(pending);
        input["subjectType"] = json!(if remark.position.rows.is_some() { "LINE" } else { "FILE" });
        if self.add_thread(input).await.map_err(explained)? {
            return Ok(());
        }
        Err(ForgeError::Misplaced(format!(
            "GitHub's diff has no place for a comment on {}: refresh and publish again",
            visible_line(&remark.position.path.to_text())
        )))
    }
}

/// REST and GraphQL differ only in the names for the start of a range.
fn placed(remark: &Remark, start_line: &str, start_side: &str) -> Value {
    let mut comment = json!({ "path": remark.position.path.to_text(), "body": remark.body });
    let mut put = |row: Row, line: &str, side: &str| {
        let (number, name) =
            if row.kind == RowKind::Removed { (row.old, "LEFT") } else { (row.new, "RIGHT") };
        comment[line] = json!(number);
        comment[side] = json!(name);
    };
    if let Some((first, last)) = remark.position.rows {
        put(last, "line", "side");
        if first != last {
            // Unchanged lines are on both sides, and a range reads best on one.
            let is_old = first.kind == RowKind::Context && last.kind == RowKind::Removed;
            put(
                if is_old { Row { kind: last.kind, ..first } } else { first },
                start_line,
                start_side,
            );
        }
    }
    comment
}
