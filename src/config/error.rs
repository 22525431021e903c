//! What can be wrong with a file that a person wrote.

use std::io;

use crate::model::visible_line;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {cause}", visible_line(file))]
    Read { file: String, cause: io::Error },
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: io::Error },
    #[error("{} is larger than the limit of 1 MiB", visible_line(file))]
    TooLarge { file: String },
    /// `file` may also be the name of a variable.
    #[error("{}: {}", place(file, *line), visible_line(message))]
    Invalid { file: String, line: Option<usize>, message: String },
}

impl ConfigError {
    pub fn invalid(file: &str, message: impl Into<String>) -> Self {
        Self::Invalid { file: file.to_owned(), line: None, message: message.into() }
    }
}

/// `config.yaml:12`, which editors and terminals can open.
pub(super) fn place(file: &str, line: Option<usize>) -> String {
    let file = visible_line(file);
    line.map_or_else(|| file.to_string(), |line| format!("{file}:{line}"))
}
