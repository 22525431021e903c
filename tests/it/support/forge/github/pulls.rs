//! Pull requests with their diffs, labels and checks.

use revdeck::model::{CheckState, PullState};
use serde_json::{Value, json};

use super::{
    super::{
        Account,
        call::{Call, Reply},
        remote::reference,
        world::{Pull, diff},
    },
    NO_ACCESS, PAGE, check_fields, error, invalid, not_found, shapes,
};
use crate::support::http::Response;

pub fn list(call: &Call) -> Reply {
    let (world, state) = (&*call.world, call.text("state").unwrap_or("open".into()));
    // A head with no owner filters nothing.
    let head = call.text("head").filter(|head| head.contains(':'));
    let mut pulls = Vec::from_iter(world.pulls.iter().filter(|pull| {
        (state == "all" || (state == "open") == (pull.state == PullState::Open))
            && head.as_ref().is_none_or(|head| own_name(call, head) == pull.branch)
    }));
    let by_update = call.text("sort").is_some_and(|sort| sort == "updated");
    if by_update {
        pulls.sort_by_key(|pull| pull.updated);
    }
    if call.text("direction").map_or(!by_update, |direction| direction == "desc") {
        pulls.reverse();
    }
    Ok(call.page(PAGE, pulls, |pull| shapes::pull(world, pull)))
}

pub fn get(call: &mut Call, number: u64) -> Reply {
    if call.request.header("accept").ends_with("diff") {
        let version = call.world.pull(number).version().clone();
        let lines: usize = version.files.iter().map(|file| file.hunks.lines().count()).sum();
        if version.files.len() > 300 || lines > 20_000 {
            let errors =
                [json!({ "resource": "PullRequest", "field": "diff", "code": "too_large" })];
            return Err(Response::of(
                406,
                json!({ "message": "The diff is too large.", "errors": errors }),
            ));
        }
        return Ok(Response::text(
            200,
            call.world.remote.git(&["diff", &version.merge_base, &version.head]),
        ));
    }
    let response = show(call, 200, number);
    call.world.pull(number).is_fresh = false;
    response
}

pub fn files(call: &Call, number: u64) -> Reply {
    Ok(call.page(PAGE, call.world.get(number).version().files.iter().take(3000), shapes::file))
}

pub fn compare(call: &Call, ends: &str) -> Reply {
    let (remote, (base, head)) =
        (&call.world.remote, ends.split_once("...").ok_or_else(not_found)?);
    let (base, head) = remote.find(base).zip(remote.find(head)).ok_or_else(not_found)?;
    let merge_base = remote.ask(&["merge-base", &base, &head]).ok_or_else(not_found)?;
    let files =
        Vec::from_iter(diff(remote, &merge_base, &head, &[]).iter().take(300).map(shapes::file));
    Ok(Response::of(200, json!({ "merge_base_commit": { "sha": merge_base }, "files": files })))
}

pub fn create(call: &mut Call) -> Reply {
    check_fields(
        &call.body,
        &["head", "base", "title"],
        &["body", "draft", "head_repo", "maintainer_can_modify"],
    )?;
    let [head, base, title, body] =
        ["head", "base", "title", "body"].map(|name| call.text(name).unwrap_or_default());
    let (branch, remote) = (own_name(call, &head), call.world.remote.clone());
    let [Some(tip), Some(_)] = [&branch, &base].map(|branch| remote.find(&reference(branch)))
    else {
        let field = if remote.find(&reference(&base)).is_some() { "head" } else { "base" };
        let errors = [json!({ "resource": "PullRequest", "field": field, "code": "invalid" })];
        return Err(Response::of(422, json!({ "message": "Validation Failed", "errors": errors })));
    };
    if call.world.proposal(&branch, &base).is_some() {
        return Err(invalid(format!("A pull request already exists for {head}.")));
    } else if remote.ask(&["merge-base", "--is-ancestor", &tip, &reference(&base)]).is_some() {
        return Err(invalid(format!("No commits between {base} and {head}")));
    }
    let number = call.world.open(call.who(), &branch, &base, &title).unwrap();
    let pull = call.world.pull(number);
    (pull.description, pull.is_draft, pull.is_fresh) = (body, call.body["draft"] == true, true);
    show(call, 201, number)
}

pub fn update(call: &mut Call, number: u64) -> Reply {
    check_fields(&call.body, &[], &["title", "body", "state", "maintainer_can_modify"])?;
    if call.who() == Account::Outsider && call.world.get(number).author != call.who() {
        return Err(not_found());
    }
    let [title, body, state] = ["title", "body", "state"].map(|name| call.text(name));
    let pull = call.world.pull(number);
    pull.title = title.unwrap_or(pull.title.clone());
    pull.description = body.unwrap_or(pull.description.clone());
    if let Some(state) = state.filter(|_| pull.state != PullState::Merged) {
        pull.state = if state == "closed" { PullState::Closed } else { PullState::Open };
    }
    pull.touch();
    show(call, 200, number)
}

pub fn merge(call: &mut Call, number: u64) -> Reply {
    check_fields(&call.body, &[], &["sha", "merge_method", "commit_title", "commit_message"])?;
    let (pull, method) =
        (call.world.get(number), call.text("merge_method").unwrap_or("merge".into()));
    if !call.world.may_push(call.who()) {
        return Err(if call.who() == Account::Bot { error(403, NO_ACCESS) } else { not_found() });
    } else if !["merge", "squash", "rebase"].contains(&&*method) {
        return Err(invalid("merge_method is not included in the list"));
    } else if pull.is_draft {
        return Err(error(405, "Pull Request is still a draft"));
    } else if call.text("sha").is_some_and(|sha| sha != pull.version().head) {
        return Err(error(409, "Head branch was modified. Review and try the merge again."));
    } else if pull.state != PullState::Open || !call.world.merge(number, method != "merge") {
        return Err(error(405, "Pull Request is not mergeable"));
    }
    let sha = &call.world.get(number).merge_commit;
    Ok(Response::of(
        200,
        json!({ "sha": sha, "merged": true, "message": "Pull Request successfully merged" }),
    ))
}

pub fn labels(call: &mut Call, method: &str, number: u64, name: &[&str]) -> Reply {
    match (method, name) {
        ("GET", []) => {}
        _ if call.viewer == Some(Account::Outsider) => {
            return Err(error(403, "Must have admin rights to Repository."));
        }
        ("POST" | "PUT", []) => {
            check_fields(&call.body, &["labels"], &[])?;
            let names = call.body["labels"].as_array().into_iter().flatten();
            let names: Vec<_> = names.map(label_name).collect::<Result<_, _>>()?;
            if method == "PUT" {
                call.world.pull(number).labels.clear();
            }
            names.iter().for_each(|name| call.world.add_label(number, name));
        }
        ("DELETE", [name]) if call.world.pull(number).labels.remove(*name) => {
            call.world.pull(number).touch()
        }
        _ => return Err(error(404, "Label does not exist")),
    }
    Ok(call.page(PAGE, &call.world.get(number).labels, |name| shapes::label(name)))
}

pub fn repository_labels(call: &mut Call, method: &str, name: &[&str]) -> Reply {
    match (method, name) {
        ("GET", []) => Ok(call.page(PAGE, &call.world.labels, |name| shapes::label(name))),
        ("GET", [name]) if call.world.labels.contains(*name) => {
            Ok(Response::of(200, shapes::label(name)))
        }
        ("POST", []) if call.who() != Account::Outsider => {
            check_fields(&call.body, &["name"], &["color", "description"])?;
            let name = label_name(&call.body["name"])?;
            if call.text("color").is_some_and(|color| color.len() != 6) {
                return Err(invalid("color is invalid"));
            } else if !call.world.labels.insert(name.clone()) {
                let errors =
                    [json!({ "resource": "Label", "code": "already_exists", "field": "name" })];
                return Err(Response::of(
                    422,
                    json!({ "message": "Validation Failed", "errors": errors }),
                ));
            }
            Ok(Response::of(201, shapes::label(&name)))
        }
        _ => Err(not_found()),
    }
}

pub fn statuses(call: &Call, commit: &str) -> Reply {
    let checks = checks(call, commit, true);
    // It says `pending` when there are none, too.
    let state = checks.iter().map(|(_, state)| *state).max().map_or("pending", shapes::status);
    let page = call.page(PAGE, &checks, |(name, state)| {
        json!({ "context": name, "state": shapes::status(*state), "target_url": call.world.check_url(name) })
    });
    let whole = json!({ "state": state, "sha": commit, "total_count": checks.len(), "statuses": page.json() });
    Ok(Response { body: whole.to_string().into(), ..page })
}

pub fn check_runs(call: &Call, commit: &str) -> Reply {
    let checks = checks(call, commit, false);
    let page = call.page(PAGE, &checks, |(name, state)| {
        let ((status, conclusion), url) = (shapes::progress(*state), call.world.check_url(name));
        json!({ "name": name, "head_sha": commit, "status": status, "conclusion": conclusion, "html_url": url, "details_url": url })
    });
    let whole = json!({ "total_count": checks.len(), "check_runs": page.json() });
    Ok(Response { body: whole.to_string().into(), ..page })
}

fn checks<'a>(call: &'a Call, commit: &str, are_statuses: bool) -> Vec<(&'a str, CheckState)> {
    call.world.checks_of(commit).filter(|(name, _)| name.contains('/') == are_statuses).collect()
}

fn label_name(name: &Value) -> Result<String, Response> {
    let name = name.as_str().filter(|name| (1..=50).contains(&name.chars().count()));
    name.map(str::to_owned).ok_or_else(|| invalid("name is too long (maximum is 50 characters)"))
}

/// `owner:branch` as the stand-in names it, which has an owner only in the fork.
fn own_name(call: &Call, head: &str) -> String {
    let owner = call.world.path.split('/').next().unwrap();
    head.strip_prefix(&format!("{owner}:")).unwrap_or(head).to_owned()
}

fn show(call: &Call, status: u16, number: u64) -> Reply {
    let pull: &Pull = call.world.get(number);
    Ok(Response::of(status, shapes::whole_pull(call.world, pull)))
}
