//! The reviewer of a pipeline, on each forge, with an empty home for every run.

mod failures;
pub mod fixture;
mod hostile;
mod life;
mod memory;
mod reports;
mod switching;
mod verbosity;
