//! What the clients do alike, whatever the shape of their API.

use std::collections::{BTreeMap, HashSet};

use super::{Conversation, Discussion, Forge, ForgeError, Note, Remark, Result, Submission};
use crate::model::{DiscussionId, ForgeKind, Pull, Reaction, Stance, Verdict, visible_line};

/// The name that forges show for a deleted account.
pub const NOBODY: &str = "ghost";

/// What is left to send of a review of which an earlier try may have published some or all.
/// Refuses to approve a head that has moved, which GitHub and Gitea would let pass.
pub async fn unsent(
    forge: &dyn Forge,
    pull: &Pull,
    review: &Submission,
) -> Result<Option<Submission>> {
    let (said, account) = tokio::try_join!(forge.conversation(pull.number), forge.account())?;
    let yours = || said.discussions.iter().flat_map(|it| &it.notes).filter(|note| note.is_yours);
    let you = account.as_ref().or(yours().next().map(|note| &note.author));
    let stands = said.stances.iter().any(|stance| {
        Some(&stance.author) == you
            && stance.verdict == review.verdict
            && stance.commit.as_ref().is_none_or(|commit| *commit == review.commit)
    });
    let comments = unposted(&said, &review.comments);
    let has_body = review.body.trim().is_empty()
        || yours().any(|note| plain(&note.body) == plain(&review.body));
    if comments.is_empty() && has_body && (stands || review.verdict == Verdict::Comment) {
        return Ok(None);
    }
    if review.verdict == Verdict::Approve
        && forge.pull(pull.number).await?.head.commit != review.commit
    {
        return Err(head_moved(pull, "approved"));
    }
    Ok(Some(Submission {
        comments,
        body: review.body.clone(),
        commit: review.commit.clone(),
        ..*review
    }))
}

pub fn unposted(said: &Conversation, remarks: &[Remark]) -> Vec<Remark> {
    let mut posted = HashSet::new();
    for Discussion { spot, notes, .. } in &said.discussions {
        let yours = notes.iter().filter(|note| note.is_yours);
        posted.extend(
            spot.iter()
                .flat_map(|spot| yours.clone().map(move |note| (&spot.path, plain(&note.body)))),
        );
    }
    let is_new = |remark: &&Remark| !posted.contains(&(&remark.position.path, plain(&remark.body)));
    remarks.iter().filter(is_new).cloned().collect()
}

/// Whether a pending review with these texts is one that revdeck left, and nobody has added to.
pub fn is_leftover<'a>(texts: impl IntoIterator<Item = &'a str>, signature: &str) -> bool {
    let mut texts = texts.into_iter().filter(|text| !text.trim().is_empty()).peekable();
    !signature.is_empty() && texts.peek().is_some() && texts.all(|text| text.contains(signature))
}

pub fn pending_elsewhere(kind: ForgeKind) -> ForgeError {
    ForgeError::Refused(format!(
        "you have a pending review of this pull request that was started elsewhere, and {} allows \
         only one: submit or discard it in the browser, then try again",
        kind.name()
    ))
}

pub fn own_pull() -> ForgeError {
    ForgeError::Refused(
        "you cannot approve or request changes on your own pull request: publish as a comment"
            .into(),
    )
}

pub fn head_moved(pull: &Pull, done: &str) -> ForgeError {
    ForgeError::HeadMoved(format!(
        "the head of {} has moved since it was reviewed, so it was not {done}: review the new commits first",
        pull.reference()
    ))
}

pub fn cannot_merge(pull: &Pull, why: &str) -> ForgeError {
    ForgeError::Refused(format!("{} cannot be merged: {why}", pull.reference()))
}

pub fn unknown_id(id: &str) -> ForgeError {
    ForgeError::NotFound(format!(
        "this forge has no comment `{}`: refresh and try again",
        visible_line(id)
    ))
}

/// A discussion of one note, on the pull request as a whole.
pub fn general(note: Note) -> Discussion {
    let id = DiscussionId(note.id.0.clone());
    Discussion {
        id,
        spot: None,
        commit: None,
        is_resolved: false,
        is_outdated: false,
        notes: vec![note],
    }
}

/// `reviews` are oldest first, each with whether it was dismissed. A later comment leaves a verdict
/// standing at its commit: an approval must not seem to cover a newer head.
pub fn conversation(
    mut discussions: Vec<Discussion>,
    reviews: impl IntoIterator<Item = (Stance, bool)>,
) -> Conversation {
    discussions.sort_by_key(|discussion| discussion.notes.first().map(|note| note.created));
    let mut stances = BTreeMap::<String, Stance>::new();
    for (review, is_dismissed) in reviews {
        let has_verdict =
            stances.get(&review.author).is_some_and(|it| it.verdict != Verdict::Comment);
        if review.verdict != Verdict::Comment || is_dismissed || !has_verdict {
            stances.insert(review.author.clone(), review);
        }
    }
    Conversation { discussions, stances: stances.into_values().collect() }
}

/// From pairs of an emoji and an account.
pub fn reactions(given: impl IntoIterator<Item = (String, String)>) -> Vec<Reaction> {
    let mut reactions = Vec::<Reaction>::new();
    for (emoji, account) in given {
        match reactions.iter_mut().find(|reaction| reaction.emoji == emoji) {
            Some(reaction) => reaction.accounts.push(account),
            None => reactions.push(Reaction { emoji, accounts: vec![account] }),
        }
    }
    reactions
}

/// A title without the prefixes, in any letter case, that make a draft.
pub fn undrafted<'a>(mut title: &'a str, prefixes: &[&str]) -> &'a str {
    let starts = |title: &str, prefix: &str| {
        title.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    while let Some(prefix) = prefixes.iter().find(|prefix| starts(title, prefix)) {
        title = title[prefix.len()..].trim_start();
    }
    title
}

/// Forges trim a text and change its line ends.
fn plain(body: &str) -> String {
    body.trim().replace('\r', "")
}
