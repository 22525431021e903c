//! The settings under `plan`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PlanSettings {
    /// The pause between two looks at a commit's checks.
    #[schemars(range(min = 0.01))]
    pub ci_poll_seconds: f64,
    /// How long the checks must stay green and the same, in case another is still to start.
    #[schemars(range(min = 0))]
    pub ci_settle_seconds: f64,
    /// A commit that has no check after this long is taken to have no CI.
    #[schemars(range(min = 0))]
    pub ci_start_seconds: f64,
    /// Checks that have not passed after this long have failed.
    #[schemars(range(min = 0))]
    pub ci_timeout_seconds: f64,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self {
            ci_poll_seconds: 10.0,
            ci_settle_seconds: 60.0,
            ci_start_seconds: 300.0,
            ci_timeout_seconds: 1800.0,
        }
    }
}
