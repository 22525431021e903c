//! Reviews, and the rules for where their comments can go.

use std::sync::Arc;

use jiff::Timestamp;
use revdeck::model::Verdict;
use serde_json::Value;

use super::{
    super::{
        Account, Quirk,
        call::{Call, Reply},
        world::{Anchor, Line, Note, Review, Version, World},
    },
    PAGE, check_body, check_fields, error, not_found, shapes, unprocessable,
};
use crate::support::http::Response;

pub const PLACE_FIELDS: [&str; 4] = ["line", "side", "start_line", "start_side"];

pub fn list(call: &Call, number: u64) -> Reply {
    let pull = call.world.get(number);
    let reviews = pull.reviews.iter().filter(|review| review.note.is_visible_to(call.viewer));
    Ok(call.page(PAGE, reviews, |review| shapes::review(call.world, pull, review)))
}

pub fn create(call: &mut Call, number: u64) -> Reply {
    check_fields(&call.body, &[], &["commit_id", "event", "body", "comments"])?;
    let comments = call.body["comments"].as_array().cloned().unwrap_or_default();
    for comment in &comments {
        check_fields(comment, &["path", "body", "line"], &PLACE_FIELDS)?;
    }
    if comments.len() >= 100 {
        return Err(error(502, "Server Error"));
    }
    let (who, [commit, event, body]) =
        (call.who(), ["commit_id", "event", "body"].map(|name| call.text(name)));
    let id =
        start(call.world, who, number, commit, event, body, &comments).map_err(unprocessable)?;
    show(call, number, id)
}

pub fn one(call: &mut Call, method: &str, number: u64, id: &str, path: &[&str]) -> Reply {
    let pull = call.world.get(number);
    let review = pull.reviews.iter().find(|review| review.note.id.to_string() == id);
    let note =
        &review.filter(|review| review.note.is_visible_to(call.viewer)).ok_or_else(not_found)?.note;
    let (id, is_pending, is_own) = (note.id, note.is_pending, Some(note.author) == call.viewer);
    match (method, path) {
        ("GET", []) => {}
        ("GET", ["comments"]) => {
            let comments = pull.comments().filter(|(_, note)| note.review == Some(id));
            return Ok(call.page(PAGE, comments, |(thread, note)| {
                shapes::comment(call.world, pull, thread, note)
            }));
        }
        ("PUT", []) if is_own => {
            check_fields(&call.body, &["body"], &[])?;
            let body = call.text("body").unwrap_or_default();
            rewrite(call.world, number, id, &body).map_err(unprocessable)?;
        }
        ("POST", ["events"]) if is_own => {
            check_fields(&call.body, &["event"], &["body"])?;
            let (event, body) = (call.text("event").unwrap_or_default(), call.text("body"));
            submit(call.world, number, id, &event, body).map_err(unprocessable)?;
        }
        ("DELETE", []) if is_pending => {
            let response = show(call, number, id);
            discard(call.world, number, id);
            return response;
        }
        ("DELETE", []) => {
            return Err(unprocessable("Can not delete a non-pending pull request review"));
        }
        _ => return Err(not_found()),
    }
    show(call, number, id)
}

/// Creates a review, which is pending without an event. One bad comment and nothing is created.
pub fn start(
    world: &mut World,
    who: Account,
    number: u64,
    commit: Option<String>,
    event: Option<String>,
    body: Option<String>,
    comments: &[Value],
) -> Result<u64, String> {
    check_none_pending(world, who, number)?;
    let version = version(world, number, commit)?;
    let place = |comment: &Value| {
        check_body(comment["body"].as_str().unwrap_or_default())?;
        anchor(&version, comment)
    };
    let anchors: Vec<_> = comments.iter().map(place).collect::<Result<_, _>>()?;
    let review = world.add_review(who, number, Verdict::Comment, &body.unwrap_or_default());
    (review.commit, review.note.is_pending) = (version.head.clone(), true);
    let id = review.note.id;
    for (anchor, comment) in anchors.into_iter().zip(comments) {
        add_thread(world, number, id, anchor, comment["body"].as_str().unwrap());
    }
    if let Some(event) = event {
        submit(world, number, id, &event, None).inspect_err(|_| discard(world, number, id))?;
    }
    Ok(id)
}

/// Adds to a pending review, and returns the id of the comment.
pub fn add_thread(world: &mut World, number: u64, review: u64, anchor: Anchor, body: &str) -> u64 {
    let note = pending_comment(world, number, review, body);
    let id = world.pull(number).start_thread(Some(anchor), note).id;
    world.carry_threads(number);
    id
}

pub fn pending_comment(world: &mut World, number: u64, review: u64, body: &str) -> Note {
    let who = find(world, number, review).note.author;
    Note { review: Some(review), is_pending: true, ..world.note(who, body) }
}

/// A new `body` replaces the one that the review had.
pub fn submit(
    world: &mut World,
    number: u64,
    id: u64,
    event: &str,
    body: Option<String>,
) -> Result<(), String> {
    let (verdict, verb) = match event {
        "COMMENT" => (Verdict::Comment, ""),
        "APPROVE" => (Verdict::Approve, "approve"),
        "REQUEST_CHANGES" => (Verdict::RequestChanges, "request changes on"),
        _ => return Err(format!("{event} is not a member of the events of a review")),
    };
    let (author, is_mighty) = (world.get(number).author, world.has(Quirk::MightyBot));
    let has_comments = world.get(number).comments().any(|(_, note)| note.review == Some(id));
    let review = find(world, number, id);
    let body = body.unwrap_or(review.note.body.clone());
    if !review.note.is_pending {
        return Err("Could not submit a review that is not pending".into());
    } else if verdict != Verdict::Comment && review.note.author == author {
        return Err(format!("Review Can not {verb} your own pull request"));
    } else if verdict == Verdict::Approve && review.note.author == Account::Bot && !is_mighty {
        return Err("GitHub Actions is not permitted to approve pull requests.".into());
    } else if !body.is_empty() || !(has_comments || verdict == Verdict::Approve) {
        check_body(&body)?;
    }
    (review.verdict, review.note.body) = (verdict, body);
    (review.note.is_pending, review.note.created) = (false, Timestamp::now());
    let pull = world.pull(number);
    pull.touch();
    let comments = pull.threads.iter_mut().flat_map(|thread| &mut thread.notes);
    comments.filter(|note| note.review == Some(id)).for_each(|note| note.is_pending = false);
    Ok(())
}

pub fn rewrite(world: &mut World, number: u64, id: u64, body: &str) -> Result<(), String> {
    let note = &mut find(world, number, id).note;
    if note.body.is_empty() && !note.is_pending {
        return Err("Could not edit a review with a missing body.".into());
    }
    note.rewrite(check_body(body)?);
    Ok(())
}

pub fn discard(world: &mut World, number: u64, id: u64) {
    world.pull(number).remove_notes(|note| note.review == Some(id));
    world.pull(number).reviews.retain(|review| review.note.id != id);
}

pub fn pending(world: &World, who: Account, number: u64) -> Option<&Review> {
    world
        .get(number)
        .reviews
        .iter()
        .find(|review| review.note.is_pending && review.note.author == who)
}

pub fn check_none_pending(world: &World, who: Account, number: u64) -> Result<(), String> {
    match pending(world, who, number) {
        Some(_) => Err("User can only have one pending review per pull request".into()),
        None => Ok(()),
    }
}

/// Any head that the pull request has ever had will do.
pub fn version(world: &World, number: u64, commit: Option<String>) -> Result<Arc<Version>, String> {
    let mut versions = world.get(number).versions.iter().rev();
    let version =
        versions.find(|version| commit.as_ref().is_none_or(|commit| *commit == version.head));
    version.cloned().ok_or("The commitOID is not part of the pull request".into())
}

/// `place` has the fields of REST. Without a line it is the file as a whole.
pub fn anchor(version: &Arc<Version>, place: &Value) -> Result<Anchor, String> {
    let path = place["path"].as_str().unwrap_or_default();
    let file = version.file(path).ok_or("Path could not be resolved")?;
    let find = |line: &str, side: &str, fault: &str| {
        if place[line].is_null() {
            return Ok(None);
        }
        let is_old = match place[side].as_str() {
            Some("LEFT") => true,
            Some("RIGHT") | None => false,
            Some(other) => return Err(format!("{other} is not a member of [\"LEFT\", \"RIGHT\"]")),
        };
        let number = place[line].as_u64().unwrap_or(0) as u32;
        let row = shapes::patch(file).and_then(|_| file.row(is_old, number));
        row.map(|row| Some((Line { is_old, number }, row))).ok_or(fault.to_owned())
    };
    let end = find("line", "side", "Line could not be resolved")?;
    let start = find("start_line", "start_side", "Start position could not be resolved")?;
    match start.zip(end) {
        Some(((_, first), (_, last))) if first.hunk != last.hunk => {
            Err("Pull request review thread start line must be part of the same hunk as the line."
                .into())
        }
        Some(((_, first), (_, last))) if (first.old, first.new) >= (last.old, last.new) => {
            Err("Pull request review thread start line must precede the end line.".into())
        }
        _ => Ok(Anchor {
            version: version.clone(),
            path: path.to_owned(),
            start: start.map(|(line, _)| line),
            end: end.map(|(line, _)| line),
        }),
    }
}

fn find(world: &mut World, number: u64, id: u64) -> &mut Review {
    world.pull(number).reviews.iter_mut().find(|review| review.note.id == id).unwrap()
}

fn show(call: &Call, number: u64, id: u64) -> Reply {
    let pull = call.world.get(number);
    let review = pull.reviews.iter().find(|review| review.note.id == id).unwrap();
    Ok(Response::of(200, shapes::review(call.world, pull, review)))
}
