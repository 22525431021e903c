//! What a coding agent can do to a plan through the engine.

use revdeck::model::{
    Request,
    plan::{PlanRequest, StepStatus},
};
use serde_json::json;

use super::bench::{Bench, PHASES, worker};
use crate::engine::driver::Driver;

fn write(bench: &Bench, old: &str, new: &str, applied: &[&str]) -> Request {
    Request::Plan(PlanRequest::Write {
        plan: String::new(),
        markdown: bench.text().replace(old, new),
        revision: bench.info()["revision"].as_u64().unwrap() as u32,
        applied: applied.iter().map(|id| (*id).to_owned()).collect(),
    })
}

fn set(task: &str, status: StepStatus) -> Request {
    let (plan, task, note) = (String::new(), task.to_owned(), "By hand".to_owned());
    Request::Plan(PlanRequest::SetTask { plan, task, status, note })
}

#[test]
fn a_write_needs_the_current_revision_and_a_valid_text() {
    let bench = Bench::new(worker).ready(PHASES);
    let mut engine = Driver::start(bench.repo.env());
    let late = write(&bench, "it ticks", "it tocks", &[]);
    bench.edit("add a clock", "add my clock");
    assert!(engine.refused(late).contains("read it again"));
    assert!(engine.refused(write(&bench, ": Write entry", ": what", &[])).starts_with("PLAN.md:"));
    assert!(
        engine.refused(write(&bench, "it ticks", "x", &["abc"])).contains("no pending annotation")
    );
    bench.plan(&["annotate", "-m", "Tock"]);
    let annotation = bench.info()["annotations"][0]["id"].clone();

    engine.ok(write(&bench, "it ticks", "it tocks", &[annotation.as_str().unwrap()]));

    let info = bench.info();
    assert_eq!(json!([info["status"], info["annotations"]]), json!(["draft", []]));
    assert!(bench.text().contains("add my clock") && bench.text().contains("it tocks"));
}

#[test]
fn a_task_that_is_done_elsewhere_is_ticked_logged_and_not_done_again() {
    let phases =
        PHASES.replace("add a clock\n  - Dependencies: none", "x\n  - Dependencies: Write entry");
    let bench = Bench::new(worker).ready(&phases);
    let mut engine = Driver::start(bench.repo.env());
    assert!(engine.refused(set("write-clock", StepStatus::InProgress)).contains("waits for"));
    assert!(engine.refused(set("nothing", StepStatus::Completed)).contains("no task"));

    engine.ok(set("store-the-deadline/write-entry", StepStatus::Completed));
    engine.ok(Request::Plan(PlanRequest::Log { plan: "expiry".into(), message: "Halfway".into() }));

    assert!(engine.refused(set("write-entry", StepStatus::Pending)).contains("final"));
    assert!(bench.text().contains("[x] **Write entry"));
    let shown = bench.plan(&["show"]);
    assert!(shown.contains("Write entry: completed. By hand") && shown.contains("Halfway"));
    bench.plan(&["go", "--no-commit"]);
    assert_eq!(bench.tasks_asked(), ["Write clock", "Write evict", "Write manual"]);
}
