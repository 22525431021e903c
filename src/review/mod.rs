//! The review pipeline: from a diff to anchored, distinct, verified findings.

pub mod checks;
pub mod import;
pub mod intake;
