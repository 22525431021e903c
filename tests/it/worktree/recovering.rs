//! A patch of several files is never left half applied by a process that died.

use std::fs;

use revdeck::{
    model::{FileEdit, Patch},
    store::{ProjectKey, Store},
};

use crate::support::TestRepo;

/// Journals a patch of `a`, `b` and `c`, leaves the files as `found`, and starts revdeck.
fn restarted(found: [&str; 3]) -> TestRepo {
    let repo = TestRepo::with(&[("a", "old"), ("b", "old"), ("c", "old")]);
    let edit = |path: &str| FileEdit {
        path: path.into(),
        before: Some("old".into()),
        after: Some("new".into()),
        mode: None,
    };
    let edits = ["a", "b", "c"].map(edit).into();
    let project = ProjectKey::Repository { common_dir: repo.root.join(".git"), remote: None };
    let store = Store::open(&repo.env().data_dir().unwrap(), &project).unwrap();
    let patch = Patch { title: "test".into(), edits, fixes: Vec::new() };
    store.record_patch(&repo.root, patch, false).unwrap();
    ["a", "b", "c"].into_iter().zip(found).for_each(|(path, text)| repo.write(path, text));
    repo.write(".revdeck-Ab12Cd", "ne");
    repo.revdeck_ok(&["comments", "list"]);
    assert!(!fs::exists(repo.root.join(".revdeck-Ab12Cd")).unwrap());
    repo
}

fn files(repo: &TestRepo) -> [String; 3] {
    ["a", "b", "c"].map(|path| repo.read(path))
}

#[test]
fn a_patch_that_was_begun_is_completed_and_can_be_undone() {
    for found in [["new", "old", "old"], ["new", "new", "old"], ["new"; 3]] {
        let repo = restarted(found);
        assert_eq!(files(&repo), ["new"; 3]);
        repo.revdeck_ok(&["undo"]);
        assert_eq!(files(&repo), ["old"; 3]);
    }
}

#[test]
fn a_patch_that_cannot_be_completed_is_rolled_back() {
    assert_eq!(files(&restarted(["old"; 3])), ["old"; 3]);
    assert_eq!(files(&restarted(["new", "old", "mine"])), ["old", "old", "mine"]);
    assert_eq!(files(&restarted(["new", "new", "mine"])), ["old", "old", "mine"]);
}
