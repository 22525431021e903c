//! A fix is applied, gated, reviewed and judged, and what fails goes back to the agent.

use jiff::Timestamp;
use revdeck::{
    model::{Anchor, Lines, Side, Text, Thread},
    workflow::{
        fix::{self, Order, Report, Verdict},
        writers::WriteError,
    },
    worktree,
};
use serde_json::json;

use super::bench::{Bench, edit, reading, turns, wait, write};
use crate::{
    review::fixture::{
        BUGGY_LINE, CART, Desk, assert_has, bug, confirming, done, finding, reporting,
    },
    support::model_server::{Answer, ModelServer},
};

pub fn bench<const N: usize>(script: [&[Answer]; N]) -> Bench {
    Bench::on(Desk::with_bug(ModelServer::scripted(script.concat())))
}

/// A comment of the user's on the line with the bug.
pub fn order(bench: &Bench) -> Order {
    let text = Text::from(bench.desk.repo.read("cart.py").as_str());
    let anchor = Anchor::lines("cart.py".into(), Side::New, Lines::single(2), &text).unwrap();
    let threads = vec![Thread::comment(anchor, "Count every item.", Timestamp::now())];
    Order { threads, gates: true, ..Order::default() }
}

pub fn fix(bench: &Bench, order: Order) -> Report {
    wait(fix::run(&bench.context(), order)).unwrap()
}

pub fn changing(old: &str, new: &str) -> [Answer; 2] {
    turns([edit("cart.py", old, new)])
}

pub fn judged(verdict: &str) -> Answer {
    let arguments = json!({ "number": 1, "verdict": verdict, "reason": "I looked." });
    Answer::new().call("fix_verdict", arguments).finish()
}

#[track_caller]
pub fn assert_ending(report: &Report, verdict: Verdict, reason: &str) {
    assert_eq!(report.findings[0].verdict, verdict, "{}", report.text());
    assert_has(&report.findings[0].reason, reason);
}

#[test]
fn a_fix_that_passes_everything_closes_its_thread() {
    let bench = bench([&changing("[1:]", ""), &[done(), judged("fixed")]]);
    bench.desk.configure("gates: {test: '! grep -q 1: cart.py'}");
    let order = order(&bench);
    let report = fix(&bench, order.clone());
    assert!(report.is_success());
    assert_has(report.text(), "test passed");
    assert_eq!(bench.desk.repo.read("cart.py"), CART);
    assert_eq!(bench.notes().fixed, [order.threads[0].id]);
    assert_eq!(bench.notes().spent.tokens(), 4 * 110);
    assert_has(bench.desk.server.requests()[0].text(), BUGGY_LINE);
}

#[test]
fn a_failing_gate_goes_back_with_its_output_and_one_undo_takes_back_both_rounds() {
    let checks = [done(), judged("fixed")];
    let bench = bench([&changing("[1:]", "[2:]"), &changing("[2:]", ""), &checks]);
    bench.desk.configure("gates: {test: '! grep -o \"items.2:\" cart.py'}");
    let report = fix(&bench, order(&bench));
    assert_eq!((report.rounds, report.is_success()), (2, true));
    assert_has(bench.desk.server.requests()[2].text(), ">\nitems[2:\n");
    worktree::undo(&bench.desk.repo.root, &report.patch.unwrap()).unwrap();
    assert_has(bench.desk.repo.read("cart.py"), BUGGY_LINE);
}

#[test]
fn the_rounds_are_bounded() {
    let bench = bench([&changing("[1:]", "[2:]"), &changing("[2:]", "[3:]")]);
    bench.desk.configure("gates: {lint: 'grep -q 1: cart.py'}\nfix: {maxIterations: 2}");
    let report = fix(&bench, order(&bench));
    assert_ending(&report, Verdict::StillOpen, "the lint gate fails");
    assert_eq!((report.rounds, &report.incomplete), (2, &None));
    assert!(bench.notes().fixed.is_empty());
}

#[test]
fn a_fix_cannot_pass_by_getting_rid_of_a_gate() {
    for manifest in ["{", r#"{"scripts": {"test": "true"}}"#] {
        let mut bench =
            bench([&[reading("package.json")], &turns([write("package.json", manifest)])]);
        let repo = &mut bench.desk.repo;
        repo.write("package.json", r#"{"scripts": {"test": "false"}}"#);
        repo.write("../bin/npm", "");
        let path = format!("{}/bin:{}", repo.outside().display(), std::env::var("PATH").unwrap());
        repo.set_var("PATH", &path);
        repo.revdeck_ok(&["trust"]);
        let order = order(&bench);
        let report = fix(&bench, order.clone());
        assert_ending(&report, Verdict::StillOpen, "changed the test gate");
        let again = fix(&bench, Order { attempts: Vec::from_iter(report.patch), ..order });
        assert_ending(&again, Verdict::StillOpen, "changed the test gate");
        assert_eq!(bench.notes().log.contains("package.json gives no gates"), manifest == "{");
    }
}

#[test]
fn no_verdict_is_still_open() {
    let bench = bench([&changing("[1:]", ""), &[done(), done()]]);
    let report = fix(&bench, order(&bench));
    assert_ending(&report, Verdict::StillOpen, "no verdict");
    assert_eq!(report.rounds, 1);
    assert_has(report.text(), "with no gate run");
}

#[test]
fn a_fix_that_cannot_be_reviewed_is_applied_and_incomplete() {
    let bench = bench([&changing("[1:]", "")]);
    let report = fix(&bench, order(&bench));
    assert_ending(&report, Verdict::StillOpen, "not checked");
    assert!(report.is_applied && report.incomplete.is_some());
}

#[test]
fn a_new_finding_in_the_fix_is_a_regression() {
    let new = finding("cart.py", 2, "for item in items[::2])", "Half of the cart is free");
    let checks = [reporting([new]).finish(), confirming(1), judged("fixed")];
    let bench = bench([&changing("[1:]", "[::2]"), &checks]);
    let report = fix(&bench, Order { max_rounds: Some(1), ..order(&bench) });
    assert_ending(&report, Verdict::Regressed, "Half of the cart");
    assert_eq!(bench.notes().added[0].title, "Half of the cart is free");
}

#[test]
fn a_regression_is_kept_when_the_next_round_never_reaches_its_review() {
    let new = finding("cart.py", 2, "for item in items[::2])", "Half of the cart is free");
    let checks = [reporting([new]).finish(), confirming(1), judged("fixed")];
    let bench = bench([&changing("[1:]", "[::2]"), &checks, &turns([write("broken", "x")])]);
    bench.desk.configure("gates: {test: 'test ! -e broken'}");
    let report = fix(&bench, Order { max_rounds: Some(2), ..order(&bench) });
    assert_ending(&report, Verdict::StillOpen, "the test gate fails");
    assert_has(bench.desk.server.requests()[5].text(), "Half of the cart is free");
    assert_eq!(bench.notes().added.len(), 1);
}

#[test]
fn a_finding_that_the_review_raises_again_is_open_whatever_the_checker_says() {
    let review = [reporting([bug()]).finish(), confirming(1)];
    let mut bench =
        bench([&review, &changing("def ", "# Sums.\ndef "), &review, &[judged("fixed")]]);
    bench.desk.review();
    let threads = bench.desk.threads.clone();
    let report = fix(&bench, Order { threads, max_rounds: Some(1), ..Order::default() });
    assert_ending(&report, Verdict::StillOpen, "raised it again");
    assert!(report.regressions.is_empty());
}

#[test]
fn a_finding_that_quotes_the_line_which_the_fix_removed_costs_no_round() {
    let review = [reporting([bug()]).finish(), confirming(1)];
    let stale = [reporting([bug()]).finish(), judged("fixed")];
    let mut bench = bench([&review, &changing("[1:]", ""), &stale]);
    bench.desk.review();
    let threads = bench.desk.threads.clone();
    let report = fix(&bench, Order { threads, ..Order::default() });
    assert_ending(&report, Verdict::Fixed, "I looked");
    assert_eq!((report.rounds, report.regressions.len()), (1, 0));
}

#[test]
fn drifted_code_costs_no_request_and_moved_code_is_followed() {
    let bench = bench([&changing("[1:]", "")]);
    let (order, reviewed) = (order(&bench), bench.desk.repo.read("cart.py"));
    bench.desk.repo.write("cart.py", CART);
    assert_ending(&fix(&bench, order.clone()), Verdict::StillOpen, "changed since the review");
    assert!(bench.desk.server.requests().is_empty());

    let moved = format!("import os\n{reviewed}");
    bench.desk.repo.write("cart.py", &moved);
    let report = fix(&bench, Order { dry_run: true, ..order });
    assert_has(bench.desk.server.requests()[0].text(), r#""lines":"3""#);
    assert!(report.is_success() && !report.is_applied);
    assert_eq!(bench.desk.repo.read("cart.py"), moved);
}

#[test]
fn rejected_files_are_not_written_or_offered_again() {
    let both = turns([edit("cart.py", "[1:]", ""), write("notes.txt", "x\n")]);
    let bench = bench([&both, &both, &[done(), judged("still_open")]]);
    bench.notes().rejected = vec!["cart.py", "notes.txt"];
    assert_ending(&fix(&bench, order(&bench)), Verdict::StillOpen, "rejected");

    bench.notes().rejected = vec!["notes.txt"];
    let report = fix(&bench, order(&bench));
    assert_eq!((report.rounds, bench.desk.repo.read("cart.py").as_str()), (1, CART));
    assert!(!bench.desk.repo.root.join("notes.txt").exists());
}

#[test]
fn what_earlier_steps_spent_counts_towards_the_cap() {
    let bench = bench([&changing("[1:]", "")]);
    bench.notes().spent.cost = 5.5;
    let Err(WriteError::Incomplete(why)) = wait(fix::run(&bench.context(), order(&bench))) else {
        panic!()
    };
    assert_has(why, "cost cap of $5");
    assert!(bench.desk.server.requests().is_empty());
}

#[test]
fn an_edit_made_while_the_model_thinks_is_not_overwritten_from_its_prompt() {
    for is_edited in [true, false] {
        let file = std::sync::Arc::new(std::sync::OnceLock::new());
        let theirs = std::sync::Arc::clone(&file);
        let server = ModelServer::with(move |request| {
            if is_edited {
                std::fs::write(theirs.get().unwrap(), "# typed meanwhile\n").unwrap();
            }
            turns([write("cart.py", CART)])[request.tool_results().len()].clone()
        });
        let bench = Bench::on(Desk::with_bug(server));
        file.set(bench.desk.repo.root.join("cart.py")).unwrap();
        let report = fix(&bench, Order { dry_run: true, ..order(&bench) });
        assert_eq!(report.patch.is_none(), is_edited);
        assert_has(&bench.results()[0], if is_edited { "changed after you read" } else { "Wrote" });
    }
}

#[test]
fn settings_are_changed_only_for_a_thread_about_them() {
    let (ours, other) = (".revdeck/context.md", ".revdeck/config.yaml");
    let bench = bench([&turns([edit(ours, "Old", "New"), write(other, "gates: {test: ''}\n")])]);
    bench.desk.repo.write(ours, "Old\n");
    let threads = vec![Thread::comment(Anchor::file(ours.into()), "Stale.", Timestamp::now())];
    let report = fix(&bench, Order { threads, dry_run: true, ..Order::default() });
    assert_eq!(report.json()["files"], json!([ours]));
    assert_has(&bench.results()[1], "sets up revdeck itself");
}

#[test]
fn the_report_says_when_a_fixed_threads_file_was_not_touched() {
    let bench = bench([&turns([write("other.py", "x = 1\n")]), &[done(), judged("fixed")]]);
    let report = fix(&bench, order(&bench));
    assert_ending(&report, Verdict::Fixed, "the fix did not touch cart.py");
    assert_has(report.text(), "created     other.py\n");
}
