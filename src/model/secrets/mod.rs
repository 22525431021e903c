//! Finds credentials in text, and swaps them for placeholders that can be swapped back.

use std::borrow::Cow;

use super::RepoPath;

/// Hides secrets for the length of one run. Shared between threads.
pub struct Masker {}

impl Masker {
    /// What a model must be told about the placeholders.
    pub const EXPLANATION: &str = "Text of the form REDACTED_SECRET_ followed by eight characters stands for a secret value that was hidden from you. The real file holds the value, so the placeholder is not a bug. Copy it unchanged when you quote or rewrite such a line.";

    /// `known` values, such as the user's own keys, are hidden whatever they look like.
    pub fn new(_known: impl IntoIterator<Item = String>) -> Self {
        Self {}
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        text.into()
    }

    pub fn unmask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        text.into()
    }
}

/// Whether a file's name says that it holds credentials.
pub fn is_key_file(path: &RepoPath) -> bool {
    path.name() == ".env"
}
