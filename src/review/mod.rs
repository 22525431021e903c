//! The review pipeline: from a diff to anchored, distinct, verified findings.

pub mod checks;
pub mod eval;
pub mod import;
pub mod intake;

mod cache;
mod coverage;
mod job;
mod ledger;
mod part;
mod patterns;
mod pipeline;
mod plan;
mod profile;
mod reviewer;
mod route;
mod rule;
mod team;
mod unit;
mod verifier;

pub use job::{Cache, Ending, Job, ReviewError, Update};
pub(crate) use part::{Masked, fenced};
pub use pipeline::run;
pub use rule::rule_patch;
pub use team::{configured_reviewers, rehearse, reviewers};
