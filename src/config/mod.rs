//! Settings, the environment, trust and the embedded assets.

mod env;

pub use env::Env;
