//! Applies Patches to the working tree and takes them back.

mod apply;
mod confine;
mod error;
mod fit;
mod indent;
mod recover;
mod rewrite;
mod undo;

pub use apply::apply;
pub(crate) use confine::{inspect, open, place, read_all};
pub use confine::{mode, read};
pub use error::ApplyError;
pub use fit::suggestion_patch;
pub(crate) use indent::fit as indent_like;
pub use recover::{Recovery, recover};
pub(crate) use rewrite::rewrite;
pub use undo::{carry_over, finish_undo, undo};
