//! A review running beside other requests and other processes.

use std::process::Stdio;

use revdeck::model::{
    Draft, Outcome, Request, ReviewOptions, Severity, State, Subject, Verification,
};

use serde_json::json;

use super::{AFTER, changed_repo, database, driver::Driver, finding, reporting, with_model};
use crate::support::model_server::{Answer, ModelServer};

fn review() -> Request {
    Request::Review(ReviewOptions::default())
}

#[test]
fn a_finding_arrives_while_another_request_is_stuck() {
    let mut repo = changed_repo();
    let server =
        with_model(&mut repo, || Answer::new().hold().call("report_finding", finding()).finish());
    let mut driver = Driver::open(repo.env());
    let reviewing = driver.engine.send(review());
    server.wait_for_holds(1);
    let other_process = rusqlite::Connection::open(database(&repo)).unwrap();
    other_process.execute_batch("BEGIN IMMEDIATE").unwrap();
    let subject = Subject::Comment(driver.anchor("src/store.rs", 1));
    let stuck = driver.engine.send(Request::Submit(Draft { subject, text: "Mine".to_owned() }));
    server.release();

    driver.until(|driver| !driver.threads.is_empty());
    assert_eq!(driver.only().title, "Live entries are evicted");
    other_process.execute_batch("COMMIT").unwrap();
    assert_eq!(driver.outcome(stuck), Outcome::Finished(None));
    assert_eq!(driver.outcome(reviewing), Outcome::Finished(None));
    assert_eq!(Driver::open(repo.env()).threads.len(), 2);
}

#[test]
fn the_verifier_drops_a_finding_unless_a_person_got_there_first() {
    for (person, state) in
        [("waits", State::Dropped), ("accepts", State::Accepted), ("edits", State::Proposed)]
    {
        let mut repo = changed_repo();
        let server = ModelServer::with(|request| {
            match request.tools().contains(&"report_finding") {
            true => reporting(finding()).finish(),
            false => Answer::new().hold().call("verdict", json!({"number": 1, "verdict": "refuted", "reason": "The key is fresh.", "evidence_path": "src/store.rs", "evidence_quote": "let key = entry.key();"})).finish(),
        }
        });
        server.connect(&mut repo);
        let mut driver = Driver::open(repo.env());
        let reviewing = driver.engine.send(review());
        server.wait_for_holds(1);
        driver.until(|driver| !driver.threads.is_empty());
        let id = driver.only().id;
        match person {
            "accepts" => {
                drop(driver.ok(Request::Decide { threads: vec![id], state, reason: None }))
            }
            "edits" => driver.submit(Subject::Edit(id), "My title\n\nMy words"),
            _ => {}
        }
        server.release();
        driver.outcome(reviewing);
        let thread = Driver::open(repo.env()).only().clone();
        assert_eq!((thread.state, thread.severity), (state, Some(Severity::High)), "{person}");
        assert_eq!(thread.title == "My title", person == "edits");
        assert_ne!(thread.verification, Verification::Checking);
    }
}

#[test]
fn cancelling_keeps_the_findings_and_lets_the_next_review_start() {
    let mut repo = changed_repo();
    let server = with_model(&mut repo, || reporting(finding()).hold().finish());
    let mut driver = Driver::open(repo.env());
    let first = driver.engine.send(review());
    driver.until(|driver| !driver.threads.is_empty());
    assert_eq!(driver.refused(review()), "a review is already running");
    driver.engine.send(Request::Cancel);
    let second = driver.engine.send(review());

    assert_eq!(driver.outcome(first), Outcome::Cancelled);
    assert!(driver.receipt.as_ref().unwrap().incomplete.is_some());
    assert_eq!(driver.only().verification, Verification::Unverified);
    server.release();
    assert_eq!(driver.outcome(second), Outcome::Finished(None));
    assert_eq!(driver.receipt.as_ref().unwrap().findings, [driver.only().id]);
}

#[test]
fn a_killed_review_leaves_its_findings_unverified() {
    let mut repo = changed_repo();
    let _server = with_model(&mut repo, || reporting(finding()).hold().finish());
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Watch(false));
    let mut command = repo.command(env!("CARGO_BIN_EXE_revdeck"));
    let mut child = command.arg("review").stderr(Stdio::null()).spawn().unwrap();
    driver.until(|driver| !driver.threads.is_empty());
    assert_eq!(Driver::open(repo.env()).only().verification, Verification::Checking);
    child.kill().unwrap();
    child.wait().unwrap();
    // Whichever of the two looks first marks it, and the other hears of that.
    let mut later = Driver::open(repo.env());
    later.ok(Request::Watch(false));
    later.until(|later| later.only().verification == Verification::Unverified);
    driver.until(|driver| driver.only().verification == Verification::Unverified);
}

#[test]
fn two_reviews_at_once_store_a_finding_once() {
    let mut repo = changed_repo();
    let server =
        with_model(&mut repo, || Answer::new().hold().call("report_finding", finding()).finish());
    let mut drivers = [Driver::open(repo.env()), Driver::open(repo.env())];
    let tickets = drivers.each_ref().map(|driver| driver.engine.send(review()));
    server.wait_for_holds(2);
    server.release();
    for (driver, ticket) in drivers.iter_mut().zip(tickets) {
        driver.outcome(ticket);
    }
    let id = Driver::open(repo.env()).only().id;
    for driver in drivers {
        assert_eq!((driver.only().id, &driver.receipt.as_ref().unwrap().findings), (id, &vec![id]));
    }
}

#[test]
fn the_receipt_returns_only_for_the_change_that_was_reviewed() {
    let mut repo = changed_repo();
    let _server = with_model(&mut repo, || Answer::new().finish());
    Driver::open(repo.env()).ok(review());
    let has_receipt = || {
        let mut driver = Driver::open(repo.env());
        driver.settle();
        driver.receipt.is_some()
    };
    repo.git(&["add", "-A"]);
    assert!(has_receipt());
    repo.write("src/store.rs", AFTER.replace("now", "then"));
    assert!(!has_receipt());
    repo.write("src/store.rs", AFTER);
    repo.write("new.txt", "unreviewed\n");
    assert!(!has_receipt());
}

#[test]
fn a_fix_that_was_reverted_by_hand_is_raised_again() {
    let mut repo = changed_repo();
    let _server = with_model(&mut repo, || reporting(finding()).finish());
    let mut driver = Driver::open(repo.env());
    driver.ok(review());
    driver.apply(driver.only().id);
    repo.write("src/store.rs", AFTER);
    driver.ok(Request::Reload);
    driver.ok(review());
    assert_eq!(driver.threads.iter().filter(|it| it.thread.state == State::Proposed).count(), 1);
}

#[test]
fn a_dismissal_becomes_a_rule_that_can_be_undone() {
    let mut repo = changed_repo();
    let _server = with_model(&mut repo, || reporting(finding()).finish());
    let mut driver = Driver::open(repo.env());
    driver.ok(review());
    let id = driver.only().id;
    assert!(driver.refused(Request::Delete(id)).contains("only your own"));
    driver.submit(Subject::Dismissal(id), "The clock runs backwards here");
    driver.ok(Request::ProposeRule(id));
    let patch = driver.proposed.take().unwrap();
    driver.ok(Request::Apply(patch));
    assert!(repo.read(".revdeck/context.md").contains("The clock runs backwards here"));
    driver.ok(Request::Undo);
    assert!(!repo.root.join(".revdeck/context.md").exists());
}
