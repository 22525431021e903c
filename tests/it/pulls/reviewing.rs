//! Agents on a pull request, and the findings that a pipeline has left on it.

use revdeck::model::{
    Origin, Publication, PullRequest, Request, ReviewOptions, Revision, Severity, State,
};
use serde_json::json;

use super::{FILE, cockpit, expiry, listed, open};
use crate::{
    cli::parsed,
    engine::{driver::Driver, finding, reporting, with_model},
    support::{
        TestRepo,
        forge::{Account, At, TestForge, on_each_forge},
        model_server::{Answer, ModelServer},
    },
};

#[test]
fn agents_read_the_head_under_the_rules_of_the_base() {
    let forge = TestForge::github();
    forge.push("main", &[("AGENTS.md", "Rule of the base\n"), ("util.rs", "base\n")]);
    expiry(&forge);
    forge.push("expiry", &[("AGENTS.md", "Rule of the base\n"), ("util.rs", "at the head\n")]);
    forge.push("expiry", &[(".revdeck/config.yaml", "review:\n  ignorePatterns: ['**']\n")]);
    let clone = forge.clone_as(Account::Reviewer);
    clone.write("util.rs", "on disk\n");
    clone.write("AGENTS.md", "Rule on disk\n");
    clone.write(".revdeck/config.yaml", "review: [");
    for mut repo in [clone, forge.outside(Account::Reviewer)] {
        let server = ModelServer::with(|request| match request.tool_results().is_empty() {
            true => Answer::new().call("read", json!({ "path": "util.rs" })),
            false => Answer::new().finish(),
        });
        server.connect(&mut repo);
        repo.revdeck_ok(&["review", &forge.pull_url(1), "--", FILE]);
        let last = server.requests().pop().unwrap();
        assert!(last.tool_results()[0].contains("at the head"));
        assert!(last.text().contains("Rule of the base") && !last.text().contains("Rule on disk"));
    }
}

#[test]
fn the_base_commit_is_trusted_only_in_its_pipeline_or_once_approved() {
    let forge = TestForge::github();
    forge.push("main", &[(".revdeck/config.yaml", "limits:\n  maxCost: 500\n")]);
    expiry(&forge);
    let mut repo = forge.outside(Account::Bot);
    let needs_trust = |repo: &TestRepo| {
        let output = repo.revdeck(&["review", "--checks-only", &forge.pull_url(1)]);
        String::from_utf8_lossy(&output.stderr).contains("revdeck trust --pr")
    };
    assert!(needs_trust(&repo));
    repo.revdeck_ok(&["trust", "--pr", &forge.pull_url(1)]);
    assert!(!needs_trust(&repo));
    repo.revdeck_ok(&["trust", "--revoke", "--pr", &forge.pull_url(1)]);
    assert!(needs_trust(&repo));
    forge.start_job(&mut repo, 1);
    assert!(!needs_trust(&repo));
}

on_each_forge! {
    fn a_pipelines_finding_is_triaged_for_free_and_never_raised_again(forge: TestForge) {
        expiry(&forge);
        let mut job = forge.clone_as(Account::Bot);
        let _model = with_model(&mut job, || reporting(finding()).finish());
        let mut bot = cockpit(&job, 1);
        bot.ok(Request::Review(ReviewOptions::default()));
        let publication = Publication { undecided: true, ..Publication::default() };
        bot.ok(Request::Pull(PullRequest::Publish { publication, seal: None }));
        let posted = bot.saying("Live entries").thread.clone();
        assert_eq!(posted.state, State::Published);

        let mut repo = forge.clone_as(Account::Author);
        repo.write_user_file("config.yaml", format!("botAccounts: ['{}']\n", forge.login(Account::Bot)));
        let model = with_model(&mut repo, || reporting(finding()).finish());
        let mut driver = cockpit(&repo, 1);
        let ours = driver.saying("Live entries").thread.clone();
        assert_eq!((ours.id, ours.severity), (posted.id, Some(Severity::High)));
        assert_eq!((&ours.origin, &ours.body, &ours.solution), (&posted.origin, &posted.body, &posted.solution));
        assert_eq!((&ours.suggestion, &ours.anchor), (&posted.suggestion, &posted.anchor));
        assert!(model.requests().is_empty());

        driver.ok(Request::Decide { threads: vec![ours.id], state: State::Dismissed, reason: None });
        let report = parsed(&repo.revdeck(&["review", "1", "--format", "json"]));
        assert_eq!(report["issues"], json!([]));
        assert_eq!(listed(&repo).iter().filter(|thread| thread["severity"] == "HIGH").count(), 1);
    }
}

#[test]
fn a_marker_counts_only_from_an_account_of_ours() {
    let forge = TestForge::github();
    expiry(&forge);
    let repo = forge.clone_as(Account::Reviewer);
    let mut driver = cockpit(&repo, 1);
    let id = driver.comment(FILE, 3, "Not sent yet");
    let marker =
        json!({ "thread": { "id": id, "origin": { "kind": "check", "name": "secrets" } } });
    forge.say(
        Account::Outsider,
        1,
        At::Line(FILE, 3),
        &format!("Fine\n\n<!-- revdeck:{marker} -->"),
    );
    driver.refresh();
    assert_eq!(driver.saying("Not sent").thread.unpublished(), 1);
    assert_eq!(driver.saying("Fine").thread.origin, Origin::Forge { author: "outsider".into() });
}

#[test]
fn a_comment_that_went_into_the_summary_comes_back_as_its_own_thread() {
    let forge = TestForge::github();
    let long = String::from_iter((1..40).map(|n| format!("line {n}\n")));
    forge.push("main", &[("a.txt", &long)]);
    forge.push("work", &[("a.txt", &format!("{long}more\n"))]);
    forge.open_pull("work", "Work");
    let repo = forge.clone_as(Account::Reviewer);
    let mut driver = cockpit(&repo, 1);
    let id = driver.comment("a.txt", 2, "Far from the change");
    let publication = Publication { summary: "On the whole".into(), ..Publication::default() };
    driver.ok(Request::Pull(PullRequest::Publish { publication, seal: None }));

    for mut driver in [driver, cockpit(&forge.clone_as(Account::Reviewer), 1)] {
        let far = driver.saying("Far from").clone();
        assert_eq!(
            (far.thread.id, far.lines().unwrap().start, far.thread.state),
            (id, 2, State::Published)
        );
        assert!(!driver.saying("On the whole").thread.body.contains("Far from"));
        driver.refused(Request::Delete(id));
    }
}

#[test]
fn a_review_is_of_the_latest_head_and_not_of_the_one_that_the_store_remembers() {
    let forge = TestForge::github();
    expiry(&forge);
    let repo = forge.clone_as(Account::Reviewer);
    drop(cockpit(&repo, 1));
    let pushed = forge.push("expiry", &[("b.txt", "b\n")]);
    let mut driver = Driver::attended(repo.env());
    driver.ok(open(1));
    driver.ok(Request::Review(ReviewOptions { checks_only: true, ..ReviewOptions::default() }));
    assert_eq!(driver.diff.unwrap().new, Revision::Commit(pushed));
    assert_eq!(driver.receipt.unwrap().coverage.len(), 2);
}
