//! Fixes from the cockpit, and the questions that runs ask.

use revdeck::tui::Errand;
use serde_json::{Value, json};

use super::{INVERTED, deck::Deck, eviction_finding, expiry_change, migration_finding};
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

pub const ASKS: &str = "Q shows it";
const STORE: &str = "cache/store.rs";

/// A model whose reviewer finds both faults until they are edited, whose editors make `calls`,
/// and whose checker gives `verdict`.
pub fn team(
    repo: &mut TestRepo,
    settings: &str,
    calls: Vec<(&'static str, Value)>,
    verdict: &'static str,
) -> ModelServer {
    let mut has_edited = false;
    let server = ModelServer::with(move |request| {
        let (tools, answer) = (request.tools(), Answer::new());
        if tools.contains(&"fix_verdict") {
            let judge = |answer: Answer, number| {
                let ruling = json!({ "number": number, "verdict": verdict, "reason": "I looked." });
                answer.call("fix_verdict", ruling)
            };
            let count = if request.text().contains("Column has no default") { 2 } else { 1 };
            (1..=count).fold(answer, judge).finish()
        } else if tools.contains(&"describe") {
            let words =
                json!({ "type": "feature", "title": "Expire entries", "summary": ["They age"] });
            answer.call("describe", words).finish()
        } else if tools.contains(&"report_finding") {
            let is_fix = has_edited && request.text().contains("<= now");
            let found =
                [eviction_finding(), migration_finding("low")].into_iter().filter(|_| !is_fix);
            found.fold(answer, |answer, finding| answer.call("report_finding", finding)).finish()
        } else if request.tool_results().is_empty() {
            has_edited = true;
            calls.iter().fold(answer, |answer, (tool, input)| answer.call(tool, input.clone()))
        } else {
            answer.text("Done.")
        }
    });
    server.connect(repo);
    let settings = format!("review: {{ verify: false }}\nfix: {{ maxIterations: 1 }}\n{settings}");
    repo.write_user_file("config.yaml", settings);
    server
}

pub fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit", json!({ "path": path, "old_string": old, "new_string": new }))
}

pub fn mend_store() -> (&'static str, Value) {
    edit(STORE, "> now", "<= now")
}

fn reviewed(repo: &TestRepo) -> Deck {
    let mut deck = Deck::open(repo);
    deck.press("r").awaits("2 findings to decide").press("<tab>");
    deck
}

#[test]
fn a_fix_is_shown_applied_tested_and_undone_in_order_with_verdicts() {
    let mut repo = expiry_change();
    let gate = "gates: { test: \"grep '<= now' cache/store.rs\" }";
    let _server = team(&mut repo, gate, vec![mend_store()], "fixed");
    let mut deck = reviewed(&repo);
    deck.press("f").awaits(ASKS).shows("waiting for you").press("jx");
    deck.press("Q").shows("Apply the fix of").shows("+         if self.expiry(key) <= now");
    assert!(repo.read(STORE).contains(INVERTED));
    deck.press("<enter>").awaits("fix: succeeded").shows("test passed").awaits("✓ HIGH");
    assert!(repo.read(STORE).contains("<= now"));

    deck.press("u").awaits("● HIGH").shows("dismissed");
    assert!(repo.read(STORE).contains(INVERTED));
    deck.press("u").shows("proposed again").lacks("dismissed");
}

#[test]
fn no_other_key_answers_a_question_and_esc_rejects() {
    let mut repo = expiry_change();
    let _server = team(&mut repo, "", vec![mend_store()], "fixed");
    let mut deck = reviewed(&repo);
    deck.press("f<esc>cSo far").awaits("waiting for you").press(" Qy<enter>n").shows("So far Qy");
    deck.press("<esc>yn<enter><esc>").shows(ASKS).press("Q<esc>").shows(ASKS);
    deck.press("u").shows("A run is going").press("Qn").awaits("the patch was rejected");
    deck.shows("fix: rejected").lacks("waiting for you");
    assert!(repo.read(STORE).contains(INVERTED));
}

#[test]
fn chosen_findings_are_fixed_and_a_patch_is_taken_by_file() {
    let mut repo = expiry_change();
    let calls = vec![mend_store(), edit("schema.sql", "NOT NULL", "NULL")];
    let server = team(&mut repo, "", calls, "still_open");
    let mut deck = reviewed(&repo);
    deck.press("abf").shows("[x] store.rs:4").shows("[ ] schema.sql:1");
    deck.press("x<enter>").shows("Nothing was ticked");
    assert_eq!(server.requests().len(), 1);
    deck.press("bfjx<enter>").awaits(ASKS).press("Q").shows("2 of 2");
    deck.press("<tab>x").shows("▶ [ ] schema.sql").press("<enter>").awaits("still open");
    assert!(repo.read(STORE).contains("<= now") && repo.read("schema.sql").contains("NOT NULL"));
}

#[test]
fn the_card_says_how_a_fix_left_its_finding_until_that_is_undone() {
    for (verdict, label) in [("still_open", "still open"), ("regressed", "regressed")] {
        let mut repo = expiry_change();
        let _server = team(&mut repo, "", vec![mend_store()], verdict);
        repo.revdeck_ok(&["review"]);
        repo.revdeck(&["fix", "--severity", "high"]);
        let mut deck = Deck::open(&repo);
        deck.awaits(label).press("<tab>").shows("After the fix: I looked.");
        repo.revdeck_ok(&["undo"]);
        deck.until("the label goes", |deck| !deck.screen().contains(label));
    }
}

#[test]
fn a_run_that_asks_is_listed_as_waiting_and_a_new_script_shows_its_mode() {
    let mut repo = expiry_change();
    let script = ("write", json!({ "path": "check.sh", "content": "true\n", "executable": true }));
    let _server = team(&mut repo, "", vec![script], "fixed");
    let mut deck = reviewed(&repo);
    deck.press("f").awaits(ASKS).press("W");
    deck.until("it waits", |deck| deck.screen().lines().nth(2).unwrap().contains("waiting"));
    deck.lacks("running").press("<esc>Q").shows("check.sh (new, executable)");
}

#[test]
fn a_comment_of_your_own_is_fixed_in_a_side_pane() {
    let mut repo = expiry_change();
    let server = team(&mut repo, "", vec![mend_store()], "fixed");
    let mut deck = Deck::sized(&repo, 50, 20);
    deck.press("/evict<enter>cTurn it round<ctrl-s><tab>f").awaits(ASKS).press("Q");
    insta::assert_snapshot!(deck.screen());
    deck.press("y").awaits("fix: succeeded").awaits("✓ you");
    assert!(server.requests()[0].text().contains("Turn it round"));
}

#[test]
fn a_command_runs_only_after_all_of_it_was_shown() {
    let mut repo = expiry_change();
    let command = format!("echo one{}touch ran # \u{1b}[2J", "\n".repeat(50));
    let bash = "agents: { default: { tools: { Bash: true } } }";
    let _server = team(&mut repo, bash, vec![("bash", json!({ "command": command }))], "fixed");
    let mut deck = reviewed(&repo);
    deck.press("f").awaits(ASKS).press("Q").shows("$ echo one").lacks("touch ran");
    deck.press("<enter>").shows("> touch ran # ␛[2J");
    assert!(!repo.root.join("ran").exists());
    deck.press("<enter>").awaits("the agent changed nothing");
    assert!(repo.root.join("ran").exists());
}

#[test]
fn gates_from_the_project_are_asked_for() {
    let mut repo = expiry_change();
    repo.write("Makefile", "test:\n\ttouch ran\n");
    let _server = team(&mut repo, "", vec![mend_store()], "fixed");
    let mut deck = reviewed(&repo);
    deck.press("f").awaits("Run these gates?").press("Q").shows("$ make test").press("n");
    deck.awaits("Apply the fix").press("Qy").awaits("test was not run: you declined");
    assert!(!repo.root.join("ran").exists());
}

#[test]
fn a_withdrawn_question_closes_and_quitting_asks_while_a_run_is_going() {
    let mut repo = expiry_change();
    let _server = team(&mut repo, "", vec![mend_store()], "fixed");
    let mut deck = reviewed(&repo);
    deck.press("f").awaits(ASKS).press("q").shows("Quit and stop 1 run?").press("<esc>");
    assert_eq!(deck.errands, []);
    assert_eq!(deck.press("qy").errands, [Errand::Quit]);
    deck.press("Q").shows("reject");
    repo.revdeck_ok(&["runs", "cancel", "1"]);
    deck.awaits("fix: cancelled").lacks("Apply the fix").lacks("reject");
    assert!(repo.read(STORE).contains(INVERTED));
}
