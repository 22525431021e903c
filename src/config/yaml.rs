//! YAML that a person wrote, or a stranger: errors name the line, and aliases cannot explode.

use serde::de::DeserializeOwned;

use super::ConfigError;

/// Parses `text`, which came from `file`.
pub fn parse_yaml<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, ConfigError> {
    serde_yaml::from_str(text).map_err(|error| ConfigError::Invalid {
        file: file.to_owned(),
        line: error.location().map(|at| at.line()),
        message: error.to_string(),
    })
}
