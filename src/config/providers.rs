//! The `providers` and `pricing` sections of the settings.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Provider {
    /// The server's address, such as `https://api.example.com/v1`.
    pub base_url: Option<String>,
    /// A variable's name, the key itself, or `"!command"` that prints it.
    pub api_key: Option<Credential>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pricing {
    /// Prices by `provider/model`.
    pub models: BTreeMap<String, Price>,
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Price {
    #[schemars(range(min = 0))]
    pub input: f64,
    #[schemars(range(min = 0))]
    pub output: f64,
    #[schemars(range(min = 0))]
    pub cache_read: f64,
    #[schemars(range(min = 0))]
    pub cache_write: f64,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Credential(String);

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(..)")
    }
}
