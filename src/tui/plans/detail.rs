//! What the plan view says about the row under the cursor.

use ratatui::text::{Line, Span};

use super::{Row, draw::check_state};
use crate::{
    model::plan::{CheckStatus, PhaseInfo, PlanInfo, PlanStatus, StepStatus},
    report::{counted, plans},
    tui::{
        card::paragraph,
        custom::{Hue, Theme},
        runs::mark,
        text::markdown,
    },
};

const NO_PLAN: &str = "A plan breaks a change into phases that you approve before agents carry \
                       them out.\n\n/plan new NAME PROMPT  has the planner write one\n\
                       /plan init NAME  starts an empty one";

type Block = (String, Hue);

pub(super) fn lines(
    plan: Option<&PlanInfo>,
    row: Row,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut steps = Vec::new();
    let blocks = match (plan, row) {
        (None, _) => vec![(NO_PLAN.to_owned(), Hue::Muted)],
        (Some(plan), Row::Plan) => about_plan(plan),
        (Some(plan), Row::Phase(at)) => about_phase(&plan.phases[at]),
        (Some(plan), Row::Task(at, task)) => {
            let task = &plan.phases[at].tasks[task];
            steps = markdown::render(&unindented(&task.text), width, theme);
            let hue = if task.status == StepStatus::Blocked { Hue::High } else { Hue::Added };
            vec![(task.note.clone(), hue)]
        }
        (Some(plan), Row::Gates(at)) => about_gates(&plan.phases[at]),
        (Some(plan), Row::Commit(at)) => about_commit(&plan.phases[at]),
    };
    let said = blocks.into_iter().filter(|(text, _)| !text.is_empty());
    said.flat_map(|(text, hue)| paragraph(Span::styled(text, theme.ink(hue)), width))
        .chain(steps)
        .collect()
}

fn about_plan(plan: &PlanInfo) -> Vec<Block> {
    let hue =
        if plan.status == PlanStatus::Draft && !plan.is_broken() { Hue::Medium } else { Hue::High };
    let mut blocks = Vec::from_iter(plans::remarks(plan).into_iter().map(|remark| (remark, hue)));
    let commits = match plan.commits {
        Some(true) => " · commits each phase",
        Some(false) => " · commits nothing",
        None => "",
    };
    let (progress, PlanInfo { branch, revision, .. }) = (plans::progress(plan), plan);
    blocks.push((format!("{progress} · {branch} · revision {revision}{commits}"), Hue::Text));
    blocks.extend(plan.log.iter().rev().map(|entry| (plans::log_line(entry), Hue::Muted)));
    blocks
}

fn about_phase(phase: &PhaseInfo) -> Vec<Block> {
    let files = (!phase.files.is_empty()).then(|| {
        format!("Changed {}: {}", counted(phase.files.len(), "file"), phase.files.join(", "))
    });
    vec![
        (phase.blocker.clone().unwrap_or_default(), Hue::High),
        (phase.objective.clone(), Hue::Text),
        (files.unwrap_or_default(), Hue::Muted),
    ]
}

/// Failures first, since a small pane shows little.
fn about_gates(phase: &PhaseInfo) -> Vec<Block> {
    let mut gates = Vec::from_iter(&phase.gates);
    gates.sort_by_key(|gate| gate.status != CheckStatus::Fail);
    let about = gates.into_iter().flat_map(|gate| {
        let hue = mark(check_state(gate.status)).1;
        let headline = format!("{} {}", gate.name, plans::check_word(gate.status));
        match gate.status {
            CheckStatus::Pass => vec![(format!("{headline}: {}", gate.detail), hue)],
            _ => vec![(headline, hue), (gate.detail.clone(), Hue::Text)],
        }
    });
    about.collect()
}

fn about_commit(phase: &PhaseInfo) -> Vec<Block> {
    let watch = phase.ci.iter().map(|it| (it.detail.clone(), mark(check_state(it.status)).1));
    watch.chain(phase.commit.iter().map(|id| (format!("Commit {id}"), Hue::Muted))).collect()
}

/// Four spaces would make a task's fields a block of code.
fn unindented(text: &str) -> String {
    let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
    Vec::from_iter(text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line))).join("\n")
}
