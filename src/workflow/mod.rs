//! Workflows: graphs of agents and actions, and the fixes, gates and writers that they use.

pub mod fix;
pub mod gates;
pub mod writers;
