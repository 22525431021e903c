//! The forges are held to the documented rules, since every test of a client rests on them.

mod by_hand;

use revdeck::model::{ForgeKind, PullState, Verdict};
use serde_json::{Value, json};

use crate::support::{
    forge::{Account, At, Limit, Quirk, TestForge, on_each_forge},
    http::{Request, Response},
};

fn try_call(forge: &TestForge, method: &str, path: &str, body: Value) -> std::io::Result<Response> {
    let target = match (forge.kind, path) {
        (_, "graphql") => "/api/graphql".to_owned(),
        (ForgeKind::GitHub, _) => format!("/api/v3/repos/{}/pulls/1{path}", forge.path),
        (ForgeKind::GitLab, _) => format!("/api/v4/projects/7/merge_requests/1{path}"),
        (ForgeKind::Gitea, _) => format!("/api/v1/repos/{}/pulls/1{path}", forge.path),
    };
    let token = format!("Bearer {}", forge.token(Account::Reviewer));
    let headers =
        [("authorization", &*token), ("user-agent", "test"), ("content-type", "application/json")];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let request = Request { method: method.into(), target, headers, body: body.to_string().into() };
    request.send(forge.url.trim_start_matches("http://"))
}

fn call(forge: &TestForge, method: &str, path: &str, body: Value) -> Response {
    try_call(forge, method, path, body).unwrap()
}

fn numbered(change: impl Fn(u32) -> Option<&'static str>) -> String {
    (1..=40).map(|n| change(n).map_or(format!("line {n}\n"), str::to_owned)).collect()
}

/// Line 10 of 40 becomes two lines.
fn open(forge: &TestForge) -> String {
    forge.push("main", &[("a.txt", &numbered(|_| None))]);
    let head =
        forge.push("topic", &[("a.txt", &numbered(|n| (n == 10).then_some("ten\nand more\n")))]);
    assert_eq!(forge.open_pull("topic", "Topic"), 1);
    head
}

on_each_forge! {
    fn what_people_do_is_seen(forge: TestForge) {
        let head = open(&forge);
        let first = forge.say(Account::Reviewer, 1, At::Line("a.txt", 11), "Why?");
        let reply = forge.reply(Account::Author, 1, first, "Because");
        let gone = forge.say(Account::Outsider, 1, At::Old("a.txt", 10), "Oops");
        forge.delete_comment(1, gone);
        forge.edit_comment(1, reply, "Because.");
        forge.react(Account::Author, 1, first, "+1");
        forge.resolve(Account::Reviewer, 1, first, true);
        forge.review(Account::Reviewer, 1, Verdict::Approve, "Good");
        forge.start_pending_review(Account::Reviewer, 1, At::Line("a.txt", 10), "Later");
        forge.label(1, "kept");
        forge.label(1, "taken off");
        forge.unlabel(1, "taken off");

        let seen = forge.comments(1);
        let told = Vec::from_iter(seen.iter().map(|it| (&*it.body, it.thread == first, it.line, it.is_resolved)));
        assert_eq!(told, [("Why?", true, Some(11), true), ("Because.", true, Some(11), true), ("Good", false, None, false)]);
        assert_eq!(seen[0].reactions, [("+1".to_owned(), "author".to_owned())]);
        assert_eq!(forge.pending(Account::Reviewer, 1), ["Later"]);
        assert_eq!(forge.verdicts(1), [("reviewer".to_owned(), Verdict::Approve)]);
        let pull = forge.pull(1);
        assert_eq!((pull.head, pull.labels, pull.state), (head, vec!["kept".to_owned()], PullState::Open));
    }
}

on_each_forge! {
    fn git_serves_the_head_of_a_fork_and_takes_pushes(forge: TestForge) {
        forge.push("outsider:fix", &[("b.txt", "b\n")]);
        let number = forge.open_pull("outsider:fix", "Fix");
        forge.push("main", &[("c.txt", "c\n")]);
        let head = forge.rebase("outsider:fix");
        forge.enable(Quirk::Private);
        let clone = forge.clone_as(Account::Author);
        let place = if forge.kind == ForgeKind::GitLab { "merge-requests" } else { "pull" };
        clone.git(&["fetch", "-q", "origin", &format!("refs/{place}/{number}/head")]);
        assert_eq!(clone.git(&["rev-parse", "FETCH_HEAD"]).trim(), head);
        clone.git(&["push", "-q", "origin", "FETCH_HEAD:refs/heads/taken"]);
        assert_eq!(forge.read("taken", "b.txt") + &forge.read("taken", "c.txt"), "b\nc\n");
        let stranger = forge.outside(Account::Author).command("git").args(["ls-remote", &forge.git_url()]).output();
        assert!(!stranger.unwrap().status.success());
    }
}

#[test]
fn a_thread_follows_its_line_until_that_changes() {
    let forge = TestForge::github();
    open(&forge);
    forge.say(Account::Reviewer, 1, At::Line("a.txt", 10), "Moves");
    forge.say(Account::Reviewer, 1, At::Line("a.txt", 11), "Changes");
    forge.push(
        "topic",
        &[("a.txt", &format!("top\n{}", numbered(|n| (n == 10).then_some("ten\nless\n"))))],
    );
    let query = "query($n:Int!){repository(owner:\"acme\",name:\"shop\"){pullRequest(number:$n){
        reviewThreads(first:5){nodes{...T}}}}} fragment T on PullRequestReviewThread{now:line originalLine}";
    let answer =
        call(&forge, "POST", "graphql", json!({ "query": query, "variables": { "n": 1 } })).json();
    let threads = json!([{ "now": 11, "originalLine": 10 }, { "now": null, "originalLine": 11 }]);
    assert_eq!(
        answer["data"]["repository"]["pullRequest"]["reviewThreads"]["nodes"], threads,
        "{answer}"
    );
}

#[test]
fn github_refuses_a_whole_review_for_one_bad_anchor_or_a_pending_one() {
    let forge = TestForge::github();
    open(&forge);
    let good = json!({ "path": "a.txt", "body": "b", "start_line": 7, "line": 14 });
    let review = |other: Value| {
        call(&forge, "POST", "/reviews", json!({ "event": "COMMENT", "comments": [good, other] }))
    };
    for (other, cause) in [
        (json!({ "path": "a.txt", "body": "b", "line": 15 }), "Line could not be resolved"),
        (
            json!({ "path": "a.txt", "body": "b", "line": 14, "side": "LEFT" }),
            "Line could not be resolved",
        ),
        (json!({ "path": "b.txt", "body": "b", "line": 10 }), "Path could not be resolved"),
        (
            json!({ "path": "a.txt", "body": "b", "line": 10, "start_line": 10 }),
            "must precede the end line",
        ),
        (
            json!({ "path": "a.txt", "body": "b", "line": 10, "startLine": 9 }),
            "not a permitted key",
        ),
    ] {
        let answer = review(other);
        assert!(
            answer.status == 422 && answer.json().to_string().contains(cause),
            "{}",
            answer.json()
        );
    }
    assert_eq!(forge.comments(1), []);
    assert_eq!(review(good.clone()).status, 200);
    forge.start_pending_review(Account::Reviewer, 1, At::Pull, "Later");
    assert!(review(good.clone()).json().to_string().contains("one pending review"));
    assert_eq!(forge.comments(1).len(), 2);
}

#[test]
fn gitlab_matches_both_lines_and_publishes_drafts_one_by_one() {
    let forge = TestForge::gitlab();
    open(&forge);
    let position = |old: Option<u32>, new: Option<u32>| {
        let mut position = call(&forge, "GET", "", Value::Null).json()["diff_refs"].take();
        let rest = json!({ "position_type": "text", "old_path": "a.txt", "new_path": "a.txt", "old_line": old, "new_line": new });
        position.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        position
    };
    for (old, new, status) in [
        (None, Some(11), 201),
        (Some(10), None, 201),
        (Some(11), Some(12), 201),
        (Some(30), Some(31), 201),
        (None, Some(12), 400),
        (Some(12), Some(12), 400),
        (Some(41), Some(42), 400),
    ] {
        let answer = call(
            &forge,
            "POST",
            "/discussions",
            json!({ "body": "b", "position": position(old, new) }),
        );
        assert_eq!(answer.status, status, "{old:?} {new:?}");
    }
    let draft = |new| {
        call(
            &forge,
            "POST",
            "/draft_notes",
            json!({ "note": "d\r\n/MERGE", "position": position(None, Some(new)) }),
        )
    };
    assert!(draft(11).json()["line_code"].as_str().unwrap().ends_with("_11_11"));
    assert_eq!(draft(12).json()["line_code"], Value::Null);
    assert_eq!(call(&forge, "POST", "/draft_notes/bulk_publish", json!({})).status, 500);
    assert_eq!((forge.comments(1).len(), forge.pending(Account::Reviewer, 1).len()), (5, 2));
    assert_eq!(forge.quick_actions(), ["/MERGE"]);
}

#[test]
fn a_cut_write_takes_effect_and_a_refused_one_does_not() {
    let forge = TestForge::gitlab();
    open(&forge);
    let say = |body| {
        try_call(&forge, "POST", "/notes", json!({ "body": body })).ok().map(|answer| answer.status)
    };
    forge.cut_after_write(2);
    assert_eq!([say("one"), say("two"), say("three")], [Some(201), None, Some(201)]);
    forge.fail_next(503);
    forge.limit(1, Limit::Burst(1), |_| true);
    forge.fail_after_write(1, 502);
    assert_eq!([say("lost"), say("lost"), say("four")], [Some(503), Some(429), Some(502)]);
    forge.go_offline();
    assert_eq!(say("lost"), None);
    assert_eq!(
        Vec::from_iter(forge.comments(1).into_iter().map(|it| it.body)),
        ["one", "two", "three", "four"]
    );
}
