//! Workflows and their runs, as text and as JSON.

use std::{borrow::Cow, sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::json::{Counters, pretty};
use crate::model::{NodeRun, RunState, Usage, WorkflowInfo, WorkflowRun, visible_line};

pub fn workflows(workflows: &[WorkflowInfo]) -> String {
    let row = |it: &WorkflowInfo| {
        let about =
            it.problem.as_ref().map_or(it.description.clone(), |why| format!("cannot run: {why}"));
        [it.name.clone(), it.source.to_owned(), about.lines().next().unwrap_or_default().to_owned()]
    };
    table(workflows.iter().map(row).collect())
}

pub fn list(runs: &[Arc<WorkflowRun>], now: Timestamp) -> String {
    let row = |run: &Arc<WorkflowRun>| {
        let running = run.nodes.iter().find(|node| node.state == RunState::Running);
        let news =
            running.map(|node| format!("{}: {}", node.id, node.activity)).or(run.error.clone());
        let age = now.duration_since(run.started).unsigned_abs();
        [
            run.id.to_string(),
            run.name.clone(),
            run.shown_state().name().to_owned(),
            format!("{} ago", rough(age)),
            run_cost(run, now),
            news.unwrap_or_default().trim_end_matches([':', ' ']).to_owned(),
        ]
    };
    table(runs.iter().map(row).collect())
}

pub fn list_json(runs: &[Arc<WorkflowRun>]) -> String {
    let entry = |run: &Arc<WorkflowRun>| {
        json!({
            "id": run.id,
            "workflow": run.name,
            "status": run.shown_state(),
        "rerunOf": run.rerun_of,
            "background": run.is_detached,
            "startedAt": run.started,
            "endedAt": run.ended,
            "usage": Counters::from(run.usage()),
            "error": run.error,
        })
    };
    pretty(&Value::from_iter(runs.iter().map(entry)))
}

/// `Run 7 (local-review) succeeded: 4.2 s · 41k tokens · $0.09`
pub fn summary(run: &WorkflowRun, now: Timestamp) -> String {
    let (name, cost) = (visible_line(&run.name), run_cost(run, now));
    let colon = if cost.is_empty() { "" } else { ": " };
    format!("Run {} ({name}) {}{colon}{cost}", run.id, run.shown_state().name())
}

/// Every node, then the result.
pub fn show(run: &WorkflowRun, with_logs: bool, now: Timestamp) -> String {
    let row = |node: &Arc<NodeRun>| {
        [
            node.id.clone(),
            node.does.clone(),
            state(node).to_owned(),
            cost(node.elapsed(now).filter(|_| node.state != RunState::Interrupted), node.usage),
            node.activity.clone(),
        ]
    };
    let mut parts = vec![summary(run, now), table(run.nodes.iter().map(row).collect())];
    let logged = run.nodes.iter().filter(|node| with_logs && !node.log.trim().is_empty());
    parts.extend(logged.map(|node| format!("--- {}\n{}", visible_line(&node.id), node.log)));
    parts.push(if with_logs { String::new() } else { run.output.clone() });
    let parts = parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("\n\n") + "\n"
}

/// A line for a node that has started or ended.
pub fn node(node: &NodeRun, now: Timestamp) -> String {
    let head = format!("{}: {}", visible_line(&node.id), state(node));
    let cost = Some(cost(node.elapsed(now), node.usage)).filter(|cost| !cost.is_empty());
    match (node.state.has_ended(), cost) {
        (false, _) if node.does == node.id => head,
        (false, _) => format!("{head} {}", visible_line(node.does.trim_start_matches("run "))),
        (true, Some(cost)) => format!("{head} ({cost})  {}", node.activity),
        (true, None) => format!("{head}  {}", node.activity),
    }
    .trim_end()
    .to_owned()
}

fn state(node: &NodeRun) -> &'static str {
    if node.is_reused { "kept" } else { node.shown_state().name() }
}

/// When an interrupted run died is not known.
fn run_cost(run: &WorkflowRun, now: Timestamp) -> String {
    cost((run.state != RunState::Interrupted).then(|| run.elapsed(now)), run.usage())
}

fn cost(time: Option<Duration>, usage: Usage) -> String {
    let time = time.map(|time| match time.as_secs() {
        ..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    });
    Vec::from_iter(time.into_iter().chain((usage.tokens() > 0).then(|| usage.brief()))).join(" · ")
}

fn rough(age: Duration) -> String {
    match age.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..86_400 => format!("{} h", seconds / 3600),
        seconds => format!("{} d", seconds / 86_400),
    }
}

pub(super) fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let rows = Vec::from_iter(rows.iter().map(|row| row.each_ref().map(|cell| visible_line(cell))));
    // Formatting panics at a width that a very long name could reach.
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count().min(60)).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[Cow<str>; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        Vec::from_iter(cells).join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
