//! Runs from the palette, where someone answers.

use revdeck::{
    command,
    model::{Consent, Decision, Outcome, Question, Request, RunId, RunState, State, Ticket},
};

use super::{install, packaged::project};
use crate::engine::{AFTER, changed_repo, driver::Driver};

fn start(driver: &Driver, typed: &str) -> Ticket {
    driver.engine.send(command::verb(typed).unwrap().unwrap().remove(0))
}

fn question(driver: &mut Driver) -> Question {
    driver.until(|driver| !driver.questions.is_empty());
    driver.questions.remove(0)
}

#[test]
fn a_fix_waits_for_approval() {
    let (repo, _server) = project();
    let mut driver = Driver::open(repo.env());
    let ticket = start(&driver, "workflow run local-review");
    assert_eq!(driver.outcome(ticket), Outcome::Finished(None));
    for (decision, outcome, state) in [
        (Decision::Files(vec!["other.rs".into()]), Outcome::Cancelled, State::Proposed),
        (Decision::Yes, Outcome::Finished(None), State::Fixed),
    ] {
        let ticket = start(&driver, "fix");
        let Question { id, about: Consent::Patch(patch), .. } = question(&mut driver) else {
            panic!()
        };
        assert_eq!((patch.edits.len(), repo.read("src/store.rs").as_str()), (1, AFTER));
        driver.ok(Request::Answer(id, decision));
        assert_eq!((driver.outcome(ticket), driver.only().state), (outcome, state));
    }
}

#[test]
fn a_file_edited_during_approval_keeps_both_edits_or_else_the_patch_is_saved() {
    for is_same_line in [false, true] {
        let (repo, _server) = project();
        repo.revdeck_ok(&["review"]);
        let mut driver = Driver::open(repo.env());
        let ticket = start(&driver, "fix");
        let asked = question(&mut driver);
        driver.until(|it| it.runs[&RunId(1)].shown_state() == RunState::Waiting);
        let typed = match is_same_line {
            true => AFTER.replace("> now", "> today"),
            false => format!("// typed meanwhile\n{AFTER}"),
        };
        repo.write("src/store.rs", &typed);
        driver.ok(Request::Answer(asked.id, Decision::Yes));
        if let Outcome::Failed(why) = driver.outcome(ticket) {
            assert_eq!((is_same_line, repo.read("src/store.rs")), (true, typed));
            repo.write("src/store.rs", AFTER);
            repo.git(&["apply", why.rsplit(" kept as ").next().unwrap()]);
            assert_eq!(repo.read("src/store.rs"), AFTER.replace("> now", "<= now"));
        } else {
            assert_eq!(repo.read("src/store.rs"), typed.replace("> now", "<= now"));
            repo.revdeck_ok(&["undo"]);
            assert_eq!((is_same_line, repo.read("src/store.rs")), (false, typed));
        }
    }
}

#[test]
fn a_rejected_edit_stops_what_needs_it_and_a_cancel_withdraws_the_question() {
    let repo = changed_repo();
    install(
        &repo,
        "nodes:
  note: {action: write, input: Note, writes: NOTE.md}
  stage: {action: git-add, needs: [note], with: {paths: .}}",
    );
    let mut driver = Driver::open(repo.env());
    let ticket = start(&driver, "workflow run w");
    let asked = question(&mut driver);
    driver.ok(Request::Answer(asked.id, Decision::No));
    assert_eq!(driver.outcome(ticket), Outcome::Cancelled);
    assert_eq!(driver.runs[&RunId(1)].nodes[1].state, RunState::Skipped);

    let ticket = start(&driver, "runs rerun 1");
    driver.until(|driver| !driver.questions.is_empty());
    driver.ok(Request::CancelRun(RunId(2)));
    assert_eq!((driver.outcome(ticket), driver.questions.len()), (Outcome::Cancelled, 0));

    start(&driver, "runs rerun 2");
    question(&mut driver);
    drop(driver);
    assert!(repo.revdeck_ok(&["runs"]).starts_with("3  w  cancelled"));
    assert_eq!(repo.git(&["status", "--short"]).trim(), "M src/store.rs");
}

#[test]
fn a_costly_review_node_asks_first() {
    let (repo, server) = project();
    let prices = "pricing: {models: {stand-in/model: {input: 5000, output: 5000}}}";
    repo.write_user_file("config.yaml", format!("{prices}\nlimits: {{maxCost: 10000}}"));
    let mut driver = Driver::open(repo.env());
    for (decision, outcome) in
        [(Decision::No, Outcome::Cancelled), (Decision::Yes, Outcome::Finished(None))]
    {
        let ticket = start(&driver, "workflow run local-review");
        let Question { id, about: Consent::Review(estimate), .. } = question(&mut driver) else {
            panic!()
        };
        assert!(estimate.cost > 1.0 && server.requests().is_empty());
        driver.ok(Request::Answer(id, decision));
        assert_eq!(driver.outcome(ticket), outcome);
    }
    assert_eq!(driver.only().state, State::Proposed);
}
