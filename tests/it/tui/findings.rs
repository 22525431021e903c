//! Reviews in the cockpit: streaming, triage, filters, coverage and cost.

use serde_json::json;

use super::{comments, deck::Deck, eviction_finding, expiry_change, migration_finding};
use crate::support::{
    TestRepo,
    model_server::{Answer, ModelServer},
};

fn served(answer: Answer) -> (TestRepo, ModelServer) {
    let (mut repo, server) = (expiry_change(), ModelServer::scripted([answer]));
    server.connect(&mut repo);
    repo.write_user_file("config.yaml", "review: { verify: false }\n");
    (repo, server)
}

fn both_findings() -> Answer {
    Answer::new()
        .call("report_finding", eviction_finding())
        .call("report_finding", migration_finding("low"))
        .finish()
}

fn states(repo: &TestRepo) -> Vec<String> {
    comments(repo)
        .iter()
        .map(|thread| format!("{} {}", thread["path"], thread["state"]).replace('"', ""))
        .collect()
}

#[test]
fn an_arriving_finding_moves_neither_the_cursor_nor_the_selection() {
    let first = Answer::new().call("report_finding", migration_finding("low")).hold();
    let (repo, server) = served(first.call("report_finding", eviction_finding()).finish());
    let mut deck = Deck::sized(&repo, 160, 12);
    deck.press("r").awaits("Column has no default").shows("reviewing").press("G");
    let line = deck.cursor_line().0;
    server.release();
    deck.awaits("reviewed 2/2")
        .shows("Findings 2")
        .shows("Existing rows make it fail")
        .lacks("The test is inverted");
    assert_eq!(deck.is_on("Column has no default").cursor_line().0, line);
}

#[test]
fn the_whole_loop_works_in_a_side_pane() {
    let (repo, _server) = served(both_findings());
    let mut deck = Deck::sized(&repo, 50, 20);
    deck.press("r").awaits("2 findings to decide").press("<tab>");
    insta::assert_snapshot!(deck.screen());
    deck.press("s<enter>")
        .shows("fixed")
        .press("jXNot shipped yet<ctrl-s>")
        .shows("Why dismissed: Not shipped yet");
    assert!(repo.read("cache/store.rs").contains("<= now"));
    deck.press("I")
        .shows("+ - Do not report findings like")
        .press("<esc>u")
        .shows("proposed again")
        .press("u");
    assert!(repo.read("cache/store.rs").contains("> now"));
}

#[test]
fn a_verdict_moves_on_to_the_next_undecided_finding() {
    let (repo, _server) = served(both_findings());
    Deck::open(&repo)
        .press("r")
        .awaits("reviewed")
        .press("<tab>ax")
        .shows("accepted")
        .shows("dismissed");
    assert_eq!(states(&repo), ["cache/store.rs accepted", "schema.sql dismissed"]);
}

#[test]
fn bulk_verdicts_ask_first_and_obey_the_filter() {
    let (repo, _server) = served(both_findings());
    let mut deck = Deck::open(&repo);
    deck.press("r")
        .awaits("reviewed")
        .press("Fvhigh<enter>")
        .shows("Findings 1 · high and up")
        .lacks("Column has no default");
    deck.press("ba").shows("Mark 1 finding as accepted?").press("<enter>");
    assert_eq!(states(&repo), ["cache/store.rs accepted", "schema.sql proposed"]);
    deck.press("FcFoyou<enter>")
        .shows("No thread passes the filter")
        .press("FcFsproposed<enter>bx<enter>");
    assert_eq!(states(&repo), ["cache/store.rs accepted", "schema.sql dismissed"]);
}

#[test]
fn thread_keys_go_round_the_diff() {
    let (repo, _server) = served(both_findings());
    let mut deck = Deck::open(&repo);
    deck.press("r")
        .awaits("reviewed")
        .press(")")
        .is_on("Live entries")
        .press(")")
        .is_on("Column has");
    deck.press(")").is_on("Live entries").press("(").is_on("Column has");
}

#[test]
fn a_dropped_finding_is_one_key_away_with_its_reason() {
    let mut stray = eviction_finding();
    stray["quote"] = json!("this code is nowhere");
    let (repo, _server) = served(Answer::new().call("report_finding", stray).finish());
    let mut deck = Deck::open(&repo);
    deck.press("r")
        .awaits("reviewed")
        .lacks("Live entries")
        .shows("1 hidden")
        .press("D")
        .shows("Live entries")
        .shows("Why dropped");
}

#[test]
fn with_no_model_the_checks_run_and_the_review_is_not_called_clean() {
    let repo = expiry_change();
    repo.write("merge.txt", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n");
    let mut deck = Deck::open(&repo);
    deck.awaits("built-in checks only")
        .shows("Findings 1")
        .press("r")
        .awaits("incomplete 0/3")
        .shows("Findings 1")
        .shows("_API_KEY")
        .press("w")
        .shows("Incomplete")
        .shows("schema.sql");
}

#[test]
fn stopping_keeps_what_was_found() {
    let (repo, _server) =
        served(Answer::new().call("report_finding", eviction_finding()).hold().finish());
    let mut deck = Deck::open(&repo);
    deck.press("r")
        .awaits("Live entries")
        .press("r")
        .shows("A review is running")
        .press("K")
        .awaits("Review stopped");
    deck.shows("incomplete").shows("Live entries");
}

#[test]
fn a_costly_review_asks_before_any_request() {
    let (repo, server) = served(both_findings());
    let prices = "pricing: { models: { stand-in/model: { input: 400, output: 400 } } }\nreview: { verify: false }\n";
    repo.write_user_file("config.yaml", prices);
    let mut deck = Deck::open(&repo);
    deck.press("r").awaits("expected to cost about $").press("<esc>r").awaits("expected to cost");
    assert_eq!(server.requests().len(), 0);
    deck.press("<enter>").awaits("reviewed 2/2 · 110 tokens · $0.04");
}

#[test]
fn a_review_is_not_shown_as_current_after_an_edit() {
    let (repo, _server) = served(Answer::new().finish());
    let mut deck = Deck::open(&repo);
    deck.press("r").awaits("reviewed 2/2").press("<ctrl-l>").shows("reviewed 2/2");
    repo.write("schema.sql", "DROP TABLE sessions;\n");
    deck.press("<ctrl-l>").awaits("changed since review").lacks("No findings.");
}

#[test]
fn a_review_of_code_that_changed_while_it_ran_is_not_shown_as_current() {
    let (repo, server) = served(Answer::new().hold().finish());
    let mut deck = Deck::open(&repo);
    deck.press("r").awaits("reviewing 0/2");
    server.wait_for_holds(1);
    repo.write("schema.sql", "DROP TABLE sessions;\n");
    deck.press("<ctrl-l>").shows("DROP TABLE sessions");
    server.release();
    deck.awaits("changed since review");
}

#[test]
fn a_verb_reviews_its_own_target_or_nothing() {
    let (repo, server) = served(both_findings());
    let mut deck = Deck::open(&repo);
    deck.press("/review nowhere<enter>").shows("nowhere").lacks("reviewing");
    deck.press("/plan help<enter><esc>").lacks("no match");
    assert_eq!(server.requests().len(), 0);
    deck.press("/review HEAD<enter>").awaits("reviewed 2/2");
}

#[test]
fn applying_leaves_the_cursor_at_the_fixed_code() {
    let (repo, _server) = served(both_findings());
    let mut deck = Deck::open(&repo);
    deck.press("r")
        .awaits("reviewed")
        .press(")s<enter>")
        .awaits("<= now { self.evict(key); }")
        .shows("u undoes it");
    assert!(deck.cursor_line().0 >= usize::from(deck.find("4 +").1));
    assert_eq!(deck.find("┃ ✓ HIGH").1, deck.find("4 +").1 + 1);
}

#[test]
fn a_review_that_ends_on_another_branch_says_what_it_found() {
    let (repo, server) =
        served(Answer::new().hold().call("report_finding", eviction_finding()).finish());
    repo.git(&["switch", "-qc", "topic"]);
    repo.commit("Change");
    let mut deck = Deck::open(&repo);
    deck.press("r");
    server.wait_for_holds(1);
    repo.git(&["switch", "-qc", "hotfix", "main"]);
    repo.write("other.txt", "hotfix\n");
    deck.press("<ctrl-l>").awaits("other.txt");
    server.release();
    deck.awaits("The review of topic ended with 1 finding to decide there");
}

#[test]
fn the_header_names_the_branch_and_speaks_only_of_its_review() {
    let (repo, _server) = served(Answer::new().call("report_finding", eviction_finding()).finish());
    let mut deck = Deck::open(&repo);
    deck.shows("main · uncommitted changes").press("r").awaits("reviewed 2/2");

    repo.git(&["switch", "-qc", "carried"]);
    deck.press("<ctrl-l>").shows("carried · uncommitted changes").shows("reviewed 2/2");
    repo.commit("Change");
    repo.git(&["switch", "-qc", "unrelated", "main"]);
    repo.write("other.txt", "other\n");
    deck.press("<ctrl-l>").awaits("unrelated · uncommitted changes").lacks("since review");
    deck.lacks("reviewed 2/2");
}

#[test]
fn a_review_replaces_the_finding_whose_code_was_indented_anew() {
    let mut repo = expiry_change();
    let server =
        ModelServer::with(|_| Answer::new().call("report_finding", eviction_finding()).finish());
    server.connect(&mut repo);
    repo.write_user_file("config.yaml", "review: { verify: false }\nui: { watch: false }\n");
    let mut deck = Deck::open(&repo);
    deck.press("r").awaits("1 finding to decide");
    let indented =
        repo.read("cache/store.rs").replace(super::INVERTED, &format!("    {}", super::INVERTED));
    repo.write("cache/store.rs", indented);
    deck.press("<ctrl-l>")
        .shows("outdated")
        .press("r")
        .awaits("1 finding to decide")
        .lacks("outdated");
}
