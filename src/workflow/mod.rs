//! Workflows: graphs of agents and actions, and the fixes, gates and writers that they use.
//!
//! A file on the [`Shelf`] is checked into a definition. With its inputs that becomes a [`Plan`],
//! which [`execute`] runs. The [`Ledger`] holds the state of the run, and the [`Site`] is all that
//! it needs from the engine.

pub mod fix;
pub mod gates;
pub mod lifecycle;
pub mod writers;

mod definition;
mod envelope;
mod inputs;
mod job;
mod ledger;
mod nodes;
mod plan;
mod rerun;
mod schedule;
mod shelf;
mod site;

pub use definition::{Action, Condition, Template, WorkflowError};
pub use envelope::envelope;
pub use job::{Job, JobStep, Pace};
pub use ledger::{Ledger, NodeResult};
pub use nodes::{Product, Seat};
pub use plan::Plan;
pub use rerun::{Earlier, tree_state};
pub use schedule::execute;
pub use shelf::Shelf;
pub use site::{Setting, Site};
