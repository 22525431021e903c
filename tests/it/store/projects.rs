//! Who shares a database, and what happens when it cannot be used.

use std::fs;

use revdeck::{
    config::Env,
    model::{Request, State},
};

use crate::{
    engine::{AFTER, changed_repo, database, driver::Driver},
    support::TestRepo,
};

fn bodies(env: Env) -> Vec<String> {
    let mut bodies = Vec::from_iter(Driver::open(env).threads.into_iter().map(|it| it.thread.body));
    bodies.sort();
    bodies
}

/// A clone beside `repo`, with the same uncommitted change and `url` as its origin.
fn clone(repo: &TestRepo, folder: &str, url: &str) -> Env {
    let path = format!("../{folder}");
    repo.git(&["clone", "-q", ".", &path]);
    repo.git(&["-C", &path, "remote", "set-url", "origin", url]);
    repo.write(&format!("{path}/src/store.rs"), AFTER);
    let mut env = repo.env();
    env.cwd = repo.outside().join(folder);
    env
}

fn comment(env: Env, text: &str) {
    Driver::open(env).comment("src/store.rs", 3, text);
}

#[test]
fn clones_share_records_and_namesakes_do_not() {
    let repo = changed_repo();
    comment(clone(&repo, "ssh", "git@example.com:team/cache.git"), "Shared");
    assert_eq!(bodies(clone(&repo, "https", "https://example.com/team/cache")), ["Shared"]);
    assert!(bodies(clone(&repo, "namesake", "https://example.com/other/cache")).is_empty());
}

#[test]
fn worktrees_share_records_and_the_repository_is_left_alone() {
    let repo = changed_repo();
    let listing = || repo.git(&["status", "--ignored", "--short"]);
    let git_files = || fs::read_dir(repo.root.join(".git")).unwrap().count();
    let before = (listing(), git_files());
    comment(repo.env(), "Shared");
    assert_eq!((listing(), git_files()), before);
    repo.git(&["worktree", "add", "-q", "--force", "../linked", "main"]);
    let mut linked = repo.env();
    linked.cwd = repo.outside().join("linked");
    assert_eq!(bodies(linked), ["Shared"]);
}

#[test]
fn adding_renaming_moving_or_removing_a_remote_keeps_the_records() {
    let repo = changed_repo();
    comment(clone(&repo, "other", "https://example.com/team/cache"), "From the other clone");
    comment(repo.env(), "Mine");
    let changes: [&[&str]; 5] = [
        &["add", "origin", "https://example.com/team/cache"],
        &["rename", "origin", "upstream"],
        &["add", "origin", "https://example.com/me/cache"],
        &["remove", "upstream"],
        &["remove", "origin"],
    ];
    for change in changes {
        repo.git(&[&["remote"], change].concat());
        assert_eq!(bodies(repo.env()), ["From the other clone", "Mine"], "{change:?}");
    }
}

#[test]
fn a_cockpit_that_is_open_while_the_remote_changes_loses_nothing() {
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    driver.ok(Request::Watch(false));
    let id = driver.comment("src/store.rs", 3, "Before");
    repo.git(&["remote", "add", "origin", "https://example.com/team/cache"]);
    comment(repo.env(), "Meanwhile");
    driver.comment("src/store.rs", 4, "Later");
    driver.ok(Request::Decide { threads: vec![id], state: State::Resolved, reason: None });
    drop(driver);
    assert_eq!(bodies(repo.env()), ["Before", "Later", "Meanwhile"]);
    assert_eq!(Driver::open(repo.env()).threads[0].thread.state, State::Resolved);
}

#[cfg(unix)]
#[test]
fn records_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let repo = changed_repo();
    let mut driver = Driver::open(repo.env());
    driver.comment("src/store.rs", 3, "Private");
    let dir = database(&repo).parent().unwrap().to_owned();
    let files = Vec::from_iter(dir.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    assert!(files.iter().any(|file| file.ends_with("revdeck.db-wal")));
    for path in files.into_iter().chain([dir]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn records_that_cannot_be_written_can_still_be_read() {
    let repo = changed_repo();
    comment(repo.env(), "Kept");
    let mut cockpit = Driver::open(repo.env());
    cockpit.comment("src/store.rs", 4, "Only in the log");
    // Permissions would not stop a test that runs as root.
    let lock = database(&repo).with_file_name("opening.lock");
    fs::remove_file(&lock).unwrap();
    fs::create_dir(&lock).unwrap();
    assert_eq!(bodies(repo.env()), ["Kept", "Only in the log"]);
    drop(cockpit);
    assert!(repo.revdeck_ok(&["comments", "export"]).contains("> Only in the log"));
    let refused = repo.revdeck(&["comments", "add", "src/store.rs", "Lost?"]);
    assert!(refused.stderr.starts_with(b"error: nothing can be saved"), "{refused:?}");
}

#[test]
fn a_newer_or_damaged_database_is_named_and_left_as_it_is() {
    let repo = changed_repo();
    comment(repo.env(), "Kept");
    let file = database(&repo);
    let refusal = || {
        let before = fs::read(&file).unwrap();
        let output = repo.revdeck(&["comments", "list"]);
        assert!(repo.revdeck_ok(&["show-changes"]).contains("expires_at"));
        repo.revdeck_ok(&["review", "--checks-only"]);
        assert_eq!((output.status.code(), fs::read(&file).unwrap()), (Some(2), before));
        String::from_utf8(output.stderr).unwrap()
    };
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
    assert!(refusal().contains("revdeck.db was written by a newer revdeck"));
    fs::write(&file, "not a database, but long enough to have had a header").unwrap();
    assert!(refusal().contains("revdeck.db is damaged"));
}
