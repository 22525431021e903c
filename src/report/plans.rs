//! Plans as text.

use std::sync::Arc;

use jiff::tz::TimeZone;

use super::{counted, runs::table};
use crate::model::{
    plan::{CheckStatus, LogEntry, PhaseInfo, PlanInfo, PlanStatus, StepStatus},
    visible,
};

const LOG_LINES: usize = 8;

pub fn list(plans: &[Arc<PlanInfo>]) -> String {
    let row = |plan: &Arc<PlanInfo>| {
        [
            plan.id.clone(),
            status(plan).to_owned(),
            progress(plan),
            plan.branch.clone(),
            plan.title.clone(),
        ]
    };
    table(plans.iter().map(row).collect())
}

pub fn show(plan: &PlanInfo) -> String {
    let PlanInfo { id, title, branch, revision, .. } = plan;
    let mut lines = vec![
        title.clone(),
        format!("{id} on {branch}, revision {revision}: {}, {}", status(plan), progress(plan)),
        plan.path.display().to_string(),
    ];
    for (number, phase) in (1..).zip(&plan.phases) {
        lines.push(format!("\n{} Phase {number}: {}", sign(phase.status), phase.title));
        lines.extend(phase_lines(phase));
    }
    let remarks = remarks(plan);
    lines.extend((!remarks.is_empty()).then(String::new));
    lines.extend(remarks);
    lines.extend((!plan.log.is_empty()).then(String::new));
    lines.extend(plan.log[plan.log.len().saturating_sub(LOG_LINES)..].iter().map(log_line));
    visible(&(lines.join("\n") + "\n")).into_owned()
}

/// In a word or two.
pub fn status(plan: &PlanInfo) -> &'static str {
    match (plan.status, plan.running) {
        _ if plan.is_broken() => "broken",
        (PlanStatus::InProgress, true) => "in progress",
        (PlanStatus::InProgress, false) => "interrupted",
        (PlanStatus::Blocked, true) if !plan.questions.is_empty() => "asking",
        (PlanStatus::Draft, true) => "planning",
        (status, _) => status.name(),
    }
}

/// `2/5 tasks`
pub fn progress(plan: &PlanInfo) -> String {
    let tasks = || plan.phases.iter().flat_map(|phase| &phase.tasks);
    let done = tasks().filter(|task| task.status.is_done()).count();
    format!("{done}/{}", counted(tasks().count(), "task"))
}

/// All that stands between the plan and its end.
pub fn remarks(plan: &PlanInfo) -> Vec<String> {
    let mut remarks = Vec::from_iter(match plan.questions.first().filter(|_| plan.running) {
        Some(inquiry) => Some(format!("The planner asks: {}", inquiry.question)),
        None => plan.blocker.as_ref().map(|why| format!("Blocked: {why}")),
    });
    remarks.extend(plan.problems.iter().map(ToString::to_string));
    for annotation in &plan.annotations {
        let place = match annotation.line {
            Some(line) => format!("Annotation on line {line}"),
            None if annotation.stale => "Stale annotation".to_owned(),
            None => "Annotation".to_owned(),
        };
        remarks.push(format!("{place}: {}", annotation.text.lines().next().unwrap_or_default()));
    }
    remarks
}

pub fn log_line(entry: &LogEntry) -> String {
    let time = TimeZone::system().to_datetime(entry.timestamp);
    format!(
        "{}  {}",
        time.strftime("%m-%d %H:%M"),
        entry.message.lines().next().unwrap_or_default()
    )
}

pub fn check_word(status: CheckStatus) -> &'static str {
    match status {
        CheckStatus::Pending => "running",
        CheckStatus::Pass => "passed",
        CheckStatus::Fail => "failed",
        CheckStatus::Skip => "skipped",
    }
}

fn phase_lines(phase: &PhaseInfo) -> Vec<String> {
    let mut lines = Vec::new();
    for task in &phase.tasks {
        let why = task.note.lines().next().filter(|_| task.status == StepStatus::Blocked);
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        lines.push(format!("    {} {}{why}", sign(task.status), task.title));
    }
    let gates = phase.gates.iter().map(|gate| format!("{} {}", gate.name, check_word(gate.status)));
    let repairs = (phase.repairs > 0).then(|| counted(phase.repairs as usize, "repair"));
    let gates = Vec::from_iter(gates.chain(repairs)).join(", ");
    lines.extend((!gates.is_empty()).then(|| format!("    Gates: {gates}")));
    lines.extend(phase.commit.iter().map(|commit| format!("    Commit: {commit:.8}")));
    if let Some(watch) = &phase.ci {
        let line =
            format!("    CI on {:.8} {}: {}", watch.commit, check_word(watch.status), watch.detail);
        lines.push(line.trim_end_matches([':', ' ']).to_owned());
    }
    lines
}

fn sign(status: StepStatus) -> &'static str {
    match status {
        StepStatus::Pending => "[ ]",
        StepStatus::InProgress => "[>]",
        StepStatus::Blocked => "[!]",
        StepStatus::Completed => "[x]",
        StepStatus::Skipped => "[-]",
    }
}
