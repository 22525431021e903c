//! What is wrong with a workflow, each thing with its file and line.

use std::{fmt, sync::Arc};

use crate::config::{ConfigError, line_of};

/// Finding a line parses the file again.
const MOST_SHOWN: usize = 20;

#[derive(Clone)]
pub struct Problems {
    file: String,
    text: Arc<str>,
    /// The keys that lead to each, and the message.
    found: Vec<(Vec<String>, String)>,
}

/// Complete sentences, one on a line.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct WorkflowError(pub(crate) String);

impl Problems {
    pub fn new(file: &str, text: &str) -> Self {
        Self { file: file.to_owned(), text: text.into(), found: Vec::new() }
    }

    pub fn add(&mut self, keys: &[&str], message: impl fmt::Display) {
        self.found.push((keys.iter().map(|key| (*key).to_owned()).collect(), message.to_string()));
    }

    /// The value, or else a problem at `keys`.
    pub fn take<T>(&mut self, keys: &[&str], result: Result<T, impl fmt::Display>) -> Option<T> {
        result.map_err(|message| self.add(keys, message)).ok()
    }

    pub fn check(&self) -> Result<(), WorkflowError> {
        let describe = |(keys, message): &(Vec<String>, String)| {
            if self.text.is_empty() {
                return message.clone();
            }
            let (file, line) = (self.file.clone(), line_of(&self.text, keys));
            let message = format!("{}: {message}", keys.join("."));
            ConfigError::Invalid { file, line, message }.to_string()
        };
        let mut lines = Vec::from_iter(self.found.iter().take(MOST_SHOWN).map(describe));
        if self.found.len() > MOST_SHOWN {
            lines.push(format!("and {} more", self.found.len() - MOST_SHOWN));
        }
        if lines.is_empty() { Ok(()) } else { Err(WorkflowError(lines.join("\n"))) }
    }
}

impl From<ConfigError> for WorkflowError {
    fn from(error: ConfigError) -> Self {
        Self(error.to_string())
    }
}
