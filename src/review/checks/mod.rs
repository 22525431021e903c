//! Built-in checks: faults in what a change adds that need no model to see.

use crate::model::{FileChange, FileDiff, Finding};

pub fn run(_file: &FileChange, _diff: &FileDiff) -> Vec<Finding> {
    Vec::new()
}
