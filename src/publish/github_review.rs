//! A review as the body of GitHub's call that creates one, for a script to send.

use serde_json::json;

use super::{MAX_BODY, Placer, Style, comment_body, safe_line};
use crate::{
    forge::{self, Abilities, FilePatch, Remark},
    git,
    model::{Diff, ForgeKind, Hosted, Placed, Pull, Revision, secrets::Masker},
    report::{Review, counted, json::pretty},
};

/// A comment on a whole file cannot come with a review.
const ABILITIES: Abilities =
    Abilities { ranges: true, file_comments: false, suggestions: true, resolving: true };
/// GitHub gives no patch for a large diff, and then takes no comment on its lines.
const MOST_PATCH_LINES: usize = 3000;
/// Kept free in the summary, to say how much is left out.
const RESERVE: usize = 200;

/// The diff that decides where GitHub lets a comment go.
pub struct GitHubDiff {
    repository: Option<Hosted>,
    head: Option<String>,
    patches: Vec<FilePatch>,
}

impl GitHubDiff {
    /// None for a pull request of another forge.
    pub fn of(pull: Pull, patches: Vec<FilePatch>) -> Option<Self> {
        let is_github = pull.repository.kind == ForgeKind::GitHub;
        let (repository, head) = (Some(pull.repository), Some(pull.head.commit));
        is_github.then_some(Self { repository, head, patches })
    }

    /// For a change that is no pull request on GitHub. Its hunks are those of git, or wider.
    pub fn expected(diff: &Diff, findings: &[&Placed]) -> Self {
        let mut files =
            Vec::from_iter(findings.iter().filter_map(|it| diff.position(&it.thread.anchor.path)));
        files.sort_unstable();
        files.dedup();
        let patches = files.into_iter().map(|index| {
            let file = &diff.files[index];
            let patch = String::from_utf8_lossy(&git::unified(file, &diff.load(file))).into_owned();
            let hunks = patch.find("\n@@").map(|start| patch[start + 1..].to_owned());
            FilePatch {
                path: file.path.clone(),
                old_path: file.old_path.clone().unwrap_or(file.path.clone()),
                hunks: hunks.filter(|hunks| hunks.lines().count() <= MOST_PATCH_LINES),
            }
        });
        let head = if let Revision::Commit(id) = &diff.new { Some(id.clone()) } else { None };
        Self { repository: None, head, patches: patches.collect() }
    }
}

/// One bad anchor would lose the whole review, so what has no sure place goes in its summary.
pub fn github_review(
    review: &Review,
    findings: &[&Placed],
    diff: GitHubDiff,
    masker: Masker,
) -> String {
    // Seen from the page of a pull request, `./..` is its repository.
    let relative = Hosted { kind: ForgeKind::GitHub, server: ".".into(), path: "..".into() };
    let style = Style {
        repository: diff.repository.unwrap_or(relative),
        head: diff.head.clone().unwrap_or("HEAD".into()),
        abilities: ABILITIES,
        cursor: None,
        masker,
    };
    let mut body = format!("**{}.** {}.", review.verdict(), review.coverage());
    if let Some(why) = review.incomplete() {
        body += &format!("\n\n**Incomplete:** {}", safe_line(why, &style.masker));
    }

    let placer = Placer::new(&diff.patches, ABILITIES);
    let (mut comments, mut left_out) = (Vec::new(), 0);
    for placed in findings {
        let position = placer.position(placed).filter(|_| comments.len() < forge::COMMENTS_AT_ONCE);
        let text = comment_body(placed, position.as_ref(), &style);
        match position {
            Some(position) if text.len() <= MAX_BODY => {
                comments.push(forge::review_comment(&Remark { position, body: text }));
            }
            None if body.len() + text.len() + RESERVE <= MAX_BODY => {
                body += &format!("\n\n---\n\n{text}")
            }
            _ => left_out += 1,
        }
    }
    if left_out > 0 {
        body +=
            &format!("\n\n---\n\nThere is no room here for {}.", counted(left_out, "more finding"));
    }
    let mut request = json!({ "event": "COMMENT", "body": body, "comments": comments });
    if let Some(head) = diff.head {
        request["commit_id"] = head.into();
    }
    pretty(&request)
}
