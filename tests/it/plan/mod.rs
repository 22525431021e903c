//! Plans: their text, the planner, `go`, and the cockpit's view of them.

pub mod bench;
mod cockpit;

#[cfg(unix)]
pub mod committing;
mod format;
mod going;
mod planning;
mod requests;
#[cfg(unix)]
pub mod resuming;
mod shelf;
