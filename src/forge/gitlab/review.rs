//! Publishes a review on GitLab. Its comments are drafts first, so that they arrive as one review
//! and a bad anchor or a refused verdict stops it before anything is public.

use http::Method;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GitLab, request::Version, without_quick_actions};
use crate::{
    forge::{
        Forge, ForgeError, Position, Remark, Result, Row, RowKind, Submission,
        api::{Effect, Fault, Sent, Tolerate},
        shared,
    },
    model::{Pull, Verdict, visible_line},
};

const REQUEST_CHANGES: &str = "mutation($path: ID!, $iid: String!) {
  mergeRequestRequestChanges(input: {projectPath: $path, iid: $iid}) { errors }
}";

#[derive(Deserialize)]
struct Draft {
    id: u64,
    note: String,
    line_code: Option<String>,
}

impl GitLab {
    pub(super) async fn send_review(&self, pull: &Pull, review: &Submission) -> Result<()> {
        let mut review = review.clone();
        let bodies = review.comments.iter_mut().map(|remark| &mut remark.body);
        bodies.chain([&mut review.body]).for_each(|body| *body = without_quick_actions(body));

        let route = self.write_route(pull.number).await?;
        // Publishing is not atomic, so a leftover draft may be public already.
        self.discard_leftovers(&route, review.signature).await?;
        let Some(review) = shared::unsent(self, pull, &review).await? else { return Ok(()) };
        let mut positions = Vec::new();
        if !review.comments.is_empty() {
            let (version, _) = self.version(pull, &review.commit).await?;
            positions.extend(
                review.comments.iter().map(|it| position(&it.position, &version, &review.commit)),
            );
        }

        let published = self.publish(pull, &route, &review, &positions).await;
        if published.is_err() {
            // The user's next review in the browser would publish them. If this fails too, the
            // next try removes them.
            let _ = self.discard_leftovers(&route, review.signature).await;
        }
        published?;

        if !review.comments.is_empty() {
            // GitLab drops a draft that it fails to save, and says nothing.
            let lost = shared::unposted(&self.conversation(pull.number).await?, &review.comments);
            for (remark, position) in review.comments.iter().zip(&positions) {
                if lost.contains(remark) {
                    let thread = json!({ "body": remark.body, "position": position });
                    let sent =
                        self.api.write(Method::POST, &format!("{route}/discussions"), thread).await;
                    sent.map_err(|fault| explained(fault, remark))?;
                }
            }
        }
        if !review.body.trim().is_empty() {
            self.add_note(&route, &review.body).await?;
        }
        Ok(())
    }

    async fn publish(
        &self,
        pull: &Pull,
        route: &str,
        review: &Submission,
        positions: &[Value],
    ) -> Result<()> {
        let drafts = format!("{route}/draft_notes");
        let mut ours = Vec::new();
        for (remark, position) in review.comments.iter().zip(positions) {
            let draft = json!({ "note": remark.body, "position": position });
            let made = self.api.ask::<Draft>(Method::POST, &drafts, draft).await;
            let draft = made.map_err(|fault| explained(fault, remark))?;
            // That is the only sign of a bad anchor before publishing fails.
            if draft.line_code.is_none() && remark.position.rows.is_some() {
                return Err(misplaced(remark));
            }
            ours.push(draft.id);
        }
        match review.verdict {
            Verdict::Comment => {}
            Verdict::Approve => self.approve(pull, route, &review.commit).await?,
            Verdict::RequestChanges => self.request_changes(pull.number).await?,
        }
        if ours.is_empty() {
            return Ok(());
        }
        // Publishing in bulk takes along the drafts that the user made in the browser.
        if self.drafts(route).await?.iter().all(|draft| ours.contains(&draft.id)) {
            return Ok(self
                .api
                .write(Method::POST, &format!("{drafts}/bulk_publish"), Value::Null)
                .await?);
        }
        for id in ours {
            self.api
                .write(Method::PUT, &format!("{drafts}/{id}/publish"), Value::Null)
                .await
                .tolerate(404)?;
        }
        Ok(())
    }

    async fn drafts(&self, route: &str) -> Sent<Vec<Draft>> {
        self.api.list(&format!("{route}/draft_notes")).await
    }

    async fn discard_leftovers(&self, route: &str, signature: &str) -> Sent<()> {
        for draft in self.drafts(route).await? {
            if shared::is_leftover([draft.note.as_str()], signature) {
                self.api.delete(&format!("{route}/draft_notes/{}", draft.id)).await?;
            }
        }
        Ok(())
    }

    async fn approve(&self, pull: &Pull, route: &str, head: &str) -> Result<()> {
        match self
            .api
            .write(Method::POST, &format!("{route}/approve"), json!({ "sha": head }))
            .await
        {
            Err(fault) if fault.status == 409 => Err(shared::head_moved(pull, "approved")),
            // GitLab says this of any approval that it refuses, a second one too.
            Err(fault) if fault.status == 401 => {
                let (approvers, you) = tokio::try_join!(self.approvers(pull.number), self.user())?;
                match you {
                    Some(you) if approvers.iter().any(|user| user.id == you.id) => Ok(()),
                    Some(you) if you.username == pull.author => Err(shared::own_pull()),
                    _ => Err(ForgeError::Refused(format!(
                        "the project's rules do not let you approve {}: publish as a comment",
                        pull.reference()
                    ))),
                }
            }
            sent => Ok(sent?),
        }
    }

    /// Only a reviewer can, so the account becomes one if it must, as it would in the browser.
    async fn request_changes(&self, number: u64) -> Result<()> {
        let (request, you) = tokio::try_join!(self.request(number), self.user())?;
        let mut reviewers = Vec::from_iter(request.reviewers.iter().flatten().map(|user| user.id));
        if let Some(you) = you.filter(|you| !reviewers.contains(&you.id)) {
            reviewers.push(you.id);
            self.update(number, json!({ "reviewer_ids": reviewers })).await?;
        }
        let variables = json!({ "path": self.api.repository.path, "iid": number.to_string() });
        let pointer = "/mergeRequestRequestChanges/errors";
        let errors: Vec<String> =
            self.api.graphql(Effect::Write, REQUEST_CHANGES, variables, pointer).await?;
        if errors.is_empty() {
            return Ok(());
        }
        Err(ForgeError::Refused(format!(
            "GitLab does not let you request changes ({}): become a reviewer, or publish as a comment",
            self.api.quote(&errors.join("; "))
        )))
    }
}

/// GitLab matches the pair of line numbers exactly: both for an unchanged line, else only one.
fn position(at: &Position, version: &Version, head: &str) -> Value {
    let lines = |row: Row| {
        (
            (row.kind != RowKind::Added).then_some(row.old),
            (row.kind != RowKind::Removed).then_some(row.new),
        )
    };
    let end = |row: Row| {
        let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, at.path.as_bytes());
        let hash = String::from_iter(hash.as_ref().iter().map(|byte| format!("{byte:02x}")));
        // Line numbers may go here too, but GitLab turns them into strings that its own schema refuses.
        json!({
            "line_code": format!("{hash}_{}_{}", row.old, row.new),
            "type": if row.kind == RowKind::Added { "new" } else { "old" },
        })
    };
    let (old_line, new_line) = at.rows.map(|(_, last)| lines(last)).unwrap_or_default();
    let range = at.rows.filter(|(first, last)| first != last);
    json!({
        "position_type": if at.rows.is_some() { "text" } else { "file" },
        "base_sha": version.base_commit_sha,
        "start_sha": version.start_commit_sha,
        "head_sha": head,
        "old_path": at.old_path.to_text(),
        "new_path": at.path.to_text(),
        "old_line": old_line,
        "new_line": new_line,
        "line_range": range.map(|(first, last)| json!({ "start": end(first), "end": end(last) })),
    })
}

fn explained(fault: Fault, remark: &Remark) -> ForgeError {
    let is_anchor = fault.status == 400 && fault.says(&["line_code", "line code", "position"]);
    if is_anchor { misplaced(remark) } else { fault.into() }
}

fn misplaced(remark: &Remark) -> ForgeError {
    ForgeError::Misplaced(format!(
        "GitLab's diff has no place for a comment on {}: refresh and publish again",
        visible_line(&remark.position.path.to_text())
    ))
}
