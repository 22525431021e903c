//! Changes, threads and reviews as text, Markdown and JSON.
//!
//! Threads pass through [`Entry`], which masks their secrets, before any format sees them.

pub mod changes;
pub mod code_quality;
mod entry;
mod fingerprint;
pub mod json;
pub mod markdown;
pub mod plans;
mod review;
pub mod runs;
pub mod sarif;
pub mod stats;
mod terminal;
pub mod text;

pub use entry::Entry;
pub use review::Review;
pub use terminal::Terminal;

use crate::model::{Placed, secrets::Masker};

/// Markdown with the quoted code, for a coding agent.
pub fn export(threads: &[Placed]) -> String {
    let masker = Masker::new([]);
    markdown::threads(&Vec::from_iter(threads.iter().map(|placed| Entry::new(placed, &masker))))
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
