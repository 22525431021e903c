//! Turns outside text into cells: safe to show, measured, cut and wrapped.

pub mod code;
pub mod markdown;
mod prose;

pub use prose::{ago, clip, clip_start, put, spread, wrap};
