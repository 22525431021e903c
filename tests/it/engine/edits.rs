//! Applying and undoing, also when a process dies half way.

use revdeck::{
    model::{Patch, Request, State},
    store::{ProjectKey, Store},
};

use super::{AFTER, SUGGESTION, changed_repo, driver::Driver};
use crate::support::TestRepo;

fn fixed() -> String {
    AFTER.replace("> now", "<= now")
}

/// Does what applying does, up to the point where the files would be written.
fn record_and_die(repo: &TestRepo) -> Patch {
    let mut driver = Driver::open(repo.env());
    let id = driver.comment("src/store.rs", 3, SUGGESTION);
    driver.ok(Request::ProposeSuggestion(id));
    let project = ProjectKey::Repository { common_dir: repo.root.join(".git"), remote: None };
    let store = Store::open(&repo.env().data_dir().unwrap(), &project).unwrap();
    store.record_patch(&repo.root, driver.proposed.unwrap(), true).unwrap().patch
}

#[test]
fn undo_restores_the_bytes_and_reopens_the_thread() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    let id = driver.comment("src/store.rs", 3, SUGGESTION);
    driver.apply(id);
    assert_eq!((repo.read("src/store.rs"), driver.only().state), (fixed(), State::Fixed));

    let mut driver = Driver::open(repo.env());
    assert!(driver.ok(Request::Undo).unwrap().starts_with("Undid suggestion on"));
    assert_eq!((repo.read("src/store.rs").as_str(), driver.only().state), (AFTER, State::Accepted));
    assert!(driver.refused(Request::Undo).contains("no edit"));
}

#[test]
fn a_kill_after_the_write_keeps_the_undo() {
    let repo = changed_repo();
    revdeck::worktree::apply(&repo.root, &record_and_die(&repo)).unwrap();
    let mut driver = Driver::open(repo.env());
    assert_eq!(driver.only().state, State::Fixed);
    driver.ok(Request::Undo);
    assert_eq!((repo.read("src/store.rs").as_str(), driver.only().state), (AFTER, State::Accepted));
}

#[test]
fn a_kill_before_the_write_leaves_no_trace() {
    let repo = changed_repo();
    record_and_die(&repo);
    let mut driver = Driver::open(repo.env());
    assert_eq!(driver.only().state, State::Accepted);
    assert!(driver.refused(Request::Undo).contains("no edit"));
}

#[test]
fn a_refused_patch_is_not_recorded() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    let id = driver.comment("src/store.rs", 3, SUGGESTION);
    driver.ok(Request::ProposeSuggestion(id));
    repo.write("src/store.rs", "rewritten\n");
    let patch = driver.proposed.take().unwrap();
    assert!(driver.refused(Request::Apply(patch)).contains("nothing was written"));
    assert!(driver.refused(Request::Undo).contains("no edit"));
    assert_eq!(Driver::open(repo.env()).only().state, State::Accepted);
}

#[test]
fn an_edit_that_cannot_be_undone_can_be_skipped() {
    let repo = changed_repo();
    repo.write("notes.txt", "draft\n");
    let mut driver = Driver::open(repo.env());
    let first = driver.comment("src/store.rs", 3, SUGGESTION);
    let second = driver.comment("notes.txt", 1, "```suggestion\nfinal\n```");
    driver.apply(first);
    driver.apply(second);
    repo.write("notes.txt", "mine now\n");
    assert!(driver.refused(Request::Undo).contains("undo --skip"));
    driver.ok(Request::KeepPatch);
    driver.ok(Request::Undo);
    assert_eq!([repo.read("src/store.rs"), repo.read("notes.txt")], [AFTER, "mine now\n"]);
}

#[test]
fn each_worktree_undoes_only_its_own_edits() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    let id = driver.comment("src/store.rs", 3, SUGGESTION);
    driver.apply(id);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let mut linked = repo.env();
    linked.cwd = repo.outside().join("linked");
    assert!(Driver::open(linked).refused(Request::Undo).contains("no edit"));
    assert_eq!(repo.read("src/store.rs"), fixed());
}
