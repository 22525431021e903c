//! The `providers` and `pricing` sections of the settings.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Credential;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Provider {
    /// The server's address, such as `https://api.example.com/v1`.
    pub base_url: Option<String>,
    /// The protocol; `openai-completions` for a new provider.
    pub api: Option<Api>,
    /// A variable's name, the key itself, or `"!command"` that prints it.
    pub api_key: Option<Credential>,
    /// Send the key as `Authorization: Bearer` over `anthropic-messages` too.
    pub auth_header: bool,
    /// More HTTP headers. Each value is given as `apiKey` is.
    pub headers: BTreeMap<String, Credential>,
    /// Quirks of the server, for all its models.
    pub compat: Compat,
    /// Facts about its models. A model need not be listed to be used.
    pub models: Vec<ModelSettings>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    OpenaiCompletions,
    OpenaiResponses,
    AnthropicMessages,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelSettings {
    /// The model's name on the server.
    pub id: String,
    /// Accepted and not used: a name to display.
    pub name: Option<String>,
    /// Accepted and not used: the kinds of input that it takes.
    pub input: Option<Vec<String>>,
    /// Tokens that it can read and write in one request.
    #[schemars(range(min = 1))]
    pub context_window: Option<u64>,
    /// Tokens that it may write in one answer.
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u64>,
    /// `true` asks it to think, and `false` never does.
    pub reasoning: Option<bool>,
    /// Dollars for a million tokens.
    pub cost: Option<Price>,
    /// Quirks of this model.
    #[serde(default)]
    pub compat: Compat,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Compat {
    /// Send `store: false`.
    pub supports_store: Option<bool>,
    /// Send the system prompt in the `developer` role.
    pub supports_developer_role: Option<bool>,
    /// Send `reasoning_effort`.
    pub supports_reasoning_effort: Option<bool>,
    /// Ask for token counts with `stream_options`.
    pub supports_usage_in_streaming: Option<bool>,
    /// The field that limits the answer's length.
    pub max_tokens_field: Option<MaxTokensField>,
    /// Repeat the tool's name in its result.
    pub requires_tool_result_name: Option<bool>,
    /// Put an assistant message between tool results and a user message.
    pub requires_assistant_after_tool_result: Option<bool>,
    /// Send `reasoning_content` in every assistant message, even when empty.
    pub requires_reasoning_content_on_assistant_messages: Option<bool>,
    /// How thinking is switched on and off.
    pub thinking_format: Option<ThinkingFormat>,
    /// Mark what to cache in this provider's way.
    pub cache_control_format: Option<CacheControlFormat>,
    /// Send `tool_stream`, so that Z.ai streams a tool's arguments.
    pub zai_tool_stream: Option<bool>,
    /// Over `anthropic-messages`, send `eager_input_streaming`.
    pub supports_eager_tool_input_streaming: Option<bool>,
    /// Over `anthropic-messages`, ask for adaptive thinking and not a token budget.
    pub force_adaptive_thinking: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MaxTokensField {
    MaxTokens,
    MaxCompletionTokens,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ThinkingFormat {
    Openai,
    Openrouter,
    Deepseek,
    Zai,
    Qwen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CacheControlFormat {
    Anthropic,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pricing {
    /// Dollars for a million tokens, by `provider/model`.
    pub models: BTreeMap<String, Price>,
}

/// A price that is left out stays as it was; for the cache, it is otherwise that of `input`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Price {
    #[schemars(range(min = 0))]
    pub input: Option<f64>,
    #[schemars(range(min = 0))]
    pub output: Option<f64>,
    #[schemars(range(min = 0))]
    pub cache_read: Option<f64>,
    #[schemars(range(min = 0))]
    pub cache_write: Option<f64>,
}

impl Compat {
    /// These quirks, and those of `base` where these say nothing.
    pub fn or(self, base: Self) -> Self {
        macro_rules! each {
            ($($field:ident),*) => { Self { $($field: self.$field.or(base.$field)),* } };
        }
        each!(
            supports_store,
            supports_developer_role,
            supports_reasoning_effort,
            supports_usage_in_streaming,
            max_tokens_field,
            requires_tool_result_name,
            requires_assistant_after_tool_result,
            requires_reasoning_content_on_assistant_messages,
            thinking_format,
            cache_control_format,
            zai_tool_stream,
            supports_eager_tool_input_streaming,
            force_adaptive_thinking
        )
    }
}
