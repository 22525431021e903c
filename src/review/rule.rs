//! Turns a dismissal into a line of the project's instructions.

use std::path::Path;

use super::ReviewError;
use crate::{
    config::Config,
    model::{FileEdit, Patch, RepoPath, Thread, secrets::Masker, visible_line},
    worktree,
};

const HEADING: &str = "## Findings that this project does not want";

/// Adds the rule to the context file that every reviewer reads.
pub fn rule_patch(root: &Path, config: &Config, thread: &Thread) -> Result<Patch, ReviewError> {
    let path = RepoPath::new(config.project_file("context.md"));
    let before = worktree::read(root, &path)?;
    let text = std::str::from_utf8(before.as_deref().unwrap_or_default())
        .map_err(|_| ReviewError::Refused(format!("{path} is not UTF-8 text; save it as UTF-8")))?;
    let rule = Masker::new(config.secret_values()).mask(&rule(thread)).into_owned();
    if text.lines().any(|line| line.trim() == rule) {
        return Err(ReviewError::Refused(format!("{path} already has this rule")));
    }
    let after = Some(with_rule(text, &rule).into_bytes());
    Ok(Patch {
        title: format!("rule in {path}"),
        edits: vec![FileEdit { path, before, after, mode: None }],
        fixes: Vec::new(),
    })
}

fn rule(thread: &Thread) -> String {
    let reason = thread.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
    let rule = format!(
        "- Do not report findings like \"{}\" (dismissed in {}){}",
        thread.headline(),
        thread.anchor.path,
        reason.map_or_else(|| ".".to_owned(), |reason| format!(": {reason}")),
    );
    visible_line(&rule.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// Puts `rule` last under [`HEADING`], in the file's own line ends.
fn with_rule(text: &str, rule: &str) -> String {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let heading = lines.iter().position(|line| line.trim_end().ends_with(HEADING));
    let section_end = heading
        .and_then(|at| (at + 1..lines.len()).find(|next| lines[*next].starts_with('#')))
        .unwrap_or(lines.len());
    let last = lines[..section_end].iter().rposition(|line| !line.trim().is_empty());
    let (above, below) = lines.split_at(last.map_or(0, |last| last + 1));
    let mut out = above.concat();
    if !out.is_empty() && !out.ends_with('\n') {
        out += end;
    }
    if heading.is_none() {
        let gap = if out.is_empty() { "" } else { end };
        out += &format!("{gap}{HEADING}{end}{end}");
    }
    out + rule + end + &below.concat()
}
