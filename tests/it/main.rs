//! The one integration-test binary.

mod support;

mod agent;
mod cli;
mod config;
mod engine;
mod fixes;
mod git;
mod intake;
mod llm;
mod model;
mod review;
mod store;
mod tui;
mod workflow;
mod worktree;
