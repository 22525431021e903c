//! Retries, rate limits, paging, ETags and the wording of errors.

use std::sync::{
    Barrier,
    atomic::{AtomicUsize, Ordering},
};

use revdeck::model::{ForgeKind, NoteId};
use serde_json::{Value, json};

use super::{
    script::{Script, TOKEN},
    *,
};
use crate::support::{
    forge::{Limit, Quirk, on_each_forge},
    http::{Request, Response},
};

const KINDS: [ForgeKind; 3] = [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea];

on_each_forge! {
    async fn a_read_outlasts_a_hiccup_and_names_an_outage(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.fail(2, 502, |_| true);
        assert_eq!(reviewer.pull(pull.number).await.unwrap().head, pull.head);
        forge.fail(3, 503, |_| true);
        assert_fails!(reviewer.pull(pull.number).await, Unreachable, "HTTP 503", "try again");
        forge.go_offline();
        assert_fails!(reviewer.conversation(pull.number).await, Unreachable, "cannot reach 127.0.0.1", "network");
    }
}

on_each_forge! {
    async fn a_short_rate_limit_is_sat_out_and_a_long_one_obeyed(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        forge.limit(1, Limit::Burst(0), |it| it.is_write());
        reviewer.comment(pull.number, "once").await.unwrap();
        assert_eq!(published(&forge, &pull), ["once"]);
        forge.limit(1, Limit::Hourly, |_| true);
        forge.forget_requests();
        for _ in 0..2 {
            assert_fails!(reviewer.pull(pull.number).await, RateLimited, "rate limit", "try again after");
        }
        assert_eq!(forge.requests().len(), 1);
    }
}

on_each_forge! {
    async fn bad_input_names_its_cause_and_its_cure(forge: TestForge) {
        let (reviewer, pull) = opened(&forge).await;
        assert_fails!(reviewer.pull(999).await, NotFound, "request 999", &forge.path, "check the number");
        assert_fails!(reviewer.conversation(999).await, NotFound, "request 999");
        assert_fails!(reviewer.delete(pull.number, &NoteId("../1".into())).await, NotFound, "refresh");
        let [(url, address), (token, _)] = forge.config_vars(Account::Reviewer);
        let config = load(&repo_with_vars(&[(url, &address), (token, "expired-token")]));
        let stranger = forge::connect(&config, &forge.hosted()).await.unwrap();
        assert_fails!(stranger.pull(pull.number).await, Denied, "refused the token", token);

        forge.enable(Quirk::Private);
        let nobody = forge::connect(&load(&repo_with_vars(&[(url, &address)])), &forge.hosted()).await.unwrap();
        assert_fails!(nobody.pull(pull.number).await, NotFound, "private", &format!("set {token}"));
    }
}

#[tokio::test]
async fn an_error_of_any_shape_is_quoted_safely() {
    let shapes = [
        (
            json!({ "message": "Validation Failed", "errors": ["too long"] }),
            "Validation Failed; too long",
        ),
        (json!({ "errors": [{ "code": "custom", "message": "too long" }] }), "422: too long"),
        (json!({ "message": ["one", "two"] }), "one; two"),
        (json!({ "message": { "title": ["is empty"] } }), "title is empty"),
        (json!({ "error": "body is missing" }), "body is missing"),
        (json!({ "message": format!("\x1b[2J {TOKEN}") }), "␛[2J [token]"),
        (json!(7), "(HTTP 422)"),
    ];
    for (body, words) in shapes {
        let server = Script::new(move |_| Response::of(422, body.clone()));
        assert_fails!(server.client(ForgeKind::GitHub).await.close(1).await, Refused, words);
    }
    let login_page = Script::new(|_| Response::text(200, "<html>Sign in</html>"));
    for kind in KINDS {
        assert_fails!(
            login_page.client(kind).await.pull(1).await,
            Unreachable,
            "did not answer as",
            "_URL"
        );
    }
}

#[tokio::test]
async fn a_token_follows_no_redirect_or_link_out_of_its_api() {
    let elsewhere = Script::with([]);
    for kind in KINDS {
        for target in [format!("{}/api/v3/x", elsewhere.url), "/another-app/x".into()] {
            let server = Script::new(move |_| Response::empty(307).with("location", &target));
            assert_fails!(
                server.client(kind).await.pull(1).await,
                Refused,
                "redirects away",
                "_URL"
            );
            assert_eq!(server.requests().len(), 1);
            assert_eq!(server.requests()[0].header("authorization"), format!("Bearer {TOKEN}"));
        }
    }
    let next = format!("<{}/x?page=2>; rel=\"next\"", elsewhere.url);
    let server = Script::new(move |request| match page(request) {
        1 => reactions(0..1).with("link", &next),
        _ => reactions(1..2),
    });
    assert_eq!(reactors(&*server.client(ForgeKind::GitHub).await, "general/1").await, 2);
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_renamed_repository_is_followed_and_a_loop_is_not() {
    let server = Script::new(|request| match request.path() {
        "/api/v3/repositories/7/pulls/1" => Response::of(200, json!({})),
        "/api/v3/repos/acme/shop/pulls/1" => {
            Response::empty(307).with("location", "/api/v3/repositories/7/pulls/1")
        }
        other => Response::empty(301).with("location", other),
    });
    let client = server.client(ForgeKind::GitHub).await;
    client.close(1).await.unwrap();
    assert_eq!(server.requests()[1].json(), json!({ "state": "closed" }));
    assert_fails!(client.pull(2).await, Refused, "HTTP 301");
}

#[tokio::test]
async fn the_pages_after_the_first_are_asked_for_together() {
    let counts = [
        (ForgeKind::GitHub, "general/1", "link", "<http://127.0.0.1:1/?page=10>; rel=\"last\""),
        (ForgeKind::GitHub, "general/1", "x-total-pages", "10"),
        // Pages of 30, though 50 were asked for.
        (ForgeKind::Gitea, "1", "x-total-count", "300"),
    ];
    for (kind, note, header, value) in counts {
        let together = Barrier::new(9);
        let server = Script::new(move |request| {
            if page(request) > 1 {
                together.wait();
            }
            reactions((page(request) - 1) * 30..page(request) * 30).with(header, value)
        });
        assert_eq!(reactors(&*server.client(kind).await, note).await, 300);
    }
}

#[tokio::test]
async fn a_list_with_no_total_is_walked_and_a_shifted_item_counts_once() {
    let server = Script::new(|request| match page(request) {
        3 => reactions(3..6).with("x-next-page", ""),
        page => reactions(page - 1..page + 2).with("x-next-page", page + 1),
    });
    assert_eq!(reactors(&*server.client(ForgeKind::GitHub).await, "general/1").await, 6);
    let endless = Script::new(|_| reactions(0..1).with("x-total-pages", u32::MAX));
    let read =
        endless.client(ForgeKind::GitHub).await.reactions(1, &NoteId("general/1".into())).await;
    assert_fails!(read, Refused, "too long");
}

#[tokio::test]
async fn an_answer_over_the_limit_is_cut_off_and_not_asked_for_again() {
    for kind in [ForgeKind::GitHub, ForgeKind::GitLab] {
        let server = Script::new(|_| Response::text(200, vec![b' '; 65 << 20]));
        let read = server.client(kind).await.default_branch().await;
        assert_fails!(read, Unreachable, "over the limit of 64 MiB");
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn an_unchanged_page_is_not_sent_again_and_hides_no_new_one() {
    let total = Arc::new(AtomicUsize::new(100));
    let shared = total.clone();
    let server = Script::new(move |request| {
        let total = shared.load(Ordering::SeqCst);
        let range = (page(request) - 1) * 100..total.min(page(request) * 100);
        let etag = format!("\"{range:?}\"");
        match request.header("if-none-match") == etag {
            true => Response::empty(304),
            false => reactions(range).with("etag", etag).with("x-total-pages", total.div_ceil(100)),
        }
    });
    let client = server.client(ForgeKind::GitHub).await;
    assert_eq!(reactors(&*client, "general/1").await, 100);
    total.store(101, Ordering::SeqCst);
    assert_eq!(reactors(&*client, "general/1").await, 101);
    assert_eq!(server.requests()[1].header("if-none-match"), "\"0..100\"");
}

#[test]
fn a_client_outlives_the_runtime_that_made_it() {
    let server = Script::with([("/user", json!({ "login": "mara" }))]);
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = runtime().block_on(server.client(ForgeKind::GitHub));
    assert_eq!(runtime().block_on(client.account()), Ok(Some("mara".into())));
}

fn page(request: &Request) -> usize {
    request.query("page").unwrap().parse().unwrap()
}

fn reactions(ids: std::ops::Range<usize>) -> Response {
    let reaction =
        |id| json!({ "id": id, "content": "+1", "user": { "login": format!("user{id}") } });
    Response::of(200, Value::from_iter(ids.map(reaction)))
}

async fn reactors(client: &dyn Forge, note: &str) -> usize {
    client.reactions(1, &NoteId(note.into())).await.unwrap()[0].accounts.len()
}
