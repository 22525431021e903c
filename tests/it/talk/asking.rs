//! `revdeck ask`: what the agent is told, what it may do to its finding, and what is kept.

use serde_json::json;

use super::{
    SECRET, edits, fails, has, lacks, mean_change, reviewed, says, served, threads, with_mean,
};
use crate::support::model_server::{Answer, ModelServer, Protocol};

#[test]
fn a_follow_up_carries_the_conversation_in_every_protocol() {
    for protocol in Protocol::ALL {
        let server = ModelServer::scripted([says("It sums."), says("Once each."), says("Other.")]);
        let mut repo = mean_change();
        server.connect_as(&mut repo, protocol);
        let ask = |place, question| repo.revdeck_ok(&["ask", "--at", place, question]);
        assert_eq!(ask("shop/cart.py:7-8", "What is this?"), "It sums.\n");
        ask("shop/cart.py:7-8", "How often?");
        ask("shop/cart.py:1", "And this?");
        let sent = Vec::from_iter(server.requests().iter().map(|request| request.text()));
        has(&sent[0], &[">8     return total(items) / len(items)", " 5     return amount"]);
        has(&sent[1], &["What is this?", "It sums.", "How often?"]);
        lacks(&sent[2], &["It sums."]);
        assert_eq!(
            repo.revdeck_ok(&["ask", "--at", "shop/cart.py:7-8"]),
            "> What is this?\n\nIt sums.\n\n> How often?\n\nOnce each.\n"
        );
    }
}

#[test]
fn a_withdrawn_finding_is_dropped_and_no_later_review_brings_it_back() {
    let withdrawal = says("You are right: `report.py:3` guards it.")
        .call("withdraw_finding", json!({ "reason": "The only caller checks for items." }));
    let (repo, server, id) = reviewed([withdrawal, says("Withdrawn.")]);
    let answer = repo.revdeck_ok(&["ask", "--thread", &id[..4], "Can it be empty?"]);
    has(&answer, &["guards it.\n\nWithdrawn.", "[Withdrew the finding: The only caller"]);
    has(&server.requests()[1].text(), &["An empty cart divides by zero", "severity HIGH"]);
    repo.revdeck_ok(&["review", "--fail-on", "high"]);
    let all = threads(&repo);
    assert_eq!((all.len(), &all[0]["state"]), (1, &json!("dropped")));
}

#[test]
fn a_revised_finding_waits_for_a_new_verdict_and_is_not_raised_twice() {
    let revision = Answer::new()
        .call("revise_finding", json!({ "severity": "low", "remove_suggestion": true }))
        .call("revise_finding", json!({ "title": "mean relies on its callers" }));
    let (repo, _server, id) = reviewed([revision, says("It is minor.")]);
    repo.revdeck_ok(&["comments", "accept", &id]);
    repo.revdeck_ok(&["ask", "--thread", &id, "Is it that bad?"]);
    repo.revdeck_ok(&["review"]);
    let all = threads(&repo);
    assert_eq!(all.len(), 1);
    assert_eq!(
        json!([all[0]["state"], all[0]["severity"], all[0]["title"], all[0]["suggestion"]]),
        json!(["proposed", "LOW", "mean relies on its callers", null])
    );
}

#[test]
fn an_answer_that_fails_amends_nothing() {
    let withdrawal = Answer::new().call("withdraw_finding", json!({ "reason": "Wrong." }));
    let (repo, _server, id) = reviewed([withdrawal, Answer::error(400, "no more")]);
    has(&fails(&repo, 3, &["ask", "--thread", &id, "Sure?"]), &["no more"]);
    assert_eq!(threads(&repo)[0]["state"], "proposed");
}

#[test]
fn the_users_comment_cannot_be_amended() {
    let withdrawal = Answer::new().call("withdraw_finding", json!({ "reason": "Wrong." }));
    let (repo, server) = served([withdrawal, says("I cannot.")]);
    let id = repo.revdeck_ok(&["comments", "add", "shop/cart.py:8", "Guard this"]);
    repo.revdeck_ok(&["ask", "--thread", id.trim(), "Take it back"]);
    assert_eq!(server.requests()[0].tools(), ["read", "grep", "glob", "skill"]);
    assert_eq!(threads(&repo)[0]["state"], "accepted");
}

#[test]
fn no_export_or_report_holds_the_conversation() {
    let (repo, _server, id) = reviewed([says("A private answer.")]);
    repo.revdeck_ok(&["ask", "--thread", &id, "A private question"]);
    let outputs: [&[&str]; 4] = [
        &["comments", "export"],
        &["comments", "list", "--json"],
        &["review", "--format", "json"],
        &["review", "--format", "markdown"],
    ];
    for args in outputs {
        let output = repo.revdeck_ok(args);
        has(&output, &["An empty cart"]);
        lacks(&output, &["private"]);
    }
    repo.revdeck_ok(&["ask", "--thread", &id, "--forget"]);
    has(&fails(&repo, 2, &["ask", "--thread", &id]), &["nothing has been asked"]);
}

#[test]
fn no_secret_reaches_the_model_even_from_the_middle_of_a_key() {
    let (repo, server) = served([says("One."), says("Two.")]);
    let middle = "MIIEowIBAAKCAQEAx7Yq3LmN0pQr5StUv8WxYz1AbCdEf2GhIjKl4MnOpQr6StUv";
    let kind = "RSA PRIVATE KEY-----";
    let block = format!("-----BEGIN {kind}\n{}-----END {kind}", format!("{middle}\n").repeat(30));
    repo.write("shop/cart.py", format!("{}KEY = '''\n{block}\n'''\n", with_mean()));
    repo.write(".env", "A=1\n");
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py:25", &format!("Is {SECRET} mine?")]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py:25", "Really?"]);
    server.requests().iter().for_each(|request| lacks(&request.text(), &[SECRET, middle]));
    has(&fails(&repo, 3, &["ask", "--at", ".env:1", "What?"]), &["key file"]);
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_broken_stream_leaves_no_half_answer_in_the_one_that_replaces_it() {
    let (repo, _server) = served([says("Half of a sen").cut(), says("A whole one.")]);
    repo.write_user_file("config.yaml", "retry: { provider: { maxRetryDelayMs: 1 } }\n");
    assert_eq!(repo.revdeck_ok(&["ask", "Well?"]), "A whole one.\n");
}

#[test]
fn without_a_model_the_question_is_kept_once() {
    let repo = mean_change();
    for _ in 0..2 {
        has(&fails(&repo, 3, &["ask", "Why?"]), &["model"]);
    }
    assert_eq!(repo.revdeck_ok(&["ask"]).matches("Why?").count(), 1);
    has(&fails(&repo, 2, &["ask", " "]), &["no question"]);
}

#[test]
fn conversations_follow_a_renamed_branch_and_a_new_remote() {
    let (repo, _server) = served([says("Kept.")]);
    repo.revdeck_ok(&["ask", "Will this stay?"]);
    repo.git(&["branch", "-m", "trunk"]);
    repo.git(&["remote", "add", "origin", "http://127.0.0.1:9/shop/cart.git"]);
    has(&repo.revdeck_ok(&["ask"]), &["Kept."]);
}

#[test]
fn a_conversation_follows_its_lines_and_outlives_them() {
    let guard = edits("shop/cart.py", "len(items)", "(len(items) or 1)");
    let (repo, server) = served([says("It divides."), guard, says("Guarded.")]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py:8", "What is this?"]);
    repo.write("shop/cart.py", format!("import math\n{}", with_mean()));
    has(&fails(&repo, 2, &["ask", "--at", "shop/cart.py:7"]), &["nothing has been asked"]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py:9", "--mode", "copilot", "Guard it"]);
    has(&server.requests()[1].text(), &["It divides."]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py:9", "--apply"]);
    has(&repo.read("shop/cart.py"), &["or 1"]);
    has(&repo.revdeck_ok(&["ask", "--at", "shop/cart.py:8"]), &["It divides.", "Guarded."]);
}

#[test]
fn a_printed_conversation_says_why_an_answer_is_missing() {
    let (repo, _server) = served([Answer::error(400, "overdrawn")]);
    fails(&repo, 3, &["ask", "Why?"]);
    has(&repo.revdeck_ok(&["ask"]), &["> Why?", "[Failed: ", "overdrawn"]);
}

#[test]
fn a_chosen_mode_that_breaks_is_named_with_its_file_and_the_way_out() {
    let (repo, server) = served([]);
    repo.write_user_file("agents/mode/terse.md", "Be terse.\n");
    repo.revdeck_ok(&["mode", "terse"]);
    repo.write_user_file("agents/mode/terse.md", "---\nmodel: [\n---\n");
    has(&fails(&repo, 2, &["ask", "Why?"]), &["terse.md:", "`mode reset`"]);
    assert!(server.requests().is_empty());
}
