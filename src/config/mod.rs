//! Settings, the environment, trust and the embedded assets.

mod agents;
pub mod assets;
mod env;
mod error;
mod load;
mod providers;
mod review;
mod settings;
mod source;
mod ui;
mod variables;
mod yaml;

pub use agents::*;
pub use env::Env;
pub use error::ConfigError;
pub use load::{Config, Project};
pub use providers::*;
pub use review::*;
pub use settings::*;
pub use source::{Disk, FileSource, MAX_FILE_BYTES, read_text};
pub use ui::Ui;
pub use variables::is_secret_variable;
pub use yaml::parse_yaml;
