//! What can be wrong with a file that a person wrote.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {file}: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: io::Error },
    #[error("{file} is larger than the limit of 1 MiB")]
    TooLarge { file: String },
    /// `file` may also be the name of a variable.
    #[error("{}: {message}", place(file, *line))]
    Invalid { file: String, line: Option<usize>, message: String },
}

impl ConfigError {
    pub fn invalid(file: &str, message: impl Into<String>) -> Self {
        Self::Invalid { file: file.to_owned(), line: None, message: message.into() }
    }
}

/// `config.yaml:12`, which editors and terminals can open.
pub(super) fn place(file: &str, line: Option<usize>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}
