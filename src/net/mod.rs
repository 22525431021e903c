//! What every HTTP client here shares: the connection, and the credential that goes over it.

mod client;
mod credential;

pub use client::{http_client, is_loopback, retry_after, root_cause};
pub use credential::read_credential;
