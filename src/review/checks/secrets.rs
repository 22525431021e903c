//! Credentials that a change commits. No finding repeats the value.

use std::{collections::HashSet, ops::Range};

use bstr::ByteSlice;

use super::{Check, Fault, LONG_LINE, paths};
use crate::model::{
    CONTEXT_LINES, Category, FileChange, Lines, Severity, Text, TextDiff,
    secrets::{self, Confidence, Secret},
};

pub const CHECK: Check = Check {
    name: "secrets",
    category: Category::Security,
    solution: "Read it from the environment or a secret store. If it was ever pushed, revoke it: \
        removing it leaves it in the history.",
    run,
};

fn run(file: &FileChange, diff: &TextDiff) -> Vec<Fault> {
    let made_up_values =
        paths::is_specimen(&file.path) || paths::is_document(&file.path) || file.bulk.is_some();
    let needed = if made_up_values { Confidence::Certain } else { Confidence::Likely };
    // The context brings in the header of a key whose body was replaced.
    let hunks = diff.hunks(CONTEXT_LINES);
    let mut found: Vec<_> =
        hunks.iter().flat_map(|hunk| secrets_in(&diff.new, hunk.new.clone())).collect();
    let illustrates = |line: u32| {
        let code = diff.new.line(line - 1);
        code.len() < LONG_LINE && (code.contains_str("assert") || code.contains_str("example."))
    };
    found.retain(|(line, secret, _)| {
        secret.confidence == Confidence::Certain
            || (secret.confidence >= needed && !illustrates(*line))
    });
    if found.is_empty() {
        return Vec::new();
    }
    let before = secrets_in(&diff.old, 0..diff.old.line_count());
    let before: HashSet<String> = before.into_iter().map(|(_, _, value)| value).collect();
    let mut faults: Vec<Fault> = Vec::new();
    for (line, secret, value) in found.into_iter().filter(|(_, _, value)| !before.contains(value)) {
        let title = format!("Committed {}", secret.kind);
        let is_block = secret.kind == secrets::PRIVATE_KEY;
        match faults.last_mut() {
            Some(last) if last.lines.end == line => {}
            Some(last) if is_block && last.title == title && line - last.lines.end <= 2 => last.lines.end = line,
            _ => faults.push(Fault {
                lines: Lines::single(line),
                severity: match secret.confidence {
                    Confidence::Certain if is_block && paths::is_specimen(&file.path) => Severity::Medium,
                    Confidence::Certain => Severity::Critical,
                    _ => Severity::High,
                },
                title,
                problem: format!(
                    "The change adds what looks like a real {}. Anyone who can read the repository can use this hardcoded secret.",
                    secret.kind
                ),
                evidence: value,
            }),
        }
    }
    faults
}

/// Each secret in `lines`, with its line number and value.
fn secrets_in(text: &Text, lines: Range<u32>) -> Vec<(u32, Secret, String)> {
    let block = text.slice(lines.clone()).to_str_lossy();
    let mut known = lines.filter(|index| text.is_known(*index));
    let (mut line, mut counted) = (known.next(), 0);
    let secrets = secrets::find(&block).into_iter().filter_map(|secret| {
        for _ in block[counted..secret.range.start].matches('\n') {
            line = known.next();
        }
        counted = secret.range.start;
        let value = block[secret.range.clone()].to_owned();
        Some((line? + 1, secret, value))
    });
    secrets.collect()
}
