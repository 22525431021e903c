//! The keys of `config.yaml`. The comments on the fields go into the JSON Schema and the manual.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::{Agents, ContextCompression, Credential, Describe, Pricing, Provider, Review, Ui};
use crate::model::Effort;

/// The settings of revdeck.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Models, tools and skills for the agents.
    pub agents: Agents,
    /// What is reviewed, and by whom.
    pub review: Review,
    /// How much of a change goes into one request.
    pub context_compression: ContextCompression,
    /// Descriptions of pull and merge requests.
    pub describe: Describe,
    /// Caps on one run.
    pub limits: Limits,
    /// Model servers by name: new ones, or changes to the built-in ones.
    pub providers: BTreeMap<String, Provider>,
    /// Prices that replace the built-in ones.
    pub pricing: Pricing,
    /// How long to wait for a model.
    pub runtime: Runtime,
    /// When to send a failed request again.
    pub retry: Retry,
    /// The cockpit. Read only from your own file, never from a project's.
    pub ui: Ui,
    /// GitHub or GitHub Enterprise.
    pub github: Forge,
    /// GitLab, hosted or your own.
    pub gitlab: Forge,
    /// Gitea or Forgejo.
    pub gitea: Forge,
    /// Accounts whose comments count as revdeck's own.
    pub bot_accounts: Vec<String>,
    /// Running workflows.
    pub workflow: Workflow,
    /// Accepted and not used: each workflow is a file of its own, in `workflows/`.
    pub workflows: Option<Value>,
    /// How findings are fixed.
    pub fix: Fix,
    /// Shell commands that check a fix. Unless set, the project's tasks; `""` turns one off.
    pub gates: Gates,
    /// How `plan go` watches CI. Times may be fractions.
    pub plan: super::PlanSettings,
    /// What `revdeck collect` reads.
    pub stats: Stats,
    /// DRS's names for `providers`, `runtime` and `retry`.
    pi: Option<Pi>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Workflow {
    /// What `revdeck workflow run` runs when it is given no name.
    pub default: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stats {
    /// The address of each project, such as `https://github.com/acme/shop`.
    pub projects: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Pi {
    provider: BTreeMap<String, Provider>,
    runtime: Runtime,
    retry: Retry,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    /// Model turns for one unit.
    #[schemars(range(min = 1))]
    pub max_turns: u32,
    /// Units, or tasks of a plan, at once.
    #[schemars(range(min = 1))]
    pub concurrency: usize,
    /// Time for the whole run.
    #[schemars(range(min = 1))]
    pub timeout_seconds: u64,
    /// Dollars for the whole run.
    #[schemars(range(min = 0))]
    pub max_cost: f64,
    /// Tokens for the whole run.
    pub max_tokens: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Runtime {
    /// The longest silence from a model, before or during its answer.
    #[schemars(range(min = 1))]
    pub operation_timeout_ms: u64,
    /// The longest time for one answer, with its retries.
    #[schemars(range(min = 1))]
    pub stream_timeout_ms: u64,
    /// Accepted and not used: answers are streamed, not polled.
    pub stream_poll_interval_ms: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Retry {
    /// Requests to a model.
    pub provider: ProviderRetry,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProviderRetry {
    /// The longest wait for an answer to begin.
    #[schemars(range(min = 1))]
    pub timeout_ms: u64,
    /// Further tries after a rate limit, a server error, or a cut or stalled answer.
    pub max_retries: u32,
    /// The longest pause between tries. A server that asks for more is not tried again.
    pub max_retry_delay_ms: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Forge {
    /// The address of GitHub's API, or of the GitLab or Gitea server.
    pub url: Option<String>,
    /// The access token, given as a provider's `apiKey` is.
    pub token: Option<Credential>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Fix {
    /// Rounds of fixing and checking.
    #[schemars(range(min = 1))]
    pub max_iterations: u32,
    /// Accepted and not used: `gates` holds the checks.
    checks: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Gates {
    /// Checks the formatting.
    pub format: Option<String>,
    /// Runs the linter.
    pub lint: Option<String>,
    /// Runs the tests.
    pub test: Option<String>,
    /// Time for each gate, and for each command of an agent.
    #[schemars(range(min = 1))]
    pub timeout_seconds: u64,
}

/// A reasoning effort as a file gives it, in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct ThinkingLevel(pub Effort);

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_turns: 25,
            concurrency: 8,
            timeout_seconds: 15 * 60,
            max_cost: 5.0,
            max_tokens: 5_000_000,
        }
    }
}

impl Default for Fix {
    fn default() -> Self {
        Self { max_iterations: 3, checks: None }
    }
}

impl Default for Gates {
    fn default() -> Self {
        Self { format: None, lint: None, test: None, timeout_seconds: 600 }
    }
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            operation_timeout_ms: 300_000,
            stream_timeout_ms: 900_000,
            stream_poll_interval_ms: None,
        }
    }
}

impl Default for ProviderRetry {
    fn default() -> Self {
        Self { timeout_ms: 300_000, max_retries: 2, max_retry_delay_ms: 60_000 }
    }
}

impl<'de> Deserialize<'de> for ThinkingLevel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
    }
}

impl JsonSchema for ThinkingLevel {
    fn schema_name() -> Cow<'static, str> {
        "ThinkingLevel".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Effort::ALL.map(Effort::name) })
    }
}
