//! The continuous diff: every file of the change as one list of rows.

mod document;
mod draw;
mod draw_code;
mod file;
mod finder;
mod geometry;
mod jobs;
mod navigation;
mod pane;
mod rows;
mod selection;

pub use document::{Document, Look};
pub use file::Note;

pub use pane::DiffPane;
