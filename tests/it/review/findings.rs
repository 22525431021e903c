//! From a reviewer's call to a ranked thread.

use revdeck::{
    model::{CoverageStatus::*, Lines, Severity, Side, State, Verification},
    review::Update,
};
use serde_json::{Value, json};

use super::fixture::*;
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer, Protocol},
};

#[test]
fn a_review_works_end_to_end_over_every_protocol() {
    for protocol in Protocol::ALL {
        let look = Answer::new().call("read", json!({ "path": "cart.py" }));
        let script = [look, reporting([bug()]).finish(), confirming(1)];
        let mut desk = Desk::with_bug(ModelServer::scripted(script));
        desk.server.connect_as(&mut desk.repo, protocol);
        let report = desk.repo.revdeck_ok(&["review", "--format", "json"]);
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["issues"][0]["line"], 2);
        assert_eq!(report["issues"][0]["verification"], "verified");
        assert_eq!(report["coverage"][0]["status"], "reviewed");
        assert_eq!(desk.requests().len(), 3, "{protocol:?}");
        assert_has(desk.requests()[1].tool_results()[0], &format!("2\t{BUGGY_LINE}"));
    }
}

#[test]
fn a_finding_is_reported_while_the_stream_is_open_and_survives_a_stop() {
    let mut desk = Desk::with_bug(ModelServer::scripted([reporting([bug()]).hold().finish()]));
    let receipt = desk.review_until(|update| {
        matches!(update, Update::Found(thread) if thread.verification == Verification::Checking)
    });
    assert_eq!(desk.standing("Skips"), (State::Proposed, Verification::Unverified));
    assert_eq!(receipt.findings, [desk.thread("Skips").id]);
    assert_eq!(status(&receipt, "cart.py").0, Failed);
    assert_has(receipt.incomplete.unwrap(), "stopped");
    assert_eq!(desk.requests().len(), 1);
}

#[test]
fn finish_makes_no_further_request() {
    let answer = Answer::new().call("read", json!({ "path": "cart.py" })).finish();
    let mut desk = Desk::with_bug(ModelServer::scripted([answer]));
    let receipt = desk.review();
    assert_eq!((status(&receipt, "cart.py").0, receipt.incomplete), (Reviewed, None));
    assert_eq!(desk.requests().len(), 1);
    let tools = ["read", "grep", "glob", "skill", "report_finding", "finish"];
    assert_eq!(desk.requests()[0].tools(), tools);
}

#[test]
fn a_unit_that_never_finishes_has_failed() {
    let mut desk = Desk::with_bug(ModelServer::with(|_| Answer::new().text("Looks good to me.")));
    let receipt = desk.review();
    assert_eq!(status(&receipt, "cart.py").0, Failed);
    assert_has(receipt.incomplete.unwrap(), "without calling `finish`");
    assert_eq!(desk.requests().len(), 2, "it is reminded once");
    assert!(!receipt.agents[0].success);
}

#[test]
fn a_model_that_answers_in_prose_is_reminded_of_the_tools() {
    let script =
        [Answer::new().text("[{\"title\": \"Skips\"}]"), reporting([bug()]).finish(), done()];
    let mut desk = Desk::with_bug(ModelServer::scripted(script));
    assert_eq!(desk.review().incomplete, None);
    assert_eq!(desk.thread("Skips").state, State::Proposed);
}

#[test]
fn malformed_calls_are_answered_with_a_correction() {
    let wrong = reporting([with(bug(), "severity", "severe"), with(bug(), "line", -2)])
        .raw_call("report_finding", "{\"path\": cart.py}")
        .call("bash", json!({ "command": "ls" }))
        .call("read", json!({}));
    let right = with(with(bug(), "line", "2"), "suggestion", Value::Null);
    let script = [wrong, reporting(vec![right; 3]).finish(), confirming(1)];
    let mut desk = Desk::with_bug(ModelServer::scripted(script));
    assert_eq!(desk.review().incomplete, None);
    let second = &desk.requests()[1];
    let expected = ["CRITICAL, HIGH", "`line` must be", "JSON", "no tool \"bash\"", "`path` is"];
    assert_eq!(second.tool_results().len(), expected.len());
    second.tool_results().iter().zip(expected).for_each(|(got, wanted)| assert_has(got, wanted));
    assert_eq!(desk.standing("Skips"), (State::Proposed, Verification::Verified));
}

#[test]
fn a_malformed_finding_beside_finish_gets_one_turn_and_fails_the_unit_if_it_is_lost() {
    let wrong = || reporting([with(bug(), "severity", 3)]).finish();
    let mut desk = Desk::with_bug(ModelServer::scripted([wrong(), reporting([bug()]), done()]));
    assert_eq!(status(&desk.review(), "cart.py"), (Reviewed, String::new()));
    assert_eq!(desk.thread("Skips").state, State::Proposed);

    let mut desk = Desk::with_bug(ModelServer::with(move |_| wrong()));
    assert_has(desk.review().incomplete.unwrap(), "could not be read");

    assert_eq!(desk.requests().len(), 2);
    assert_eq!(status(&desk.review(), "cart.py").0, Failed, "it is not cached");
}

#[test]
fn a_finding_sent_any_other_way_is_asked_for_again_and_never_passes_for_clean() {
    let strays: [fn() -> Answer; 6] = [
        || Answer::new().call("report_findings", json!({ "findings": [bug()] })).finish(),
        || Answer::new().raw_call("functions.report_finding", "{oops").finish(),
        || Answer::new().call("finish", json!({ "summary": "One.", "findings": [bug()] })),
        || Answer::new().call("finish", json!({ "summary": bug().to_string() })),
        || Answer::new().text(&format!("<tool_call>{}</tool_call>", bug())),
        || Answer::new().text(&bug().to_string()).finish(),
    ];
    for stray in strays {
        let mut desk = Desk::with_bug(ModelServer::scripted([stray(), done()]));
        assert_has(desk.review().incomplete.unwrap(), "could not be read");
        let script = [stray(), reporting([bug()]).finish(), confirming(1)];
        assert_eq!(Desk::with_bug(ModelServer::scripted(script)).review().incomplete, None);
    }
    let recap = [reporting([bug()]), Answer::new().text(&bug().to_string()).finish(), done()];
    assert_eq!(Desk::with_bug(ModelServer::scripted(recap)).review().incomplete, None);
}

#[test]
fn one_correction_does_not_make_up_for_two_lost_findings() {
    let wrong = |title| with(with(bug(), "title", title), "severity", "severe");
    let script = [reporting([wrong("A"), wrong("B")]), reporting([bug()]).finish(), done()];
    let mut desk = Desk::with_bug(ModelServer::scripted(script));
    assert_has(desk.review().incomplete.unwrap(), "could not be read");
}

#[test]
fn calls_that_keep_hitting_the_output_limit_end_the_unit() {
    let cut = || Answer::new().raw_call("report_finding", "{\"path\": \"ca").out_of_tokens();
    let mut desk = Desk::with_bug(ModelServer::with(move |_| cut()));
    assert_has(desk.review().incomplete.unwrap(), "output limit");
    assert_eq!(desk.requests().len(), 2);
}

#[test]
fn a_retried_turn_shows_its_finding_once() {
    let script = [reporting([bug()]).cut(), reporting([bug()]).finish(), confirming(1)];
    let mut desk = Desk::with_bug(ModelServer::scripted(script));
    desk.configure("retry: {provider: {maxRetryDelayMs: 1}}");
    assert_eq!(desk.review().findings.len(), 1);
    assert_eq!(desk.standing("Skips"), (State::Proposed, Verification::Verified));
}

#[test]
fn a_misplaced_finding_is_kept_as_dropped_and_the_model_is_told() {
    let stray = finding("other.py", 1, "import os", "Stray");
    let mut desk = Desk::with_bug(ModelServer::scripted([reporting([stray]), done()]));
    desk.review();
    assert_eq!(desk.thread("Stray").state, State::Dropped);
    assert_has(desk.requests()[1].tool_results()[0], desk.thread("Stray").reason.as_ref().unwrap());
    assert_eq!(desk.requests().len(), 2, "there is nothing to verify");
}

#[test]
fn a_deletion_is_reviewed_and_can_be_pointed_at() {
    let repo =
        TestRepo::with(&[("api.py", "def drop(user):\n    require_admin(user)\n    wipe()\n")]);
    repo.write("api.py", "def drop(user):\n    wipe()\n");
    let unguarded = with(finding("./api.py", 2, "    require_admin(user)", "Open"), "side", "OLD");
    let mut desk = Desk::new(repo, finder([unguarded]));
    desk.review();
    let span = desk.thread("Open").anchor.span.as_ref().unwrap();
    assert_eq!((span.side, span.lines), (Side::Old, Lines::single(2)));
}

#[test]
fn without_a_model_the_checks_run_and_the_receipt_says_how_to_add_one() {
    let mut desk = Desk::with_bug(ModelServer::scripted([]));
    for name in ["AGENT_MODEL", "AGENT_PROVIDER_BASE_URL", "AGENT_PROVIDER_API", "AGENT_API_KEY"] {
        desk.repo.set_var(name, "");
    }
    desk.repo.write("merge.py", "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> topic\n");
    let receipt = desk.review();
    assert_eq!(receipt.findings.len(), 1);
    assert_eq!(receipt.count(Skipped), 2);
    let advice = receipt.incomplete.unwrap();
    assert!(advice.contains("ANTHROPIC_API_KEY") && !advice.contains('\n'), "{advice}");

    desk.options.checks_only = true;
    desk.options.agents = vec!["review/absent".to_owned()];
    let receipt = desk.review();
    assert_eq!((receipt.findings.len(), receipt.incomplete), (1, None));
}

#[test]
fn findings_are_ranked_and_what_is_held_back_can_return() {
    let repo = TestRepo::with(&[]);
    repo.write("a.py", lines("value", 90));
    let rated = |line: u32, title, severity| {
        let quote = format!("value_{line} = compute({line}, step)");
        with(finding("a.py", line, &quote, title), "severity", severity)
    };
    let loud = with(rated(70, "Typo", "critical"), "category", "style");
    let findings =
        [rated(1, "Naming", "low"), rated(20, "Leak", "medium"), loud, rated(50, "Crash", "high")];
    let mut desk = Desk::new(repo, finder(findings));
    desk.configure("review: {minSeverity: Medium, maxFindings: 2}");
    let receipt = desk.review();
    assert_eq!(receipt.findings, ["Crash", "Typo", "Leak", "Naming"].map(|t| desk.thread(t).id));
    assert_eq!(desk.thread("Typo").severity, Some(Severity::High));
    assert_has(desk.thread("Leak").reason.as_ref().unwrap(), "review.maxFindings");
    assert_has(desk.thread("Naming").reason.as_ref().unwrap(), "review.minSeverity");
    assert_has(desk.notices(), "1 of 3 findings are held back");

    desk.configure("");
    desk.review();
    for title in ["Leak", "Naming"] {
        assert_eq!(desk.standing(title), (State::Proposed, Verification::Verified));
    }
    assert!(desk.review_requests().is_empty());
}

#[test]
fn progress_counts_files_and_tokens_up_to_the_receipt() {
    let mut desk = Desk::with_bug(finder([bug()]));
    desk.repo.write("b.py", "b = 1\n");
    desk.repo.write("Cargo.lock", "version = 4\n");
    let receipt = desk.review();
    let seen: Vec<_> = (desk.updates.iter())
        .filter_map(|update| match update {
            Update::Progress(now) => Some((now.done, now.total, now.usage.tokens())),
            _ => None,
        })
        .collect();
    assert!(seen.is_sorted());
    assert_eq!((seen[0], seen[seen.len() - 1]), ((0, 2, 0), (2, 2, 220)));
    assert_eq!(receipt.usage().tokens(), 220);
}

#[test]
fn progress_does_not_count_a_failed_file_as_done() {
    let mut desk = Desk::with_bug(ModelServer::with(|_| Answer::error(400, "no such model")));
    desk.review();
    let last = desk.updates.iter().rev().find_map(|update| match update {
        Update::Progress(now) => Some(now.files()),
        _ => None,
    });
    assert_eq!(last.unwrap(), "0/1 files, 1 failed");
}
