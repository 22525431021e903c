//! An input is a `PLAN.md`.

use revdeck::{
    model::plan::StepStatus,
    plan::{Document, Header},
};

pub const SEEDS: &[&str] = &[
    "# Cache\n\n- **Plan ID:** `cache`\n- **Branch:** a\n- **Status:** draft\n\n## Design\n\nWhy.\n\n\
     ## Implementation\n\n### Phase 1: Keep\n\n**Objective:** Keep it\n**Commit:** `feat(a): b`\n\n\
     - [ ] **Add** <!-- a -->\n  - ID: add\n  - File scopes: `src/*.{rs,c}`, a\\_b (new)\n  \
     - Acceptance criteria: it works\n- [x] **Use**\n  - Dependencies: add; none\n  \
     ```\n  - [ ] code\n  ```\n\n### Phase 2\nDepends on: 1\n1. \\[-\\] ~~Drop~~\n",
    "Title\n===\nPhases\n---\n#### Phase: a ##\n* [✓] b\n<!--\n-->\n+ [ ] c\n\tAcceptance: d\n",
];

const MARKS: [StepStatus; 3] = [StepStatus::Pending, StepStatus::Completed, StepStatus::Skipped];

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input).replace('\r', "\n");
    let plan = Document::new(text.clone());
    assert!(plan.problems.iter().all(|it| it.line as usize <= text.lines().count().max(1)));
    assert_eq!(plan.showing(&[], |_, task| task.mark), text);
    for scope in plan.phases.iter().flat_map(|phase| &phase.tasks).flat_map(|task| &task.scopes) {
        scope.holds(&"src/a.rs".into());
    }
    if plan.is_broken() {
        return;
    }

    // Showing the state must show it, and change nothing that the plan says.
    let mark = MARKS[input.len() % MARKS.len()];
    let values = [(Header::Id, "id"), (Header::Status, "ready"), (Header::Revision, "2")];
    let shown = Document::new(plan.showing(&values, |_, _| mark));
    assert!(!shown.is_broken(), "{:?}", shown.text);
    assert_eq!(meaning(&shown), meaning(&plan), "{:?}", shown.text);
    let mut tasks = shown.phases.iter().flat_map(|phase| &phase.tasks);
    assert!(tasks.all(|task| task.mark == mark), "{:?}", shown.text);
    assert_eq!(shown.showing(&values, |_, _| mark), shown.text);
}

fn meaning(plan: &Document) -> Vec<String> {
    let phases = plan.phases.iter().map(|phase| {
        let tasks = Vec::from_iter(phase.tasks.iter().map(|task| (&task.id, &task.dependencies)));
        format!("{} {} {tasks:?}", phase.id, plan.digest(phase.lines.clone()))
    });
    phases.chain([plan.title.clone(), plan.branch.clone(), plan.digest(0..usize::MAX)]).collect()
}
