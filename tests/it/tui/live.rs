//! The cockpit while the repository changes: reloads, viewed marks and staging.

use super::{INVERTED, STORE, deck::Deck, expiry_change, numbered};
use crate::support::TestRepo;

fn two_hunks() -> TestRepo {
    let repo = TestRepo::with(&[("a.txt", &numbered(100, &[])), ("b.txt", "old\n")]);
    repo.write("a.txt", numbered(100, &[20, 80]));
    repo.write("b.txt", "new\n");
    repo
}

/// Returns once the watcher is running, which a reload's place in the queue proves.
fn watching(repo: &TestRepo) -> Deck {
    let mut deck = Deck::sized(repo, 160, 20);
    deck.press("pp");
    deck
}

#[test]
fn an_edit_reloads_the_diff_and_the_cursor_stays_on_its_code() {
    let repo = two_hunks();
    let mut deck = watching(&repo);
    let line = deck.press("]]j").cursor_line().0;
    repo.write("0.txt", "a new file above\n");
    repo.write("a.txt", format!("one\ntwo\n{}", numbered(100, &[20, 80])));
    deck.awaits("82 + changed 80").awaits("3 files").is_on("changed 80");
    assert_eq!(deck.cursor_line().0, line);
}

#[test]
fn a_reload_counts_and_checks_an_edit_far_from_the_screen() {
    let repo = TestRepo::with(&[("a.txt", ""), ("y.txt", ""), ("z.txt", "")]);
    ["a.txt", "y.txt", "z.txt"].iter().for_each(|path| repo.write(path, numbered(200, &[])));
    let mut deck = watching(&repo);
    deck.awaits("+600");
    repo.write("y.txt", "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n");
    deck.awaits("+405").awaits("Findings 1");
}

#[test]
fn a_fault_that_is_mended_closes_and_one_that_is_edited_stays_one_finding() {
    let repo = TestRepo::with(&[("a.json", "{}\n")]);
    repo.write("a.json", "[\n1 2\n]\n");
    let mut deck = watching(&repo);
    deck.awaits("Invalid JSON").awaits("built-in checks only");
    repo.write("a.json", "[\n1, 2\n]\n");
    deck.awaits("+ 1, 2").until("it to close", |deck| !deck.screen().contains("● HIGH"));
    deck.until("the old receipt to go", |deck| !deck.screen().contains("checks only"));
    deck.lacks("changed since review");
    repo.write("a.json", "[\n1, 2 3\n]\n");
    deck.awaits("1, 2 3").until("one finding", |deck| deck.screen().contains("●1 +3"));
}

#[test]
fn a_comment_stays_with_the_branch_that_it_was_begun_on() {
    let repo = two_hunks();
    repo.git(&["switch", "-qc", "topic"]);
    repo.commit("Change");
    let (mut deck, mut onlooker) = (watching(&repo), watching(&repo));
    deck.press("]kc").shows("Comment");
    repo.git(&["switch", "-qc", "hotfix", "main"]);
    repo.write("a.txt", numbered(100, &[21]));
    repo.commit("Hotfix");
    onlooker.awaits("changed 21");

    deck.press("Why?").lacks("changed 21").press("<ctrl-s>").awaits("changed 21");
    deck.until("the threads of the hotfix", |deck| !deck.screen().contains("Why?"));
    repo.git(&["switch", "-q", "topic"]);
    assert!(repo.revdeck_ok(&["comments", "list"]).contains("Why?"));
}

#[test]
fn a_draft_stays_with_its_branch() {
    let repo = two_hunks();
    repo.git(&["switch", "-qc", "topic"]);
    repo.commit("Change");
    let mut deck = watching(&repo);
    deck.press("]kcWhy?<esc>").shows("Why?");
    repo.git(&["switch", "-qc", "hotfix", "main"]);
    repo.write("a.txt", numbered(100, &[21]));
    deck.awaits("changed 21").until("the drafts of the hotfix", |it| !it.screen().contains("Why?"));
    deck.press(".").shows("no draft");
    repo.git(&["checkout", "-qf", "topic"]);
    deck.awaits("Why?");
}

#[test]
fn a_pause_holds_the_diff_until_it_ends() {
    let repo = two_hunks();
    let mut deck = watching(&repo);
    deck.press("p").shows("[paused]").press("cMark<ctrl-s>");
    repo.write("c.txt", "later\n");
    repo.revdeck_ok(&["comments", "add", "b.txt:1", "From another process"]);
    deck.awaits("From another process").lacks("c.txt").press("p").shows("c.txt");
}

#[test]
fn a_comment_follows_its_code_then_becomes_outdated() {
    let repo = expiry_change();
    let mut deck = Deck::open(&repo);
    deck.press("]cInverted<ctrl-s>").shows("store.rs:4");
    repo.write("cache/store.rs", format!("// Expiry.\n\n{}", repo.read("cache/store.rs")));
    deck.press("<ctrl-l>").shows("store.rs:6");
    assert_eq!(deck.find("┃ ◆ you").1, deck.find("self.evict").1 + 1);
    repo.write("cache/store.rs", format!("// Expiry.\n{STORE}"));
    deck.press("<ctrl-l>").shows("outdated").shows(&format!("was line 6: {}", INVERTED.trim()));
    repo.write("cache/store.rs", STORE);
    deck.press("<ctrl-l>").shows("not in diff").shows("Inverted");
}

#[test]
fn viewed_marks_survive_a_rebase_and_clear_with_an_edit() {
    let repo = two_hunks();
    repo.git(&["switch", "-qc", "topic"]);
    repo.commit("Change");
    Deck::open(&repo).press("M").shows("Files 1/2").lacks("changed 20").is_on("b.txt");
    repo.git(&["switch", "-q", "main"]);
    repo.write("a.txt", format!("from main\n{}", numbered(100, &[])));
    repo.commit("Move on");
    repo.git(&["rebase", "-q", "main", "topic"]);
    Deck::open(&repo).shows("Files 1/2").shows("✓ viewed").lacks("changed 20");
    repo.write("a.txt", format!("from main\n{}", numbered(100, &[20, 50, 80])));
    repo.commit("Change more");
    Deck::open(&repo)
        .shows("Files 0/2")
        .shows("+✓changed 20")
        .press("zn")
        .lacks("changed 20")
        .lacks("changed 80")
        .shows("changed 50");
}

#[test]
fn marking_every_hunk_views_the_file() {
    let repo = two_hunks();
    let mut deck = Deck::open(&repo);
    deck.press("]m")
        .is_on("line 80")
        .shows("Files 0/2")
        .press("m")
        .shows("Files 1/2")
        .press("m")
        .shows("Files 2/2");
    deck.press("zn").shows("You have viewed everything").press("zngM").shows("changed 20");
}

#[test]
fn hunks_and_files_are_staged_and_unstaged() {
    let repo = two_hunks();
    let staged = || repo.git(&["diff", "--cached"]);
    let mut deck = Deck::open(&repo);
    deck.press("]]ih").shows("□ partly staged").shows("+■changed 80").lacks("+■changed 20");
    assert!(staged().contains("+changed 80") && !staged().contains("changed 20"));
    deck.press("}if").shows("■ staged");
    assert!(staged().contains("+new"));
    deck.press("iF[iH").lacks("■");
    assert_eq!(staged(), "");
}

#[test]
fn a_selection_stages_only_its_own_lines() {
    let repo = TestRepo::with(&[("a.txt", "top\nold\nend\n")]);
    repo.write("a.txt", "top\none\ntwo\nthree\nend\n");
    Deck::open(&repo).press("]jj").is_on("two").press("vih");
    assert_eq!(repo.git(&["show", ":a.txt"]), "top\nold\ntwo\nend\n");
}

#[test]
fn a_branch_stays_in_view_through_an_edit_and_a_commit() {
    let repo = two_hunks();
    repo.git(&["switch", "-qc", "topic"]);
    let mut deck = Deck::open(&repo);
    deck.press("]]j");
    repo.commit("Change");
    deck.press("<ctrl-l>").shows(" → main").is_on("changed 80");
    repo.write("b.txt", "newer\n");
    deck.press("<ctrl-l>").shows("+ newer").is_on("changed 80");
}

#[test]
fn a_comment_follows_its_code_through_a_commit_an_amend_and_a_rebase() {
    let repo = two_hunks();
    repo.git(&["switch", "-qc", "topic"]);
    Deck::open(&repo).press("]]jcWhy eighty?<ctrl-s>").shows("a.txt:80");
    repo.commit("Change");
    repo.write("a.txt", numbered(100, &[20, 80]).replace("line 50\n", "line 50\nextra\n"));
    repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
    Deck::open(&repo).shows("a.txt:81").lacks("outdated");
    repo.git(&["switch", "-q", "main"]);
    repo.write("a.txt", format!("from main\n{}", numbered(100, &[])));
    repo.commit("Move on");
    repo.git(&["rebase", "-q", "main", "topic"]);
    let mut deck = Deck::open(&repo);
    deck.shows("a.txt:82").lacks("outdated");
    assert_eq!(deck.find("┃ ◆ you").1, deck.find("changed 80").1 + 1);
}
