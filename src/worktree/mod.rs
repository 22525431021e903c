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
pub use confine::{mode, read};
pub(crate) use confine::{open, read_all};
pub use error::ApplyError;
pub use fit::suggestion_patch;
pub use recover::{Recovery, recover};
pub(crate) use rewrite::rewrite;
pub use undo::undo;
