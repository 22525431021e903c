//! `go`: tasks, gates, blockers, and hand edits while it runs.

use std::fs;

use serde_json::json;

use super::bench::{
    Bench, PHASES, careless_worker, is_first_turn, is_planner, plan_text, submit, task_of, worker,
    worker_held_at, write,
};
use crate::support::model_server::Answer;

const GO: &[&str] = &["go", "expiry", "--no-commit"];
const ALL: [&str; 4] = ["Write clock", "Write entry", "Write evict", "Write manual"];

fn phase(tasks: &[(&str, &str, &str)]) -> String {
    let task = |(name, scopes, needs): &(&str, &str, &str)| {
        format!(
            "- [ ] **Write {name}**\n  - File scopes: {scopes}\n  - Dependencies: {needs}\n  \
             - Acceptance criteria: it exists\n"
        )
    };
    format!("### Phase: Only\n\n{}", String::from_iter(tasks.iter().map(task)))
}

#[test]
fn only_tasks_with_disjoint_scopes_and_met_dependencies_run_together() {
    let bench =
        Bench::new(
            |it| if is_first_turn(it) { worker(it) } else { Answer::new().hold().text("Done.") },
        );
    let bench = bench.ready(&phase(&[
        ("a", "a.txt, src/", "none"),
        ("b", "b.txt, src-old/*.rs", "none"),
        ("c", "c.txt, SRC/deep/c.rs", "none"),
        ("d", "d.txt", "Write b"),
        ("e", "none", "none"),
        ("f", "*.txt", "none"),
    ]));
    let go = bench.spawn(GO);
    bench.model.wait_for_holds(2);

    let tasks = bench.info()["phases"][0]["tasks"].clone();
    let statuses =
        Vec::from_iter(tasks.as_array().unwrap().iter().map(|it| it["status"].as_str().unwrap()));
    assert_eq!(
        statuses,
        ["in_progress", "in_progress", "pending", "pending", "pending", "pending"]
    );
    assert!(bench.fails(2, GO).contains("is already running"));
    assert!(bench.fails(2, &["go", "--bg"]).contains("is already running"));
    assert!(bench.fails(2, &["update", "more"]).contains("is already running"));
    bench.model.release();
    go.exits(0);

    assert_eq!(bench.repo.git(&["status", "--porcelain"]).lines().count(), 6);
    assert!(bench.repo.revdeck_ok(&["undo"]).contains("task \"Write"));
    assert_eq!(bench.repo.git(&["status", "--porcelain"]).lines().count(), 5);
    assert!(bench.fails(2, GO).contains("is completed"));
    assert!(bench.fails(2, &["annotate", "-m", "Too late"]).contains("is completed"));
}

#[test]
fn a_worker_cannot_leave_its_scope_and_its_blocker_stops_only_what_needs_it() {
    let bench = Bench::new(|request| match (task_of(request).as_str(), is_first_turn(request)) {
        ("Write a", true) => {
            write("a.txt", "a").call("write", json!({ "path": "other.txt", "content": "x" }))
        }
        ("Write a", false) => Answer::new().text("**BLOCKED:** it needs other.txt"),
        _ => worker(request),
    });
    let bench =
        bench.ready(&phase(&[("a", "a.txt", ""), ("b", "b.txt", "Write a"), ("c", "c.txt", "")]));

    assert!(bench.fails(3, GO).contains("the task \"Write a\" is blocked: it needs other.txt"));

    let refusals =
        bench.model.requests().iter().map(|it| it.tool_results().concat()).collect::<String>();
    assert!(refusals.contains("other.txt is outside this task's file scopes: a.txt"));
    assert_eq!(bench.repo.git(&["status", "--porcelain"]), "?? c.txt\n");
    assert!(bench.text().contains("**Status:** blocked"));

    bench.edit("[ ] **Write a", "[-] **Write a");
    bench.plan(&["go"]);
    assert_eq!(bench.tasks_asked(), ["Write a", "Write b", "Write c"]);
}

#[test]
fn a_task_without_a_patch_is_done_only_if_the_worker_says_that_none_is_needed() {
    for (answer, code) in [("I would add a file.", 3), ("NO CHANGE: it is there.", 0)] {
        let bench =
            Bench::new(move |_| Answer::new().text(answer)).ready(&phase(&[("a", "a.txt", "")]));
        bench.fails(code, GO);
    }
}

#[test]
fn a_failing_gate_is_repaired_before_the_next_phase() {
    let bench = Bench::new(careless_worker).ready(PHASES);

    bench.plan(GO);

    assert_eq!(bench.repo.read("evict.txt"), "mended\n");
    let phase = &bench.info()["phases"][1];
    assert_eq!(json!([phase["repairs"], phase["gates"][0]["status"]]), json!([1, "pass"]));
    let repair = bench.model.requests().into_iter().find(|it| task_of(it) == "repair").unwrap();
    assert!(repair.text().contains("evict.txt\n! grep -l broken"), "{}", repair.text());
}

#[test]
fn repairs_are_bounded_and_a_fix_by_hand_lets_the_plan_go_on() {
    let mut tries = 0;
    let bench =
        Bench::new(move |request| match task_of(request) == "repair" && is_first_turn(request) {
            true => {
                tries += 1;
                write(&format!("try-{tries}.md"), "no use")
            }
            false => careless_worker(request),
        });
    let bench = bench.ready(PHASES);

    assert!(bench.fails(3, GO).contains("after 3 repairs, the gate test failed"));
    assert!(!bench.repo.root.join("manual.txt").exists());
    assert_eq!(bench.info()["phases"][1]["status"], "blocked");

    bench.repo.write("evict.txt", "by hand\n");
    bench.plan(&["go"]);
    assert_eq!(bench.tasks_asked(), [&ALL[..], &["repair"; 3]].concat());
}

#[test]
fn gates_that_are_not_approved_stop_the_plan_before_anything_is_paid_for() {
    let bench = Bench::new(worker).ready(PHASES);
    bench.repo.write(".revdeck/config.yaml", "gates: { lint: 'true' }\n");
    assert!(bench.fails(2, GO).contains("revdeck trust"));
    assert!(bench.model.requests().is_empty());
}

#[test]
fn with_nobody_to_ask_whether_to_commit_the_plan_is_blocked() {
    let bench = Bench::new(worker).ready(PHASES);
    assert!(bench.fails(3, &["go"]).contains("give --commit or --no-commit"));
    assert_eq!((&bench.info()["status"], bench.model.requests().len()), (&json!("blocked"), 0));

    let run = bench.plan(&["go", "--bg", "--no-commit"]);
    assert!(bench.repo.revdeck_ok(&["runs", "wait", run.trim()]).contains("is completed"));
}

#[test]
fn an_editor_that_saves_an_old_copy_keeps_its_edits_and_undoes_no_work() {
    let bench = Bench::new(worker_held_at("Write evict")).ready(PHASES);
    let buffer = bench.text();
    let go = bench.spawn(GO);
    bench.model.wait_for_holds(1);
    let added = "- [ ] **Write index**\n  - Acceptance criteria: it is there\n\n### Phase: Doc";
    let edited = buffer
        .replace("Stale entries are served.", "A better reason.")
        .replace("\n### Phase: Doc", added)
        .replace("Store the deadline", "Keep the deadline");
    fs::write(bench.path(), &edited).unwrap();
    bench.model.release();
    go.exits(0);

    assert_eq!(
        bench.tasks_asked(),
        ["Write clock", "Write entry", "Write evict", "Write index", "Write manual"]
    );
    let body = |text: &str| text.split_once("## Intent").unwrap().1.to_owned();
    assert_eq!(body(&bench.text()), body(&edited).replace("[ ]", "[x]"));
    assert_eq!(bench.info()["phases"][0]["files"], json!(["clock.txt", "entry.txt"]));
}

#[test]
fn a_plan_that_is_broken_while_it_runs_stops_by_line_and_loses_nothing() {
    let bench = Bench::new(worker_held_at("Write evict")).ready(PHASES);
    let go = bench.spawn(GO);
    bench.model.wait_for_holds(1);
    let late = "- [ ] **Write late**\n  - Acceptance criteria: x\n";
    bench.edit("- [x] **Write clock**", &format!("{late}- [x] **Write clock**"));
    let broken = bench.text();
    bench.model.release();

    let line = broken.lines().position(|line| line.contains("Write late")).unwrap() + 1;
    assert!(go.exits(2).contains(&format!("PLAN.md:{line}: its phase is completed")));
    assert_eq!(bench.text(), broken);

    bench.edit(late, "");
    bench.plan(&["go"]);
    assert_eq!(bench.tasks_asked(), ALL);
}

#[test]
fn in_the_background_a_blocked_task_is_replanned_at_most_twice() {
    let mut name = 'a';
    let bench = Bench::new(move |request| match is_planner(request) {
        true => {
            name = (name as u8 + 1) as char;
            submit(&plan_text(&phase(&[(&name.to_string(), "none", "")])))
        }
        false => Answer::new().text("BLOCKED: no such module"),
    });
    let bench = bench.ready(&phase(&[("a", "a.txt", "")]));

    let run = bench.plan(&["go", "--bg", "--no-commit"]);

    assert_eq!(bench.repo.revdeck(&["runs", "wait", run.trim()]).status.code(), Some(3));
    assert_eq!(bench.tasks_asked(), ["Write a", "Write b", "Write c"]);
    assert!(bench.model.requests()[1].text().contains("is blocked: no such module"));
}

#[test]
fn a_replan_that_only_takes_out_the_blocked_task_does_not_complete_the_plan() {
    let bench = Bench::new(|request| match is_planner(request) {
        true => submit(&plan_text(&phase(&[("a", "a.txt", "")]))),
        false if task_of(request) == "Write b" => Answer::new().text("BLOCKED: no such module"),
        false => worker(request),
    });
    let bench = bench.ready(&phase(&[("a", "a.txt", ""), ("b", "b.txt", "")]));

    let run = bench.plan(&["go", "--bg", "--no-commit"]);

    assert_eq!(bench.repo.revdeck(&["runs", "wait", run.trim()]).status.code(), Some(3));
    assert!(bench.info()["blocker"].as_str().unwrap().contains("took out the task \"Write b\""));
    bench.plan(GO);
    assert_eq!(bench.info()["status"], "completed");
}

#[test]
fn a_cancelled_plan_is_blocked_and_a_patch_that_was_undone_is_done_again() {
    let phases = phase(&[("a", "a.txt", ""), ("b", "b.txt", "Write a")]);
    let bench = Bench::new(worker_held_at("Write b")).ready(&phases);
    let run = bench.plan(&["go", "--bg", "--no-commit"]);
    bench.model.wait_for_holds(1);
    bench.repo.revdeck_ok(&["runs", "cancel", run.trim()]);
    assert_eq!(bench.info()["blocker"], "the run was stopped");
    bench.model.release();
    bench.repo.revdeck_ok(&["undo"]);

    bench.repo.revdeck_ok(&["runs", "rerun", run.trim()]);

    assert_eq!(bench.tasks_asked(), ["Write a", "Write a", "Write b", "Write b"]);
    assert_eq!(bench.repo.read("a.txt"), "a\n");
}
