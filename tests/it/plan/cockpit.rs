//! Plans in the cockpit.

use revdeck::{
    model::Scope,
    tui::{Errand, Launch},
};

use super::{
    bench::{Bench, PHASES, careless_worker, worker, worker_held_at},
    planning::{curious_planner, obliging_planner},
};
use crate::tui::deck::Deck;

fn side_pane(bench: &Bench) -> Deck {
    Deck::sized(&bench.repo, 50, 20)
}

#[test]
fn a_plan_is_written_with_a_question_and_finalized_in_a_side_pane() {
    let bench = Bench::new(curious_planner);
    let mut deck = side_pane(&bench);
    deck.press("B").shows("No plan yet").press("nexpiry Don't serve what's stale<enter>");
    deck.awaits("? When do entries go?").awaits("asking").press("Q").shows("▶ On a timer");
    deck.press("<esc>").shows("? When do entries go?").press("QAt noon<enter>");

    deck.awaits("succeeded")
        .awaits("○ Let entries expire")
        .press("j")
        .is_on("1. Store the deadline");
    let told = bench.model.requests()[1].text();
    assert!(told.contains("Don't serve what's stale") && told.contains("answered: At noon"));

    deck.press("r").shows("finalize it first").press("f").awaits("is ready").press("Q<enter>");
    deck.awaits("succeeded");
    assert_eq!(bench.info()["status"], "ready");
}

#[test]
fn annotating_in_a_side_pane_shows_the_plan_whichever_pane_was_in_view() {
    let bench = Bench::new(obliging_planner).ready(PHASES);
    bench.repo.write("README.md", "Changed\n");
    side_pane(&bench)
        .press("]cWhy?<ctrl-s><tab>")
        .shows("Findings")
        .press("Ba")
        .awaits("PLAN.md")
        .lacks("Findings 0");
}

#[test]
fn annotations_are_threads_that_the_planner_works_in() {
    let bench = Bench::new(obliging_planner).ready(PHASES);
    bench.repo.write("README.md", "Changed\n");
    let mut deck = Deck::open(&bench.repo);
    deck.press("/plan annotate<enter>").shows("PLAN.md").press("/it ticks<enter><esc>");
    deck.press("cHow often?<ctrl-s>").shows("How often?");
    assert_eq!(bench.info()["annotations"][0]["quote"], "  - Acceptance criteria: it ticks");
    deck.press("o");
    assert!(matches!(&deck.errands[..], [Errand::EditFile { path, .. }] if *path == bench.path()));

    deck.press("gf").awaits("succeeded").press("<esc>").awaits("it ticks each second");
    assert_eq!(bench.info()["annotations"].as_array().unwrap().len(), 0);

    deck.press("<esc><esc>").shows("Changed").lacks("How often?");
}

#[test]
fn a_plan_under_annotation_follows_its_file() {
    let bench = Bench::new(worker).drafted(PHASES);
    let target = Scope::Plan { plan: "expiry".into(), phase: None }.into();
    let mut deck = Deck::launch(&bench.repo, Launch { target, ..Launch::default() }, 80, 24);

    bench.edit("Stale entries are served.", "Edited elsewhere.");

    deck.awaits("Edited elsewhere.");
}

#[test]
fn go_asks_for_each_patch_and_each_phase_opens_as_a_diff() {
    let bench = Bench::new(careless_worker).ready(PHASES);
    let mut deck = side_pane(&bench);
    deck.press("Br").awaits("? Commit as it goes?").press("Q<enter>");
    for _ in 0..4 {
        deck.awaits("? Apply the").press("Q<enter>");
    }
    deck.awaits("? Apply the task \"Write manual\"").press("Qn").awaits("! Let entries expire");
    assert!(!bench.repo.root.join("manual.txt").exists());

    deck.press("gjjjjj").is_on("2. Evict stale entries").shows("1 repair").press("<enter>");
    deck.shows("phase 2: Evict").awaits("mended").lacks("entry.txt").lacks("broken");
    deck.press("cName it<ctrl-s>");
    assert!(bench.repo.revdeck_ok(&["comments", "list"]).contains("Name it"));

    deck.press("<esc>").is_on("2. Evict stale entries").press("G").shows("its patch was rejected");
    deck.press("<enter>").shows("changed nothing yet");
}

#[test]
fn the_view_follows_another_process_to_its_death() {
    let bench = Bench::new(worker_held_at("Write evict")).ready(PHASES);
    let mut deck = side_pane(&bench);
    deck.press("/plan show expiry<enter>").shows("○ Write evict").press("jjjj").is_on("2. Evict");

    let go = bench.spawn(&["go", "--commit"]);
    deck.awaits("● Write evict").shows("✓ Write entry").shows("Gates  ✓ test").is_on("2. Evict");
    deck.press("r").shows("This plan is running");
    go.kill();
    deck.press("g").awaits("interrupted");

    deck.press("j<enter>").shows("phase 1: Store").awaits("clock.txt");
}

#[test]
fn help_init_and_a_plan_that_is_not_valid_need_no_model() {
    let bench = Bench::new(worker).drafted(PHASES);
    let mut deck = Deck::open(&bench.repo);
    deck.press("/plan help<enter>").shows("/plan go [PLAN] [--commit] [--no-commit] [--bg]");
    deck.press("<esc>/plan init other<enter>").shows("-other").shows("has no phase");
    deck.press("/plan finalize other<enter>").awaits("is not valid");
    assert!(bench.model.requests().is_empty());
}
