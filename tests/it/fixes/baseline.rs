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
        ("FAIL: test_sub (a=3, b=1)", "FAIL: test_sub (a=5, b=0)", false),
        ("FAILED t.py::test_sub[3-1]", "FAILED t.py::test_sub[5-0]", false),
        ("--- FAIL: TestCase1 (0.00s)", "--- FAIL: TestCase2 (0.00s)", false),
        ("AssertionError: 4 != 2", "AssertionError: 3 != 2", false),
        (
            "--- FAIL: TestCase1 (0.00s)\nFAIL\tpkg\t0.2s",
            "--- FAIL: TestCase1 (1.25s)\nFAIL\tpkg\t12s",
            true,
        ),
        ("FAILED (failures=2)", "FAILED (failures=1)", true),
        ("not ok 3 - sums\n# fail 2", "not ok 4 - sums\n# fail 1", true),
        ("thread 'a' (19) panicked at a.rs:7:5:", "thread 'a' (204) panicked at a.rs:9:5:", true),
        ("a.ts(3,1): error TS2322: no", "a.ts(12,1): error TS2322: no", true),
        ("  3:1  error  Unused  no-unused", "  14:1  error  Unused  no-unused", true),
        ("2) error in /tmp/x1/a at 0x7f3a (12 ms)", "1) error in /tmp/x2/a at 0x7e5b (7 ms)", true),
        ("test a ... FAILED", "   Compiling a v0.1.0\ntest a ... FAILED", true),
    ] {
        assert_eq!(heard(after).are_among(&heard(before)), is_old, "{after}");
    }
}
