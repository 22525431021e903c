//! A gate that failed before a fix is not held against it, unless the fix makes it worse.

use revdeck::workflow::{
    fix::{Order, Verdict},
    gates::Complaints,
};

use super::rounds::{assert_ending, bench, changing, fix, judged, order};
use crate::review::fixture::{assert_has, done};

/// Always fails, at a time of its own, and once more when the cart skips two items.
const RED: &str = "gates: {test: 'echo \"FAILED test_tax in 0.$$s\"; \
                   grep -q 2: cart.py && echo FAILED test_cart; exit 1'}";

#[test]
fn a_gate_that_failed_before_leaves_the_verdict_to_the_checker() {
    let bench = bench([&changing("[1:]", ""), &[done(), judged("fixed")]]);
    bench.desk.configure(RED);
    let report = fix(&bench, order(&bench));
    assert_eq!((report.rounds, report.is_success()), (1, true));
    assert_has(report.text(), "Fixed 1 of 1, with the test gate failing as before");
    assert_eq!(report.json()["gates"][0]["failedBefore"], true);
    assert_has(bench.desk.server.requests()[3].text(), "FAILED test_tax");
}

#[test]
fn a_new_failure_cannot_hide_behind_an_old_one_and_a_later_run_still_tells_them_apart() {
    let checks = [done(), judged("fixed")];
    let bench = bench([&changing("[1:]", "[2:]"), &changing("[2:]", ""), &checks]);
    bench.desk.configure(RED);
    let order = Order { max_rounds: Some(1), ..order(&bench) };
    let report = fix(&bench, order.clone());
    assert_ending(&report, Verdict::StillOpen, "the test gate fails");
    let again = fix(&bench, Order { attempts: Vec::from_iter(report.patch), ..order });
    assert!(again.is_success(), "{}", again.text());
}

#[test]
fn a_gate_that_fails_without_a_word_is_never_excused() {
    let bench = bench([&changing("[1:]", "[2:]")]);
    bench.desk.configure("gates: {test: '! grep -q : cart.py'}");
    let report = fix(&bench, Order { max_rounds: Some(1), ..order(&bench) });
    assert_ending(&report, Verdict::StillOpen, "the test gate fails");
}

#[test]
fn only_a_complaint_that_is_new_counts() {
    let heard = |output: &str| {
        let mut complaints = Complaints::default();
        output.lines().for_each(|line| complaints.hear(line));
        complaints
    };
    let pytest = "FAILED t.py::test_a - assert 1\nFAILED t.py::test_b\n== 2 failed in 0.31s ==";
    let ruff = "a.py:3:1: F401 `os` imported but unused\nFound 1 error.";
    for (before, after, is_old) in [
        (pytest, "FAILED t.py::test_b\n== 1 failed, 1 passed in 1.02s ==", true),
        (pytest, "FAILED t.py::test_b\nFAILED t.py::test_c\n== 2 failed in 0.31s ==", false),
        (ruff, "a.py:14:1: F401 `os` imported but unused\nFound 1 error.", true),
        (ruff, &format!("{ruff}\na.py:9:1: F401 `os` imported but unused"), false),
        ("not ok 1 - sums", "not ok 1 - sums\nnot ok 2 errors are logged", false),
        ("test a ... FAILED", "   Compiling a v0.1.0\ntest a ... FAILED", true),
    ] {
        assert_eq!(heard(after).are_among(&heard(before)), is_old, "{after}");
    }
}
