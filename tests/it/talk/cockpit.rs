//! The conversation pane: keys in, screens out.

use crossterm::event::{MouseButton, MouseEventKind};
use revdeck::tui::Errand;
use serde_json::json;

use super::{edits, mean_change, reviewed, says, served, threads, with_mean};
use crate::{support::model_server::Answer, tui::deck::Deck};

/// Ends every answer of the usual agent.
const BYLINE: &str = "assistant · stand-in/model";

#[test]
fn an_answer_streams_and_its_citations_lead_to_the_code() {
    let answer = says("It can be empty").hold().text(
        ", but `report.py:3` checks. See cart.py:1-2, and not nowhere.py:4 or `shop/cart.py:99`.",
    );
    let (repo, server, _) = reviewed([answer, says("Only that one.")]);
    let mut deck = Deck::sized(&repo, 160, 50);
    deck.awaits("A ask").press("A").shows("Ask about the thread on cart.py:8").shows("Enter ask");
    deck.press("Can it<ctrl-j>be empty?<enter>").awaits("It can be empty").shows("▌ be empty?");
    deck.shows("… writing").shows("K stop");
    server.release();
    deck.awaits(BYLINE).shows("▸report.py:3  if items:").lacks("nowhere.py:4  ").lacks("py:99  ");
    deck.press("<enter>").shows("3 ▌ if items:").shows("from cart import mean").press("<esc>");
    deck.lacks("1 def total").press("]]<enter>").is_on("def total(items)").shows(BYLINE);
    deck.press("<tab>AAny other caller?<enter>").awaits("Only that one.").shows("It can be empty");
    deck.press("y");
    assert_eq!(deck.errands, [Errand::Copy("Only that one.".into())]);
    deck.press("<esc>").shows("Findings 1").lacks("Only that one.").press("Y");
    assert!(!format!("{:?}", deck.errands[1]).contains("Only that one"));
    drop(deck);

    let mut deck = Deck::sized(&repo, 160, 50);
    deck.awaits("A ask").press("<esc>").press("zA").shows("Any other caller?").press("<enter>");
    let at = deck.shows("Only that one.").find("cart.py:1-2  def");
    deck.mouse(MouseEventKind::Down(MouseButton::Left), at).is_on("def total(items)");
    deck.press("<tab>dd").shows("2 questions").press("y").lacks("Only that one.");
    assert_eq!(threads(&repo).len(), 1);
}

#[test]
fn asking_revising_and_editing_work_in_a_side_pane() {
    let revision = says("It is minor.").call("revise_finding", json!({ "severity": "low" }));
    let edit = edits("shop/cart.py", "len(items)", "(len(items) or 1)")
        .call("write", json!({ "path": "notes.md", "content": "Guarded.\n" }));
    let (repo, _server, _) = reviewed([revision, says("Lowered."), edit, says("Guarded it.")]);
    let mut deck = Deck::sized(&repo, 50, 20);
    deck.awaits("●1").press("<tab>AIs it bad?<enter>").awaits("Revised the finding").press("g");
    deck.shows("LOW").press("A/mode copilot<enter>").shows("[copilot]");
    deck.press("A").shows("Ask copilot about").press("Guard it<enter>");
    deck.awaits("Edits to approve: 2 files").shows("Enter review edits").press("<enter>");
    assert_eq!(repo.read("shop/cart.py"), with_mean());
    deck.shows("Apply the edits of copilot?").press("xy").shows("Applied 1 of 2 files");
    assert!(repo.read("shop/cart.py").contains("or 1") && !repo.root.join("notes.md").exists());
    deck.press("u").shows("Edits to approve: 2 files");
    assert_eq!(repo.read("shop/cart.py"), with_mean());
    deck.press("a");
    assert_eq!(threads(&repo)[0]["state"], "accepted");
}

#[test]
fn the_mode_is_listed_shown_remembered_and_reset() {
    let repo = mean_change();
    let mut deck = Deck::open(&repo);
    deck.press("/mode<enter>").shows("orchestrator").press("tutor<enter>").shows("[tutor]");
    drop(deck);
    let mut deck = Deck::open(&repo);
    deck.awaits("[tutor]").press("@").shows("▶ tutor").press("<esc>");
    deck.press("/mode nobody<enter>").shows("There is no mode").shows("[tutor]");
    deck.press("/mode reset<enter>").lacks("[tutor]");
    repo.revdeck_ok(&["mode", "worker"]);
    deck.awaits("[worker]");
}

#[test]
fn a_stopped_answer_is_kept_and_quitting_does_not_lose_one() {
    let (repo, _server) = served([says("So far").hold(), says("Then this").hold()]);
    let mut deck = Deck::open(&repo);
    deck.press("GvkAWhy?<enter>").awaits("So far").shows("Ask · cart.py:7-8");
    deck.press("AToo soon<enter>").awaits("still being answered");
    deck.press("K").awaits("Stopped").shows("So far").press("A").shows("Too soon");
    deck.press("<enter>").awaits("Then this").press("<esc>").shows("[answering…]");
    drop(deck);
    let stored = repo.revdeck_ok(&["ask", "--at", "shop/cart.py:7-8"]);
    super::has(&stored, &["So far", "Too soon", "Then this"]);
}

#[test]
fn a_question_survives_a_restart_and_a_failure_and_never_becomes_a_comment() {
    let (repo, _server) = served([Answer::error(400, "overdrawn"), says("At last.")]);
    Deck::open(&repo).press("bAWhat is the risk");
    let mut deck = Deck::open(&repo);
    deck.awaits("You left a draft").press(".").shows("Ask about the whole change");
    deck.press("?<enter>").awaits("overdrawn").press("A<enter>").awaits("At last.");
    deck.shows("What is the risk?").lacks("overdrawn");
    assert!(threads(&repo).is_empty());
}

#[test]
fn a_long_answer_is_read_from_its_start_and_cannot_steer_the_terminal() {
    let lines: String = (1..=60).map(|n| format!("Point {n}\n")).collect();
    let (repo, _server) = served([says(&format!("\x1b[2J日本語\n{lines}"))]);
    let mut deck = Deck::sized(&repo, 50, 20);
    deck.press("bAWell?<enter>")
        .until("the end", |it| it.screen().contains("Point 9") && !it.screen().contains("K stop"));
    deck.shows("▌ Well?").shows("␛[2J").shows("↓ more").press("G").shows(BYLINE).lacks("Well?");
    for (width, height) in [(1, 1), (3, 2), (10, 3), (80, 4), (200, 60)] {
        deck.input(crossterm::event::Event::Resize(width, height)).press("k]").screen();
    }
    deck.shows("Point 30");
}

#[test]
fn asking_about_lines_that_have_moved_goes_on_with_their_conversation() {
    let (repo, _server) = served([says("It divides.")]);
    repo.revdeck_ok(&["ask", "--at", "shop/cart.py:8", "What is this?"]);
    repo.write("shop/cart.py", format!("import math\n{}", with_mean()));
    repo.revdeck_ok(&["mode", "tutor"]);
    Deck::open(&repo).awaits("[tutor]").press("GA").shows("It divides.");
}
