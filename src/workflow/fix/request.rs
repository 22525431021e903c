//! What the fixing agent is told, and which threads it is not asked about.

use std::path::Path;

use serde_json::json;

use super::{Order, Report, Verdict};
use crate::{
    agent::Workspace,
    model::{Lines, Origin, Side, Text, Thread, secrets::is_key_file, visible},
    review::fenced,
    workflow::{
        gates::{Outcome, Status},
        writers::{Hired, change, diff_of},
    },
    worktree,
};

/// Lines shown on each side of a thread's own, which often saves the agent a turn.
const SURROUNDINGS: u32 = 20;
const MAX_LINE_BYTES: usize = 500;

/// Why `thread` cannot be fixed: above all, because its code has drifted since the review. Once
/// a fix `is_attempted`, that is to be expected.
pub fn obstacle(root: &Path, thread: &Thread, is_attempted: bool) -> Option<String> {
    let path = &thread.anchor.path;
    if !has_file(thread) {
        return None;
    } else if is_key_file(path) {
        return Some(format!("{path} is a key file, which no agent may read; edit it by hand"));
    } else if let Err(error) = worktree::read(root, path) {
        return Some(error.to_string());
    }
    let quotes_code = thread.anchor.span.as_ref().is_some_and(|span| span.side == Side::New);
    (quotes_code && !is_attempted && lines_now(root, thread).is_none())
        .then(|| "its code has changed since the review; review again".to_owned())
}

/// False for what is said of the change as a whole.
pub fn has_file(thread: &Thread) -> bool {
    !thread.anchor.path.as_bytes().is_empty()
}

pub fn for_fixer(agent: &Hired, order: &Order, targets: &[Thread], report: &Report) -> String {
    let (workspace, root) = (&*agent.workspace, agent.root());
    let mut room = agent.room();
    let mut sections = Vec::new();
    let is_fixed = |it: &&Thread| report.ending(it).is_some_and(|it| it.verdict == Verdict::Fixed);
    let open = Vec::from_iter(targets.iter().filter(|it| !is_fixed(it)).chain(&report.regressions));
    for (thread, number) in open.iter().zip(1..) {
        let lines = lines_now(root, thread);
        // The file is masked first, so that a secret which the finding quotes is known by then.
        let code = excerpt(workspace, thread, lines, room);
        room -= code.as_ref().map_or(0, String::len);
        let mut section = entry(workspace, thread, number, lines);
        if let Some(ending) = report.ending(thread).filter(|_| report.is_checked()) {
            section += &format!("Not accepted as fixed: {}\n", ending.reason);
        }
        sections.push(fenced("finding", &(section + &code.unwrap_or_default())));
    }
    if let Some(patch) = &report.all_attempts() {
        let diff = diff_of(patch);
        let change = change(&diff, &diff.files, &workspace.masker, agent.room() / 2);
        sections.push(format!("An earlier attempt is already in the files:\n\n{change}"));
    }
    sections.extend(failures(&report.gates));
    sections.extend(order.instructions.iter().map(|words| format!("The user adds: {words}")));
    format!("Fix these in the working tree.\n\n{}", sections.join("\n\n"))
}

/// A paragraph for each gate that fails.
pub fn failures(gates: &[Outcome]) -> impl Iterator<Item = String> {
    gates.iter().filter(|gate| gate.status == Status::Fail).map(|gate| {
        let output = fenced("output", &format!("{}\n", gate.detail));
        let since = match gate.failed_before {
            true => {
                ", as it did without it. That matters only where it shows one of these findings"
            }
            false => "",
        };
        format!("With the fix, the {} gate fails{since}:\n\n{output}", gate.name)
    })
}

/// One line of JSON.
pub fn entry(
    workspace: &Workspace,
    thread: &Thread,
    number: usize,
    lines: Option<Lines>,
) -> String {
    let mask = |text: &str| workspace.masker.mask(text).into_owned();
    let span = thread.anchor.span.as_ref();
    let replies = thread.replies.iter().map(|it| format!("{}: {}", it.origin.kind(), it.body));
    let mut entry = json!({
        "number": number,
        "from": if thread.origin == Origin::User { "the user" } else { "a reviewer" },
        "path": thread.anchor.path.to_text(),
        "lines": lines.map(|lines| lines.to_string()),
        "about_removed_code": span.is_some_and(|span| span.side == Side::Old).then_some(true),
        "severity": thread.severity,
        "title": mask(&thread.title),
        "problem": mask(&thread.body),
        "solution": mask(&thread.solution),
        "suggestion": thread.suggestion.as_deref().map(mask),
        "replies": mask(&Vec::from_iter(replies).join("\n")),
    });
    // Removed lines are in no file that the agent can read. A part of a secret that spans lines
    // would not be recognised here, but no such part has a space in it.
    if let Some(span) = span.filter(|span| span.side == Side::Old) {
        let quote = span.quote();
        let words = Vec::from_iter(quote.lines().filter(|line| line.trim().contains(' ')));
        entry["removed_code"] = mask(&words.join("\n")).into();
    }
    if let Some(fields) = entry.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != "");
    }
    format!("{entry}\n")
}

pub fn lines_now(root: &Path, thread: &Thread) -> Option<Lines> {
    let span = thread.anchor.span.as_ref().filter(|span| span.side == Side::New)?;
    span.locate(&Text::new(worktree::read(root, &thread.anchor.path).ok()??))
}

/// Empty if it takes more than `room` bytes.
fn excerpt(
    workspace: &Workspace,
    thread: &Thread,
    lines: Option<Lines>,
    room: usize,
) -> Option<String> {
    let lines = lines.or(thread.anchor.span.as_ref().map(|span| span.lines));
    let around = |text: &str| {
        let Some(Lines { start, end }) = lines else { return Default::default() };
        let first = start.saturating_sub(SURROUNDINGS + 1) as usize;
        let end = end.saturating_add(SURROUNDINGS) as usize;
        let mut code = format!("The file as it is now, of {} lines:\n", text.lines().count());
        let mut shown = first..end;
        for (number, line) in (1..).zip(text.lines()).take(end).skip(first) {
            if line.len() <= MAX_LINE_BYTES {
                code += &format!("{number}\t{}\n", visible(line));
            } else {
                code += &format!("{number}\t[A long line. Use read.]\n");
                shown.end = shown.end.min(number - 1);
            }
        }
        if code.len() <= room { (code, shown) } else { Default::default() }
    };
    workspace.show(&thread.anchor.path.to_text(), around).ok()
}
