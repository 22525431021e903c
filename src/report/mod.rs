//! Threads and reviews as text, Markdown and JSON.

use crate::model::Placed;

/// Markdown with the quoted code, for a coding agent.
pub fn export(threads: &[Placed]) -> String {
    threads.iter().map(|placed| placed.thread.editable_text()).collect::<Vec<_>>().join("\n\n")
}
