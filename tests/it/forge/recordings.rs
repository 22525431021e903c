//! Answers that we did not write: GitHub's own examples, and exchanges recorded on gitlab.com.

use std::{fs, path::PathBuf};

use revdeck::{
    forge::{Listing, MergeMethod, Proposal},
    model::{CheckState, ForgeKind, NoteId, PullState, Verdict},
};
use serde_json::{Value, json};

use super::{script::Script, *};
use crate::support::http::Response;

pub fn data(file: &str) -> PathBuf {
    PathBuf::from(std::env::var("REVDECK_SHARED").unwrap()).join("data/forge").join(file)
}

fn read(file: &str) -> Value {
    serde_json::from_slice(&fs::read(data(file)).unwrap()).unwrap()
}

#[tokio::test]
#[ignore = "needs REVDECK_SHARED"]
async fn githubs_examples_are_understood() {
    let spec = read("github/openapi-subset.json");
    let example = |name: &str| spec["components"]["examples"][name]["value"].clone();
    let server = Script::with([
        ("/shop", example("full-repository-default-response")),
        ("/pulls", example("pull-request-simple-items")),
        ("/pulls/1347", example("pull-request")),
        ("/files", example("diff-entry-items")),
        ("/pulls/1347/comments", example("pull-request-review-comment-items")),
        ("/issues/1347/comments", example("issue-comment-items")),
        ("/reviews", example("pull-request-review-items")),
        ("/reactions", example("reaction-items")),
        ("/check-runs", example("check-run-paginated")),
        ("/status", example("combined-commit-status")),
    ]);
    let client = forge::connect(&load(&repo_with_vars(&[])), &server.hosted(ForgeKind::GitHub))
        .await
        .unwrap();
    let pull = client.pull(1347).await.unwrap();
    assert_eq!(
        (pull.author.as_str(), pull.head.branch.as_str(), &pull.fork),
        ("octocat", "new-topic", &None)
    );
    assert_eq!(client.pulls(&Listing::Open).await.unwrap()[0].labels, ["bug"]);
    assert_eq!(client.default_branch().await.unwrap(), "master");
    assert!(client.patches(&pull).await.unwrap()[0].hunks.as_ref().unwrap().starts_with("@@"));
    assert_eq!(client.checks("abc").await.unwrap().len(), 3);
    let said = client.conversation(1347).await.unwrap();
    assert_eq!((said.discussions.len(), said.stances[0].verdict), (3, Verdict::Approve));
    let lines = said.discussions.iter().find_map(|it| it.spot.as_ref()?.lines).unwrap().1;
    assert_eq!((lines.start, lines.end), (1, 2));
    assert_eq!(client.reactions(1347, &NoteId("line/1".into())).await.unwrap()[0].emoji, "heart");
}

#[tokio::test]
#[ignore = "needs REVDECK_SHARED"]
async fn githubs_events_name_their_pull_request() {
    for name in [
        "pull_request.opened",
        "pull_request.synchronize",
        "pull_request_review_comment.created",
        "issue_comment.created",
    ] {
        let file = format!("github/events/{name}.json");
        let (event, job) =
            (read(&file), repo_with_vars(&[("GITHUB_EVENT_PATH", data(&file).to_str().unwrap())]));
        let Some(found) = forge::pipeline(&job.env()).unwrap() else {
            assert!(event["issue"].is_object() && event["issue"]["pull_request"].is_null());
            continue;
        };
        assert_eq!(found.repository.path, event["repository"]["full_name"]);
        let server = Script::with([("", event["pull_request"].clone())]);
        let pull = server.client(ForgeKind::GitHub).await.pull(found.number).await.unwrap();
        assert_eq!((pull.number, Some(pull.head.commit)), (found.number, found.head));
    }
}

#[tokio::test]
#[ignore = "needs REVDECK_SHARED"]
async fn a_real_merge_request_is_understood() {
    let recorded = |name: &str| {
        read(&format!("gitlab/recorded-danger/getMergeRequest{name}.json"))[0]["response"].clone()
    };
    let (info, notes) = (recorded("Info"), recorded("Notes").as_array().unwrap().clone());
    let threads = notes.iter().map(|note| json!({ "id": note["id"].to_string(), "notes": [note] }));
    let threads =
        Value::from_iter(threads.chain(recorded("Discussions").as_array().unwrap().clone()));
    let server = Script::with([
        ("/27117", info.clone()),
        ("/discussions", threads),
        ("/approvals", recorded("Approvals")),
        ("/diffs", recorded("Diffs")),
        ("/versions", json!([{ "id": 1, "head_commit_sha": info["sha"] }])),
        ("/user", info["author"].clone()),
    ]);
    let client = server.client(ForgeKind::GitLab).await;
    let pull = client.pull(27117).await.unwrap();
    assert_eq!((pull.title.as_str(), pull.state), ("Stable reviewer roulette", PullState::Merged));
    assert!(
        client.patches(&pull).await.unwrap()[0]
            .hunks
            .as_ref()
            .unwrap()
            .starts_with("@@ -1,5 +1,7 @@")
    );
    let said = client.conversation(27117).await.unwrap();
    assert_eq!(said.discussions.len(), notes.iter().filter(|note| note["system"] == false).count());
    assert_eq!(
        Vec::from_iter(said.stances.iter().map(|it| &it.author)),
        ["dbalexandre", "reprazent"]
    );
}

#[tokio::test]
#[ignore = "needs REVDECK_SHARED"]
async fn exchanges_with_gitlab_com_are_understood() {
    let exchanges = read("gitlab/recorded-ogr/exchanges.json").as_array().unwrap().clone();
    let find = |method: &str, status: u16, part: &str| {
        let is_it = |it: &&Value| {
            it["method"] == method
                && it["status"] == status
                && it["url"].as_str().unwrap().contains(part)
        };
        exchanges.iter().find(is_it).unwrap()["body"].clone()
    };
    let project = find("GET", 200, "/projects/20772752");
    let replay = async |method: &str, status: u16, part: &str| {
        let (body, project) = (find(method, status, part), project.clone());
        let server = Script::new(move |request| match request.segments().len() {
            4 => Response::of(200, project.clone()),
            _ => Response::of(status, body.clone()),
        });
        (server.client(ForgeKind::GitLab).await, server)
    };
    let note = NoteId("1".into());
    let (title, body, head, base) = ("t".into(), String::new(), "h".into(), "b".into());
    let proposal = Proposal { title, body, head, fork: None, base, is_draft: false };

    let pull = replay("GET", 200, "/merge_requests/25").await.0.pull(25).await.unwrap();
    assert!(pull.number == 25 && pull.merge_base.is_some());
    assert!(
        !replay("GET", 200, "state=opened").await.0.pulls(&Listing::Open).await.unwrap().is_empty()
    );
    assert!(
        !replay("GET", 200, "/award_emoji").await.0.reactions(2, &note).await.unwrap().is_empty()
    );
    let checks = replay("GET", 200, "/statuses").await.0.checks("abc").await.unwrap();
    assert!(checks.iter().any(|check| check.state == CheckState::Passed));
    replay("POST", 404, "/award_emoji").await.0.react(2, &note, "tractor", true).await.unwrap();
    assert_eq!(replay("POST", 201, "/2/notes").await.0.comment(2, "a").await.unwrap().0.len(), 9);
    assert_eq!(
        replay("POST", 201, "14529826/merge_requests")
            .await
            .0
            .create(&proposal)
            .await
            .unwrap()
            .state,
        PullState::Open
    );
    assert_fails!(
        replay("POST", 409, "/merge_requests").await.0.create(&proposal).await,
        Refused,
        "already exists"
    );
    assert_fails!(
        replay("GET", 404, "/merge_requests/1000").await.0.pull(9).await,
        NotFound,
        "merge request 9"
    );
    replay("PUT", 200, "/merge").await.0.merge(&pull, "abc", MergeMethod::Squash).await.unwrap();
}
