//! Workflows from the palette: the form, the runs view, and each packaged workflow.

use crossterm::event::Event;
use revdeck::{
    model::{ForgeKind, PullName, Scope},
    tui::{Errand, Launch},
};
use serde_json::json;

use super::{
    deck::Deck,
    expiry_change,
    fixes::{ASKS, edit, mend_store, team},
};
use crate::{
    support::{
        TestRepo,
        forge::{Account, TestForge},
        model_server::{Answer, ModelServer},
    },
    workflow::{
        forges::{packaged, propose},
        packaged::cast,
    },
};

const LOG: &str = "# Changelog\n\n## [Unreleased]\n\n- Entries are stored.\n";
const FORM: &str = "\
description: Greet someone
inputs:
  who: { required: true, description: The name to greet }
  times: { type: number, default: 1 }
  loud: { type: boolean, default: false }
  tone: { values: [warm, cool], default: warm }
nodes:
  say:
    run: [git, rev-parse, --sq-quote, '{{inputs.who}} {{inputs.times}} {{inputs.loud}} {{inputs.tone}}']
";
const DIAMOND: &str = "\
nodes:
  first: { agent: task/helper, input: One }
  left: { run: [git, rev-parse, --sq-quote, from-left], needs: [first] }
  right: { run: [git, rev-parse, --verify, later], needs: [first] }
  last: { run: [git, rev-parse, --sq-quote, the-end], needs: [left, right] }
";
const SLOW: &str = "nodes:\n  slow: { run: [sh, -c, 'echo so far; exec sleep 90'] }\n";

/// The user's workflow `own`, whose agent gives `answer`.
fn with_workflow(text: &str, answer: Answer) -> (TestRepo, ModelServer) {
    let (mut repo, server) = (expiry_change(), ModelServer::scripted([answer]));
    server.connect(&mut repo);
    repo.write_user_file("workflows/own.yaml", text);
    repo.write_user_file("agents/task/helper.md", "Help.");
    (repo, server)
}

fn with_changelog(new: &str) -> (TestRepo, ModelServer) {
    let mut repo = expiry_change();
    repo.write("CHANGELOG.md", LOG);
    repo.git(&["add", "CHANGELOG.md"]);
    repo.git(&["commit", "-m", "Add a changelog"]);
    let calls = vec![edit("CHANGELOG.md", "- Entries are stored.\n", new)];
    let server = team(&mut repo, "", calls, "fixed");
    (repo, server)
}

fn started(repo: &TestRepo, workflow: &str) -> Deck {
    let mut deck = Deck::open(repo);
    deck.press(&format!(":{workflow}<enter>")).shows("‹ here ›").press("<enter>");
    deck
}

#[track_caller]
fn ends<'a>(deck: &'a mut Deck, state: &str) -> &'a mut Deck {
    deck.until(state, |deck| deck.screen().lines().nth(2).is_some_and(|row| row.contains(state)))
}

#[test]
fn the_word_workflow_finds_the_workflows() {
    Deck::open(&expiry_change()).press(":workflow").awaits("local-review  Review the changes");
}

#[test]
fn each_workflow_of_a_forge_runs_on_the_pull_request_that_is_open() {
    for forge in [TestForge::github(), TestForge::gitlab()] {
        let (number, mut repo) = (propose(&forge), forge.outside(Account::Reviewer));
        let _server = cast(&mut repo);
        let target = Scope::Pull(PullName::Url(forge.pull_url(number))).into();
        let mut deck = Deck::launch(&repo, Launch { target, ..Launch::default() }, 160, 40);
        deck.awaits("store.rs");
        for job in ["review", "describe", "review-post", "describe-post", "post-comment"] {
            deck.press(&format!(":{}<enter>", packaged(&forge, job))).shows("‹ here ›");
            if job == "post-comment" {
                let before_body = if forge.kind == ForgeKind::GitLab { 2 } else { 3 };
                deck.press(&"<tab>".repeat(before_body)).press("Hello");
            }
            ends(deck.press("<enter>"), "succeeded").press("<esc>");
        }
        deck.awaits("Live entries are evicted");
        let said = String::from_iter(forge.comments(number).into_iter().map(|seen| seen.body));
        assert!(
            ["Live entries", "It evicts", "Hello"].iter().all(|it| said.contains(it)),
            "{said}"
        );
    }
}

#[test]
fn an_agents_text_shows_as_it_is_written() {
    let yaml = "nodes: { first: { agent: task/helper, input: One } }";
    let (repo, server) = with_workflow(yaml, Answer::new().text("So far").hold().text(", so good"));
    let mut deck = started(&repo, "own");
    deck.awaits("So far").lacks("so good");
    server.release();
    ends(&mut deck, "succeeded").shows("So far, so good");
}

#[test]
fn the_review_workflows_fill_the_findings_pane() {
    for workflow in ["local-review", "local-staged-review"] {
        let mut repo = expiry_change();
        let _server = team(&mut repo, "", Vec::new(), "fixed");
        if workflow.contains("staged") {
            repo.git(&["add", "."]);
        }
        ends(&mut started(&repo, workflow), "succeeded").press("<esc>").awaits("Findings 2");
    }
}

#[test]
fn the_changelog_workflows_and_verb_ask_before_they_write() {
    for way in ["local-changelog-update<enter>", "local-changelog-review<enter>", "changelog"] {
        let (repo, _server) = with_changelog("- Entries are stored.\n- Entries expire.\n");
        let mut deck = Deck::open(&repo);
        deck.press(&format!(":{way}<enter>")).awaits(ASKS).press("Q").shows("+ - Entries expire.");
        assert_eq!(repo.read("CHANGELOG.md"), LOG);
        ends(deck.press("y"), "succeeded");
        assert_eq!(repo.read("CHANGELOG.md"), format!("{LOG}- Entries expire.\n"));
        deck.press("<esc>u").shows("Undid");
        assert_eq!(repo.read("CHANGELOG.md"), LOG);
    }
}

#[test]
fn a_release_gets_its_changelog_section() {
    let (repo, _server) =
        with_changelog("- Entries are stored.\n\n## [1.1.0]\n\n- Entries expire.\n");
    repo.git(&["tag", "v1.0.0"]);
    repo.commit("Expire entries");
    repo.git(&["tag", "v1.1.0"]);
    let mut deck = started(&repo, "tag-changelog-update");
    ends(deck.awaits(ASKS).press("Qy"), "succeeded");
    assert!(repo.read("CHANGELOG.md").contains("## [1.1.0]\n\n- Entries expire."));
}

#[test]
fn the_fix_workflow_mends_the_open_findings() {
    let mut repo = expiry_change();
    let _server = team(&mut repo, "", vec![mend_store()], "fixed");
    let mut deck = Deck::open(&repo);
    deck.press("r").awaits("2 findings to decide").press("!local-fix<enter>").shows("‹ high ›");
    ends(deck.press("<enter>").awaits(ASKS).press("Qy"), "succeeded");
    deck.shows("Live entries are evicted").press("<esc>").awaits("✓ HIGH").shows("● LOW");
}

#[test]
fn the_guidance_workflow_creates_its_file() {
    let mut repo = expiry_change();
    let write = ("write", json!({ "path": "AGENTS.md", "content": "Mind the cache.\n" }));
    let _server = team(&mut repo, "", vec![write], "fixed");
    let mut deck = started(&repo, "local-update-agents-md");
    ends(deck.awaits(ASKS).press("Q").shows("AGENTS.md (new)").press("y"), "succeeded");
    assert_eq!(repo.read("AGENTS.md"), "Mind the cache.\n");
}

#[test]
fn a_description_is_shown_and_copied() {
    let mut repo = expiry_change();
    let _server = team(&mut repo, "", Vec::new(), "fixed");
    let mut deck = Deck::open(&repo);
    ends(deck.press("/describe<enter>"), "succeeded").shows("Expire entries").press("y");
    assert!(matches!(&deck.errands[..], [Errand::Copy(text)] if text.contains("- They age")));
}

#[test]
fn the_form_checks_its_inputs_and_keeps_them() {
    let (repo, _server) = with_workflow(FORM, Answer::new());
    let mut deck = Deck::sized(&repo, 50, 20);
    insta::assert_snapshot!(deck.press("!own<enter>").screen());
    deck.press("<tab>x<enter>").shows("`who` needs a value").input(Event::Paste("$(Ada)\n".into()));
    deck.press("<enter>").shows("`times` needs a number").press("<backspace>2<tab> <tab><left>");
    ends(deck.press("<esc>!own<enter><enter>"), "succeeded").shows("$(Ada) 12 true cool");
}

#[test]
fn a_broken_workflow_says_why_and_does_not_start() {
    let (repo, _server) = with_workflow("nodes:\n  a: { run: [git], needs: [b] }\n", Answer::new());
    let mut deck = Deck::open(&repo);
    deck.press("!own<enter>").shows("own.yaml:2").press("W").shows("Nothing has run here yet");
    deck.press(":workflow run absent<enter>").awaits("! ").shows("absent").lacks("Starting");
}

#[test]
fn a_failed_run_is_drawn_and_rerun_without_paying_again() {
    let (repo, server) = with_workflow(DIAMOND, Answer::new().text("Thinking aloud").hold());
    let mut deck = started(&repo, "own");
    deck.awaits("running own 0/4").press("r").shows("fell short");
    server.release();
    ends(&mut deck, "failed").shows("Needed a single revision");
    for row in ["✓   first", "├─✓ left", "✗ │ right", "·─┘ last"] {
        deck.shows(row);
    }
    deck.press("j").shows("Thinking aloud").press("j").shows("'from-left'").shows("after first");
    repo.git(&["tag", "later"]);
    ends(deck.press("r"), "succeeded").shows("Run 2").shows("reused").shows("'the-end'");
    assert_eq!(server.requests().len(), 1);
    ends(deck.press("<tab>"), "failed");
}

#[test]
fn a_run_of_another_process_shows_live_and_can_be_cancelled() {
    let (repo, _server) = with_workflow(SLOW, Answer::new());
    let mut deck = Deck::open(&repo);
    repo.revdeck_ok(&["workflow", "run", "own", "--bg"]);
    assert_eq!(deck.awaits("running own").press("q").errands, [Errand::Quit]);
    deck.press("W").shows("in the background").awaits("so far");
    ends(deck.press("K"), "cancelled");
}

#[test]
fn forms_runs_and_questions_fit_any_screen() {
    let mut repo = expiry_change();
    let calls = vec![mend_store(), edit("schema.sql", "NOT NULL", "NULL")];
    let _server = team(&mut repo, "", calls, "fixed");
    let mut deck = Deck::open(&repo);
    deck.press("r").awaits("2 findings to decide").press("bf<enter>").awaits(ASKS);
    for (width, height) in [(1, 1), (2, 3), (7, 4), (12, 6), (200, 2), (3, 60), (50, 20)] {
        deck.input(Event::Resize(width, height));
        for key in
            "W j G g <tab> A <tab> x j A <esc> !local-fix <enter> <tab> <up> <esc>".split(' ')
        {
            deck.press(key).screen();
        }
    }
    deck.shows(ASKS);
}
