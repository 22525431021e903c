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
pub use job::{EDITING, Written, run_agent};
pub(super) use job::{Hired, charge_up_to};
pub(super) use material::change;
pub(super) use patch::{diff_of, land_round};
pub use patch::{land, unified};
