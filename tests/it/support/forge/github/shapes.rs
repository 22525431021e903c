//! The JSON of GitHub's REST API.

use jiff::Timestamp;
use revdeck::model::{CheckState, PullState, Verdict};
use serde_json::{Value, json};

use super::super::{
    Account,
    remote::FORK,
    world::{Anchor, FilePatch, Line, Note, Pull, Reaction, Review, Thread, World},
};

/// By REST's name and by GraphQL's.
pub const EMOJI: [(&str, &str); 8] = [
    ("+1", "THUMBS_UP"),
    ("-1", "THUMBS_DOWN"),
    ("laugh", "LAUGH"),
    ("hooray", "HOORAY"),
    ("confused", "CONFUSED"),
    ("heart", "HEART"),
    ("rocket", "ROCKET"),
    ("eyes", "EYES"),
];

/// GitHub tells time in whole seconds.
pub fn time(time: Timestamp) -> String {
    format!("{time:.0}")
}

pub fn login(who: Account) -> &'static str {
    who.login(revdeck::model::ForgeKind::GitHub)
}

pub fn user(who: Account) -> Value {
    let kind = if login(who).ends_with("[bot]") { "Bot" } else { "User" };
    json!({ "login": login(who), "id": who as u64 + 1, "type": kind })
}

pub fn association(who: Account) -> &'static str {
    if who.is_member() { "MEMBER" } else { "NONE" }
}

pub fn repository(world: &World, is_fork: bool) -> Value {
    let (owner, name) = world.path.split_once('/').unwrap();
    let owner = if is_fork { login(Account::Outsider) } else { owner };
    json!({
        "id": 1 + u64::from(is_fork),
        "name": name,
        "full_name": format!("{owner}/{name}"),
        "owner": { "login": owner },
        "fork": is_fork,
        "default_branch": "main",
        "html_url": format!("{}/{owner}/{name}", world.url),
        "clone_url": format!("{}/{owner}/{name}.git", world.url),
    })
}

pub fn page(world: &World, pull: &Pull) -> String {
    format!("{}/{}/pull/{}", world.url, world.path, pull.number)
}

pub fn label(name: &str) -> Value {
    json!({ "name": name, "color": "ededed", "description": null })
}

/// As a list has it.
pub fn pull(world: &World, pull: &Pull) -> Value {
    let tip = |branch: &str, sha: &str| {
        let repo = repository(world, branch.starts_with(FORK));
        let (owner, name) =
            (repo["owner"]["login"].as_str().unwrap(), branch.trim_start_matches(FORK));
        json!({ "label": format!("{owner}:{name}"), "ref": name, "sha": sha, "user": repo["owner"], "repo": repo })
    };
    let ended = |has_ended: bool| has_ended.then(|| time(pull.updated));
    json!({
        "id": 9000 + pull.number,
        "node_id": format!("PR_{}", pull.number),
        "number": pull.number,
        "html_url": page(world, pull),
        "state": if pull.state == PullState::Open { "open" } else { "closed" },
        "title": pull.title,
        "body": (!pull.description.is_empty()).then_some(&pull.description),
        "user": user(pull.author),
        "author_association": association(pull.author),
        "draft": pull.is_draft,
        "labels": Vec::from_iter(pull.labels.iter().map(|name| label(name))),
        "requested_reviewers": Vec::from_iter(awaited(pull).map(user)),
        "requested_teams": [],
        "head": tip(&pull.branch, &pull.version().head),
        "base": tip(&pull.base_branch, &pull.version().start),
        "created_at": time(pull.created),
        "updated_at": time(pull.updated),
        "closed_at": ended(pull.state != PullState::Open),
        "merged_at": ended(pull.state == PullState::Merged),
        "merge_commit_sha": pull.merge_commit.as_ref().or(pull.version().merge.as_ref()),
    })
}

pub fn whole_pull(world: &World, record: &Pull) -> Value {
    let (mut shown, version) = (pull(world, record), record.version());
    let count = |sign| version.files.iter().map(|file| file.count(sign)).sum::<usize>();
    shown["merged"] = (record.state == PullState::Merged).into();
    shown["mergeable"] = (!record.is_fresh).then_some(version.merge.is_some()).into();
    shown["changed_files"] = version.files.len().into();
    (shown["additions"], shown["deletions"]) = (count('+').into(), count('-').into());
    shown
}

/// A request for a review ends with that review.
pub fn awaited(pull: &Pull) -> impl Iterator<Item = Account> {
    let has_reviewed =
        |who| pull.reviews.iter().any(|it| it.note.author == who && !it.note.is_pending);
    pull.reviewers.iter().copied().filter(move |&who| !has_reviewed(who))
}

/// None for a binary, a pure rename and a diff of more than 3,000 lines.
pub fn patch(file: &FilePatch) -> Option<&str> {
    let is_shown = (1..=3000).contains(&file.hunks.lines().count());
    file.hunks.strip_suffix('\n').filter(|_| is_shown)
}

pub fn file(file: &FilePatch) -> Value {
    let status = match file.status {
        'A' => "added",
        'D' => "removed",
        'R' => "renamed",
        'T' => "changed",
        _ => "modified",
    };
    let (added, removed) = (file.count('+'), file.count('-'));
    let mut shown = json!({
        "filename": file.path,
        "status": status,
        "additions": added,
        "deletions": removed,
        "changes": added + removed,
    });
    if file.status == 'R' {
        shown["previous_filename"] = file.old_path.clone().into();
    }
    if let Some(patch) = patch(file) {
        shown["patch"] = patch.into();
    }
    shown
}

pub fn review_state(review: &Review) -> &'static str {
    match review.verdict {
        _ if review.note.is_pending => "PENDING",
        Verdict::Comment => "COMMENTED",
        Verdict::Approve => "APPROVED",
        Verdict::RequestChanges => "CHANGES_REQUESTED",
    }
}

pub fn review(world: &World, pull: &Pull, review: &Review) -> Value {
    let mut shown = note(world, pull, &review.note, "PRR");
    shown["state"] = review_state(review).into();
    shown["commit_id"] = review.commit.clone().into();
    if !review.note.is_pending {
        shown["submitted_at"] = time(review.note.created).into();
    }
    let rest = ["created_at", "updated_at"];
    shown.as_object_mut().unwrap().retain(|name, _| !rest.contains(&&**name));
    shown
}

pub fn comment(world: &World, pull: &Pull, thread: &Thread, comment: &Note) -> Value {
    let mut shown = note(world, pull, comment, if thread.anchor.is_some() { "PRRC" } else { "IC" });
    shown["reactions"] = json!({ "total_count": comment.reactions.len() });
    for (emoji, _) in EMOJI {
        shown["reactions"][emoji] =
            comment.reactions.iter().filter(|it| it.emoji == emoji).count().into();
    }
    let Some((anchor, original)) = thread.anchor.as_ref().zip(thread.original.as_ref()) else {
        return shown;
    };
    let current = |line: Option<u32>| line.filter(|_| !thread.is_outdated);
    let place = json!({
        "pull_request_review_id": comment.review,
        "path": anchor.path,
        "diff_hunk": hunk(original),
        "commit_id": anchor.version.head,
        "original_commit_id": original.version.head,
        "subject_type": if anchor.end.is_some() { "line" } else { "file" },
        "line": current(Some(last_line(anchor))),
        "original_line": last_line(original),
        "side": side(anchor.end).unwrap_or("RIGHT"),
        "start_line": current(anchor.start.map(|line| line.number)),
        "original_start_line": original.start.map(|line| line.number),
        "start_side": side(anchor.start),
    });
    shown.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
    if comment.id != thread.notes[0].id {
        shown["in_reply_to_id"] = thread.notes[0].id.into();
    }
    shown
}

/// A thread on a file says that it is on line 1.
pub fn last_line(anchor: &Anchor) -> u32 {
    anchor.end.map_or(1, |line| line.number)
}

pub fn side(line: Option<Line>) -> Option<&'static str> {
    line.map(|line| if line.is_old { "LEFT" } else { "RIGHT" })
}

/// The hunk from its header down to the anchor.
pub fn hunk(anchor: &Anchor) -> String {
    let Some((file, end)) = anchor.version.file(&anchor.path).zip(anchor.end) else {
        return String::new();
    };
    let (mut rows, mut shown) = (file.rows().into_iter(), Vec::new());
    for line in file.hunks.split('\n').filter(|line| !line.starts_with('\\')) {
        if line.starts_with('@') {
            shown = vec![line];
            continue;
        }
        shown.push(line);
        if rows.next().is_none_or(|row| row.line(end.is_old) == Some(end.number)) {
            break;
        }
    }
    shown.join("\n")
}

pub fn reaction(reaction: &Reaction) -> Value {
    json!({ "id": reaction.id, "user": user(reaction.author), "content": reaction.emoji })
}

pub fn status(state: CheckState) -> &'static str {
    match state {
        CheckState::Skipped | CheckState::Passed => "success",
        CheckState::Running => "pending",
        CheckState::Failed => "failure",
    }
}

/// The status and the conclusion of a check run.
pub fn progress(state: CheckState) -> (&'static str, Option<&'static str>) {
    match state {
        CheckState::Running => ("in_progress", None),
        CheckState::Skipped => ("completed", Some("skipped")),
        _ => ("completed", Some(status(state))),
    }
}

/// `prefix` is that of its node id.
pub fn note_url(world: &World, pull: &Pull, note: &Note, prefix: &str) -> String {
    let fragment = match prefix {
        "PRR" => "pullrequestreview-",
        "PRRC" => "discussion_r",
        _ => "issuecomment-",
    };
    format!("{}#{fragment}{}", page(world, pull), note.id)
}

fn note(world: &World, pull: &Pull, note: &Note, prefix: &str) -> Value {
    json!({
        "id": note.id,
        "node_id": format!("{prefix}_{}", note.id),
        "html_url": note_url(world, pull, note, prefix),
        "user": user(note.author),
        "author_association": association(note.author),
        "body": note.body,
        "created_at": time(note.created),
        "updated_at": time(note.updated),
    })
}
