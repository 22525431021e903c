//! The verifier drops a finding only on evidence.

use revdeck::model::{Severity, State::*, Verification::*};
use serde_json::{Value, json};

use super::fixture::*;
use crate::support::model_server::{Answer, ModelServer};

fn judged_by(verifier: impl IntoIterator<Item = Answer>) -> Desk {
    let script = [reporting([bug()]).finish()].into_iter().chain(verifier);
    Desk::with_bug(ModelServer::scripted(script))
}

fn verdict(arguments: Value) -> Answer {
    Answer::new().call("verdict", with(arguments, "number", 1)).finish()
}

fn refuting(path: &str, quote: &str) -> Answer {
    let reason = "The first item is a header.";
    verdict(
        json!({ "verdict": "refuted", "reason": reason, "evidence_path": path, "evidence_quote": quote }),
    )
}

#[test]
fn code_that_is_there_refutes_a_finding_for_good() {
    let mut desk = judged_by([refuting("load.py", "items = [header]  +  rows")]);
    desk.install(&[("load.py", "items = [header] + rows\n")]);
    desk.review();
    assert_eq!(desk.thread("Skips").state, Dropped);
    assert_has(desk.thread("Skips").reason.as_ref().unwrap(), "The first item is a header.");

    desk.threads.clear();
    desk.review();
    assert_eq!(desk.thread("Skips").state, Dropped);
    assert!(desk.requests().is_empty());
}

#[test]
fn invented_trivial_or_missing_evidence_refutes_nothing() {
    for (path, quote) in
        [("cart.py", "assert items"), ("cart.py", "):"), ("no.py", "total"), ("", "")]
    {
        let mut desk = judged_by([refuting(path, quote), refuting(path, quote)]);
        assert_eq!(desk.review().incomplete, None);
        assert_eq!(desk.standing("Skips"), (Proposed, Unverified), "{quote}");
    }
}

#[test]
fn severity_is_lowered_and_never_raised() {
    for (given, kept) in [("low", Severity::Low), ("critical", Severity::High)] {
        let confirmed = json!({ "verdict": "Confirmed", "reason": "So.", "severity": given });
        let mut desk = judged_by([verdict(confirmed)]);
        desk.review();
        assert_eq!(desk.thread("Skips").severity, Some(kept));
        assert_eq!(desk.standing("Skips"), (Proposed, Verified));
    }
}

#[test]
fn when_the_verifier_fails_findings_stay_and_the_next_run_verifies_them() {
    let mut desk = judged_by([Answer::error(400, "no"), confirming(1)]);
    assert_eq!(desk.review().incomplete, None);
    assert_eq!(desk.standing("Skips"), (Proposed, Unverified));
    assert_has(desk.notices(), "unverified");

    desk.review();
    assert_eq!(desk.standing("Skips"), (Proposed, Verified));
    assert_eq!((desk.requests().len(), desk.review_requests().len()), (1, 0));
}

#[test]
fn a_verifier_with_no_opinion_is_not_asked_again() {
    let mut desk = judged_by([done()]);
    desk.review();
    desk.review();
    assert_eq!(desk.standing("Skips"), (Proposed, Unverified));
    assert!(desk.requests().is_empty());
}

#[test]
fn it_can_be_turned_off() {
    let mut desk = judged_by([]);
    desk.configure("review: {verify: false}");
    desk.review();
    assert_eq!((desk.standing("Skips"), desk.requests().len()), ((Proposed, NotNeeded), 1));
}

#[test]
fn a_dismissed_finding_is_neither_verified_nor_brought_back() {
    let mut desk = judged_by([done(), reporting([bug()]).finish()]);
    desk.review();
    desk.threads[0].state = Dismissed;
    desk.options.full = true;
    desk.review();
    assert_eq!((desk.thread("Skips").state, desk.requests().len()), (Dismissed, 1));
}

#[test]
fn it_runs_while_other_units_are_still_under_review() {
    let mut desk = Desk::with_bug(ModelServer::with(|request| match &*files_of(request)[0] {
        _ if is_verifier(request) => confirming(1),
        "cart.py" => reporting([bug()]).finish(),
        _ => Answer::new().hold(),
    }));
    desk.repo.write("slow.py", lines("slow", 3000));
    desk.review_until(|update| matches!(update, revdeck::review::Update::Verdict { .. }));
    assert_eq!(desk.standing("Skips"), (Proposed, Verified));
}

#[test]
fn it_uses_the_reviewers_model_unless_it_has_its_own() {
    let mut desk = Desk::with_bug(finder([bug()]));
    desk.repo.set_var("DRS_AGENT_REVIEW_UNIFIED_REVIEWER_MODEL", "stand-in/private");
    desk.review();
    assert_eq!(desk.requests()[1].body["model"], "private");

    desk.configure("agents: {overrides: {review/verifier: {model: stand-in/judge}}}");
    desk.threads.clear();
    desk.review();
    assert_eq!(desk.requests()[0].body["model"], "judge");
}
