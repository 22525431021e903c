//! What every HTTP client here shares: the connection, its runtime and its credential.

mod client;
mod credential;
mod runtime;

pub use client::{brief, http_client, is_loopback, retry_after, root_cause};
pub use credential::read_credential;
pub use runtime::runtime;
