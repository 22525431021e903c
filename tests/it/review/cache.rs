//! Work is done once for each content.

use revdeck::model::{CoverageStatus::*, Lines, Scope, State, Verification};

use super::fixture::*;
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

#[test]
fn a_rerun_makes_no_request_and_reports_the_same() {
    let mut desk = Desk::with_bug(finder([bug()]));
    let first = desk.review();
    let second = desk.review();
    assert!(desk.requests().is_empty());
    assert_eq!(status(&second, "cart.py").0, Cached);
    assert_eq!((second.findings, second.summaries), (first.findings, first.summaries));

    desk.threads.clear();
    desk.review();
    assert_eq!(desk.standing("Skips"), (State::Proposed, Verification::Verified));
    assert!(desk.requests().is_empty());

    desk.options.full = true;
    assert_eq!(status(&desk.review(), "cart.py").0, Reviewed);
    assert_eq!(desk.threads.len(), 1);
}

#[test]
fn cached_findings_count_for_fail_on() {
    let desk = Desk::with_bug(finder([bug()]));
    for _ in 0..2 {
        assert_eq!(desk.repo.revdeck(&["review", "--fail-on", "high"]).status.code(), Some(1));
        assert_eq!(desk.requests().len(), 2);
    }
}

#[test]
fn a_one_file_edit_reviews_one_file() {
    let mut desk = Desk::with_bug(finder([bug()]));
    desk.repo.write("b.py", "b = 1\n");
    desk.review();
    assert_eq!(files_of(&desk.requests()[0]), ["b.py", "cart.py"]);
    desk.repo.write("b.py", "b = 2\n");
    let receipt = desk.review();
    assert_eq!(desk.requests().iter().flat_map(files_of).collect::<Vec<_>>(), ["b.py"]);
    assert_eq!(receipt.findings, [desk.thread("Skips").id]);
}

#[test]
fn committing_and_rebasing_make_no_request_and_keep_a_finding_on_its_twin() {
    let body =
        |added: &str| format!("{}{added}{}{added}{}", lines("a", 9), lines("b", 9), lines("c", 9));
    let repo = TestRepo::with(&[("twins.py", &body(""))]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("twins.py", body("flush(queue)\n"));
    repo.write("new.py", "x = 1\n");
    let mut desk = Desk::new(repo, finder([finding("twins.py", 20, "flush(queue)", "Twice")]));
    desk.review();

    desk.repo.commit("Flush");
    desk.repo.git(&["switch", "-q", "main"]);
    desk.repo.write("twins.py", lines("import", 100) + &body(""));
    desk.repo.commit("Import");
    desk.repo.git(&["rebase", "-q", "main", "topic"]);
    desk.target = Scope::Branch { base: "main".into(), head: "topic".into() }.into();
    desk.threads.clear();
    assert_eq!(desk.review().count(Cached), 2);
    assert!(desk.requests().is_empty());
    assert_eq!(desk.thread("Twice").anchor.span.as_ref().unwrap().lines, Lines::single(120));
}

#[test]
fn the_same_line_in_another_place_is_a_new_change() {
    let repo = TestRepo::with(&[("a.py", "lock()\nwork()\n")]);
    repo.write("a.py", "lock()\nunlock()\nwork()\n");
    let mut desk = Desk::new(repo, finder([]));
    desk.review();
    desk.repo.write("a.py", "lock()\nwork()\nunlock()\n");
    assert_eq!(status(&desk.review(), "a.py").0, Reviewed);
}

#[test]
fn whatever_shapes_the_answer_is_in_the_key() {
    let mut desk = Desk::with_bug(finder([]));
    let changes: [fn(&mut Desk); 6] = [
        |_| {},
        |desk| desk.options.model = Some("stand-in/other".into()),
        |desk| desk.options.effort = Some("high".parse().unwrap()),
        |desk| desk.install(&[(".revdeck/context.md", "Prices are in cents.")]),
        |desk| desk.install(&[(".pi/skills/money/SKILL.md", "Money\nRound down.")]),
        |desk| desk.install(&[(".pi/skills/money/SKILL.md", "Money\nRound up.")]),
    ];
    for (step, change) in changes.into_iter().enumerate() {
        change(&mut desk);
        assert_eq!(status(&desk.review(), "cart.py").0, Reviewed, "step {step}");
    }
}

#[test]
fn only_the_units_that_failed_are_tried_again() {
    let mut has_failed = false;
    let mut desk = Desk::with_bug(ModelServer::with(move |request| {
        let fails = files_of(request) == ["big.py"] && !std::mem::replace(&mut has_failed, true);
        if fails { Answer::error(400, "bad luck") } else { done() }
    }));
    desk.repo.write("big.py", lines("big", 3000));
    let receipt = desk.review();
    assert_eq!(status(&receipt, "cart.py").0, Reviewed);
    assert_has(status(&receipt, "big.py").1, "bad luck");
    assert_has(receipt.incomplete.unwrap(), "big.py was not reviewed");

    let receipt = desk.review();
    assert_eq!((receipt.count(Cached), receipt.count(Reviewed), receipt.incomplete), (1, 1, None));
}

#[test]
fn a_stopped_run_resumes() {
    let mut desk = Desk::new(TestRepo::with(&[]), finder([]));
    desk.configure("limits: {concurrency: 1}");
    for name in ["a", "b", "c"] {
        desk.repo.write(&format!("{name}.py"), lines(name, 3000));
    }
    let receipt = desk.review_until(
        |update| matches!(update, revdeck::review::Update::Progress(now) if now.done == 1),
    );
    assert_eq!((receipt.count(Reviewed), receipt.count(Failed)), (1, 2));
    assert_eq!(desk.review().incomplete, None);
    assert_eq!(desk.requests().len(), 2);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let mut desk = Desk::with_bug(finder([bug()]));
    desk.review();
    let mut entries = desk.cache.0.lock().unwrap();
    entries.values_mut().filter(|value| value.starts_with('{')).for_each(|value| value.truncate(9));
    drop(entries);
    assert_eq!(status(&desk.review(), "cart.py").0, Reviewed);
}
