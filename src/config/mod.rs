//! Settings, the environment, trust and the embedded assets.

mod agents;
pub mod assets;
mod built_in;
mod credential;
mod dotenv;
mod env;
mod error;
mod layer;
mod load;
mod plan;
mod privilege;
mod providers;
mod review;
mod schema;
mod settings;
mod source;
mod spelling;
pub mod template;
mod tracking;
mod trust;
mod ui;
mod variables;
mod yaml;

pub use agents::*;
pub use built_in::{BUILT_IN, BuiltIn, built_in, split_model};
pub use credential::{Credential, Secret};
pub use env::{Env, create_private_dir};
pub use error::ConfigError;
pub use load::{Config, PROJECT_DIRS, PROJECT_FILES, Project, settings_files};
pub use plan::PlanSettings;
pub use providers::*;
pub use review::*;
pub use schema::json_schema;
pub use settings::*;
pub use source::{
    Disk, FileSource, MAX_FILE_BYTES, NotText, as_saved, decode, plain_text, read_bulk, read_text,
};
pub use spelling::{close_to, did_you_mean, unknown};
pub use trust::{Claim, revoke_trust};
pub use ui::Ui;
pub use variables::{
    CUSTOM_PROVIDER, DATABASE_URL, ENTERPRISE_TOKENS, GITEA_TOKENS, GITHUB_TOKENS, GITLAB_TOKENS,
    SETTING_VARIABLES, WEBHOOK_URL, is_forge_token, is_secret_variable,
};
pub use yaml::{is_yaml, line_of, parse_yaml, yaml_hazard};
