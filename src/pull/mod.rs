//! A pull request on this machine: its commits, its configuration and its threads.

pub mod marker;
