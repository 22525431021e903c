//! GitLab's REST API, and the one mutation that REST has no match for.

mod drafts;
mod notes;
mod position;
mod requests;
mod shapes;

use revdeck::model::Verdict;
use serde_json::{Value, json};

use super::{
    Account, Quirk,
    call::{Call, Reply},
    graphql::{self, Node},
    world::World,
};
use crate::support::http::{Request, Response};

pub use position::position;

const PAGE: usize = 20;

pub fn answer(world: &mut World, request: &Request) -> Response {
    let Ok(viewer) = world.account(request) else { return error(401) };
    // A body of any other type is not read as JSON.
    let is_json = request.header("content-type").starts_with("application/json");
    let body = if is_json { request.json() } else { Value::Null };
    route(&mut Call { world, request, viewer, body }).unwrap_or_else(|refusal| refusal)
}

fn route(call: &mut Call) -> Reply {
    let (request, segments) = (call.request, call.request.segments());
    let (method, path) = (&*request.method, Vec::from_iter(segments.iter().map(String::as_str)));
    match (method, &path[..], call.viewer) {
        ("GET", ["api", "v4", "projects", ..], None) if call.world.has(Quirk::Private) => {
            Err(missing("Project"))
        }
        ("GET", ["api", "v4", "projects", id, rest @ ..], _) => in_project(call, method, id, rest),
        (_, _, None) => Err(error(401)),
        ("GET", ["api", "v4", "user"], Some(who)) => Ok(Response::of(200, shapes::user(who))),
        ("GET", ["api", "v4", "version" | "metadata"], _) => {
            let version = if call.world.has(Quirk::OldGitLab) { "17.9.2-ee" } else { "19.3.0-ee" };
            Ok(Response::of(200, json!({ "version": version, "revision": "0a1b2c3d" })))
        }
        (_, _, Some(Account::ReadOnly)) if method != "GET" => {
            let description =
                "The request requires higher privileges than provided by the access token.";
            let refusal = json!({ "error": "insufficient_scope", "error_description": description, "scope": "api" });
            Err(Response::of(403, refusal))
        }
        ("POST", ["api", "graphql"], _) => request_changes(call),
        (_, ["api", "v4", "projects", id, rest @ ..], _) => in_project(call, method, id, rest),
        _ => Err(no_route()),
    }
}

fn in_project(call: &mut Call, method: &str, id: &str, path: &[&str]) -> Reply {
    let is_named = |&is_fork: &bool| {
        let project = shapes::project(call.world, is_fork);
        id.parse().is_ok_and(|id: u64| project["id"] == id)
            || project["path_with_namespace"] == id.to_lowercase()
    };
    let is_fork = [false, true].into_iter().find(is_named).ok_or_else(|| missing("Project"))?;
    match (method, path) {
        ("GET", []) => Ok(Response::of(200, shapes::project(call.world, is_fork))),
        ("POST", ["merge_requests"]) => requests::create(call, is_fork),
        _ if is_fork => Err(error(404)),
        ("GET", ["merge_requests"]) => requests::list(call),
        (_, ["merge_requests", number, rest @ ..]) => {
            let number = call.world.number(number).ok_or_else(|| error(404))?;
            in_request(call, method, number, rest)
        }
        ("GET", ["repository", "commits", commit, "statuses"]) => {
            Ok(call.page(PAGE, call.world.checks_of(commit), |check| {
                shapes::status(call.world, commit, check)
            }))
        }
        ("GET", ["labels"]) => {
            Ok(call.page(PAGE, &call.world.labels, |name| json!({ "name": name })))
        }
        _ => Err(no_route()),
    }
}

fn in_request(call: &mut Call, method: &str, number: u64, path: &[&str]) -> Reply {
    match (method, path) {
        ("GET", []) => requests::get(call, number),
        ("PUT", []) => requests::update(call, number),
        ("GET", ["diffs"]) => requests::diffs(call, number),
        ("GET", ["versions", id @ ..]) => requests::versions(call, number, id.first().copied()),
        ("GET", ["approvals"]) => Ok(Response::of(200, shapes::approvals(call.world.get(number)))),
        ("GET", ["reviewers"]) => requests::reviewers(call, number),
        ("POST", ["approve"]) => requests::approve(call, number),
        ("POST", ["unapprove"]) => requests::unapprove(call, number),
        ("PUT", ["merge"]) => requests::merge(call, number),
        (_, ["award_emoji", id @ ..]) => notes::emoji(call, method, number, None, id),
        // Even those of a public project are for signed-in eyes only.
        (_, ["notes" | "discussions" | "draft_notes", ..]) if call.viewer.is_none() => {
            Err(error(401))
        }
        (_, ["notes", rest @ ..]) => notes::notes(call, method, number, rest),
        (_, ["discussions", rest @ ..]) => notes::discussions(call, method, number, rest),
        (_, ["draft_notes", rest @ ..]) => drafts::route(call, method, number, rest),
        _ => Err(no_route()),
    }
}

fn request_changes(call: &mut Call) -> Reply {
    let operation =
        graphql::parse(&call.body).filter(|it| it.fields[0].name == "mergeRequestRequestChanges");
    let operation = operation.ok_or_else(no_route)?;
    let (who, input) = (call.who(), &operation.fields[0].arguments["input"]);
    let number = input["iid"].as_str().and_then(|iid| call.world.number(iid));
    let refusals = match number.filter(|_| input["projectPath"] == call.world.path) {
        Some(number) if call.world.get(number).reviewers.contains(&who) => {
            call.world.add_review(who, number, Verdict::RequestChanges, "");
            Some(json!([]))
        }
        Some(_) => Some(json!(["Reviewer not found"])),
        None => None,
    };
    let mut errors = Vec::new();
    let root = Node::object("Mutation", |_, _| {
        Some(match &refusals {
            Some(refusals) => Node::plain("Payload", json!({ "errors": refusals })),
            None => {
                Node::fault("NOT_FOUND", "The resource does not exist or you may not use it".into())
            }
        })
    });
    let data = root.select(&operation.fields, &mut errors);
    Ok(Response::of(200, graphql::envelope(data, errors)))
}

fn error(status: u16) -> Response {
    refusal(status, http::StatusCode::from_u16(status).unwrap().to_string())
}

fn refusal(status: u16, message: impl Into<Value>) -> Response {
    Response::of(status, json!({ "message": message.into() }))
}

fn missing(thing: &str) -> Response {
    refusal(404, format!("404 {thing} Not Found"))
}

fn no_route() -> Response {
    Response::of(404, json!({ "error": "404 Not Found" }))
}

/// A parameter that is absent or of the wrong shape.
fn bad_parameter(fault: String) -> Response {
    Response::of(400, json!({ "error": fault }))
}

fn required(call: &Call, name: &str) -> Result<String, Response> {
    call.text(name).ok_or_else(|| bad_parameter(format!("{name} is missing")))
}

fn is_developer(who: Account) -> bool {
    who.is_member() || who == Account::Bot
}
