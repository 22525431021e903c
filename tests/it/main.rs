//! The one integration-test binary.

mod support;

mod agent;
mod bot;
mod ci;
mod forge;
mod lifecycle;
mod plan;
mod publish;
mod pulls;
mod stand_ins;
mod stats;
mod talk;

mod cli;
mod config;
mod engine;
#[cfg(unix)]
mod faults;
mod fixes;
mod fuzzed;
mod git;
mod intake;
mod layers;
mod llm;
mod manual;
mod model;
mod review;
mod saved;
mod store;
mod tui;
mod workflow;
mod worktree;
