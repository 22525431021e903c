//! What only Gitea does to a client.

use revdeck::model::{ForgeKind, Verdict};
use serde_json::json;

use super::{script::Script, *};
use crate::support::{forge::At, http::Response};

#[tokio::test]
#[ignore = "needs gitea"]
async fn more_reviews_and_comments_than_a_page_holds_are_all_read() {
    let forge = TestForge::gitea();
    let (reviewer, pull) = opened(&forge).await;
    for at in 0..52 {
        forge.review(Account::Reviewer, pull.number, Verdict::Comment, &format!("review {at}"));
        forge.say(Account::Author, pull.number, At::Pull, &format!("comment {at}"));
    }
    assert_eq!(reviewer.conversation(pull.number).await.unwrap().discussions.len(), 104);
}

#[tokio::test]
async fn a_token_that_cannot_tell_its_own_comments_is_refused() {
    let server = Script::new(|request| match request.path() {
        "/api/v1/user" => Response::of(403, json!({ "message": "token lacks a scope" })),
        _ => Response::of(200, json!([])),
    });
    assert_fails!(server.client(ForgeKind::Gitea).await.conversation(1).await, Denied, "read:user");
}
