//! revdeck: a terminal cockpit for code review, and the engine behind it.
//!
//! The modules are listed from the top layer down; each imports only from those after it.

pub mod cli;

pub mod mcp;
pub mod tui;

pub mod command;

pub mod engine;

pub mod plan;
pub mod stats;
pub mod talk;

pub mod workflow;

pub mod publish;

pub mod pull;

pub mod report;
pub mod review;

pub mod agent;

pub mod forge;

pub mod git;
pub mod llm;
pub mod store;

pub mod net;

pub mod process;
pub mod worktree;

pub mod config;

pub mod model;
