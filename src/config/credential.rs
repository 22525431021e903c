//! A key or token as the settings give it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Env;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Credential(String);

/// Where a credential's value is to be found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secret<'a> {
    /// Send none, not even the provider's usual variable.
    Withheld,
    Variable(&'a str),
    /// For `sh -c`.
    Command(&'a str),
    Literal(&'a str),
}

impl Credential {
    /// A bare word is a variable if it is set or looks like one, so that a missing variable is
    /// reported and its name is not sent as the key.
    pub fn secret(&self, env: &Env) -> Secret<'_> {
        let text = self.0.trim();
        let looks_like_one = text.contains('_') && !text.contains(char::is_lowercase);
        match (text.strip_prefix('!'), self.variable()) {
            _ if text.is_empty() => Secret::Withheld,
            (Some(command), _) => Secret::Command(command),
            (_, Some(name)) if name != text || looks_like_one || env.var(name).is_some() => {
                Secret::Variable(name)
            }
            _ => Secret::Literal(text),
        }
    }

    /// The variable that this may name, as `NAME`, `$NAME` or `${NAME}`.
    pub(super) fn variable(&self) -> Option<&str> {
        let text = self.0.trim();
        let braced = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let name = braced.or(text.strip_prefix('$')).unwrap_or(text);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_name && !name.is_empty()).then_some(name)
    }
}

impl From<&str> for Credential {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(..)")
    }
}
