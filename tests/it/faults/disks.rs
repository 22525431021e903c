//! Disks that are full or read-only, and records of a newer release.

use std::{fs, path::PathBuf};

use serde_json::json;

use super::{after, assert_sound, listed};
use crate::{
    cli::error,
    engine::{
        AFTER, SUGGESTION, changed_repo, database, driver::Driver, finding, reporting, with_model,
    },
    review::fixture::assert_has,
    support::{TestRepo, pty::Pty},
    talk::guest::Guest,
    tui::deck::Deck,
};

/// What a command says when it fails because no file may grow past `blocks` of 512 bytes.
#[track_caller]
fn error_with_room(blocks: u32, repo: &TestRepo, args: &[&str]) -> String {
    let output = after(&format!("trap '' XFSZ; ulimit -f {blocks}"), repo, args).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// Makes the records read-only, even for root, until the folder that it returns is removed.
fn lock_up(repo: &TestRepo) -> PathBuf {
    repo.revdeck_ok(&["comments", "add", "src/store.rs:1", "Kept"]);
    let lock = database(repo).with_file_name("opening.lock");
    fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock)).unwrap();
    lock
}

#[test]
fn a_full_disk_refuses_each_write_whole_whether_or_not_the_store_is_in_use() {
    for is_in_use in [false, true] {
        let repo = changed_repo();
        let id = repo.revdeck_ok(&["comments", "add", "src/store.rs:3", SUGGESTION]);
        let _cockpit = is_in_use.then(|| Driver::open(repo.env()));
        for args in [
            &["comments", "add", "src/store.rs:1", "Lost?"][..],
            &["comments", "dismiss", id.trim()],
            &["comments", "apply", id.trim()],
        ] {
            assert_has(error_with_room(0, &repo, args), "disk");
        }
        error_with_room(0, &repo, &["plan", "init", "expiry"]);
        assert_eq!(listed(&repo, "state"), ["accepted"]);
        assert_eq!(repo.read("src/store.rs"), AFTER);
        assert!(!repo.revdeck_ok(&["plan", "list"]).contains("expiry"));
        assert_sound(&repo);
    }
}

#[test]
fn a_full_disk_leaves_no_half_of_a_file() {
    let repo = changed_repo();
    repo.write("long.txt", "A line\n".repeat(1000));
    let said = error_with_room(1, &repo, &["show-changes", "-o", "../change.patch"]);
    assert_has(said, "cannot write ../change.patch");
    assert_eq!(repo.read("../change.patch"), "");
    for args in [&["init"][..], &["init", "--zed"]] {
        error_with_room(0, &repo, args);
        let files = repo.git(&["status", "--porcelain", "--untracked-files=all"]);
        assert_eq!(files, " M src/store.rs\n?? long.txt\n", "{args:?}");
    }
}

#[test]
fn text_that_cannot_be_saved_is_asked_about_and_printed_at_the_end() {
    let repo = changed_repo();
    lock_up(&repo);
    let mut pty = Pty::spawn(&repo.command(env!("CARGO_BIN_EXE_revdeck")), 160, 40);
    pty.awaits("Kept").send("]cHard-won words\x13").awaits("Your text is still here");
    pty.send("q").awaits("Quit and lose 1 draft?").send("y").awaits("copy it from here");
    pty.awaits("Hard-won words");
    assert_eq!(pty.child.wait().unwrap().exit_code(), 2);
}

#[test]
fn an_open_cockpit_saves_its_text_and_findings_once_the_disk_lets_it() {
    let mut repo = changed_repo();
    let _model = with_model(&mut repo, || reporting(finding()).finish());
    let lock = lock_up(&repo);
    let mut deck = Deck::open(&repo);
    deck.press("]cTyped<ctrl-s>").awaits("Your text is still here");
    deck.press("r").awaits("1 finding to decide");
    fs::remove_dir(lock).unwrap();

    deck.press(".<ctrl-s>").awaits("Findings 3");
    assert_eq!(listed(&repo, "state"), ["accepted", "accepted", "proposed"]);
    repo.revdeck_ok(&["comments", "add", "src/store.rs:1", "From elsewhere"]);
    deck.awaits("From elsewhere").press("q").lacks("Quit and");
}

#[test]
fn a_coding_agent_is_told_that_nothing_was_saved_and_may_try_again() {
    let repo = changed_repo();
    let lock = lock_up(&repo);
    let mut guest = Guest::start(&repo, &[]);
    assert_has(guest.call("list_comments", json!({})), "Kept");
    assert_has(guest.attempt("report_finding", finding()).unwrap_err(), "nothing can be saved");
    fs::remove_dir(lock).unwrap();
    guest.call("report_finding", finding());
    assert_eq!(listed(&repo, "state"), ["accepted", "proposed"]);
}

#[test]
fn plans_can_be_read_where_nothing_can_be_saved() {
    let repo = changed_repo();
    repo.revdeck_ok(&["plan", "init", "expiry"]);
    lock_up(&repo);
    assert_has(repo.revdeck_ok(&["plan", "list"]), "expiry");
    assert_has(repo.revdeck_ok(&["plan", "show", "expiry"]), "Expiry");
    assert_has(Guest::start(&repo, &[]).call("read_plan", json!({ "plan": "expiry" })), "Expiry");
    assert_has(error(&repo, &["plan", "init", "other"]), "nothing can be saved");
    assert!(!repo.revdeck_ok(&["plan", "list"]).contains("other"));
}

#[test]
fn records_that_cannot_be_opened_do_not_pass_for_none() {
    let repo = changed_repo();
    lock_up(&repo);
    for args in [&["runs"][..], &["runs", "show", "1"]] {
        assert_has(error(&repo, args), "cannot write to");
    }
    let doctor = repo.revdeck(&["doctor", "--offline"]);
    assert_has(String::from_utf8(doctor.stdout).unwrap(), "FAILED  records");
}

#[test]
fn statistics_of_a_newer_release_are_named_and_left_as_they_are() {
    let mut repo = changed_repo();
    let _model = with_model(&mut repo, || reporting(finding()).finish());
    repo.revdeck_ok(&["stats"]);
    let file = repo.env().data_dir().unwrap().join("statistics.db");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&file).unwrap();
    repo.revdeck_ok(&["review"]);
    for verb in ["stats", "digest"] {
        assert_has(error(&repo, &[verb]), "statistics.db was written by a newer revdeck");
    }
    assert_eq!(fs::read(&file).unwrap(), before);
}
