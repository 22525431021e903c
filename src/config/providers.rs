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
    /// An HTTP header, given as `apiKey` is. It replaces one of revdeck's own.
    pub headers: BTreeMap<String, Credential>,
    /// Quirks of the server. A built-in provider has its own; else switches are off unless noted.
    pub compat: Compat,
    /// Facts about its models, in place of the catalogue's. A model need not be listed.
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
    /// Tokens for one answer. Unless set, the catalogue's up to 32000, else 8192.
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u64>,
    /// `true` asks for medium effort unless you set one, and `false` never asks it to think.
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
    /// Send `reasoning_effort`. On unless the thinking format is `openrouter` or `qwen`.
    pub supports_reasoning_effort: Option<bool>,
    /// Ask for token counts with `stream_options`. On unless set.
    pub supports_usage_in_streaming: Option<bool>,
    /// The field that limits the answer's length. `max_tokens` unless set.
    pub max_tokens_field: Option<MaxTokensField>,
    /// Repeat the tool's name in its result.
    pub requires_tool_result_name: Option<bool>,
    /// Put an assistant message between tool results and a user message.
    pub requires_assistant_after_tool_result: Option<bool>,
    /// Send `reasoning_content` in every assistant message, even when empty.
    pub requires_reasoning_content_on_assistant_messages: Option<bool>,
    /// How thinking is switched on and off. `openai` unless set.
    pub thinking_format: Option<ThinkingFormat>,
    /// Mark what to cache in this provider's way.
    pub cache_control_format: Option<CacheControlFormat>,
    /// Send `tool_stream`, so that Z.ai streams a tool's arguments.
    pub zai_tool_stream: Option<bool>,
    /// Over `anthropic-messages`, send `eager_input_streaming`.
    pub supports_eager_tool_input_streaming: Option<bool>,
    /// Over `anthropic-messages`, think adaptively, with no budget. Unless set, as in the catalogue.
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

/// A price that is left out stays as it was.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Price {
    /// The price of input.
    #[schemars(range(min = 0))]
    pub input: Option<f64>,
    /// The price of output.
    #[schemars(range(min = 0))]
    pub output: Option<f64>,
    /// The price of input that is read from the cache. That of `input` if none is known.
    #[schemars(range(min = 0))]
    pub cache_read: Option<f64>,
    /// The price of input that is written to the cache. That of `input` if none is known.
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
