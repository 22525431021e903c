//! Markers left behind by a merge.

use bstr::ByteSlice;

use super::{Check, Fault, added_lines, paths};
use crate::model::{Category, FileChange, Lines, Severity, Status, TextDiff};

pub const CHECK: Check = Check {
    name: "conflict-markers",
    category: Category::Quality,
    solution: "Finish the merge: keep the lines that you want and delete the markers.",
    run,
};

fn run(file: &FileChange, diff: &TextDiff) -> Vec<Fault> {
    let may_show_markers = file.status != Status::Conflicted && paths::is_document(&file.path);
    let (mut conflicts, mut open) = (Vec::<Lines>::new(), false);
    let (mut in_fence, mut fences_read) = (false, 0);
    for (index, line) in added_lines(diff) {
        let opens = match line.trim_start_with(|c| c == '\u{feff}').split_at_checked(7) {
            Some((b"<<<<<<<", [] | [b' ', ..])) => true,
            // Seven alone are as often a deep quotation or a ruler.
            Some((b">>>>>>>", [b' ', ..])) => false,
            _ => continue,
        };
        if may_show_markers {
            let fences = (fences_read..index).filter(|i| diff.new.line(*i).starts_with(b"```"));
            (in_fence, fences_read) = (in_fence ^ (fences.count() % 2 == 1), index);
        }
        match conflicts.last_mut() {
            _ if in_fence => {}
            Some(conflict) if open && !opens => conflict.end = index + 1,
            _ => conflicts.push(Lines::single(index + 1)),
        }
        open = opens && !in_fence;
    }
    let fault = |lines: Lines| Fault {
        lines,
        severity: Severity::High,
        title: "Unresolved merge conflict marker".to_owned(),
        problem: "A merge left conflict markers in the file.".to_owned(),
        evidence: diff.new.line(lines.end - 1).to_str_lossy().into_owned(),
    };
    conflicts.into_iter().map(fault).collect()
}
