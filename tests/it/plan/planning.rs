//! The planner: `new`, its questions, annotations, `update` and `finalize`.

use std::fs;

use serde_json::json;

use super::bench::{Bench, PHASES, is_first_turn, plan_text, submit, worker};
use crate::support::model_server::{Answer, Request};

/// The plan that the planner was shown.
fn shown(request: &Request) -> String {
    let text = request.text();
    let (_, fenced) = text.split_once("as it is now:\n\n<plan-").unwrap();
    fenced.split_once('\n').unwrap().1.split_once("</plan-").unwrap().0.to_owned()
}

fn annotation_ids(request: &Request) -> Vec<String> {
    let id = |line: &str| Some(line.strip_prefix("Annotation ")?.split_once(',')?.0.to_owned());
    request.text().lines().filter_map(id).collect()
}

/// Asks one question, then plans.
pub fn curious_planner(request: &Request) -> Answer {
    let question =
        json!({ "question": "When do entries go?", "options": ["On a timer", "On a read"] });
    match request.text().contains("You asked") {
        true => submit(&plan_text(PHASES)),
        false => Answer::new().call("submit_plan", json!({ "questions": [question] })).finish(),
    }
}

/// Deals with the first annotation only.
pub fn obliging_planner(request: &Request) -> Answer {
    let markdown = shown(request).replace("it ticks", "it ticks each second");
    let applied = Vec::from_iter(annotation_ids(request).into_iter().take(1));
    let call = json!({ "markdown": markdown, "applied_annotations": applied });
    Answer::new().call("submit_plan", call).finish()
}

fn annotate(bench: &Bench, part: &str, text: &str) {
    let line = bench.text().lines().position(|line| line.contains(part)).unwrap() + 1;
    bench.plan(&["annotate", "--line", &line.to_string(), "-m", text]);
}

#[test]
fn the_planner_reads_the_repository_and_corrects_a_plan_that_is_not_valid() {
    let bench = Bench::new(|request| match request.tool_results().len() {
        0 => Answer::new().call("read", json!({ "path": "README.md" })),
        1 => submit(&plan_text(PHASES).replace(": Write entry", ": Write nothing")),
        _ => submit(&plan_text(&PHASES.replace("[ ]", "[x]"))),
    });

    let said = bench.plan(&["new", "expiry", "Let", "entries expire"]);

    assert!(said.contains("has 3 phases and 4 tasks, and is a draft"), "{said}");
    let last = bench.model.requests().pop().unwrap();
    assert!(last.text().contains("Instructions: Let entries expire"));
    assert!(last.tool_results()[0].contains("A cache"));
    assert!(last.tool_results()[1].contains("no task is called `write-nothing`"));
    assert!(!last.tools().contains(&"write"));
    assert!(
        bench.text().contains("- [ ] **Write entry**")
            && bench.text().contains("**Status:** draft")
    );
    assert!(bench.fails(2, &["go", "--no-commit"]).contains("is a draft"));
    assert!(bench.fails(2, &["new", "expiry", "again"]).contains("exists"));
}

#[test]
fn without_a_model_the_draft_and_its_prompt_stay_for_the_next_try() {
    let bench = Bench::new(|_| submit(&plan_text(PHASES)));
    let mut offline = bench.command(&["new", "expiry", "Let entries expire"]);
    for name in ["AGENT_MODEL", "AGENT_API_KEY", "AGENT_PROVIDER_BASE_URL", "AGENT_PROVIDER_API"] {
        offline.env_remove(name);
    }
    assert_eq!(offline.output().unwrap().status.code(), Some(3));

    bench.plan(&["new", "expiry"]);

    assert!(shown(&bench.model.requests()[0]).contains("## Intent\n\nLet entries expire"));
    assert_eq!(bench.plan(&["list"]).lines().count(), 1);
}

#[test]
fn in_the_background_a_question_becomes_a_blocker_that_update_answers() {
    let bench = Bench::new(curious_planner);
    let run = bench.plan(&["new", "expiry", "--bg", "Let entries expire"]);
    assert_eq!(bench.repo.revdeck(&["runs", "wait", run.trim()]).status.code(), Some(3));
    let info = bench.info();
    assert_eq!(info["status"], "blocked");
    assert_eq!(info["questions"][0]["options"], json!(["On a timer", "On a read"]));
    assert!(bench.fails(2, &["go", "--no-commit"]).contains("When do entries go?"));
    assert!(bench.fails(3, &["update"]).contains("When do entries go?"));
    assert_eq!(bench.model.requests().len(), 1);

    bench.plan(&["update", "expiry", "On", "a", "read"]);

    let told = bench.model.requests()[1].text();
    assert!(
        told.contains("Instructions: Let entries expire")
            && told.contains("Instructions: On a read")
    );
    let info = bench.info();
    assert_eq!(
        json!([info["status"], info["blocker"], info["questions"]]),
        json!(["draft", null, []])
    );
}

#[cfg(unix)]
#[test]
fn on_a_terminal_questions_are_asked_there() {
    use crate::support::pty::Pty;
    let bench =
        Bench::new(
            |it| if super::bench::is_planner(it) { curious_planner(it) } else { worker(it) },
        );
    let mut terminal = Pty::spawn(&bench.command(&["new", "expiry", "Expire"]), 120, 40);
    terminal.awaits("2. On a read").send("2\r").awaits("succeeded");
    assert!(bench.model.requests()[1].text().contains("The user answered: On a read"));

    let mut terminal = Pty::spawn(&bench.command(&["finalize"]), 120, 200);
    terminal.awaits("2. Now").send("2\r").awaits("1. Leave the changes").send("1\r");
    terminal.awaits("is completed: 3 phases, nothing committed");
}

#[test]
fn update_resolves_only_the_annotations_that_were_worked_in() {
    let bench = Bench::new(obliging_planner).ready(PHASES);
    annotate(&bench, "it ticks", "How often?");
    annotate(&bench, "it names the setting", "Which one?");
    bench.edit("it names the setting", "it is clear");
    assert!(bench.plan(&["show"]).contains("Stale annotation: Which one?"));
    assert!(bench.fails(2, &["go", "--no-commit"]).contains("this annotation is pending"));
    assert_eq!(bench.repo.revdeck_ok(&["comments", "list", "--json"]).trim(), "[]");

    assert!(bench.plan(&["update"]).contains("left 1 annotation pending"));

    let told = bench.model.requests()[0].text();
    assert!(told.contains("How often?") && told.contains("has since changed"));
    let info = bench.info();
    assert_eq!(
        (&info["status"], info["annotations"].as_array().unwrap().len()),
        (&json!("draft"), 1)
    );
    assert!(bench.text().contains("it ticks each second") && bench.text().contains("it is clear"));
}

#[test]
fn a_plan_does_not_inherit_the_annotations_of_a_deleted_one() {
    let bench = Bench::new(obliging_planner);
    let path = bench.repo.revdeck_ok(&["plan", "init", "expiry"]);
    bench.plan(&["annotate", "-m", "Too long"]);
    assert_eq!(bench.info()["annotations"].as_array().unwrap().len(), 1);
    std::fs::remove_dir_all(std::path::Path::new(path.trim()).parent().unwrap()).unwrap();

    bench.plan(&["init", "expiry"]);

    assert_eq!(bench.info()["annotations"], json!([]));
}

#[test]
fn finalize_uses_a_model_only_for_pending_annotations() {
    let bench = Bench::new(obliging_planner).ready(PHASES);
    assert!(bench.plan(&["update"]).contains("Nothing to work in"));
    assert!(bench.model.requests().is_empty());
    annotate(&bench, "it ticks", "How often?");
    bench.plan(&["annotate", "-m", "Too long"]);

    assert!(bench.fails(2, &["finalize"]).contains("this annotation is pending"));
    bench.plan(&["finalize"]);

    assert_eq!((bench.model.requests().len(), &bench.info()["status"]), (2, &json!("ready")));
}

#[test]
fn an_edit_made_while_the_planner_thinks_is_merged_or_else_wins() {
    for (old, is_merged) in [("Stale entries are served.", true), ("it ticks", false)] {
        let bench = Bench::new(|request| {
            let markdown = shown(request).replace("it ticks", "it ticks each second");
            Answer::new().hold().call("submit_plan", json!({ "markdown": markdown })).finish()
        });
        let bench = bench.ready(PHASES);
        let update = bench.spawn(&["update", "say how often"]);
        bench.model.wait_for_holds(1);
        bench.edit(old, "my own words");
        bench.model.release();

        let said = update.exits(if is_merged { 0 } else { 2 });

        assert!(bench.text().contains("my own words"));
        assert_eq!(bench.text().contains("each second"), is_merged);
        let aside = fs::read_to_string(bench.path().with_file_name("PLAN.planner.md"));
        assert_eq!(aside.is_ok_and(|it| it.contains("each second")), !is_merged, "{said}");
    }
}

#[test]
fn the_planner_cannot_alter_finished_work_and_never_sees_a_secret() {
    let secret = format!("ghp_{}", "aB3dE5fG7h".repeat(4).split_at(36).0);
    let bench = Bench::new(|request| match is_first_turn(request) {
        true => submit(&shown(request).replace("add the field", "add two fields")),
        false => submit(&shown(request).replace("add a clock", "add two clocks")),
    });
    let bench = bench
        .ready(&PHASES.replacen("[ ]", "[x]", 1).replace("it ticks", &format!("takes {secret}")));

    bench.plan(&["update", "double it", "--branch", "next"]);

    let last = bench.model.requests().pop().unwrap();
    assert!(
        last.tool_results()[0].contains("\"Write entry\" is done")
            && !last.text().contains(&secret)
    );
    let text = bench.text();
    assert!(
        ["[x] **Write entry**", "add the field", "two clocks", &secret, "** next\n"]
            .iter()
            .all(|it| text.contains(it))
    );
}

#[cfg(unix)]
#[test]
fn finalize_can_hand_the_plan_to_the_background() {
    let bench = Bench::new(worker).drafted(PHASES);
    let mut terminal = crate::support::pty::Pty::spawn(&bench.command(&["finalize"]), 120, 40);
    terminal.awaits("3. In the background").send("3\r").awaits("1. Leave the changes").send("1\r");
    terminal.awaits("(plan finalize expiry) succeeded");

    assert!(bench.repo.revdeck_ok(&["runs", "wait", "2"]).contains("is completed"));
}
