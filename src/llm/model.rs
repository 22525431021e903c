//! One model on one server: its limits, prices and quirks.

use std::sync::Arc;

use super::{
    Conversation,
    catalogue::{self, Facts},
    server::Server,
};
use crate::{
    config::{
        CacheControlFormat, Compat, Config, MaxTokensField, Price, ThinkingFormat, split_model,
    },
    model::{Effort, Usage},
};

/// Room for long reasoning, yet little enough that parallel requests fit a rate limit and the caps.
const USUAL_MAX_OUTPUT: u64 = 32_000;
/// For a model that nothing is known about.
const CAUTIOUS_MAX_OUTPUT: u64 = 8192;

#[derive(Clone)]
pub struct Model {
    id: String,
    /// The name that the server knows it by.
    pub(super) name: String,
    pub(super) server: Arc<Server>,
    pub(super) compat: Compat,
    context_window: Option<u64>,
    max_output: u64,
    /// Each applies above its count of input tokens; the last that applies wins.
    tiers: Vec<(u64, Price)>,
    floor: Price,
    reasoning: Option<bool>,
    efforts: Vec<Effort>,
}

impl Model {
    /// `provider/model`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The server's scheme, host and port.
    pub fn origin(&self) -> String {
        self.server.origin()
    }

    pub fn context_window(&self) -> Option<u64> {
        self.context_window
    }

    /// The most output tokens that one request asks for.
    pub fn max_output(&self) -> u64 {
        self.max_output
    }

    /// The dollars that one request with these token counts costs; 0 when no price is known.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let input = usage.tokens().saturating_sub(usage.output);
        let tier = self.tiers.iter().rfind(|(above, _)| *above == 0 || input > *above);
        let known = tier.map_or(0.0, |(_, price)| charge(price, usage));
        known.max(charge(&self.floor, usage))
    }

    pub(super) fn new(config: &Config, server: Arc<Server>, name: &str) -> Self {
        let id = format!("{}/{name}", server.name);
        let facts = catalogue::look_up(&server.name, name);
        let mut model = Self {
            compat: server.settings.compat.or(usual_compat(&server.name, name, facts.as_ref())),
            name: name.to_owned(),
            context_window: facts.as_ref().map(|facts| facts.context_window),
            max_output: (facts.as_ref())
                .map_or(CAUTIOUS_MAX_OUTPUT, |facts| facts.max_tokens.min(USUAL_MAX_OUTPUT)),
            tiers: Vec::new(),
            floor: Price::default(),
            reasoning: None,
            efforts: Effort::ALL.into(),
            server: server.clone(),
            id,
        };
        if let Some(facts) = facts {
            model.tiers = [vec![(0, facts.cost)], facts.tiers].concat();
            model.efforts = facts.efforts;
        }

        // Variables describe a model without naming it when they do not choose one.
        let listed = server.settings.models.iter();
        for settings in listed.filter(|settings| settings.id == name || settings.id.is_empty()) {
            model.context_window = settings.context_window.or(model.context_window);
            model.max_output = settings.max_tokens.unwrap_or(model.max_output);
            model.reasoning = settings.reasoning.or(model.reasoning);
            model.compat = settings.compat.or(model.compat);
            model.set_price(settings.cost);
        }
        let is_this = |id: &str| split_model(id) == (Some(server.name.clone()), name);
        let priced = config.settings.pricing.models.iter().find(|(id, _)| is_this(id));
        model.set_price(priced.map(|(_, price)| *price));
        if let Some((_, floor)) = config.price_floors.iter().find(|(id, _)| is_this(id)) {
            model.floor = *floor;
        }
        model
    }

    /// The nearest effort that this model takes, rounding up; `None` to say nothing about it.
    pub(super) fn effort(&self, conversation: &Conversation) -> Option<Effort> {
        let wanted = match self.reasoning {
            Some(false) => return None,
            Some(true) if self.efforts.is_empty() => {
                return conversation.effort.or(Some(Effort::Medium));
            }
            Some(true) => conversation.effort.unwrap_or(Effort::Medium),
            None => conversation.effort?,
        };
        self.efforts.iter().find(|effort| **effort >= wanted).or(self.efforts.last()).copied()
    }

    pub(super) fn output_limit(&self, conversation: &Conversation) -> u64 {
        // The Responses API refuses less than 16.
        conversation.max_output.unwrap_or(u64::MAX).min(self.max_output).max(16)
    }

    fn set_price(&mut self, price: Option<Price>) {
        let Some(price) = price else { return };
        let base = self.tiers.first().map_or_else(Price::default, |(_, base)| *base);
        // The old cache prices belong to the old price of input.
        let cache = if price.input.is_some() { Price::default() } else { base };
        let price = Price {
            input: price.input.or(base.input),
            output: price.output.or(base.output),
            cache_read: price.cache_read.or(cache.cache_read),
            cache_write: price.cache_write.or(cache.cache_write),
        };
        self.tiers = vec![(0, price)];
    }
}

fn charge(price: &Price, usage: &Usage) -> f64 {
    let parts = [
        (usage.input, price.input),
        (usage.output, price.output),
        (usage.cache_read, price.cache_read.or(price.input)),
        (usage.cache_write, price.cache_write.or(price.input)),
    ];
    parts.iter().map(|(tokens, rate)| *tokens as f64 * rate.unwrap_or(0.0)).sum::<f64>() / 1e6
}

/// The quirks of the built-in providers. Any other server gets the plainest request.
fn usual_compat(provider: &str, model: &str, facts: Option<&Facts>) -> Compat {
    let plain =
        Compat { force_adaptive_thinking: facts.map(|facts| facts.adaptive), ..Compat::default() };
    let deepseek = Compat {
        thinking_format: Some(ThinkingFormat::Deepseek),
        requires_reasoning_content_on_assistant_messages: Some(true),
        ..plain
    };
    let completion_tokens =
        Compat { max_tokens_field: Some(MaxTokensField::MaxCompletionTokens), ..plain };
    match provider {
        "anthropic" => Compat {
            supports_eager_tool_input_streaming: Some(true),
            // A Claude that the catalogue lacks is a newer one.
            force_adaptive_thinking: plain.force_adaptive_thinking.or(Some(true)),
            ..plain
        },
        "openai" if facts.is_some() => completion_tokens,
        "groq" | "cerebras" => completion_tokens,
        "xai" => Compat { supports_reasoning_effort: Some(false), ..completion_tokens },
        "opencode" if model.starts_with("deepseek") => Compat { thinking_format: None, ..deepseek },
        "deepseek" => deepseek,
        "xiaomi" => Compat { supports_reasoning_effort: Some(false), ..deepseek },
        "zai" | "zhipuai" => Compat {
            thinking_format: Some(ThinkingFormat::Zai),
            zai_tool_stream: Some(true),
            ..plain
        },
        "openrouter" => Compat {
            thinking_format: Some(ThinkingFormat::Openrouter),
            cache_control_format: model
                .contains("anthropic/")
                .then_some(CacheControlFormat::Anthropic),
            ..plain
        },
        _ => plain,
    }
}
