//! Checks every request that the clients can send against the forges' published schemas.

use std::{fs, process::Command};

use jiff::Timestamp;
use revdeck::{
    forge::{Listing, MergeMethod, Proposal},
    model::Verdict,
};
use serde_json::{Value, json};

use super::{recordings::data, *};
use crate::support::forge::At;

#[tokio::test]
#[ignore = "needs REVDECK_SHARED and node"]
async fn requests_to_github_fit_its_rest_and_graphql_schemas() {
    let forge = TestForge::github();
    let said = check("github", &tour(&forge).await);
    assert_eq!(said["faults"], json!([]));
    // Every document in the client was among them.
    let source = include_str!("../../../src/forge/github/graphql.rs");
    assert_eq!(
        said["documents"],
        source.matches("\"query").count() + source.matches("\"mutation").count()
    );

    let route = "/api/v3/repos/a/b/pulls/1/reviews";
    let wrong = [
        json!({ "method": "POST", "path": route, "body": { "event": "APPROVED" } }),
        json!({ "method": "POST", "path": route, "body": { "comments": [{ "path": "a", "body": "b", "startLine": 1 }] } }),
        json!({ "method": "GET", "path": format!("{route}?limit=1") }),
        json!({ "method": "POST", "path": "/api/graphql", "body": { "query": "{ viewer { nick } }" } }),
    ];
    assert_eq!(check("github", &wrong)["faults"].as_array().unwrap().len(), wrong.len());
}

#[tokio::test]
#[ignore = "needs REVDECK_SHARED and node"]
async fn requests_to_gitlab_fit_its_rest_and_position_schemas() {
    let forge = TestForge::gitlab();
    assert_eq!(check("gitlab", &tour(&forge).await)["faults"], json!([]));
    let body = json!({ "body": "a", "position": { "line_code": "a_1_1" } });
    let wrong = [
        json!({ "method": "POST", "path": "/api/v4/projects/7/merge_requests/1/discussions", "body": body }),
    ];
    assert_eq!(check("gitlab", &wrong)["faults"].as_array().unwrap().len(), 1);
}

/// Calls everything that a client has, and returns what it sent.
async fn tour(forge: &TestForge) -> Vec<Value> {
    let (client, pull) = opened(forge).await;
    let number = pull.number;
    for listing in [
        Listing::Open,
        Listing::From("feature".into()),
        Listing::ChangedSince(Timestamp::UNIX_EPOCH),
    ] {
        client.pulls(&listing).await.unwrap();
    }
    client.default_branch().await.unwrap();
    client.checks(&pull.head.commit).await.unwrap();
    forge.start_pending_review(Account::Reviewer, number, At::Line(FILE, 10), &signed("stale"));
    let ranges = (0..31).map(|at| remark(&at.to_string(), Some((ABOVE, ADDED))));
    let comments = [on(REMOVED, "a"), on(BELOW, "b"), remark("c", None)].into_iter().chain(ranges);
    client
        .submit(&pull, &review(&pull, Verdict::RequestChanges, "no", comments.collect()))
        .await
        .unwrap();
    client
        .submit(&pull, &review(&pull, Verdict::Approve, "yes", vec![on(ADDED, "d")]))
        .await
        .unwrap();
    let general = client.comment(number, "general").await.unwrap();
    let said = client.conversation(number).await.unwrap().discussions;
    let find = |text: &str| said.iter().find(|it| it.notes[0].body.starts_with(text)).unwrap();
    let reply = client.reply(number, &find("a").id, "reply").await.unwrap();
    for given in [true, false] {
        client.resolve(number, &find("a").id, given).await.unwrap();
        for note in [&reply, &general, &find("yes").notes[0].id] {
            client.react(number, note, "+1", given).await.unwrap();
            client.edit(number, note, "edited").await.unwrap();
        }
    }
    client.delete(number, &reply).await.unwrap();
    client.delete(number, &general).await.unwrap();
    client.label(number, &["new".into()], &["old".into()]).await.unwrap();
    super::client(forge, Account::Bot).await.conversation(number).await.unwrap();
    forge.push("feature", &[("later.rs", "x\n")]);
    client.patches(&pull).await.unwrap();
    client.close(number).await.unwrap();

    let (title, body, head, base) =
        ("Again".into(), "Why.".into(), "feature".into(), "main".into());
    let pull = client
        .create(&Proposal { title, body, head, fork: None, base, is_draft: true })
        .await
        .unwrap();
    client.mark_ready(&pull).await.unwrap();
    client.merge(&pull, &forge.tip("feature"), MergeMethod::Squash).await.unwrap();
    let sent = forge.requests().into_iter();
    sent.map(|it| json!({ "method": it.method, "path": it.path, "body": it.body })).collect()
}

fn check(forge: &str, requests: &[Value]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!(requests).to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/forge/schemas.cjs");
    let output =
        Command::new("node").arg(script).arg(data(forge)).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
