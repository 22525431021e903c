//! What only GitLab does to a client.

use std::sync::atomic::{AtomicUsize, Ordering};

use revdeck::{
    forge::{Listing, MergeMethod},
    model::{CheckState, ForgeKind, PullName, Verdict},
};
use serde_json::{Value, json};

use super::{script::Script, *};
use crate::support::{
    forge::{At, Quirk},
    http::Response,
};

#[tokio::test]
async fn a_relative_root_is_not_taken_for_a_group() {
    let forge = TestForge::under(ForgeKind::GitLab, "/gitlab");
    let (reviewer, pull) = opened(&forge).await;
    let config = load(&forge.outside(Account::Reviewer));
    assert_eq!(forge::repository(&config, &[forge.git_url()]), Ok(forge.hosted()));
    assert_eq!(
        forge::locate(&config, &[], &PullName::Url(pull.url.clone())),
        Ok((forge.hosted(), Some(pull.number)))
    );
    reviewer.submit(&pull, &review(&pull, Verdict::RequestChanges, "no", vec![])).await.unwrap();
    assert!(forge.requests()[0].path.starts_with("/gitlab/api/v4/projects/acme%2Ftools%2Fshop/"));
    assert_eq!(forge.writes().iter().filter(|it| it.path == "/gitlab/api/graphql").count(), 1);
    assert!(forge.writes().iter().all(|it| !it.path.contains("%2F")));
}

#[tokio::test]
async fn a_range_has_line_codes_from_both_counters() {
    let forge = TestForge::gitlab();
    let (reviewer, pull) = opened(&forge).await;
    let comments =
        vec![remark("a", Some((REMOVED, ALSO_ADDED))), remark("b", Some((ABOVE, REMOVED)))];
    reviewer.submit(&pull, &review(&pull, Verdict::Comment, "", comments)).await.unwrap();
    let position = &forge.writes()[0].body["position"];
    // `printf cart.rs | sha1sum`
    let code = |counters| format!("03f549db25d016efb7bcd48a00474883cc8d31e3_{counters}");
    let start = json!({ "line_code": code("10_10"), "type": "old" });
    let end = json!({ "line_code": code("11_11"), "type": "new" });
    assert_eq!(position["line_range"], json!({ "start": start, "end": end }));
    assert!(position.get("old_line").is_none() && position.get("line_code").is_none());
    let said = reviewer.conversation(pull.number).await.unwrap().discussions;
    let read = said.iter().map(|it| it.spot.as_ref().unwrap().lines.unwrap());
    let read =
        Vec::from_iter(read.map(|(side, lines)| format!("{side:?} {}-{}", lines.start, lines.end)));
    assert_eq!(read, ["New 10-11", "Old 9-10"]);
}

#[tokio::test]
async fn no_text_runs_a_quick_action() {
    let forge = TestForge::gitlab();
    let (reviewer, pull) = opened(&forge).await;
    let texts =
        ["/close", "  \n /approve", "see\r\n/LABEL ~x", "```\n```\n/me\rrge", "a\n\r/close"];
    for text in texts {
        let note = reviewer.comment(pull.number, text).await.unwrap();
        reviewer.edit(pull.number, &note, text).await.unwrap();
    }
    let thread = reviewer.conversation(pull.number).await.unwrap().discussions.remove(0).id;
    reviewer.reply(pull.number, &thread, texts[0]).await.unwrap();
    let whole = review(&pull, Verdict::Comment, texts[2], vec![on(ADDED, texts[0])]);
    for _ in 0..2 {
        reviewer.submit(&pull, &whole).await.unwrap();
    }
    assert_eq!((forge.quick_actions(), forge.comments(pull.number).len()), (vec![], 8));
}

#[tokio::test]
async fn publishing_that_breaks_half_way_doubles_nothing() {
    let forge = TestForge::gitlab();
    let (reviewer, pull) = opened(&forge).await;
    let whole = review(&pull, Verdict::Comment, "summary", vec![on(ADDED, "a"), on(BELOW, "b")]);
    forge.enable(Quirk::OldGitLab);
    forge.enable(Quirk::PublishBreaksOnce);
    // As after a kill, the drafts stay.
    forge.fail(1, 500, |it| it.method == "DELETE");
    assert_fails!(reviewer.submit(&pull, &whole).await, Unreachable, "500");
    assert_eq!(forge.pending(Account::Reviewer, pull.number).len(), 2);
    reviewer.submit(&pull, &whole).await.unwrap();
    assert_eq!(published(&forge, &pull), ["a", "b", "summary"]);
    assert!(forge.pending(Account::Reviewer, pull.number).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draft_that_vanishes_is_posted_all_the_same() {
    let forge = TestForge::gitlab();
    let (reviewer, pull) = opened(&forge).await;
    let (whole, sent) = (review(&pull, Verdict::Comment, "", vec![on(ADDED, "a")]), pull.clone());
    forge.hold_after_write(1);
    let sending = tokio::spawn(async move { reviewer.submit(&sent, &whole).await });
    forge.wait_for_holds(1);
    let rival = client(&forge, Account::Reviewer).await;
    rival.submit(&pull, &review(&pull, Verdict::Comment, "", vec![on(BELOW, "b")])).await.unwrap();
    forge.release();
    sending.await.unwrap().unwrap();
    assert_eq!(published(&forge, &pull), ["a", "b"]);
}

#[tokio::test]
async fn long_lists_are_read_to_their_end() {
    let forge = TestForge::gitlab();
    let (reviewer, pull) = opened(&forge).await;
    (0..1000).for_each(|at| _ = forge.say(Account::Author, pull.number, At::Pull, &at.to_string()));
    let said = reviewer.conversation(pull.number).await.unwrap().discussions;
    assert!(said.iter().map(|it| it.notes[0].body.clone()).eq((0..1000).map(|at| at.to_string())));

    let server = Script::new(|request| {
        let page: u64 = request.query("page").unwrap().parse().unwrap();
        Response::of(200, json!([merge_request(json!({ "id": page }))])).with("x-total-pages", 3)
    });
    assert_eq!(
        server.client(ForgeKind::GitLab).await.pulls(&Listing::Open).await.unwrap().len(),
        3
    );
}

#[tokio::test]
async fn a_new_merge_request_is_read_again_until_it_has_its_diff() {
    let asked = AtomicUsize::new(0);
    let server = Script::new(move |_| {
        let early = json!({ "diff_refs": null });
        Response::of(
            200,
            merge_request(if asked.fetch_add(1, Ordering::SeqCst) < 2 { early } else { json!({}) }),
        )
    });
    let pull = server.client(ForgeKind::GitLab).await.pull(1).await.unwrap();
    assert_eq!((pull.merge_base.as_deref(), pull.base.commit.as_str()), (Some("base"), "start"));

    let just_pushed = Script::with([("/1", merge_request(json!({ "sha": "newer" })))]);
    let pull = just_pushed.client(ForgeKind::GitLab).await.pull(1).await.unwrap();
    assert_eq!((pull.head.commit.as_str(), pull.merge_base), ("newer", None));
}

#[tokio::test]
async fn a_pipeline_on_the_merged_result_counts_and_one_of_an_older_head_does_not() {
    for (name, expected) in [
        ("refs/merge-requests/1/merge", Some(CheckState::Failed)),
        ("feature", Some(CheckState::Skipped)),
    ] {
        let pipeline =
            json!({ "head_pipeline": { "sha": "other", "ref": name, "status": "failed" } });
        let optional = json!([{ "name": "audit", "status": "failed", "allow_failure": true }]);
        let server = Script::with([("/1", merge_request(pipeline)), ("/statuses", optional)]);
        let client = server.client(ForgeKind::GitLab).await;
        let checks = client.checks(&client.pull(1).await.unwrap().head.commit).await.unwrap();
        assert_eq!(checks.iter().map(|check| check.state).max(), expected);
    }
}

#[tokio::test]
async fn a_refused_merge_says_why() {
    let cases = [
        (405, "discussions_not_resolved", "threads to resolve"),
        (405, "not_yet_invented", "not yet invented"),
        (401, "mergeable", "your role"),
    ];
    for (status, detail, words) in cases {
        let server = Script::new(move |request| match request.method.as_str() {
            "PUT" => Response::of(status, json!({ "message": "No" })),
            _ => Response::of(200, merge_request(json!({ "detailed_merge_status": detail }))),
        });
        let client = server.client(ForgeKind::GitLab).await;
        let refused =
            client.merge(&client.pull(1).await.unwrap(), "head", MergeMethod::Merge).await;
        crate::config::assert_says(refused.unwrap_err(), &[words, "!1"]);
    }
}

fn merge_request(changes: Value) -> Value {
    let mut request = json!({
        "iid": 1, "project_id": 7, "source_project_id": 7, "web_url": "", "title": "Count", "state": "opened",
        "source_branch": "feature", "target_branch": "main", "sha": "head", "updated_at": "2020-01-01T00:00:00Z",
        "diff_refs": { "base_sha": "base", "start_sha": "start", "head_sha": "head" },
    });
    request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    request
}
