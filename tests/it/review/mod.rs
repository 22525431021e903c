//! The review pipeline, on real repositories and against a stand-in model.

mod cache;
mod caps;
mod findings;
pub mod fixture;
mod profiles;
mod rechecks;
mod rules;
mod secrets;
mod shards;
mod units;
mod verifier;
