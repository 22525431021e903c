//! Puts drafts and findings on a forge, exactly once.

pub mod bot;
