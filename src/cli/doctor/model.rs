//! Checks the keys and the model.

use tokio_util::sync::CancellationToken;

use super::{Check, State};
use crate::{
    config::{BUILT_IN, Config, Secret},
    llm::{Conversation, LlmError, Message, Model, Models},
    model::Usage,
};

/// Names the keys that are set, and never their values.
pub(super) fn keys(config: &Config) -> Check {
    let mut usual = Vec::from_iter(BUILT_IN.iter().flat_map(|known| known.key_variables).copied());
    usual.dedup();
    let generic = ["AGENT_API_KEY", "DEFAULT_LLM_API_KEY"];
    let set = usual.iter().copied().chain(generic).filter(|name| config.env.var(name).is_some());
    let mut given = config.settings.providers.values().flat_map(|provider| &provider.api_key);
    let keyed = given.any(|key| key.secret(&config.env) != Secret::Withheld);
    match Vec::from_iter(set)[..] {
        [] if keyed => State::Ok.of("keys", "as `providers` gives them"),
        [] => State::Note.of("keys", format!("none of {} is set", usual.join(", "))),
        ref set => State::Ok.of("keys", set.join(", ")),
    }
}

pub(super) async fn check(config: &Config, ask: bool) -> Vec<Check> {
    let models = Models::new(config);
    let mut checks = Vec::new();
    match models.default_model() {
        Ok(model) => {
            checks.push(describe(&model));
            if ask {
                checks.push(answers(&model).await);
            }
        }
        Err(LlmError::NoModel) => checks.push(State::Missing.of(
            "model",
            "none: set one of those keys, or AGENT_MODEL=ollama/NAME for a local model",
        )),
        Err(error @ LlmError::NoKey(_)) => checks.push(State::Missing.of("model", error)),
        Err(error) => checks.push(State::Failed.of("model", error)),
    }
    let agents = &config.settings.agents;
    let special = agents.namespaces.iter().chain(&agents.overrides);
    for (name, model) in special.filter_map(|(name, agent)| Some((name, agent.model.as_ref()?))) {
        checks.push(match models.resolve(model) {
            Ok(model) => State::Ok.of("model", format!("{} for {name}", model.id())),
            Err(error) => State::Note.of("model", format!("for {name}: {error}")),
        });
    }
    checks
}

fn describe(model: &Model) -> Check {
    let place = format!("{} at {}", model.id(), model.origin());
    let is_priced = model.cost(&Usage { input: 1, output: 1, ..Usage::default() }) > 0.0;
    let gaps = [
        (!is_priced)
            .then_some("it has no price, so only the cap on tokens holds (see pricing.models)"),
        model.context_window().is_none().then_some("its window is not known (see contextWindow)"),
    ];
    match &Vec::from_iter(gaps.into_iter().flatten())[..] {
        [] => State::Ok.of("model", place),
        gaps => State::Note.of("model", format!("{place}; {}", gaps.join("; "))),
    }
}

async fn answers(model: &Model) -> Check {
    let question = Conversation {
        messages: vec![Message::User("Reply with the word ready.".to_owned())],
        max_output: Some(64),
        ..Conversation::default()
    };
    match model.stream(&question, drop, &CancellationToken::new()).await {
        Ok(turn) => State::Ok.of("model", format!("it answers ({})", turn.usage.brief())),
        Err(error) => State::Failed.of("model", error),
    }
}
