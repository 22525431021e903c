//! Conversations with an agent about a change, and the change as an outside agent reads it.

mod answer;
mod briefing;
mod citations;
mod companion;
pub mod pages;
mod revision;

pub use answer::{Answered, Host, Query, answer};
pub use revision::Amendment;
