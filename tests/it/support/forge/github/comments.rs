//! Single comments, on the code or on the whole, and their reactions.

use super::{
    super::{
        Account,
        call::{Call, Reply},
        world::Reaction,
    },
    PAGE, check_body, check_fields, error, invalid, not_found, reviews, shapes,
};
use crate::support::http::Response;

pub fn list(call: &Call, number: u64, is_on_code: bool) -> Reply {
    let pull = call.world.get(number);
    let wanted = pull
        .comments()
        .filter(|(thread, note)| thread.anchor.is_some() == is_on_code && !note.is_pending);
    let mut comments = Vec::from_iter(wanted);
    comments.sort_by_key(|(_, note)| note.id);
    Ok(call.page(PAGE, comments, |(thread, note)| shapes::comment(call.world, pull, thread, note)))
}

pub fn on_pull(call: &mut Call, number: u64) -> Reply {
    check_fields(&call.body, &["body"], &[])?;
    let note = call.world.note(call.who(), &body(call)?);
    let id = call.world.pull(number).start_thread(None, note).id;
    show(call, 201, number, id)
}

pub fn on_code(call: &mut Call, number: u64) -> Reply {
    if let Some(first) = call.body["in_reply_to"].as_u64() {
        return reply(call, number, first);
    } else if call.body["subject_type"] == "file" {
        check_fields(&call.body, &["body", "commit_id", "path", "subject_type"], &[])?;
    } else {
        let optional = [&reviews::PLACE_FIELDS[..], &["subject_type"]].concat();
        check_fields(&call.body, &["body", "commit_id", "path", "line"], &optional)?;
    }
    let (who, commit, comment) = (call.who(), call.text("commit_id"), [call.body.clone()]);
    let review =
        reviews::start(call.world, who, number, commit, Some("COMMENT".into()), None, &comment);
    review.map_err(invalid)?;
    show(call, 201, number, call.world.get(number).threads.last().unwrap().id)
}

pub fn reply(call: &mut Call, number: u64, first: u64) -> Reply {
    let thread = call.world.pull(number).thread(first).filter(|thread| thread.anchor.is_some());
    if thread.ok_or_else(|| error(404, "Parent comment not found"))?.notes[0].id != first {
        return Err(invalid("Replies to replies are not supported"));
    }
    reviews::check_none_pending(call.world, call.who(), number).map_err(invalid)?;
    let note = call.world.lone_comment(call.who(), number, &body(call)?);
    let id = call.world.add_reply(number, first, note);
    show(call, 201, number, id)
}

/// The two kinds of comment are found under their own paths only.
pub fn one(call: &mut Call, method: &str, is_on_code: bool, id: &str, path: &[&str]) -> Reply {
    let found = id.parse().ok().and_then(|id| call.world.find_comment(id));
    let found = found.filter(|(_, thread, note)| {
        thread.anchor.is_some() == is_on_code && note.is_visible_to(call.viewer)
    });
    let (number, id, author) =
        found.map(|(pull, _, note)| (pull.number, note.id, note.author)).ok_or_else(not_found)?;
    match (method, path) {
        (_, ["reactions", reaction @ ..]) => reactions(call, method, number, Some(id), reaction),
        ("GET", []) => show(call, 200, number, id),
        _ if call.viewer == Some(Account::Outsider) && call.who() != author => {
            Err(error(403, "Must have admin rights to Repository."))
        }
        ("PATCH", []) => {
            check_fields(&call.body, &["body"], &[])?;
            let body = body(call)?;
            call.world.pull(number).rewrite(id, &body);
            show(call, 200, number, id)
        }
        ("DELETE", []) => {
            call.world.pull(number).remove_notes(|note| note.id == id);
            Ok(Response::empty(204))
        }
        _ => Err(not_found()),
    }
}

/// Those of a comment, else of the pull request.
pub fn reactions(
    call: &mut Call,
    method: &str,
    number: u64,
    comment: Option<u64>,
    id: &[&str],
) -> Reply {
    let (content, viewer, new_id) = (call.text("content"), call.viewer, call.world.id());
    let given = call.world.pull(number).reactions_of(comment).unwrap();
    match (method, id) {
        ("GET", []) => {
            let wanted = given
                .iter()
                .filter(|it| content.as_ref().is_none_or(|content| *content == it.emoji));
            let shown = Vec::from_iter(wanted.map(shapes::reaction));
            Ok(call.page(PAGE, shown, |reaction| reaction))
        }
        ("POST", []) => {
            let emoji =
                content.filter(|content| shapes::EMOJI.iter().any(|(name, _)| name == content));
            let emoji = emoji.ok_or_else(|| invalid("content is not included in the list"))?;
            if let Some(known) =
                given.iter().find(|it| Some(it.author) == viewer && it.emoji == emoji)
            {
                return Ok(Response::of(200, shapes::reaction(known)));
            }
            given.push(Reaction { id: new_id, author: viewer.unwrap(), emoji });
            Ok(Response::of(201, shapes::reaction(given.last().unwrap())))
        }
        ("DELETE", [id]) => {
            let own =
                given.iter().position(|it| Some(it.author) == viewer && it.id.to_string() == *id);
            given.remove(own.ok_or_else(not_found)?);
            Ok(Response::empty(204))
        }
        _ => Err(not_found()),
    }
}

fn body(call: &Call) -> Result<String, Response> {
    check_body(&call.text("body").unwrap_or_default()).map(str::to_owned).map_err(invalid)
}

fn show(call: &Call, status: u16, number: u64, id: u64) -> Reply {
    let pull = call.world.get(number);
    let (thread, note) = pull.comments().find(|(_, note)| note.id == id).unwrap();
    Ok(Response::of(status, shapes::comment(call.world, pull, thread, note)))
}
