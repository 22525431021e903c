//! The watcher reports what changes a diff, and nothing else.

use std::{
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use revdeck::git::Watcher;

use super::{NEW, OLD, discover, sh, uncommitted};
use crate::support::TestRepo;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Each report carries what `probe` held at that moment.
fn watch(repo: &TestRepo, probe: &str) -> (Watcher, Receiver<String>) {
    let (sender, reports) = mpsc::channel();
    let probe = repo.root.join(probe);
    let report = move || drop(sender.send(std::fs::read_to_string(&probe).unwrap_or_default()));
    (discover(repo).watch(report).unwrap(), reports)
}

fn wait_for(reports: &Receiver<String>, text: &str) {
    while reports.recv_timeout(PATIENCE).unwrap() != text {}
}

#[test]
fn edits_the_index_and_references_are_each_reported() {
    let repo = TestRepo::with(&[("dir/a", OLD), ("build/kept", OLD)]);
    sh(&repo, "echo build >.git/info/exclude; git commit -q --allow-empty -m Second");
    for action in [
        "echo x >>dir/a",
        "echo x >>build/kept",
        "git add dir",
        "git update-ref refs/heads/main HEAD~1",
        "git symbolic-ref HEAD refs/heads/other",
    ] {
        let (_watcher, reports) = watch(&repo, "none");
        sh(&repo, action);
        reports.recv_timeout(PATIENCE).expect(action);
    }
}

#[test]
fn new_replaced_and_no_longer_ignored_folders_are_watched() {
    let repo = TestRepo::with(&[(".gitignore", "/new\n")]);
    repo.write("new/deep/a", "");
    let (_watcher, reports) = watch(&repo, "new/deep/a");
    for (round, action) in
        [": >.gitignore", "rm -r new; mkdir -p new/deep", "mv new old; mkdir -p new/deep"]
            .iter()
            .enumerate()
    {
        sh(
            &repo,
            &format!(
                "echo {round} >new/deep/a; {action}; echo {round} >new/deep/a; touch .gitignore"
            ),
        );
        wait_for(&reports, &format!("{round}\n"));
        repo.write("new/deep/a", NEW);
        wait_for(&reports, NEW);
    }
}

#[test]
fn reading_and_ignored_files_are_not_reported_and_dropping_stops_it() {
    let repo = TestRepo::with(&[("a", OLD), (".gitignore", "target/\n*.log\n")]);
    repo.write("a", NEW);

    let (watcher, reports) = watch(&repo, "a");
    for _ in 0..10 {
        assert_eq!(uncommitted(&repo).len(), 1);
        sh(
            &repo,
            "mkdir -p target/debug; echo x >target/debug/out; echo x >>run.log; git --no-optional-locks status; git hash-object -w a",
        );
    }
    // A later burst elsewhere has been reported by the time that ours would have been.
    let other = TestRepo::with(&[("a", OLD)]);
    let (_clock, ticks) = watch(&other, "a");
    other.write("a", NEW);
    wait_for(&ticks, NEW);
    drop(watcher);
    assert_eq!(reports.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
}
