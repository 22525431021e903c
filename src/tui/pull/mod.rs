//! How a pull request looks: its state, its page, and a review about to be published.

mod page;
mod preview;

pub use page::{badges, checks_mark, page};
pub use preview::preview;
