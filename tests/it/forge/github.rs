//! What only GitHub does to a client.

use revdeck::model::{CheckState, ForgeKind, NoteId, Verdict};
use serde_json::json;

use super::{script::Script, *};
use crate::support::{
    forge::{At, Limit},
    http::Response,
};

#[tokio::test]
async fn a_thousand_threads_take_five_queries_and_keep_their_state() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    for at in 0..1000 {
        let id = forge.say(Account::Author, pull.number, At::Line(FILE, 10), &at.to_string());
        if at % 7 == 0 {
            forge.resolve(Account::Author, pull.number, id, true);
        }
        if at == 500 {
            (0..120).for_each(|_| _ = forge.reply(Account::Reviewer, pull.number, id, "more"));
        }
    }
    forge.forget_requests();
    let said = reviewer.conversation(pull.number).await.unwrap().discussions;
    let read = said.iter().map(|it| (it.notes[0].body.clone(), it.is_resolved));
    assert!(read.eq((0..1000).map(|at| (at.to_string(), at % 7 == 0))));
    assert_eq!(said[500].notes.len(), 121);
    assert_eq!(forge.requests().iter().filter(|it| it.path == "/api/graphql").count(), 5);

    forge.forget_requests();
    assert_eq!(reviewer.conversation(pull.number).await.unwrap().discussions, said);
    assert!(forge.requests().iter().all(|it| it.method == "POST" || it.status == 304));
}

#[tokio::test]
async fn a_long_review_is_one_review_in_small_requests() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    let comments = (0..40).map(|at| {
        remark(&at.to_string(), Some((ABOVE, if at % 2 == 0 { ADDED } else { REMOVED })))
    });
    reviewer.submit(&pull, &review(&pull, Verdict::Approve, "", comments.collect())).await.unwrap();
    let seen = forge.comments(pull.number);
    assert!(
        seen.len() == 40 && seen.iter().all(|it| (it.start_line, it.line) == (Some(9), Some(10)))
    );
    assert_eq!(forge.writes()[0].body["comments"].as_array().unwrap().len(), 30);
    assert_eq!(forge.verdicts(pull.number).len(), 1);
}

#[tokio::test]
async fn one_line_has_no_start_and_the_review_names_its_commit() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    reviewer
        .submit(&pull, &review(&pull, Verdict::Comment, "", vec![on(BELOW, "a")]))
        .await
        .unwrap();
    let [write] = &forge.writes()[..] else { panic!("one write") };
    let comment = json!({ "path": FILE, "body": signed("a"), "line": 12, "side": "RIGHT" });
    assert_eq!(
        (&write.body["comments"], &write.body["commit_id"]),
        (&json!([comment]), &json!(pull.head.commit))
    );
    assert_eq!(write.headers["x-github-api-version"], "2022-11-28");
}

#[tokio::test]
async fn a_file_that_the_diff_lacks_is_refused_though_graphql_gives_no_error() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    let mut lost = remark("lost", None);
    lost.position.path = "absent.rs".into();
    let sent = reviewer
        .submit(&pull, &review(&pull, Verdict::Comment, "", vec![on(ADDED, "a"), lost]))
        .await;
    assert_fails!(sent, Misplaced, "absent.rs");
    assert!(
        published(&forge, &pull).is_empty()
            && forge.pending(Account::Reviewer, pull.number).is_empty()
    );
}

#[tokio::test]
async fn a_leftover_with_no_summary_is_ours_until_the_user_adds_to_it() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    for text in ["first", "second"] {
        let whole = review(&pull, Verdict::Comment, "", vec![remark(text, None)]);
        forge.cut_after_write(1);
        assert_fails!(reviewer.submit(&pull, &whole).await, Unreachable);
        if text == "second" {
            forge.start_pending_review(Account::Reviewer, pull.number, At::Line(FILE, 10), "mine");
        }
        assert_eq!(reviewer.submit(&pull, &whole).await.is_ok(), text == "first");
    }
    assert_eq!(published(&forge, &pull), ["first"]);
    assert!(forge.pending(Account::Reviewer, pull.number).contains(&"mine".to_owned()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_push_while_a_review_is_being_filled_stops_its_approval() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    let (whole, sent) =
        (review(&pull, Verdict::Approve, "ok", vec![remark("a", None)]), pull.clone());
    forge.hold_after_write(2);
    let sending = tokio::spawn(async move { reviewer.submit(&sent, &whole).await });
    forge.wait_for_holds(1);
    forge.push("feature", &[("later.rs", "x\n")]);
    forge.release();
    assert_fails!(sending.await.unwrap(), HeadMoved);
    assert!(
        forge.verdicts(pull.number).is_empty()
            && forge.pending(Account::Reviewer, pull.number).is_empty()
    );
}

#[tokio::test]
async fn the_token_of_actions_has_no_user_and_says_what_it_may_not_do() {
    let forge = TestForge::github();
    let (_, pull) = opened(&forge).await;
    let bot = client(&forge, Account::Bot).await;
    assert_eq!(bot.account().await, Ok(None));
    let mut whole = review(&pull, Verdict::Approve, "summary", vec![on(ADDED, "a")]);
    assert_fails!(bot.submit(&pull, &whole).await, Denied, "Actions settings");
    whole.verdict = Verdict::Comment;
    for _ in 0..2 {
        bot.submit(&pull, &whole).await.unwrap();
    }
    assert_eq!(published(&forge, &pull), ["a", "summary"]);
    let said = bot.conversation(pull.number).await.unwrap().discussions;
    let thread = said.iter().find(|it| it.spot.is_some()).unwrap();
    assert_fails!(bot.resolve(pull.number, &thread.id, true).await, Denied, "contents");
    assert_fails!(
        bot.react(pull.number, &thread.notes[0].id, "three", true).await,
        Unsupported,
        "rocket"
    );
}

#[tokio::test]
async fn a_rate_limit_is_known_also_under_200_and_422() {
    let forge = TestForge::github();
    let (reviewer, pull) = opened(&forge).await;
    forge.limit(1, Limit::Hourly, |it| it.path.ends_with("/graphql"));
    assert_fails!(reviewer.conversation(pull.number).await, RateLimited, "try again after");
    let server =
        Script::new(|_| Response::of(422, json!({ "errors": ["was submitted too quickly"] })));
    let edited =
        server.client(ForgeKind::GitHub).await.edit(1, &NoteId("line/1".into()), "a").await;
    assert_fails!(edited, RateLimited, "in a minute");
}

#[tokio::test]
async fn only_a_check_that_went_well_counts_as_passed() {
    let conclusions = [
        (json!(null), CheckState::Running),
        (json!("neutral"), CheckState::Skipped),
        (json!("cancelled"), CheckState::Failed),
        (json!("action_required"), CheckState::Failed),
        (json!("not yet invented"), CheckState::Failed),
    ];
    let runs = Vec::from_iter(
        conclusions.iter().map(|(it, _)| json!({ "name": "job", "conclusion": it })),
    );
    let server = Script::with([("/check-runs", json!({ "check_runs": runs }))]);
    let checks = server.client(ForgeKind::GitHub).await.checks("abc").await.unwrap();
    assert!(checks.iter().map(|it| it.state).eq(conclusions.map(|(_, state)| state)));
}

#[tokio::test]
async fn a_dismissed_approval_is_none_and_a_deleted_account_is_a_ghost() {
    let review = |id, login: Option<&str>, state, commit| {
        let user = login.map(|login| json!({ "login": login }));
        json!({ "id": id, "user": user, "state": state, "body": "text", "commit_id": commit })
    };
    let server = Script::with([(
        "/reviews",
        json!([
            review(1, Some("mara"), "APPROVED", "a"),
            review(2, Some("mara"), "COMMENTED", "b"),
            review(3, None, "CHANGES_REQUESTED", "a"),
            review(4, None, "DISMISSED", "b"),
        ]),
    )]);
    let nobody = forge::connect(&load(&repo_with_vars(&[])), &server.hosted(ForgeKind::GitHub))
        .await
        .unwrap();
    let stances = nobody.conversation(1).await.unwrap().stances;
    let read = Vec::from_iter(
        stances.iter().map(|it| (it.author.as_str(), it.verdict, it.commit.as_deref())),
    );
    assert_eq!(
        read,
        [("ghost", Verdict::Comment, Some("b")), ("mara", Verdict::Approve, Some("a"))]
    );
}
