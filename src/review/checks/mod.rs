//! Built-in checks: faults in what a change adds that need no model to see.

mod bidi;
mod conflicts;
mod curing;
mod paths;
mod secrets;
mod syntax;

pub use curing::{close_cured, still_hold};
pub(super) use paths::is_document;

use crate::model::{
    Category, FileChange, FileDiff, Finding, Lines, Mode, Origin, RepoPath, Severity, Side,
    TextDiff,
};

/// A file with more faults of one kind has a single cause, and the first few show it.
const MOST_FAULTS: usize = 20;
/// In bytes. A longer line was not written by hand.
const LONG_LINE: usize = 1000;

/// What a check found, on the new side.
struct Fault {
    lines: Lines,
    severity: Severity,
    title: String,
    problem: String,
    /// The very text that is at fault, which shows it to be the same after its lines are edited.
    evidence: String,
}

struct Check {
    name: &'static str,
    category: Category,
    solution: &'static str,
    run: fn(&FileChange, &TextDiff) -> Vec<Fault>,
}

const CHECKS: [Check; 4] = [secrets::CHECK, conflicts::CHECK, bidi::CHECK, syntax::CHECK];

/// Whether a built-in check is called `name`.
pub fn is_named(name: &str) -> bool {
    CHECKS.iter().any(|check| check.name == name)
}

pub fn run(file: &FileChange, diff: &FileDiff) -> Vec<Finding> {
    let is_link = file.new.as_ref().is_some_and(|entry| entry.mode == Mode::Symlink);
    let Some(diff) = diff.text().filter(|_| !is_link) else { return Vec::new() };
    let mut findings = Vec::new();
    for check in CHECKS {
        let mut faults = (check.run)(file, diff);
        if faults.len() > MOST_FAULTS {
            faults.sort_by_key(|fault| std::cmp::Reverse(fault.severity));
            let more = faults.drain(MOST_FAULTS..).count();
            faults[MOST_FAULTS - 1].problem += &format!(" This file has {more} more like it.");
        }
        findings.extend(faults.into_iter().map(|fault| check.finding(&file.path, fault)));
    }
    findings
}

impl Check {
    fn finding(&self, path: &RepoPath, fault: Fault) -> Finding {
        Finding {
            origin: Origin::Check { name: self.name.to_owned() },
            path: path.clone(),
            side: Side::New,
            line: Some(fault.lines.end),
            start_line: Some(fault.lines.start).filter(|start| *start < fault.lines.end),
            quote: None,
            severity: fault.severity,
            category: self.category,
            title: fault.title,
            problem: fault.problem,
            solution: self.solution.to_owned(),
            suggestion: None,
        }
    }
}

/// The index and bytes of each line that the change adds.
fn added_lines(diff: &TextDiff) -> impl Iterator<Item = (u32, &[u8])> {
    let indexes = diff.changes.iter().flat_map(|change| change.new.clone());
    indexes.map(|index| (index, diff.new.line(index)))
}
