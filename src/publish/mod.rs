//! Puts drafts and findings on a forge, exactly once.

pub mod bot;
mod comment;
mod cursor;
mod deliver;
mod github_review;
mod held;
mod lock;
mod named;
mod outbox;
mod placer;
mod review;
mod split;
mod style;
mod text;

pub use comment::{comment_body, edited_body, model_notice, reply_body};
pub use deliver::{send_separately, submission};
pub use github_review::{GitHubDiff, github_review};
pub use held::Held;
pub use named::{Upserted, upsert, upsert_in};
pub use outbox::Tally;
pub use placer::Placer;
pub use review::{Sent, moved_head, preview, publish};
pub use split::{MAX_BODY, split};
pub use style::Style;
pub use text::{Voice, redacted, safe_line, safe_text};
