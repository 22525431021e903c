//! A verdict holds for one argument, and for as long as the code that it rests on.

use revdeck::model::{State::*, Verification::*};
use serde_json::{Value, json};

use super::fixture::*;
use crate::support::model_server::{Answer, ModelServer, Request};

const GUARD: &str = "items = [header] + rows";

fn refuting() -> Answer {
    let verdict = json!({
        "number": 1, "verdict": "refuted", "reason": "The first item is a header.",
        "evidence_path": "load.py", "evidence_quote": GUARD,
    });
    Answer::new().call("verdict", verdict).finish()
}

fn wording(title: &str) -> Value {
    with(with(bug(), "title", title), "problem", "The slice skips the first item of the total.")
}

/// Three wordings of one fault. The verifier refutes those whose titles are `wrong`.
fn thrice_reported(wrong: &'static [&str]) -> Desk {
    let desk = Desk::with_bug(ModelServer::with(move |request| match is_verifier(request) {
        false => {
            reporting(["Item A skipped", "Item B skipped", "Item C skipped"].map(wording)).finish()
        }
        true if wrong.iter().any(|title| request.text().contains(title)) => refuting(),
        true => confirming(1),
    }));
    desk.install(&[("load.py", GUARD)]);
    desk
}

fn open_titles(desk: &Desk) -> Vec<&str> {
    desk.threads.iter().filter(|it| it.state.is_open()).map(|it| it.title.as_str()).collect()
}

#[test]
fn the_duplicate_of_a_refuted_finding_gets_a_verdict_of_its_own() {
    let cases: [(&[&str], &[&str], usize); 4] = [
        (&[], &["Item A skipped"], 2),
        (&["Item A"], &["Item B skipped"], 3),
        (&["Item A", "Item B"], &["Item C skipped"], 4),
        (&["Item"], &[], 4),
    ];
    for (wrong, left, requests) in cases {
        let mut desk = thrice_reported(wrong);
        let receipt = desk.review();
        assert_eq!((open_titles(&desk), desk.requests().len()), (left.to_vec(), requests));
        for title in left {
            assert_eq!(desk.standing(title), (Proposed, Verified));
            assert_eq!(receipt.findings[0], desk.thread(title).id);
        }
        for forgets_threads in [false, true] {
            desk.threads.retain(|_| !forgets_threads);
            desk.review();
            assert_eq!((open_titles(&desk), desk.requests().len()), (left.to_vec(), 0));
        }
    }
}

/// The verifier reads `load.py`, and refutes the finding if the guard is there.
fn reading_verifier(request: &Request) -> Answer {
    match request.tool_results()[..] {
        _ if !is_verifier(request) && request.text().contains(BUGGY_LINE) => {
            reporting([bug()]).finish()
        }
        _ if !is_verifier(request) => done(),
        [] => Answer::new().call("read", json!({ "path": "load.py" })),
        [text, ..] if text.contains(GUARD) => refuting(),
        _ => confirming(1),
    }
}

#[test]
fn a_fix_in_another_file_drops_the_finding_and_taking_it_back_restores_it() {
    let mut desk = Desk::with_bug(ModelServer::with(reading_verifier));
    desk.install(&[("load.py", "items = rows\n")]);
    desk.review();
    assert_eq!(desk.standing("Skips"), (Proposed, Verified));

    desk.repo.write("load.py", GUARD);
    desk.review();
    assert_eq!(desk.thread("Skips").state, Dropped);
    assert_eq!(desk.review_requests().iter().flat_map(files_of).collect::<Vec<_>>(), ["load.py"]);
    assert_has(desk.requests()[1].text(), r#""changedSince":["load.py"]"#);
    desk.review();
    assert_eq!((desk.thread("Skips").state, desk.requests().len()), (Dropped, 0));

    desk.repo.git(&["checkout", "load.py"]);
    desk.review();
    assert_eq!((desk.standing("Skips"), desk.review_requests().len()), ((Proposed, Verified), 0));
}

#[test]
fn only_a_related_change_costs_a_second_verdict_and_only_once() {
    let mut desk = Desk::with_bug(finder([bug()]));
    desk.review();
    let steps = [
        ("other.py", "def run():\n    return 1\n", 0),
        ("shop.py", "due = total(cart)\n", 1),
        ("other.py", "x = 2\n", 0),
    ];
    for (path, text, verdicts) in steps {
        desk.repo.write(path, text);
        desk.review();
        assert_eq!(desk.requests().iter().filter(|it| is_verifier(it)).count(), verdicts, "{text}");
        assert_eq!(desk.standing("Skips"), (Proposed, Verified));
    }
}

#[test]
fn a_second_look_that_fails_changes_nothing_and_is_tried_again() {
    let script =
        [reporting([bug()]).finish(), confirming(1), done(), Answer::error(400, "no"), refuting()];
    let mut desk = Desk::with_bug(ModelServer::scripted(script));
    desk.review();
    desk.repo.write("load.py", GUARD);
    desk.review();
    assert_eq!(desk.standing("Skips"), (Proposed, Verified));
    desk.review();
    assert_eq!((desk.thread("Skips").state, desk.requests().len()), (Dropped, 1));
}
