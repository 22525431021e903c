//! The providers that need no configuration.

use super::Api;

pub struct BuiltIn {
    pub name: &'static str,
    pub base_url: &'static str,
    pub api: Api,
    /// Empty for a server that needs no key.
    pub key_variables: &'static [&'static str],
    /// The variable with which the provider's own tools change its address.
    pub url_variable: Option<&'static str>,
    pub default_model: Option<&'static str>,
    /// How the names of its models begin.
    prefix: Option<&'static str>,
}

/// In the order in which their keys are looked for.
pub static BUILT_IN: [BuiltIn; 14] = [
    BuiltIn {
        name: "anthropic",
        base_url: "https://api.anthropic.com",
        api: Api::AnthropicMessages,
        key_variables: &["ANTHROPIC_API_KEY"],
        url_variable: Some("ANTHROPIC_BASE_URL"),
        default_model: Some("claude-sonnet-5-6"),
        prefix: Some("claude-"),
    },
    BuiltIn {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        api: Api::OpenaiResponses,
        key_variables: &["OPENAI_API_KEY"],
        url_variable: Some("OPENAI_BASE_URL"),
        default_model: Some("gpt-6.2-sol"),
        prefix: Some("gpt-"),
    },
    BuiltIn {
        prefix: Some("deepseek-"),
        ..hosted("deepseek", "https://api.deepseek.com", &["DEEPSEEK_API_KEY"], "deepseek-flash")
    },
    BuiltIn {
        prefix: Some("glm-"),
        ..hosted("zai", "https://api.z.ai/api/paas/v4", &["ZAI_API_KEY"], "glm-5.4")
    },
    hosted("zhipuai", "https://open.bigmodel.cn/api/paas/v4", &["ZHIPU_API_KEY"], "glm-5.4"),
    BuiltIn { prefix: Some("gemini-"), ..gemini("google") },
    gemini("gemini"),
    hosted(
        "openrouter",
        "https://openrouter.ai/api/v1",
        &["OPENROUTER_API_KEY"],
        "anthropic/claude-sonnet-5.6",
    ),
    hosted("xiaomi", "https://api.xiaomimimo.com/v1", &["XIAOMI_API_KEY"], "mimo-v2.6-pro"),
    named_only("opencode", "https://opencode.ai/inference/openai/v1", &["OPENCODE_API_KEY"]),
    named_only("groq", "https://api.groq.com/openai/v1", &["GROQ_API_KEY"]),
    named_only("cerebras", "https://api.cerebras.ai/v1", &["CEREBRAS_API_KEY"]),
    named_only("xai", "https://api.x.ai/v1", &["XAI_API_KEY"]),
    BuiltIn {
        url_variable: Some("OLLAMA_HOST"),
        ..named_only("ollama", "http://localhost:11434/v1", &[])
    },
];

pub fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|provider| provider.name == name)
}

/// The provider, in lower case, and the model in `provider/model`. A built-in provider alone
/// gives an empty model, and a model alone gives its maker if the name shows one.
pub fn split_model(name: &str) -> (Option<String>, &str) {
    let name = name.trim();
    if let Some((provider, model)) = name.split_once('/') {
        return (Some(provider.to_lowercase()), model);
    }
    if let Some(provider) = built_in(&name.to_lowercase()) {
        return (Some(provider.name.to_owned()), "");
    }
    let makes = |provider: &&BuiltIn| provider.prefix.is_some_and(|start| name.starts_with(start));
    (BUILT_IN.iter().find(makes).map(|provider| provider.name.to_owned()), name)
}

const fn hosted(
    name: &'static str,
    base_url: &'static str,
    key_variables: &'static [&'static str],
    model: &'static str,
) -> BuiltIn {
    BuiltIn {
        name,
        base_url,
        api: Api::OpenaiCompletions,
        key_variables,
        url_variable: None,
        default_model: Some(model),
        prefix: None,
    }
}

/// One that is used only when a model of it is named.
const fn named_only(
    name: &'static str,
    base_url: &'static str,
    key_variables: &'static [&'static str],
) -> BuiltIn {
    BuiltIn { default_model: None, ..hosted(name, base_url, key_variables, "") }
}

const fn gemini(name: &'static str) -> BuiltIn {
    let base_url = "https://generativelanguage.googleapis.com/v1beta/openai";
    hosted(name, base_url, &["GEMINI_API_KEY"], "gemini-4-hydrogen")
}
