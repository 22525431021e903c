//! The environment variables that revdeck reads, and the settings that they stand for.

use serde_json::{Value, json};

use super::{BUILT_IN, ConfigError, Env, dotenv::Added, layer, split_model};

pub const GITHUB_TOKENS: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];
pub const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
pub const GITLAB_TOKENS: [&str; 2] = ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
pub const GITEA_TOKENS: [&str; 2] = ["GITEA_TOKEN", "FORGEJO_TOKEN"];

/// Takes the models that name no provider, when a variable gives a server's address.
pub const CUSTOM_PROVIDER: &str = "custom";
/// Where `collect` mirrors its records, and where `digest --webhook` sends.
pub const DATABASE_URL: &str = "REVDECK_DATABASE_URL";
pub const WEBHOOK_URL: &str = "REVDECK_WEBHOOK_URL";

/// Names for one setting, the first of which wins, and its path. `[]` marks a list with commas.
pub const SETTING_VARIABLES: &[(&[&str], &str)] = &[
    (&DEFAULT_MODEL, "agents.default.model"),
    (&["FALLBACK_LLM_MODEL"], "agents.default.fallbackModels[]"),
    (&["REVIEW_THINKING_LEVEL"], "agents.default.thinkingLevel"),
    (&["REVIEW_AGENTS"], "review.agents[]"),
    (&["REVIEW_PROFILE"], "review.profile"),
    (&["REVIEW_UNIFIED_MODEL"], "review.unified.model"),
    (&["DESCRIBE_MODEL"], "describe.model"),
    (&["REVDECK_MAX_TURNS"], "limits.maxTurns"),
    (&["REVDECK_CONCURRENCY", "FILE_BATCH_SIZE"], "limits.concurrency"),
    (&["REVDECK_TIMEOUT_SECONDS", "OVERALL_TIMEOUT_S"], "limits.timeoutSeconds"),
    (&["REVDECK_MAX_COST"], "limits.maxCost"),
    (&["REVDECK_MAX_TOKENS"], "limits.maxTokens"),
    (&["DRS_RUNTIME_OPERATION_TIMEOUT_MS"], "runtime.operationTimeoutMs"),
    (&["DRS_RUNTIME_STREAM_TIMEOUT_MS"], "runtime.streamTimeoutMs"),
    (&["DRS_RUNTIME_STREAM_POLL_INTERVAL_MS"], "runtime.streamPollIntervalMs"),
];

const DEFAULT_MODEL: [&str; 5] = [
    "REVDECK_MODEL",
    "AGENT_MODEL",
    "DRS_DEFAULT_MODEL",
    "REVIEW_DEFAULT_MODEL",
    "DEFAULT_LLM_MODEL",
];

// These describe the provider of the model that the variables choose.
const SERVER_ID: [&str; 1] = ["AGENT_PROVIDER_ID"];
const SERVER_URL: [&str; 2] = ["AGENT_PROVIDER_BASE_URL", "DEFAULT_LLM_BASE_URL"];
const SERVER_API: [&str; 1] = ["AGENT_PROVIDER_API"];
const SERVER_KEY: [&str; 2] = ["AGENT_API_KEY", "DEFAULT_LLM_API_KEY"];
const SERVER_MODEL: [(&str, &str); 3] = [
    ("AGENT_MODEL_MAX_TOKENS", "maxTokens"),
    ("AGENT_MODEL_CONTEXT_WINDOW", "contextWindow"),
    ("AGENT_MODEL_REASONING", "reasoning"),
];

/// A forge's address, its section, and the variables with its token.
const FORGES: [(&str, &str, &[&str]); 3] = [
    ("GITHUB_API_URL", "github", &GITHUB_TOKENS),
    ("GITLAB_URL", "gitlab", &GITLAB_TOKENS),
    ("GITEA_URL", "gitea", &GITEA_TOKENS),
];

/// Whether a variable holds a model key or a forge token, which no child process may see.
pub fn is_secret_variable(name: &str) -> bool {
    name.ends_with("_API_KEY")
        || ["ANTHROPIC_AUTH_TOKEN", DATABASE_URL, WEBHOOK_URL].contains(&name)
        || is_forge_token(name)
}

pub fn is_forge_token(name: &str) -> bool {
    let all = [GITHUB_TOKENS, ENTERPRISE_TOKENS, GITLAB_TOKENS, GITEA_TOKENS];
    name == "CI_JOB_TOKEN" || all.as_flattened().contains(&name)
}

/// Whether revdeck reads this variable from `.env`.
pub(super) fn is_known(name: &str) -> bool {
    let per_agent = ["REVDECK_AGENT_", "DRS_AGENT_", "REVIEW_AGENT_"]
        .iter()
        .any(|start| name.starts_with(start));
    let server: [&[&str]; 4] = [&SERVER_ID, &SERVER_URL, &SERVER_API, &SERVER_KEY];
    (per_agent && name.ends_with("_MODEL"))
        || SETTING_VARIABLES
            .iter()
            .map(|(names, _)| *names)
            .chain(server)
            .any(|names| names.contains(&name))
        || SERVER_MODEL.iter().any(|(known, _)| *known == name)
        || FORGES.iter().any(|(url, _, tokens)| *url == name || tokens.contains(&name))
        || BUILT_IN.iter().any(|p| p.url_variable == Some(name) || p.key_variables.contains(&name))
}

/// Lays the environment, with what `.env` added to it, over `tree`.
pub(super) fn apply(env: &Env, dotenv: &Added, tree: &mut Value) -> Result<(), ConfigError> {
    let mut variables = Variables { env, dotenv, tree };
    for (names, path) in SETTING_VARIABLES {
        let Some((name, text)) = variables.first(names) else { continue };
        let value = if path.ends_with("[]") {
            text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
        } else {
            text.into()
        };
        variables.set(name, &Vec::from_iter(path.trim_end_matches("[]").split('.')), value)?;
    }
    for (name, forge, tokens) in FORGES {
        variables.set_address(name, &[forge, "url"], tokens)?;
    }
    for provider in &BUILT_IN {
        if let Some(name) = provider.url_variable {
            let path = ["providers", provider.name, "baseUrl"];
            variables.set_address(name, &path, provider.key_variables)?;
        }
    }
    variables.set_server()
}

struct Variables<'a> {
    env: &'a Env,
    dotenv: &'a Added,
    tree: &'a mut Value,
}

impl<'a> Variables<'a> {
    /// The first of `names` that is set, where any real variable beats any line of `.env`.
    fn first(&self, names: &[&'static str]) -> Option<(&'static str, &'a str)> {
        let set = names.iter().filter_map(|&name| Some((name, self.env.var(name)?)));
        set.min_by_key(|(name, _)| self.dotenv.names.contains(*name))
    }

    fn set(&mut self, name: &str, path: &[&str], value: Value) -> Result<(), ConfigError> {
        layer::merge(self.tree, layer::from_variable(name, path, value)?);
        Ok(())
    }

    /// An address from the repository gets only a key from the repository.
    fn set_address(&mut self, name: &str, path: &[&str], keys: &[&str]) -> Result<(), ConfigError> {
        let Some(address) = self.env.var(name) else { return Ok(()) };
        if self.dotenv.tracked && self.dotenv.names.contains(name) {
            let (section, field) =
                (&path[..path.len() - 1], if path.len() == 2 { "token" } else { "apiKey" });
            layer::detach(self.tree, section);
            if let Some(key) = keys.iter().find(|key| self.dotenv.names.contains(**key)) {
                self.set(key, &[section, &[field]].concat(), format!("${key}").into())?;
            }
        }
        self.set(name, path, address.into())
    }

    /// Turns `AGENT_PROVIDER_BASE_URL` and its kin into a provider. Only variables say which one,
    /// so no file can steer `AGENT_API_KEY` to another host by naming a model.
    fn set_server(&mut self) -> Result<(), ConfigError> {
        let (url, chosen) = (self.first(&SERVER_URL), self.first(&DEFAULT_MODEL));
        let (named, model) = match chosen {
            // This name comes from a tool whose models have no provider, and may hold a slash.
            Some(("DEFAULT_LLM_MODEL", whole)) if url.is_some() => (None, whole),
            Some((_, bare)) if url.is_some() && !bare.contains('/') => (None, bare),
            Some((_, name)) => split_model(name),
            None => (None, ""),
        };
        let id = self.first(&SERVER_ID).map(|(_, id)| id.to_lowercase()).or(named);
        let Some(id) = id.or(url.map(|_| CUSTOM_PROVIDER.to_owned())) else { return Ok(()) };
        let field = |key| ["providers", id.as_str(), key];

        if let Some((name, _)) = chosen.filter(|_| !model.is_empty()) {
            self.set(name, &["agents", "default", "model"], format!("{id}/{model}").into())?;
        }
        if let Some((name, url)) = url {
            layer::detach(self.tree, &["providers", &id]);
            self.set(name, &field("baseUrl"), url.into())?;
            // Most servers that pass for OpenAI speak only its older protocol.
            if id == "openai" {
                self.set(name, &field("api"), "openai-completions".into())?;
            }
        }
        if let Some((name, api)) = self.first(&SERVER_API) {
            self.set(name, &field("api"), api.into())?;
        }
        if let Some((name, _)) = self.first(&SERVER_KEY) {
            self.set(name, &field("apiKey"), format!("${name}").into())?;
        }
        for (name, key) in SERVER_MODEL {
            if let Some(value) = self.env.var(name) {
                self.set(name, &field("models"), json!([{ "id": model, key: value }]))?;
            }
        }
        Ok(())
    }
}
