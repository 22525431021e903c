//! The review pipeline: from a diff to anchored, distinct, verified findings.

pub mod checks;
pub mod import;
pub mod intake;

mod job;
mod pipeline;
mod rule;

pub use job::{Cache, Ending, Job, ReviewError, Update};
pub use pipeline::run;
pub use rule::rule_patch;
