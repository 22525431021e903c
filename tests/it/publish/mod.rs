//! Putting a review on a forge.

mod bench;
mod comments;
mod markers;
pub mod once;
mod placing;
mod reviews;
mod text;
