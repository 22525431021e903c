//! The review pipeline: from a diff to anchored, distinct, verified findings.

pub mod checks;
pub mod eval;
pub mod import;
pub mod intake;
pub mod placing;

mod cache;
mod coverage;
mod earlier;
mod grounds;
mod job;
mod ledger;
mod outside;
mod part;
mod patterns;
mod pipeline;
mod plan;
mod profile;
mod recheck;
mod reviewer;
mod route;
mod rule;
mod shard;
mod team;
mod unit;
mod verifier;

pub use earlier::{Earlier, IsReviewed, PieceId, Standing, Trace};
pub use grounds::Grounds;
pub use job::{Cache, Ending, Job, ReviewError, Update};
pub use ledger::{Stage, rank};
pub use outside::{Taken, skipped_files, take_finding};
pub(crate) use part::{Masked, fenced};
pub use pipeline::{CHECKS_ONLY, resume, run};
pub use reviewer::finding_tool;
pub use rule::rule_patch;
pub use shard::OTHER_SHARD;
pub use team::{configured_reviewers, rehearse, reviewers};
