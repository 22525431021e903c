//! Finds a model by name.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use super::{LlmError, Model, server::Server};
use crate::{
    config::{BUILT_IN, CUSTOM_PROVIDER, Config, built_in, split_model},
    model::{Locked, visible_line},
};

/// The models that one configuration can reach. Models of one provider share its connections and
/// its key, so a key command runs once.
pub struct Models {
    config: Config,
    servers: Mutex<BTreeMap<String, Arc<Server>>>,
}

impl Models {
    pub fn new(config: &Config) -> Self {
        Self { config: config.clone(), servers: Mutex::default() }
    }

    /// `agents.default.model`, else the usual model of the first provider that has a key, else
    /// the first model that the settings list.
    pub fn default_model(&self) -> Result<Model, LlmError> {
        let settings = &self.config.settings;
        if let Some(name) = &settings.agents.default.model {
            return self.resolve(name);
        }
        if self.has_address(CUSTOM_PROVIDER) {
            return self.resolve(&format!("{CUSTOM_PROVIDER}/"));
        }
        let hosted = BUILT_IN.iter().filter(|provider| provider.default_model.is_some());
        let mut hosted = Vec::from_iter(hosted);
        // An address without a key is often set for some other tool.
        hosted.sort_by_key(|provider| !self.server(provider.name).is_ok_and(|it| it.has_key()));
        let mut usual = hosted.iter().map(|provider| self.resolve(provider.name));
        let listed = settings.providers.iter().filter(|(_, provider)| !provider.models.is_empty());
        let listed = listed.map(|(name, _)| self.resolve(&format!("{name}/")));
        let chosen = usual.find(|model| !matches!(model, Err(LlmError::NoKey(_))));
        let unclaimed = ["AGENT_API_KEY", "DEFAULT_LLM_API_KEY"].into_iter();
        let unclaimed = unclaimed.filter(|name| self.config.env.var(name).is_some()).map(|name| {
            Err(LlmError::NoKey(format!(
                "{name} does not say which provider it is for: set AGENT_MODEL to provider/model"
            )))
        });
        let unnamed = BUILT_IN.iter().filter_map(|provider| {
            let key = provider.key_variables.iter().find(|it| self.config.env.var(it).is_some())?;
            let advice = format!("to use {key}, set AGENT_MODEL to {}/NAME", provider.name);
            Some(Err(LlmError::NoKey(advice)))
        });
        let mut found = chosen.into_iter().chain(listed).chain(unclaimed).chain(unnamed);
        found.next().unwrap_or(Err(LlmError::NoModel))
    }

    /// Takes `provider/model`, a provider alone or a well-known model alone. Does no I/O.
    pub fn resolve(&self, name: &str) -> Result<Model, LlmError> {
        let (provider, model) = self.split(name)?;
        let server = self.server(&provider)?;
        let listed = server.settings.models.iter().map(|model| model.id.as_str());
        let usual = built_in(&provider).and_then(|provider| provider.default_model);
        let Some(model) = [model].into_iter().chain(usual).chain(listed).find(|id| !id.is_empty())
        else {
            return Err(setup(format!(
                "name a model for {provider}: set AGENT_MODEL or pass --model, as {provider}/NAME"
            )));
        };
        Ok(Model::new(&self.config, server.clone(), model))
    }

    fn split<'a>(&self, name: &'a str) -> Result<(String, &'a str), LlmError> {
        let name = name.trim();
        let custom = || CUSTOM_PROVIDER.to_owned();
        match split_model(name) {
            _ if self.has_address(&name.to_lowercase()) => Ok((name.to_lowercase(), "")),
            // With a server of their own, people mean its `gpt-oss`, not OpenAI's.
            (_, model) if model == name && self.has_address(CUSTOM_PROVIDER) => {
                Ok((custom(), name))
            }
            (Some(provider), model)
                if built_in(&provider).is_some() || self.has_address(&provider) =>
            {
                Ok((provider, model))
            }
            (_, model) if self.has_address(CUSTOM_PROVIDER) => Ok((custom(), model)),
            (Some(provider), _) => Err(self.unknown_provider(&provider)),
            (None, _) => Err(setup(format!("write the model {name:?} as provider/model"))),
        }
    }

    fn has_address(&self, provider: &str) -> bool {
        self.config.settings.providers.get(provider).is_some_and(|known| known.base_url.is_some())
    }

    fn server(&self, name: &str) -> Result<Arc<Server>, LlmError> {
        let mut servers = self.servers.locked();
        if let Some(server) = servers.get(name) {
            return Ok(server.clone());
        }
        let server = Arc::new(Server::new(&self.config, name)?);
        servers.insert(name.to_owned(), server.clone());
        Ok(server)
    }

    fn unknown_provider(&self, name: &str) -> LlmError {
        let waiting = self.config.claims.iter().any(|claim| !claim.approved);
        if waiting && self.config.settings.providers.contains_key(name) {
            return LlmError::NoKey(format!(
                "the project's provider {} is not used until you run `revdeck trust`",
                visible_line(name)
            ));
        }
        let known = Vec::from_iter(BUILT_IN.iter().map(|provider| provider.name)).join(", ");
        setup(format!(
            "unknown provider {name:?}: use one of {known}, or give its address in \
             AGENT_PROVIDER_BASE_URL or providers.{name}.baseUrl"
        ))
    }
}

fn setup(message: String) -> LlmError {
    LlmError::Setup(visible_line(&message).into_owned())
}
