//! The JSON of GitLab's API.

use jiff::Timestamp;
use revdeck::model::{CheckState, ForgeKind, PullState, Verdict};
use serde_json::{Value, json};

use super::{
    super::{
        Account, Quirk,
        remote::FORK,
        world::{FilePatch, Note, PROJECT_ID, Pull, Reaction, Thread, Version, World},
    },
    position::{position, sha1},
};

/// Those whose names differ: GitHub's, then GitLab's.
pub const EMOJI: [(&str, &str); 4] =
    [("+1", "thumbsup"), ("-1", "thumbsdown"), ("laugh", "smile"), ("hooray", "tada")];

pub const MOST_FILES: usize = 1000;

pub fn user_id(who: Account) -> u64 {
    who as u64 + 1
}

pub fn user(who: Account) -> Value {
    let name = who.login(ForgeKind::GitLab);
    json!({ "id": user_id(who), "username": name, "name": name.to_uppercase(), "state": "active" })
}

pub fn project(world: &World, is_fork: bool) -> Value {
    let path = if is_fork { "outsider/shop" } else { &world.path };
    json!({
        "id": PROJECT_ID + u64::from(is_fork),
        "path_with_namespace": path,
        "default_branch": "main",
        "merge_method": "merge",
        "web_url": format!("{}/{path}", world.url),
        "http_url_to_repo": format!("{}/{path}.git", world.url),
    })
}

pub fn state(pull: &Pull) -> &'static str {
    match pull.state {
        PullState::Open => "opened",
        PullState::Closed => "closed",
        PullState::Merged => "merged",
    }
}

/// As a list has it.
pub fn request(world: &World, pull: &Pull) -> Value {
    let merge_status = match pull.state {
        PullState::Closed | PullState::Merged => "not_open",
        _ if pull.is_fresh => "preparing",
        _ if pull.is_draft => "draft_status",
        _ if pull.version().merge.is_none() => "conflict",
        _ => "mergeable",
    };
    json!({
        "id": 9000 + pull.number,
        "iid": pull.number,
        "project_id": PROJECT_ID,
        "target_project_id": PROJECT_ID,
        "source_project_id": PROJECT_ID + u64::from(pull.branch.starts_with(FORK)),
        "title": pull.title,
        "description": (!pull.description.is_empty()).then_some(&pull.description),
        "state": state(pull),
        "draft": pull.is_draft,
        "work_in_progress": pull.is_draft,
        "author": user(pull.author),
        "reviewers": Vec::from_iter(pull.reviewers.iter().map(|&who| user(who))),
        "labels": pull.labels,
        "source_branch": pull.branch.trim_start_matches(FORK),
        "target_branch": pull.base_branch,
        "sha": pull.version().head,
        "merge_commit_sha": pull.merge_commit,
        "detailed_merge_status": merge_status,
        "created_at": time(pull.created),
        "updated_at": time(pull.updated),
        "merged_at": (pull.state == PullState::Merged).then(|| time(pull.updated)),
        "web_url": format!("{}/{}/-/merge_requests/{}", world.url, world.path, pull.number),
    })
}

pub fn whole_request(world: &World, pull: &Pull) -> Value {
    let (mut shown, version) = (request(world, pull), pull.version());
    let refs = json!({ "base_sha": version.merge_base, "start_sha": version.start, "head_sha": version.head });
    let count = match version.files.len() {
        count @ ..=MOST_FILES => count.to_string(),
        _ => format!("{MOST_FILES}+"),
    };
    shown["diff_refs"] = (!pull.is_fresh).then_some(refs).into();
    shown["changes_count"] = (!pull.is_fresh).then_some(count).into();
    let worst = world.checks_of(&version.head).map(|(_, state)| state).max();
    let pipeline = |state| json!({ "id": 41, "sha": version.head, "status": job_status(state) });
    shown["head_pipeline"] = worst.map(pipeline).into();
    shown
}

pub fn version(version: &Version) -> Value {
    json!({
        "id": version.id,
        "base_commit_sha": version.merge_base,
        "start_commit_sha": version.start,
        "head_commit_sha": version.head,
        "state": "collected",
    })
}

pub fn is_too_large(file: &FilePatch) -> bool {
    file.hunks.len() > 200 * 1024
}

pub fn file(world: &World, file: &FilePatch) -> Value {
    let is_hidden = file.hunks.len() > 20 * 1024;
    let text = match file.status {
        _ if is_hidden => String::new(),
        'A' | 'D' | 'M' if file.hunks.is_empty() => {
            format!("Binary files a/{0} and b/{0} differ\n", file.path)
        }
        _ => file.hunks.clone(),
    };
    let mut shown = json!({
        "old_path": file.old_path,
        "new_path": file.path,
        "diff": text,
        "new_file": file.status == 'A',
        "renamed_file": file.status == 'R',
        "deleted_file": file.status == 'D',
        "generated_file": false,
    });
    if !world.has(Quirk::OldGitLab) {
        shown["too_large"] = is_too_large(file).into();
        shown["collapsed"] = (is_hidden && !is_too_large(file)).into();
    }
    shown
}

/// What someone last made of it, if more than a comment.
pub fn verdict(pull: &Pull, who: Account) -> Option<Verdict> {
    let own = pull.reviews.iter().filter(|review| review.note.author == who);
    own.map(|review| review.verdict).rfind(|verdict| *verdict != Verdict::Comment)
}

pub fn approvals(pull: &Pull) -> Value {
    let approvers =
        Account::ALL.into_iter().filter(|&who| verdict(pull, who) == Some(Verdict::Approve));
    let approvers = Vec::from_iter(approvers.map(|who| json!({ "user": user(who) })));
    json!({ "iid": pull.number, "approved": !approvers.is_empty(), "approved_by": approvers })
}

pub fn discussion_id(thread: &Thread) -> String {
    sha1(&thread.id.to_string())
}

pub fn discussion(pull: &Pull, thread: &Thread) -> Value {
    let notes = Vec::from_iter(thread.notes.iter().map(|it| note(pull, thread, it)));
    json!({ "id": discussion_id(thread), "individual_note": thread.is_single, "notes": notes })
}

pub fn note(pull: &Pull, thread: &Thread, note: &Note) -> Value {
    let kind = if thread.anchor.is_some() { "DiffNote" } else { "DiscussionNote" };
    let mut shown = json!({
        "id": note.id,
        "type": (!thread.is_single).then_some(kind),
        "body": note.body,
        "author": user(note.author),
        "created_at": time(note.created),
        "updated_at": time(note.updated),
        "system": note.is_system,
        "noteable_iid": pull.number,
        "noteable_type": "MergeRequest",
        "resolvable": !thread.is_single,
    });
    if !thread.is_single {
        shown["resolved"] = thread.resolver.is_some().into();
        shown["resolved_by"] = thread.resolver.map(user).into();
    }
    if let Some(anchor) = &thread.anchor {
        shown["position"] = position(anchor);
    }
    shown
}

pub fn award(reaction: &Reaction) -> Value {
    let name = EMOJI
        .iter()
        .find(|(common, _)| *common == reaction.emoji)
        .map_or(&*reaction.emoji, |(_, own)| own);
    json!({ "id": reaction.id, "name": name, "user": user(reaction.author) })
}

pub fn status(world: &World, commit: &str, (name, state): (&str, CheckState)) -> Value {
    let url = world.check_url(name);
    json!({ "sha": commit, "name": name, "status": job_status(state), "allow_failure": false, "target_url": url })
}

fn job_status(state: CheckState) -> &'static str {
    match state {
        CheckState::Skipped => "skipped",
        CheckState::Passed => "success",
        CheckState::Running => "running",
        CheckState::Failed => "failed",
    }
}

fn time(time: Timestamp) -> String {
    format!("{time:.3}")
}
