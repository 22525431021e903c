//! Draft notes, which are not checked until they are published, and not published as one.

use revdeck::model::Verdict;
use serde_json::{Value, json};

use super::{
    super::{
        Quirk,
        call::{Call, Reply},
        world::{Draft, World},
    },
    error, no_route, notes, position, refusal, required, shapes,
};
use crate::support::http::Response;

pub fn route(call: &mut Call, method: &str, number: u64, path: &[&str]) -> Reply {
    let own = call.world.get(number).drafts.iter().filter(|draft| draft.author == call.who());
    let own = Vec::from_iter(own.cloned());
    match (method, path) {
        ("GET", []) => {
            Ok(Response::of(200, own.iter().map(|draft| show(call.world, number, draft)).collect()))
        }
        ("POST", []) => create(call, number, &own),
        ("POST", ["bulk_publish"]) => publish_all(call, number, &own),
        (_, [id, rest @ ..]) => {
            let draft =
                own.iter().find(|draft| draft.id.to_string() == *id).ok_or_else(|| error(404))?;
            one(call, method, number, draft, rest)
        }
        _ => Err(no_route()),
    }
}

fn one(call: &mut Call, method: &str, number: u64, draft: &Draft, path: &[&str]) -> Reply {
    match (method, path) {
        ("GET", []) => return Ok(Response::of(200, show(call.world, number, draft))),
        ("PUT", []) => {
            let (text, position) = (call.text("note"), call.body["position"].clone());
            let changed =
                Draft { text: text.unwrap_or(draft.text.clone()), position, ..draft.clone() };
            let shown = show(call.world, number, &changed);
            *call.world.pull(number).drafts.iter_mut().find(|it| it.id == draft.id).unwrap() =
                changed;
            return Ok(Response::of(200, shown));
        }
        ("PUT", ["publish"]) => publish(call.world, number, draft)?,
        ("DELETE", []) => {}
        _ => return Err(no_route()),
    }
    call.world.pull(number).drafts.retain(|it| it.id != draft.id);
    Ok(Response::empty(204))
}

fn create(call: &mut Call, number: u64, own: &[Draft]) -> Reply {
    let (text, discussion) = (required(call, "note")?, call.text("in_reply_to_discussion_id"));
    if let Some(position) = call.body.get("position") {
        position::check_shape(position)?;
    }
    if text.trim().is_empty() {
        return Err(refusal(400, json!({ "note": ["can't be blank"] })));
    } else if discussion.is_some() && own.iter().any(|draft| draft.discussion == discussion) {
        return Err(refusal(400, json!({ "author_id": ["has already been taken"] })));
    }
    let (position, resolves) =
        (call.body["position"].clone(), call.body["resolve_discussion"] == true);
    let draft =
        Draft { id: call.world.id(), author: call.who(), text, position, discussion, resolves };
    let shown = show(call.world, number, &draft);
    call.world.pull(number).drafts.push(draft);
    Ok(Response::of(201, shown))
}

/// After a failure, the drafts that were published are still drafts too.
fn publish_all(call: &mut Call, number: u64, own: &[Draft]) -> Reply {
    let who = call.who();
    for draft in own {
        publish(call.world, number, draft)?;
        if call.world.has(Quirk::PublishBreaksOnce) {
            call.world.quirks.retain(|quirk| *quirk != Quirk::PublishBreaksOnce);
            return Err(error(500));
        }
    }
    call.world.pull(number).drafts.retain(|draft| draft.author != who);
    if !call.world.has(Quirk::OldGitLab) {
        let summary = notes::take_commands(call.world, &call.text("note").unwrap_or_default());
        if !summary.is_empty() {
            let note = call.world.note(who, &summary);
            call.world.pull(number).start_thread(None, note);
        }
        if let Some(state) =
            call.text("reviewer_state").filter(|_| call.world.get(number).reviewers.contains(&who))
        {
            let verdict = if state == "requested_changes" {
                Verdict::RequestChanges
            } else {
                Verdict::Comment
            };
            call.world.add_review(who, number, verdict, "");
        }
    }
    Ok(Response::empty(204))
}

fn publish(world: &mut World, number: u64, draft: &Draft) -> Result<(), Response> {
    let anchor = position::anchor(world, number, &draft.position);
    if anchor.is_none() && !draft.position.is_null() {
        return Err(error(500));
    }
    let body = notes::take_commands(world, &draft.text);
    if body.is_empty() {
        return Ok(());
    }
    let note = world.note(draft.author, &body);
    let thread = draft.discussion.as_ref().and_then(|id| notes::find(world, number, id));
    match thread.map(|thread| thread.notes[0].id) {
        Some(first) => {
            world.add_reply(number, first, note);
            // A reply that does not resolve its thread reopens it.
            world.pull(number).thread(first).unwrap().resolver =
                draft.resolves.then_some(draft.author);
        }
        None => notes::add_discussion(world, number, anchor, note),
    }
    Ok(())
}

fn show(world: &World, number: u64, draft: &Draft) -> Value {
    let anchor = position::anchor(world, number, &draft.position);
    let nowhere =
        json!({ "position_type": "text", "head_sha": null, "new_path": null, "new_line": null });
    json!({
        "id": draft.id,
        "author_id": shapes::user_id(draft.author),
        "note": draft.text,
        "discussion_id": draft.discussion,
        "resolve_discussion": draft.resolves,
        "line_code": anchor.as_ref().and_then(position::line_code),
        "position": if draft.position.is_null() { &nowhere } else { &draft.position },
    })
}
