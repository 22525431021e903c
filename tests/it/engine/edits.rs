//! Applying and undoing, also when a process dies half way.

use revdeck::{
    model::{FileEdit, Patch, Request, State},
    store::{ProjectKey, Stage, Store},
};

use super::{AFTER, SUGGESTION, changed_repo, driver::Driver};
use crate::support::TestRepo;

fn fixed() -> String {
    AFTER.replace("> now", "<= now")
}

fn store(repo: &TestRepo) -> Store {
    let project = ProjectKey::Repository { common_dir: repo.root.join(".git"), remote: None };
    Store::open(&repo.env().data_dir().unwrap(), &project).unwrap()
}

/// Does what applying does, up to the point where the files would be written.
fn record_and_die(repo: &TestRepo) -> Patch {
    let mut driver = Driver::open(repo.env());
    let id = driver.comment("src/store.rs", 3, SUGGESTION);
    driver.ok(Request::ProposeSuggestion(id));
    store(repo).record_patch(&repo.root, driver.proposed.unwrap(), true).unwrap().patch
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
fn half_an_undo_is_finished_by_the_next_start_or_undo_and_later_edits_stay() {
    for command in ["runs", "undo"] {
        let repo = changed_repo();
        let paths = ["a.txt", "b.txt"];
        paths.iter().for_each(|path| repo.write(path, "old\n1\n2\n3\n"));
        let edit = |path: &str| FileEdit {
            path: path.into(),
            before: Some("old\n1\n2\n3\n".into()),
            after: Some("new\n1\n2\n3\n".into()),
            mode: None,
        };
        let mut driver = Driver::open(repo.env());
        let id = driver.comment("src/store.rs", 3, SUGGESTION);
        driver.apply(id);
        let edits = paths.map(edit).into();
        driver.ok(Request::Apply(Patch { title: "both".into(), edits, fixes: Vec::new() }));
        let store = store(&repo);
        store.set_stage(&store.last_patch(&repo.root).unwrap().unwrap(), Stage::Undoing).unwrap();
        repo.write("a.txt", "old\n1\n2\n3\nmine\n");
        repo.write(".revdeck-a1b2c3", "old\n1");

        repo.revdeck_ok(&[command]);

        assert_eq!(paths.map(|it| repo.read(it)), ["old\n1\n2\n3\nmine\n", "old\n1\n2\n3\n"]);
        assert!(!repo.root.join(".revdeck-a1b2c3").exists());
        assert_eq!(repo.read("src/store.rs"), fixed());
    }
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
    std::fs::remove_file(repo.root.join("notes.txt")).unwrap();
    assert!(driver.refused(Request::Undo).contains("moved or deleted; nothing was undone; `undo"));
    repo.write("notes.txt", "mine now\n");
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

#[test]
fn half_a_patch_is_settled_before_a_run_or_a_review_and_by_runs() {
    for (command, shows_it) in [
        (&["workflow", "run", "w"][..], true),
        (&["review", "--checks-only", "--format", "json"], true),
        (&["runs"], false),
        (&["runs", "show", "1"], false),
    ] {
        let repo = changed_repo();
        repo.write_user_file("workflows/w.yaml", "nodes: {a: {run: [git, status, --short]}}");
        repo.revdeck_ok(&["workflow", "run", "w"]);
        let new = |path: &str| FileEdit {
            path: path.into(),
            before: None,
            after: Some("new\n".into()),
            mode: None,
        };
        let edits = vec![new("first.txt"), new("second.txt")];
        let patch = Patch { title: "two files".into(), edits, fixes: Vec::new() };
        store(&repo).record_patch(&repo.root, patch, false).unwrap();
        repo.write("first.txt", "new\n");
        let output = repo.revdeck_ok(command);
        assert_eq!(repo.read("second.txt"), "new\n", "{command:?}");
        assert_eq!(output.contains("second.txt"), shows_it, "{output}");
    }
}
