//! `go --commit`: commits, pushes and CI, on a real remote.

use revdeck::model::CheckState::{Failed, Passed, Running};
use serde_json::json;

use super::bench::{Bench, GATE, PHASES, careless_worker, worker, worker_held_at};
use crate::support::{
    forge::{Account, TestForge, on_each_forge},
    model_server::{Answer, Request},
};

const GO: &[&str] = &["go", "expiry", "--commit"];
const WATCHING: &str = "watching the checks of ";
pub const COMMITS: [&str; 3] = [
    "feat(cache): store a deadline: clock.txt entry.txt",
    "feat: evict stale entries: evict.txt",
    "docs: describe expiry: manual.txt",
];

fn on(forge: &TestForge, respond: impl FnMut(&Request) -> Answer + Send + 'static) -> Bench {
    let repo = forge.clone_as(Account::Author);
    repo.git(&["switch", "-q", "-c", "expiry"]);
    Bench::on(repo, respond).ready(PHASES)
}

/// With a remote that is on no forge.
pub fn with_bare_remote(respond: impl FnMut(&Request) -> Answer + Send + 'static) -> Bench {
    let bench = Bench::new(respond);
    bench.repo.git(&["init", "-q", "--bare", "../remote.git"]);
    bench.repo.git(&["remote", "add", "origin", "../remote.git"]);
    bench.ready(PHASES)
}

on_each_forge! {
    fn three_phases_survive_a_failing_gate_a_failing_ci_and_a_kill(forge: TestForge) {
        let bench = on(&forge, careless_worker);
        bench.repo.write("scratch.md", "mine\n");
        let mut go = bench.spawn(GO);

        // The second phase is done, repaired and all, while the first one's CI has yet to say anything.
        let first = go.awaits(WATCHING);
        forge.set_check(&first, "build", Running);
        go.has_said("gates: test passed", 2);
        assert_eq!((forge.tip("expiry"), bench.repo.read("evict.txt")), (first.clone(), "mended\n".into()));
        forge.set_check(&first, "build", Failed);
        let said = go.exits(3);
        assert!(said.contains(&format!("CI failed on {first:.8}: build")), "{said}");
        assert_eq!(bench.commits(), COMMITS[..1]);

        forge.set_check(&first, "build", Passed);
        let mut go = bench.spawn(&["go"]);
        assert_eq!(go.awaits(WATCHING), first);
        let second = go.awaits(WATCHING);
        go.has_said("gates: test passed", 2);
        go.kill();
        assert!(bench.plan(&["list"]).contains("interrupted"));

        forge.set_check(&second, "build", Passed);
        let mut go = bench.spawn(&["go"]);
        assert_eq!(go.awaits(WATCHING), second);
        let third = go.awaits(WATCHING);
        assert_eq!(bench.info()["status"], "in_progress");
        forge.set_check(&third, "build", Passed);
        go.exits(0);

        assert_eq!((bench.commits(), forge.tip("expiry")), (COMMITS.map(String::from).into(), third));
        assert_eq!(bench.tasks_asked(), ["Write clock", "Write entry", "Write evict", "Write manual", "repair"]);
        assert_eq!(bench.repo.git(&["status", "--porcelain"]), "?? scratch.md\n");
        let info = bench.info();
        let watches = Vec::from_iter((0..3).map(|at| &info["phases"][at]["ci"]["status"]));
        assert_eq!(json!([info["status"], watches]), json!(["completed", ["pass", "pass", "pass"]]));
    }
}

#[test]
fn a_fix_that_the_user_commits_is_watched_in_place_of_the_failed_commit() {
    let forge = TestForge::github();
    let bench = on(&forge, worker);
    let mut go = bench.spawn(GO);
    forge.set_check(&go.awaits(WATCHING), "build", Failed);
    go.exits(3);
    bench.repo.write("entry.txt", "fixed\n");
    bench.repo.git(&["commit", "-q", "-m", "fix: entry", "entry.txt"]);
    let fix = bench.repo.git(&["rev-parse", "HEAD"]);

    let mut go = bench.spawn(GO);
    assert_eq!(go.awaits(WATCHING), fix.trim());
    forge.fail_next(502);
    forge.set_check(fix.trim(), "build", Passed);
    (0..2).for_each(|_| forge.set_check(&go.awaits(WATCHING), "build", Passed));

    go.exits(0);
    assert_eq!(bench.commits(), [COMMITS[0], "fix: entry: entry.txt", COMMITS[1], COMMITS[2]]);
}

#[test]
fn checks_that_never_end_fail_and_a_commit_without_any_is_skipped() {
    let forge = TestForge::github();
    let bench = on(&forge, worker);
    let mut go = bench.spawn(GO);
    forge.set_check(&go.awaits(WATCHING), "build", Running);
    go.kill();
    let with = |times: &str| {
        bench.repo.write_user_file("config.yaml", format!("{GATE}plan: {{ {times} }}"))
    };

    with("ciTimeoutSeconds: 0");
    assert!(bench.fails(3, GO).contains("waiting for build after 0 s"));

    forge.set_check(&forge.tip("expiry"), "build", Passed);
    with("ciStartSeconds: 0, ciSettleSeconds: 0, ciPollSeconds: 0.02");
    let said = bench.plan(GO);
    let id = |commit| format!("{:.8}", bench.repo.git(&["rev-parse", commit]));
    let unchecked = format!("did not check {}, {}: no check appeared", id("HEAD~"), id("HEAD"));
    assert!(said.contains(&unchecked), "{said}");
}

#[test]
fn a_branch_that_has_moved_is_never_forced_and_a_rebase_lets_the_plan_go_on() {
    let forge = TestForge::github();
    let bench = on(&forge, worker);
    let theirs = forge.push("expiry", &[("theirs.md", "theirs\n")]);

    assert!(bench.fails(3, GO).contains("Nothing is forced"));
    assert_eq!(forge.tip("expiry"), theirs);

    bench.repo.git(&["pull", "-q", "--rebase", "origin", "expiry"]);
    bench.repo.revdeck_ok(&["trust"]);
    let mut go = bench.spawn(GO);
    (0..3).for_each(|_| forge.set_check(&go.awaits(WATCHING), "build", Passed));
    go.exits(0);
    assert_eq!(bench.commits()[1..], COMMITS);
    assert_eq!(
        bench.info()["phases"][0]["commit"],
        bench.repo.git(&["rev-parse", "HEAD~2"]).trim()
    );
}

#[test]
fn an_edit_made_during_the_wait_for_ci_passes_the_gates_before_it_is_pushed() {
    let forge = TestForge::github();
    let bench = on(&forge, worker);
    let mut go = bench.spawn(GO);
    let first = go.awaits(WATCHING);
    go.has_said("gates: test passed", 2);
    bench.repo.write("evict.txt", "broken\n");
    forge.set_check(&first, "build", Passed);
    (0..2).for_each(|_| forge.set_check(&go.awaits(WATCHING), "build", Passed));

    go.exits(0);
    assert_eq!(bench.repo.git(&["show", "HEAD~:evict.txt"]), "mended\n");
}

#[test]
fn a_gate_that_always_rewrites_a_file_of_the_phase_runs_twice() {
    let bench = with_bare_remote(worker);
    let gate = "gates: { test: 'test -e evict.txt || echo again >> clock.txt' }";
    bench.repo.write_user_file("config.yaml", gate);

    bench.plan(GO);

    assert_eq!(bench.repo.git(&["show", "HEAD~2:clock.txt"]), "clock\nagain\nagain\n");
}

#[test]
fn the_users_own_changes_stay_out_of_the_commits() {
    let bench = with_bare_remote(worker_held_at("Write evict"));
    bench.repo.write("README.md", "Edited\n");
    assert!(bench.fails(2, GO).contains("commit or stash your changes to README.md"));
    bench.repo.git(&["restore", "README.md"]);

    let go = bench.spawn(GO);
    bench.model.wait_for_holds(1);
    bench.repo.write("README.md", "Staged meanwhile\n");
    bench.repo.git(&["add", "README.md"]);
    bench.model.release();
    go.exits(0);

    assert_eq!(bench.commits(), COMMITS);
    assert_eq!(
        bench.repo.git(&["status", "--porcelain", "--branch"]),
        "## main...origin/main\nM  README.md\n"
    );
    assert_eq!(bench.info()["phases"][2]["ci"]["status"], "skip");
}

#[test]
fn a_patch_to_a_file_that_the_user_has_changed_blocks_its_task() {
    let edit = json!({ "path": "manual.txt", "old_string": "mine", "new_string": "ours" });
    let bench = with_bare_remote(move |request| {
        match super::bench::task_of(request) == "Write manual" && request.tool_results().is_empty()
        {
            true => Answer::new().call("edit", edit.clone()),
            false => worker(request),
        }
    });
    bench.repo.write("manual.txt", "mine\n");

    assert!(bench.fails(3, GO).contains("your own changes to manual.txt"));
    assert_eq!(bench.repo.read("manual.txt"), "mine\n");

    bench.edit("[ ] **Write manual", "[x] **Write manual");
    bench.plan(GO);
    assert_eq!(bench.commits(), COMMITS);
}

#[test]
fn a_phase_that_is_renamed_while_its_task_runs_keeps_that_work() {
    let bench = with_bare_remote(worker_held_at("Write manual"));
    let go = bench.spawn(GO);
    bench.model.wait_for_holds(1);
    bench.edit("Phase: Document it", "Phase: Explain it");
    bench.model.release();

    go.exits(0);

    assert_eq!((bench.commits(), bench.tasks_asked().len()), (COMMITS.map(String::from).into(), 4));
}

#[test]
fn one_consent_to_gates_on_a_colleagues_commits_lasts_through_the_phases() {
    let bench = with_bare_remote(worker);
    let author = "--author=Other <other@example.com>";
    bench.repo.git(&["commit", "-q", "--allow-empty", "-m", "Theirs", author]);
    assert!(
        bench.fails(3, GO).contains("commits by Other <other@example.com>. Run `revdeck trust`")
    );
    assert!(bench.model.requests().is_empty());
    bench.repo.revdeck_ok(&["trust"]);

    bench.plan(GO);

    assert_eq!(bench.commits()[1..], COMMITS);
}
