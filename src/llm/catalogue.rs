//! What is known of the hosted models: their limits, prices and reasoning efforts.

use serde::Deserialize;

use crate::{
    config::{Price, assets, built_in},
    model::Effort,
};

const RESELLERS: [&str; 4] = ["openrouter/", "opencode/", "groq/", "cerebras/"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub context_window: u64,
    pub max_tokens: u64,
    pub cost: Price,
    /// The prices for requests with more input tokens than this.
    #[serde(default)]
    pub tiers: Vec<(u64, Price)>,
    /// Empty for a model that does not reason.
    #[serde(default)]
    pub efforts: Vec<Effort>,
    #[serde(default)]
    pub adaptive: bool,
}

/// Looks under `provider`, then under the others, since gateways keep a model's name. Only the
/// line that matches is parsed.
pub fn look_up(provider: &str, model: &str) -> Option<Facts> {
    // A model on one's own machine may share its name with a hosted one, but not its price or its
    // window. Resellers list most such models, so only hosted providers borrow from them.
    let is_hosted = match built_in(provider) {
        Some(known) if known.key_variables.is_empty() => return None,
        known => known.is_some(),
    };
    let lines = assets::get("assets/models.jsonl")?.lines();
    let entries = lines.filter_map(|line| Some((line.split('"').nth(3)?, line)));
    let entries =
        entries.filter(|(id, _)| is_hosted || !RESELLERS.iter().any(|it| id.starts_with(it)));
    let exact = format!("{provider}/{model}");
    let wanted = family(model);
    let (_, line) = (entries.clone().find(|(id, _)| *id == exact))
        .or_else(|| entries.clone().find(|(id, _)| family(id) == wanted))?;
    serde_json::from_str(line).ok()
}

/// `claude-sonnet-4-5` for both `anthropic/claude-sonnet-4.5` and `claude-sonnet-4-5-20250929`.
fn family(id: &str) -> String {
    let name = id.rsplit('/').next().unwrap_or(id);
    let is_date = |end: &str| end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_digit());
    let undated = name.rsplit_once('-').filter(|(_, end)| is_date(end)).map(|(start, _)| start);
    undated.unwrap_or(name).replace('.', "-")
}
