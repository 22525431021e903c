//! Merge requests with their diffs and approvals.

use jiff::Timestamp;
use revdeck::model::{PullState, Verdict};
use serde_json::{Value, json};

use super::{
    super::{
        Account,
        call::{Call, Reply},
        remote::FORK,
        world::PROJECT_ID,
    },
    PAGE, error, is_developer, notes, refusal, required, shapes,
};
use crate::support::http::Response;

pub fn list(call: &Call) -> Reply {
    let world = &*call.world;
    let state = call.text("state").filter(|state| state != "all");
    let branch = call.text("source_branch");
    let since = call.text("updated_after").map(|time| time.parse::<Timestamp>()).transpose();
    let since = since.map_err(|_| super::bad_parameter("updated_after is invalid".into()))?;
    let mut pulls = Vec::from_iter(world.pulls.iter().filter(|pull| {
        state.as_ref().is_none_or(|state| state == shapes::state(pull))
            && branch.as_ref().is_none_or(|branch| branch == pull.branch.trim_start_matches(FORK))
            && since.is_none_or(|since| pull.updated >= since)
    }));
    if call.text("order_by").is_some_and(|order| order == "updated_at") {
        pulls.sort_by_key(|pull| pull.updated);
    }
    if call.text("sort").is_none_or(|sort| sort == "desc") {
        pulls.reverse();
    }
    Ok(call.page(PAGE, pulls, |pull| shapes::request(world, pull)))
}

pub fn get(call: &mut Call, number: u64) -> Reply {
    let response = show(call, 200, number);
    call.world.pull(number).is_fresh = false;
    response
}

pub fn diffs(call: &Call, number: u64) -> Reply {
    if call.text("per_page").is_some_and(|size| size.parse().is_ok_and(|size: u32| size > 30)) {
        return Err(error(500));
    }
    let pull = call.world.get(number);
    let files =
        pull.version().files.iter().take(if pull.is_fresh { 0 } else { shapes::MOST_FILES });
    Ok(call.page(PAGE, files, |file| shapes::file(call.world, file)))
}

pub fn versions(call: &Call, number: u64, id: Option<&str>) -> Reply {
    let mut versions = call.world.get(number).versions.iter().rev();
    let Some(id) = id else {
        return Ok(call.page(PAGE, versions, |version| shapes::version(version)));
    };
    let version =
        versions.find(|version| version.id.to_string() == id).ok_or_else(|| error(404))?;
    let mut shown = shapes::version(version);
    shown["diffs"] = version
        .files
        .iter()
        .take(shapes::MOST_FILES)
        .map(|file| shapes::file(call.world, file))
        .collect();
    Ok(Response::of(200, shown))
}

/// It is sent to the project that has the source branch.
pub fn create(call: &mut Call, is_fork: bool) -> Reply {
    let (source, base) = (required(call, "source_branch")?, required(call, "target_branch")?);
    let branch = if is_fork { format!("{FORK}{source}") } else { source };
    if is_fork != (call.who() == Account::Outsider)
        || (is_fork && call.body["target_project_id"] != PROJECT_ID)
    {
        return Err(error(403));
    } else if let Some(open) = call.world.proposal(&branch, &base) {
        let message =
            format!("Another open merge request already exists for this source branch: !{open}");
        return Err(refusal(409, [message]));
    }
    let number = call.world.open(call.who(), &branch, &base, &required(call, "title")?);
    let number =
        number.ok_or_else(|| refusal(400, json!({ "source_branch": ["does not exist"] })))?;
    call.world.pull(number).is_fresh = true;
    change(call, number);
    show(call, 201, number)
}

pub fn update(call: &mut Call, number: u64) -> Reply {
    if !is_developer(call.who()) && call.world.get(number).author != call.who() {
        return Err(error(403));
    }
    change(call, number);
    show(call, 200, number)
}

pub fn reviewers(call: &Call, number: u64) -> Reply {
    let pull = call.world.get(number);
    Ok(call.page(PAGE, &pull.reviewers, |&who| {
        let state = match shapes::verdict(pull, who) {
            Some(Verdict::Approve) => "approved",
            Some(_) => "requested_changes",
            None if pull.reviews.iter().any(|review| review.note.author == who) => "reviewed",
            None => "unreviewed",
        };
        json!({ "user": shapes::user(who), "state": state })
    }))
}

/// Every refusal is a 401, that of a second approval too.
pub fn approve(call: &mut Call, number: u64) -> Reply {
    check_head(call, number)?;
    let (pull, who) = (call.world.get(number), call.who());
    if !is_developer(who)
        || pull.author == who
        || shapes::verdict(pull, who) == Some(Verdict::Approve)
    {
        return Err(error(401));
    }
    call.world.add_review(who, number, Verdict::Approve, "");
    Ok(Response::of(201, shapes::approvals(call.world.get(number))))
}

pub fn unapprove(call: &mut Call, number: u64) -> Reply {
    let who = call.who();
    if shapes::verdict(call.world.get(number), who) != Some(Verdict::Approve) {
        return Err(error(404));
    }
    call.world.pull(number).reviews.retain(|review| review.note.author != who);
    call.world.record(number, who, "unapproved this merge request");
    Ok(Response::of(201, shapes::approvals(call.world.get(number))))
}

pub fn merge(call: &mut Call, number: u64) -> Reply {
    let pull = call.world.get(number);
    if !call.who().is_member() {
        return Err(error(401));
    } else if pull.is_draft || pull.state != PullState::Open || pull.version().merge.is_none() {
        return Err(error(405));
    }
    check_head(call, number)?;
    if !call.world.merge(number, call.body["squash"] == true) {
        return Err(refusal(422, "Branch cannot be merged"));
    }
    show(call, 200, number)
}

fn change(call: &mut Call, number: u64) {
    if let Some(title) = call.text("title") {
        call.world.retitle(number, &title);
    }
    if let Some(description) = call.text("description") {
        call.world.pull(number).description = notes::take_commands(call.world, &description);
    }
    let [all, added, removed] =
        ["labels", "add_labels", "remove_labels"].map(|name| names(call, name));
    let event = call.text("state_event");
    if all.is_some() {
        call.world.pull(number).labels.clear();
    }
    for name in all.into_iter().chain(added).flatten() {
        call.world.add_label(number, &name);
    }
    let pull = call.world.pull(number);
    pull.touch();
    pull.labels.retain(|name| !removed.iter().flatten().any(|gone| gone == name));
    if let Some(ids) = call.body["reviewer_ids"].as_array() {
        pull.reviewers = Account::ALL
            .into_iter()
            .filter(|&who| ids.contains(&shapes::user_id(who).into()))
            .collect();
    }
    if let Some(event) = event.filter(|_| pull.state != PullState::Merged) {
        pull.state = if event == "close" { PullState::Closed } else { PullState::Open };
    }
}

/// A list, or a string with commas.
fn names(call: &Call, field: &str) -> Option<Vec<String>> {
    let listed = call.body[field]
        .as_array()
        .map(|names| Vec::from_iter(names.iter().filter_map(Value::as_str)).join(","));
    let text = listed.or(call.text(field))?;
    Some(
        text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect(),
    )
}

fn check_head(call: &Call, number: u64) -> Result<(), Response> {
    let head = &call.world.get(number).version().head;
    match call.text("sha") {
        Some(sha) if sha != *head => {
            Err(refusal(409, format!("SHA does not match HEAD of source branch: {head}")))
        }
        _ => Ok(()),
    }
}

fn show(call: &Call, status: u16, number: u64) -> Reply {
    Ok(Response::of(status, shapes::whole_request(call.world, call.world.get(number))))
}
