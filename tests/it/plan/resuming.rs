//! `go` after `kill -9`, at each point where work could be lost or done twice.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
};

use serde_json::{Value, json};

use super::{
    bench::{Bench, QUICK_CI, worker, worker_held_at},
    committing::{COMMITS, with_bare_remote},
};

pub const GO: &[&str] = &["go", "expiry", "--commit"];
const ONCE_EACH: [&str; 4] = ["Write clock", "Write entry", "Write evict", "Write manual"];

/// Has a gate or a git hook kill revdeck, once, in the second phase.
fn set_trap(bench: &Bench, place: &str) {
    let top = bench.repo.outside().display();
    let script = format!(
        "#!/bin/sh\n[ -e {top}/repo/evict.txt ] && [ -e {top}/pid ] || exit 0\n\
             pid=$(cat {top}/pid); rm {top}/pid; kill -9 $pid; exit 1\n"
    );
    let file = bench.repo.outside().join(match place {
        "gate" => "gate".to_owned(),
        "post-receive" => format!("remote.git/hooks/{place}"),
        _ => format!("repo/.git/hooks/{place}"),
    });
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, script).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    if place == "gate" {
        bench
            .repo
            .write_user_file("config.yaml", format!("{QUICK_CI}gates: {{ test: sh ../gate }}"));
    }
}

/// Also waits for what it had started, all of which holds descriptor 9.
fn go_until_killed(bench: &Bench) {
    let mut go = bench.repo.command("sh");
    go.args([
        "-c",
        "echo $$ > ../pid; exec \"$@\" 9>&2",
        "sh",
        env!("CARGO_BIN_EXE_revdeck"),
        "plan",
    ]);
    assert_eq!(go.args(GO).output().unwrap().status.signal(), Some(9));
}

#[track_caller]
fn finishes(bench: &Bench) {
    bench.plan(&["go"]);
    assert_finished(bench);
}

#[track_caller]
pub fn assert_finished(bench: &Bench) {
    assert_eq!(bench.commits(), COMMITS);
    assert_eq!(bench.repo.git(&["status", "--porcelain", "--branch"]).lines().count(), 1);
    assert_eq!(
        bench.repo.git(&["ls-remote", "origin", "main"])[..40],
        bench.repo.git(&["rev-parse", "HEAD"])[..40]
    );
    let head = bench.repo.git(&["rev-parse", "HEAD~1"]);
    assert_eq!(bench.info()["phases"][1]["commit"], head.trim());
}

#[test]
fn a_kill_in_a_gate_or_around_a_commit_or_push_repeats_nothing() {
    for place in ["gate", "pre-commit", "post-commit", "pre-push", "post-receive"] {
        let bench = with_bare_remote(worker);
        set_trap(&bench, place);
        go_until_killed(&bench);

        finishes(&bench);
        assert_eq!(bench.tasks_asked(), ONCE_EACH, "{place}");
    }
}

/// A signal at the wrong moment leaves git's lock behind, so git is left to finish.
#[test]
fn a_push_outlives_a_kill_and_a_lock_that_refuses_one_is_named() {
    let bench = with_bare_remote(worker);
    let lock = bench.repo.outside().join("remote.git/refs/heads/main.lock");
    fs::write(&lock, "").unwrap();
    assert!(bench.fails(3, GO).contains("main.lock"));
    fs::remove_file(lock).unwrap();

    let hook = bench.repo.root.join(".git/hooks/pre-push");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    let script = "#!/bin/sh\nrm \"$0\"; kill -9 $(cat ../pid)\n";
    fs::write(&hook, script).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    go_until_killed(&bench);
    assert!(bench.repo.git(&["ls-remote", "origin"]).contains("main"));
    finishes(&bench);
}

#[test]
fn a_kill_in_a_task_repeats_only_that_task() {
    let bench = with_bare_remote(worker_held_at("Write evict"));
    let go = bench.spawn(GO);
    bench.model.wait_for_holds(1);
    go.kill();
    bench.model.release();
    assert!(bench.plan(&["show"]).contains("its process died"));

    finishes(&bench);

    assert_eq!(bench.tasks_asked().iter().filter(|task| *task == "Write evict").count(), 2);
    assert_eq!(bench.tasks_asked().len(), 5);
}

/// No hook runs between recording a patch and confirming it, so the state is set back by hand.
#[test]
fn a_patch_that_was_recorded_is_applied_once_and_not_paid_for_again() {
    for was_written in [true, false] {
        let bench = with_bare_remote(worker);
        bench.repo.write_user_file(
            "config.yaml",
            "gates: { test: '! test -e evict.txt || kill -9 $PPID' }",
        );
        bench.command(GO).output().unwrap();
        let file = bench.path().with_file_name("state.json");
        let mut state: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        state["phases"][1]["patches"][0]["isApplied"] = json!(false);
        state["phases"][1]["tasks"]["write-evict"] = json!({ "status": "in_progress" });
        fs::write(&file, state.to_string()).unwrap();
        bench.edit("[x] **Write evict", "[ ] **Write evict");
        if !was_written {
            fs::remove_file(bench.repo.root.join("evict.txt")).unwrap();
        }
        bench.repo.write_user_file("config.yaml", "");

        finishes(&bench);

        assert_eq!(bench.tasks_asked(), ONCE_EACH);
    }
}

#[test]
fn a_task_that_is_added_after_an_unrecorded_commit_is_committed_too() {
    let bench = with_bare_remote(worker);
    set_trap(&bench, "post-commit");
    go_until_killed(&bench);
    bench.edit(
        "\n### Phase: Doc",
        "- [ ] **Write index**\n  - Acceptance criteria: x\n\n### Phase: Doc",
    );

    bench.plan(&["go"]);

    assert_eq!(
        bench.commits(),
        [COMMITS[0], COMMITS[1], "feat: evict stale entries: index.txt", COMMITS[2]]
    );
}

#[test]
fn a_completed_phase_that_is_in_no_commit_and_gone_from_the_files_is_done_again() {
    let bench = Bench::new(worker).ready(super::bench::PHASES);
    bench.repo.write_user_file("config.yaml", "gates: { test: '! test -e evict.txt' }");
    bench.fails(3, &["go", "--no-commit"]);
    bench.repo.git(&["stash", "-q", "--include-untracked"]);
    bench.repo.write_user_file("config.yaml", "");

    bench.plan(&["go"]);

    let files = bench.repo.git(&["status", "--porcelain"]);
    assert_eq!(files, "?? clock.txt\n?? entry.txt\n?? evict.txt\n?? manual.txt\n");
}

#[test]
fn a_hook_that_formats_what_is_committed_leaves_nothing_staged() {
    let bench = with_bare_remote(worker);
    let hook = bench.repo.root.join(".git/hooks/pre-commit");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fs::write(&hook, "#!/bin/sh\nrm \"$0\"; echo tidy > clock.txt; git add clock.txt\n").unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();

    bench.plan(GO);

    assert_eq!(bench.repo.git(&["show", "HEAD~2:clock.txt"]), "tidy\n");
    assert_eq!(bench.repo.git(&["status", "--porcelain"]), "");
}
