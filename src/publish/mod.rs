//! Puts drafts and findings on a forge, exactly once.

pub mod bot;
mod comment;
mod cursor;
mod named;
mod placer;
mod split;
mod style;
mod text;

pub use comment::{comment_body, edited_body, reply_body};
pub use named::{Upserted, find_named, upsert, upsert_in};
pub use placer::Placer;
pub use split::{MAX_BODY, split};
pub use style::Style;
pub use text::{Voice, safe_line, safe_text};
