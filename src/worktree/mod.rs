//! Applies Patches to the working tree and takes them back.

mod apply;
mod confine;
mod error;
mod fit;
mod indent;
mod undo;

pub use apply::apply;
pub use confine::read;
pub(crate) use confine::{open, read_all};
pub use error::ApplyError;
pub use fit::suggestion_patch;
pub use undo::undo;
