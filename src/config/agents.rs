//! The `agents` section of the settings.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::ThinkingLevel;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Agents {
    /// For every agent.
    pub default: AgentSettings,
    /// For the agents of one namespace, such as `review`.
    pub namespaces: BTreeMap<String, AgentSettings>,
    /// For one agent, by `namespace/name`.
    pub overrides: BTreeMap<String, AgentSettings>,
    /// Folders to use in place of the usual ones.
    pub paths: AgentPaths,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentSettings {
    /// `provider/model`, or a list in order of preference. Unless set, the API key decides.
    #[schemars(with = "ModelChoice")]
    pub model: Option<String>,
    /// Models to try, in order, when the one before has no key or fails.
    pub fallback_models: Vec<String>,
    /// How hard the model thinks. Unless set, the model decides.
    pub thinking_level: Option<ThinkingLevel>,
    /// Skills that the agent may load. All of them unless set.
    pub skills: Vec<String>,
    /// Turns a tool on or off. Read, Grep, Glob and Skill need no approval.
    pub tools: BTreeMap<String, bool>,
    /// What `revdeck run-agent` does when given no flags.
    pub run: AgentRun,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentRun {
    /// The request, when `run-agent` is given none.
    pub prompt: Option<String>,
    /// A file in the project that holds that request.
    pub prompt_file: Option<String>,
    /// A file in the project to write the answer to.
    pub output: Option<String>,
    /// Give the answer as JSON.
    pub json: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentPaths {
    /// The folder of the project's agents, in place of the usual ones.
    pub agents: Option<String>,
    /// The one folder of the project's skills, in place of the usual ones.
    pub skills: Option<String>,
}

/// How a file may give `model`. Loading moves the rest of a list to `fallbackModels`.
struct ModelChoice;

impl JsonSchema for ModelChoice {
    fn schema_name() -> Cow<'static, str> {
        "ModelChoice".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let name = json_schema!({ "type": "string" });
        json_schema!({ "anyOf": [name, { "type": "array", "items": name }] })
    }
}

impl Agents {
    /// The `run` section of the agent, filled in from those of its namespace and of every agent.
    pub fn run_settings(&self, namespace: &str, id: &str) -> AgentRun {
        let levels = [Some(&self.default), self.namespaces.get(namespace), self.overrides.get(id)];
        levels.into_iter().flatten().fold(AgentRun::default(), |general, level| {
            let mut run = level.run.clone();
            if run.prompt.is_none() && run.prompt_file.is_none() {
                (run.prompt, run.prompt_file) = (general.prompt, general.prompt_file);
            }
            AgentRun {
                output: run.output.or(general.output),
                json: run.json.or(general.json),
                ..run
            }
        })
    }
}
