//! Plans: their text, the planner, `go`, and the cockpit's view of them.

mod bench;
mod cockpit;

#[cfg(unix)]
mod committing;
mod format;
mod going;
mod planning;
mod requests;
#[cfg(unix)]
mod resuming;
mod shelf;
