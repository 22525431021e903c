//! Notes, discussions, their emoji, and the commands that hide in them.

use serde_json::json;

use super::{
    super::{
        Account,
        call::{Call, Reply},
        world::{Anchor, Note, Reaction, Thread, World},
    },
    PAGE, bad_parameter, error, is_developer, missing, no_route, position, refusal, required,
    shapes,
};
use crate::support::http::Response;

const COMMANDS: &str = "approve assign assign_reviewer close draft label lock merge milestone ready \
    rebase relabel reopen request_review submit_review target_branch title unapprove unassign unlabel";

pub fn notes(call: &mut Call, method: &str, number: u64, path: &[&str]) -> Reply {
    match (method, path) {
        ("GET", []) => {
            let pull = call.world.get(number);
            let mut notes = Vec::from_iter(pull.comments());
            notes.sort_by_key(|(_, note)| note.id);
            if call.text("sort").is_none_or(|sort| sort == "desc") {
                notes.reverse();
            }
            Ok(call.page(PAGE, notes, |(thread, note)| shapes::note(pull, thread, note)))
        }
        ("POST", []) => {
            let note = new_note(call)?;
            let id = call.world.pull(number).start_thread(None, note).id;
            show(call, 201, number, id)
        }
        (_, [id, rest @ ..]) => one(call, method, number, id, rest),
        _ => Err(no_route()),
    }
}

pub fn discussions(call: &mut Call, method: &str, number: u64, path: &[&str]) -> Reply {
    let pull = call.world.get(number);
    let [id, rest @ ..] = path else {
        return match method {
            "GET" => Ok(call.page(PAGE, &pull.threads, |thread| shapes::discussion(pull, thread))),
            _ => start(call, number),
        };
    };
    let thread = find(call.world, number, id).ok_or_else(|| missing("Discussion"))?;
    let first = thread.notes[0].id;
    match (method, rest) {
        ("GET", []) => {}
        ("PUT", []) => {
            let is_resolved = call.body["resolved"]
                .as_bool()
                .or(call.text("resolved").map(|text| text == "true"));
            let is_resolved =
                is_resolved.ok_or_else(|| bad_parameter("resolved is missing".into()))?;
            let who = call.who();
            if thread.is_single || !(is_developer(who) || pull.author == who) {
                return Err(error(403));
            }
            call.world.pull(number).thread(first).unwrap().resolver = is_resolved.then_some(who);
        }
        ("POST", ["notes"]) => {
            let note = new_note(call)?;
            let id = call.world.add_reply(number, first, note);
            return show(call, 201, number, id);
        }
        (_, ["notes", id]) => return one(call, method, number, id, &[]),
        _ => return Err(no_route()),
    }
    Ok(Response::of(
        200,
        shapes::discussion(call.world.get(number), find(call.world, number, id).unwrap()),
    ))
}

/// Those of a note, else of the merge request.
pub fn emoji(call: &mut Call, method: &str, number: u64, note: Option<u64>, id: &[&str]) -> Reply {
    let (name, viewer, new_id) = (required(call, "name"), call.viewer, call.world.id());
    let given = call.world.pull(number).reactions_of(note).unwrap();
    match (method, id) {
        ("GET", []) => {
            let shown = Vec::from_iter(given.iter().map(shapes::award));
            Ok(call.page(PAGE, shown, |award| award))
        }
        ("POST", []) => {
            let name = name?;
            let emoji = shapes::EMOJI
                .iter()
                .find(|(_, own)| *own == name)
                .map_or(&*name, |(common, _)| common);
            if ["laugh", "hooray"].contains(&&*name) {
                return Err(missing("Award Emoji Name is not a valid emoji name"));
            } else if given.iter().any(|it| Some(it.author) == viewer && it.emoji == emoji) {
                return Err(missing("Award Emoji Name has already been taken"));
            }
            given.push(Reaction { id: new_id, author: viewer.unwrap(), emoji: emoji.to_owned() });
            Ok(Response::of(201, shapes::award(given.last().unwrap())))
        }
        ("DELETE", [id]) => {
            let index =
                given.iter().position(|it| it.id.to_string() == *id).ok_or_else(|| error(404))?;
            if Some(given[index].author) != viewer {
                return Err(error(401));
            }
            given.remove(index);
            Ok(Response::empty(204))
        }
        _ => Err(no_route()),
    }
}

pub fn find<'a>(world: &'a World, number: u64, discussion: &str) -> Option<&'a Thread> {
    world.get(number).threads.iter().find(|thread| shapes::discussion_id(thread) == discussion)
}

pub fn add_discussion(world: &mut World, number: u64, anchor: Option<Anchor>, note: Note) {
    world.pull(number).start_thread(anchor, note).is_single = false;
    world.carry_threads(number);
}

/// Takes note of the commands and returns the rest. GitLab passes over code fences, but no client
/// can be sure where GitLab sees one, so here they count too.
pub fn take_commands(world: &mut World, text: &str) -> String {
    let is_command = |line: &&str| {
        let word = line.strip_prefix('/').and_then(|rest| rest.split([' ', '\t']).next());
        word.is_some_and(|word| COMMANDS.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
    };
    let text = text.replace('\r', "");
    let (commands, rest): (Vec<_>, Vec<_>) = text.split('\n').partition(is_command);
    world.quick_actions.extend(commands.into_iter().map(str::to_owned));
    rest.join("\n").trim_end().to_owned()
}

fn start(call: &mut Call, number: u64) -> Reply {
    let mut anchor = None;
    if let Some(position) = call.body.get("position") {
        position::check_shape(position)?;
        anchor =
            Some(position::anchor(call.world, number, position).ok_or_else(position::misplaced)?);
    }
    let note = new_note(call)?;
    add_discussion(call.world, number, anchor, note);
    let pull = call.world.get(number);
    Ok(Response::of(201, shapes::discussion(pull, pull.threads.last().unwrap())))
}

fn one(call: &mut Call, method: &str, number: u64, id: &str, path: &[&str]) -> Reply {
    let note = id.parse().ok().and_then(|id| call.world.pull(number).note(id));
    let (id, author) = note.map(|note| (note.id, note.author)).ok_or_else(|| missing("Note"))?;
    match (method, path) {
        (_, ["award_emoji", award @ ..]) => emoji(call, method, number, Some(id), award),
        ("GET", []) => show(call, 200, number, id),
        // Only a maintainer may touch the words of another.
        _ if ![author, Account::Author].contains(&call.who()) => Err(error(403)),
        ("PUT", []) => {
            let body = new_note(call)?.body;
            call.world.pull(number).rewrite(id, &body);
            show(call, 200, number, id)
        }
        ("DELETE", []) => {
            call.world.pull(number).remove_notes(|note| note.id == id);
            Ok(Response::empty(204))
        }
        _ => Err(no_route()),
    }
}

fn new_note(call: &mut Call) -> Result<Note, Response> {
    let text = required(call, "body")?;
    if text.trim().is_empty() || text.chars().count() > 1_000_000 {
        return Err(refusal(
            400,
            r#"400 Bad request - Note {:note=>["can't be blank or too long"]}"#,
        ));
    }
    match take_commands(call.world, &text) {
        body if body.is_empty() => {
            Err(Response::of(202, json!({ "commands_changes": {}, "summary": [] })))
        }
        body => Ok(call.world.note(call.who(), &body)),
    }
}

fn show(call: &Call, status: u16, number: u64, id: u64) -> Reply {
    let pull = call.world.get(number);
    let (thread, note) = pull.comments().find(|(_, note)| note.id == id).unwrap();
    Ok(Response::of(status, shapes::note(pull, thread, note)))
}
