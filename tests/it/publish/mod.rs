//! Putting a review on a forge.

mod bench;
mod comments;
mod markers;
mod once;
mod placing;
mod reviews;
mod text;
