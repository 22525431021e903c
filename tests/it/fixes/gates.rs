//! Gates are found without running anything, and run only with the user's word.

use std::{fs, io::Read, os::unix::fs::PermissionsExt, sync::Arc, thread};

use revdeck::{
    config::Config,
    model::Consent,
    workflow::{
        gates::{self, Outcome, Status},
        writers::WriteError,
    },
};

use super::bench::{Bench, wait};
use crate::{review::fixture::assert_has, support::TestRepo};

/// A project whose task runners only say how they were called.
fn project(files: &[(&str, &str)]) -> Bench {
    let mut repo = TestRepo::with(files);
    let bin = repo.outside().join("bin");
    for runner in ["mise", "just", "npm", "pnpm", "cargo", "make"] {
        repo.write(&format!("../bin/{runner}"), "#!/bin/sh\necho \"called with $*\"\n");
        fs::set_permissions(bin.join(runner), PermissionsExt::from_mode(0o755)).unwrap();
    }
    repo.set_var("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    Bench::new(repo, [])
}

fn testing(command: &str) -> Bench {
    let bench = project(&[("a", "a\n")]);
    bench.desk.configure(&format!("gates: {{test: {command:?}}}"));
    bench
}

fn run(bench: &Bench) -> Vec<Outcome> {
    wait(gates::run(&bench.context())).unwrap()
}

fn status(bench: &Bench) -> Status {
    run(bench).remove(0).status
}

#[test]
fn gates_are_found_in_each_kind_of_task_file() {
    let mise =
        "[tasks.\"format:check\"]\nrun = 'x'\n[tasks.unit]\nalias = 'test'\n[tasks.format]\n";
    let just = "test := 'x'\n# lint: no\nfmt-check:\n  x\n@lint *args:\n  x\ntest target:\n  x\n";
    let npm = r#"{"scripts": {"lint": "x", "test": "echo \"Error: no test specified\""}}"#;
    let make = "lint := x\n.PHONY: lint\nall test: a\n\tlint: x\nformat:\n";
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[("mise.toml", mise)], "mise run format:check, mise run test"),
        (&[("mise-tasks/lint.sh", "x")], "mise run lint"),
        (&[("justfile", just)], "just fmt-check, just lint"),
        (&[("package.json", npm), ("pnpm-lock.yaml", "")], "pnpm run lint"),
        (&[("package.json", npm), ("Makefile", make)], "npm run lint, make test"),
        (&[("package.json", "{"), ("mise.toml", "[")], ""),
        (
            &[("Cargo.toml", ""), ("justfile", "lint:\n")],
            "cargo fmt --all --check, just lint, cargo test --workspace",
        ),
    ];
    for (files, expected) in cases {
        for mark in ["", "\u{feff}"] {
            let bench = project(&[]);
            for (path, text) in files {
                let text =
                    if mark.is_empty() { text.to_string() } else { text.replace('\n', "\r\n") };
                bench.desk.repo.write(path, format!("{mark}{text}"));
            }
            let commands = Vec::from_iter(run(&bench).into_iter().map(|gate| gate.command));
            assert_eq!(commands.join(", "), expected);
        }
    }
}

#[test]
fn a_setting_replaces_a_found_gate_or_turns_it_off() {
    let bench = project(&[("Makefile", "lint test:\n")]);
    bench.desk.configure("gates: {lint: '', test: 'true'}");
    let [only] = &run(&bench)[..] else { panic!() };
    assert_eq!((only.command.as_str(), only.status), ("true", Status::Pass));
}

#[test]
fn a_found_gate_needs_approval_and_loses_it_when_its_task_changes() {
    let bench = project(&[("Makefile", "test:\n")]);
    assert_eq!(status(&bench), Status::Skip);
    assert!(!bench.notes().log.contains("called"));

    let cx = bench.context();
    gates::claims(&cx.config, &cx.repo).iter().for_each(|claim| claim.approve().unwrap());
    assert_eq!(status(&bench), Status::Pass);
    assert_has(&bench.notes().log, "$ make test\ncalled with test\ntest passed");

    bench.desk.repo.write("Makefile", "test:\n\tother\n");
    assert_eq!(status(&bench), Status::Skip);
}

#[test]
fn someone_elses_commits_need_a_confirmation_for_each_head() {
    let bench = testing("true");
    let repo = &bench.desk.repo;
    repo.git(&["switch", "-qc", "topic"]);
    repo.commit("Mine");
    assert_eq!(status(&bench), Status::Pass);

    repo.git(&["commit", "--allow-empty", "-qm", "Theirs", "--author", "Other <o@example.com>"]);
    assert_eq!(status(&bench), Status::Skip);
    bench.notes().answer = Some(true);
    assert_eq!(status(&bench), Status::Pass);
    let Some(Consent::Gates { authors, .. }) = bench.notes().questions.pop() else { panic!() };
    assert_eq!(authors, ["Other <o@example.com>"]);

    bench.notes().answer = Some(false);
    assert_eq!(status(&bench), Status::Pass);
    repo.commit("Next");
    assert_eq!(status(&bench), Status::Skip);
}

#[test]
fn a_fetched_commit_in_the_users_name_is_not_the_users() {
    let bench = testing("true");
    let repo = &bench.desk.repo;
    let commit = repo.git(&["commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Made elsewhere"]);
    repo.git(&["switch", "-qc", "topic", commit.trim()]);
    assert_eq!(status(&bench), Status::Skip);
}

#[test]
fn nor_is_one_that_a_pull_has_fetched() {
    let bench = testing("true");
    let repo = &bench.desk.repo;
    let commit = repo.git(&["commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Made elsewhere"]);
    repo.git(&["update-ref", "refs/elsewhere/topic", commit.trim()]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.git(&["pull", "-q", "--rebase", ".", "refs/elsewhere/topic:refs/remotes/origin/topic"]);
    assert_eq!(status(&bench), Status::Skip);
}

#[test]
fn nor_is_the_users_copy_of_a_fetched_one() {
    let copyings: [&[&str]; 2] =
        [&["rebase", "-q", "--force-rebase", "main"], &["commit", "-q", "--amend", "--no-edit"]];
    for (copying, is_fetched) in copyings.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let bench = testing("true");
        let repo = &bench.desk.repo;
        repo.git(&["switch", "-qc", "topic"]);
        repo.write("b", "b\n");
        repo.commit("Work");
        if is_fetched {
            let commit = repo.git(&["commit-tree", "HEAD^{tree}", "-p", "main", "-m", "Theirs"]);
            repo.git(&["reset", "-q", commit.trim()]);
        }
        let before = repo.git(&["rev-parse", "HEAD"]);
        let mut git = repo.command("git");
        assert!(git.env("GIT_COMMITTER_NAME", "Later").args(copying).status().unwrap().success());
        assert_ne!(repo.git(&["rev-parse", "HEAD"]), before);
        assert_eq!(status(&bench), if is_fetched { Status::Skip } else { Status::Pass });
    }
}

/// Has another repository commit `theirs` in the user's name, and fetches it as `FETCH_HEAD`.
fn fetch_forgery(repo: &TestRepo) {
    repo.git(&["clone", "-q", ".", "../stranger"]);
    repo.write("../stranger/theirs", "1\n");
    repo.git(&["-C", "../stranger", "add", "-A"]);
    repo.git(&["-C", "../stranger", "commit", "-qm", "Harmless"]);
    repo.git(&["fetch", "-q", "../stranger"]);
}

fn shell(repo: &TestRepo, script: &str) {
    let output = repo.command("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
}

const PRUNE_REFLOG: &str =
    "git reflog expire --expire=all --all; git commit --allow-empty -m Later";

#[test]
fn a_forgery_stays_someone_elses_however_it_is_brought_in() {
    let ways = [
        "git merge FETCH_HEAD",
        "git merge FETCH_HEAD; git switch -c other",
        "git reset --hard FETCH_HEAD; git branch develop",
        "git merge FETCH_HEAD; git commit --amend --date=now -m Reworded",
        "git merge FETCH_HEAD; for n in 2 3; do echo $n >theirs; git commit -a --amend -m $n; done",
        "git merge FETCH_HEAD; git reset --soft HEAD~; git commit -m Again",
        "git merge FETCH_HEAD; git rebase --reset-author-date HEAD~",
        "git merge --squash FETCH_HEAD; git commit -m Squashed",
        "git cherry-pick -x FETCH_HEAD; rm .git/FETCH_HEAD",
    ];
    let origin = "git update-ref refs/remotes/origin/main HEAD; git switch -c topic";
    for (way, start) in ways.into_iter().flat_map(|way| [(way, "true"), (way, origin)]) {
        let bench = testing("true");
        shell(&bench.desk.repo, start);
        fetch_forgery(&bench.desk.repo);
        assert_eq!(status(&bench), Status::Pass, "{start}");
        shell(&bench.desk.repo, way);
        assert_eq!(status(&bench), Status::Skip, "{start}: {way}");
    }
}

#[test]
fn your_own_work_needs_no_confirmation_however_you_rewrite_it() {
    let bench = testing("true");
    let repo = &bench.desk.repo;
    for step in [
        "echo b >b; git add b; git stash; git stash apply --index; git commit -m B",
        "git commit --amend --date=now -m Reworded",
        "git switch -c side HEAD~; git cherry-pick -x main",
        "echo c >b; git commit -a --fixup HEAD; GIT_EDITOR=true git rebase -i --autosquash HEAD~2",
        "git reset --soft HEAD~; git commit -m Again; git branch -m renamed",
        PRUNE_REFLOG,
    ] {
        shell(repo, step);
        assert_eq!(status(&bench), Status::Pass, "{step}");
    }
    fetch_forgery(repo);
    shell(repo, "git merge FETCH_HEAD");
    assert_eq!(status(&bench), Status::Skip);
}

#[test]
fn no_gate_runs_in_the_pipeline_of_a_pull_request() {
    let bench = testing("touch ran");
    let mut cx = bench.context();
    Arc::<Config>::make_mut(&mut cx.config).project.trusted = true;
    assert_eq!(wait(gates::run(&cx)).unwrap()[0].status, Status::Skip);
    assert!(!bench.desk.repo.root.join("ran").exists());
}

#[test]
fn a_gate_gets_no_key_and_cannot_steer_the_terminal() {
    let bench = testing("printf '[%s]\\033[2J\\n' \"$AGENT_API_KEY\" >&2; exit 4");
    let gate = run(&bench).remove(0);
    assert_eq!(gate.status, Status::Fail);
    assert!(gate.detail.starts_with("[]␛[2J\n") && gate.detail.ends_with("exited with 4"));
}

#[test]
fn a_gate_that_never_ends_fails_at_its_time_limit() {
    let bench = project(&[]);
    bench.desk.configure("gates: {test: 'tail -f /dev/null', timeoutSeconds: 1}");
    assert_has(run(&bench).remove(0).detail, "time limit of 1 s");
}

#[test]
fn output_streams_and_a_cancel_kills_what_the_gate_started() {
    let bench = testing("(echo started >&2; exec tail -f /dev/null) >../pipe & wait");
    let pipe = bench.desk.repo.outside().join("pipe");
    assert!(bench.desk.repo.command("mkfifo").arg(&pipe).status().unwrap().success());
    // The pipe ends only when the gate's own child is dead.
    let reader = thread::spawn(move || fs::File::open(pipe)?.read_to_end(&mut Vec::new()));
    bench.notes().last_line = Some("started");
    assert_eq!(wait(gates::run(&bench.context())), Err(WriteError::Cancelled));
    assert_eq!(reader.join().unwrap().unwrap(), 0);
}
