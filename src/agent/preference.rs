//! Which models an agent runs on, and in what order.

use super::{
    AgentId,
    definition::{FrontMatter, Names},
};
use crate::{
    config::{AgentSettings, Config},
    llm::{LlmError, Model, Models},
};

/// What the environment, the settings and the agent's file say about its model.
#[derive(Debug, Clone)]
pub struct Preference {
    /// Chosen for this agent by a variable or a setting.
    assigned: Option<String>,
    /// From the agent's file, whose author could not know which keys this user has.
    wished: Vec<String>,
    namespace: Option<String>,
    fallbacks: Vec<String>,
}

impl Preference {
    pub(super) fn new(
        config: &Config,
        id: &AgentId,
        own: &AgentSettings,
        front: &FrontMatter,
        namespace: &AgentSettings,
    ) -> Self {
        let settings = &config.settings;
        let word = id.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
        let variable = ["REVDECK", "DRS", "REVIEW"]
            .iter()
            .find_map(|prefix| config.env.var(&format!("{prefix}_AGENT_{word}_MODEL")));
        let shortcut = match (id.namespace(), id.as_str()) {
            (_, "review/unified-reviewer") => settings.review.unified.model.as_deref(),
            ("describe", _) => settings.describe.model.as_deref(),
            _ => None,
        };
        let names = |names: &Option<Names>| names.as_ref().map(Names::to_vec).unwrap_or_default();
        let fallbacks = [
            &own.fallback_models,
            &names(&front.fallbackmodels),
            &namespace.fallback_models,
            &settings.agents.default.fallback_models,
        ];
        // A file's own fallbacks come before the usual model, unless a setting replaces them.
        let mut wished = names(&front.model);
        if !wished.is_empty() && own.fallback_models.is_empty() {
            wished.extend(names(&front.fallbackmodels));
        }
        Self {
            assigned: variable.or(shortcut).or(own.model.as_deref()).map(str::to_owned),
            wished,
            namespace: namespace.model.clone(),
            fallbacks: fallbacks
                .into_iter()
                .find(|list| !list.is_empty())
                .cloned()
                .unwrap_or_default(),
        }
    }

    /// Puts `model` above everything but a command-line flag.
    pub fn assign(&mut self, model: &str) {
        self.assigned = Some(model.to_owned());
    }

    /// Uses the models of `other` where this agent would have gone to the usual one.
    pub fn fall_back_on(&mut self, other: &Self) {
        if self.namespace.is_none() {
            self.namespace = other.assigned.clone().or_else(|| other.namespace.clone());
        }
    }

    /// Whether anything names a model for this very agent.
    pub fn is_specific(&self) -> bool {
        self.assigned.is_some() || !self.wished.is_empty()
    }

    /// The usable models, best first; never empty. `flag` is used alone. `passed_over` hears of
    /// each model that is left out in favour of another.
    ///
    /// A model that the user assigned gives way only to fallbacks: code must not go to another
    /// provider merely because its key is in the environment.
    pub fn resolve(
        &self,
        models: &Models,
        flag: Option<&str>,
        mut passed_over: impl FnMut(LlmError),
    ) -> Result<Vec<Model>, LlmError> {
        if let Some(name) = flag {
            return Ok(vec![models.resolve(name)?]);
        }
        let mut candidates: Vec<_> = match &self.assigned {
            Some(name) => vec![models.resolve(name)],
            None => self.wished.iter().map(|name| models.resolve(name)).collect(),
        };
        if self.assigned.is_none() && candidates.iter().all(Result::is_err) {
            let shared = self.namespace.as_ref().map(|name| models.resolve(name));
            candidates.push(shared.unwrap_or_else(|| models.default_model()));
        }
        candidates.extend(self.fallbacks.iter().map(|name| models.resolve(name)));
        let (mut usable, mut errors) = (Vec::<Model>::new(), Vec::new());
        for candidate in candidates {
            match candidate {
                Ok(model) if usable.iter().any(|known| known.id() == model.id()) => {}
                Ok(model) => usable.push(model),
                Err(error) if errors.contains(&error) => {}
                Err(error) => errors.push(error),
            }
        }
        if usable.is_empty() {
            return Err(errors.into_iter().next().unwrap_or(LlmError::NoModel));
        }
        errors.into_iter().filter(|error| *error != LlmError::NoModel).for_each(&mut passed_over);
        Ok(usable)
    }
}
