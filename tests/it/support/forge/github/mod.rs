//! GitHub's REST and GraphQL APIs, as an Enterprise Server has them.

mod comments;
mod graph;
mod mutations;
mod pulls;
mod reviews;
mod shapes;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Account, Quirk,
    call::{Call, Reply},
    world::World,
};
use crate::support::http::{Request, Response};

const PAGE: usize = 30;
const NO_ACCESS: &str = "Resource not accessible by integration";

pub fn answer(world: &mut World, request: &Request) -> Response {
    let Ok(viewer) = world.account(request) else { return error(401, "Bad credentials") };
    let mut call = Call { world, request, viewer, body: request.json() };
    let mut response = route(&mut call).unwrap_or_else(|refusal| refusal);
    if request.method == "GET" && response.status == 200 {
        let tag = format!("\"{}\"", blake3::hash(&response.body));
        if request.header("if-none-match") == tag {
            response = Response::empty(304);
        }
        response = response.with("etag", tag);
    }
    let reset = Timestamp::now().as_second() + 3600;
    response.with("x-ratelimit-remaining", 4999).with("x-ratelimit-reset", reset)
}

fn route(call: &mut Call) -> Reply {
    let (request, segments) = (call.request, call.request.segments());
    let (method, path) = (&*request.method, Vec::from_iter(segments.iter().map(String::as_str)));
    if request.header("user-agent").is_empty() {
        return Err(Response::text(403, "Please make sure your request has a User-Agent header."));
    }
    let is_open = method == "GET" && path != ["api", "v3", "user"];
    match (&path[..], call.viewer) {
        (_, None) if !is_open => Err(error(401, "Requires authentication")),
        (_, None) if call.world.has(Quirk::Private) => Err(not_found()),
        (["api", "graphql"], _) if method == "POST" => Ok(graph::answer(call)),
        (_, Some(Account::ReadOnly)) if !is_open => Err(error(403, NO_ACCESS)),
        (["api", "v3", "user"], Some(Account::Bot)) => Err(error(403, NO_ACCESS)),
        (["api", "v3", "user"], Some(who)) => Ok(Response::of(200, shapes::user(who))),
        (["api", "v3", "repos", owner, name, rest @ ..], _)
            if format!("{owner}/{name}").eq_ignore_ascii_case(&call.world.path) =>
        {
            in_repository(call, method, rest)
        }
        _ => Err(not_found()),
    }
}

fn in_repository(call: &mut Call, method: &str, path: &[&str]) -> Reply {
    match (method, path) {
        ("GET", []) => Ok(Response::of(200, shapes::repository(call.world, false))),
        ("GET", ["pulls"]) => pulls::list(call),
        ("POST", ["pulls"]) => pulls::create(call),
        ("GET", ["compare", ends @ ..]) => pulls::compare(call, &ends.join("/")),
        ("GET", ["commits", commit, "status"]) => pulls::statuses(call, commit),
        ("GET", ["commits", commit, "check-runs"]) => pulls::check_runs(call, commit),
        (_, ["labels", name @ ..]) => pulls::repository_labels(call, method, name),
        (_, [place @ ("pulls" | "issues"), "comments", id, rest @ ..]) => {
            comments::one(call, method, *place == "pulls", id, rest)
        }
        (_, [place @ ("pulls" | "issues"), number, rest @ ..]) => {
            let number = call.world.number(number).ok_or_else(not_found)?;
            in_pull(call, method, place, number, rest)
        }
        _ => Err(not_found()),
    }
}

fn in_pull(call: &mut Call, method: &str, place: &str, number: u64, path: &[&str]) -> Reply {
    match (method, place, path) {
        ("GET", "pulls", []) => pulls::get(call, number),
        ("PATCH", _, []) => pulls::update(call, number),
        ("GET", "pulls", ["files"]) => pulls::files(call, number),
        ("PUT", "pulls", ["merge"]) => pulls::merge(call, number),
        (_, "issues", ["labels", name @ ..]) => pulls::labels(call, method, number, name),
        ("GET", _, ["comments"]) => comments::list(call, number, place == "pulls"),
        ("POST", "issues", ["comments"]) => comments::on_pull(call, number),
        ("POST", "pulls", ["comments"]) => comments::on_code(call, number),
        ("POST", "pulls", ["comments", id, "replies"]) => {
            comments::reply(call, number, id.parse().map_err(|_| not_found())?)
        }
        (_, "issues", ["reactions", id @ ..]) => {
            comments::reactions(call, method, number, None, id)
        }
        ("GET", "pulls", ["reviews"]) => reviews::list(call, number),
        ("POST", "pulls", ["reviews"]) => reviews::create(call, number),
        (_, "pulls", ["reviews", id, rest @ ..]) => reviews::one(call, method, number, id, rest),
        _ => Err(not_found()),
    }
}

fn error(status: u16, message: &str) -> Response {
    Response::of(status, json!({ "message": message, "status": status.to_string() }))
}

fn not_found() -> Response {
    error(404, "Not Found")
}

/// The 422 of a review, whose errors are strings.
fn unprocessable(cause: impl AsRef<str>) -> Response {
    Response::of(422, json!({ "message": "Unprocessable Entity", "errors": [cause.as_ref()] }))
}

/// The 422 of most other things, whose errors are objects.
fn invalid(cause: impl AsRef<str>) -> Response {
    let errors = [json!({ "code": "custom", "message": cause.as_ref() })];
    Response::of(422, json!({ "message": "Validation Failed", "errors": errors }))
}

/// Stricter than GitHub, which passes over a field that is misspelt.
fn check_fields(object: &Value, required: &[&str], optional: &[&str]) -> Result<(), Response> {
    let refuse =
        |name: &str, fault| Err(error(422, &format!("Invalid request.\n\n\"{name}\" {fault}.")));
    let fields = object.as_object().ok_or_else(|| error(400, "Problems parsing JSON"))?;
    for (name, value) in fields {
        if !required.contains(&&**name) && !optional.contains(&&**name) {
            return refuse(name, "is not a permitted key");
        } else if value.is_null() {
            return refuse(name, "may not be null");
        }
    }
    let missing = required.iter().find(|name| !fields.contains_key(**name));
    missing.map_or(Ok(()), |name| refuse(name, "wasn't supplied"))
}

fn check_body(body: &str) -> Result<&str, String> {
    match body.chars().count() {
        65_537.. => Err("body is too long (maximum is 65536 characters)".into()),
        _ if body.trim().is_empty() => Err("Body can't be blank".into()),
        _ => Ok(body),
    }
}
