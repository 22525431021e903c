//! Agents that write: any agent as a step of a run, changelog entries and descriptions.

mod changelog;
mod context;
mod describe;
mod job;
mod material;
mod patch;

pub use changelog::{ChangelogOrder, changelog, confine_edits};
pub use context::{Context, Host, WriteError};
pub use describe::{Description, Step, describe};
pub(super) use job::charge_up_to;
pub use job::{EDITING, Hired, Written, run_agent};
pub use material::change;
pub(super) use patch::apply_approved;
pub use patch::{approve, diff_of, land, land_round, unified};
