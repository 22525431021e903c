//! A provider's address and credentials, and the connection that takes them there and nowhere else.

use std::hash::{BuildHasher, RandomState};

use reqwest::{
    Client, RequestBuilder, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::OnceCell;

use super::LlmError;
use crate::{
    config::{
        Api, Config, Credential, Env, Provider, ProviderRetry, Runtime, Secret, built_in,
        is_forge_token,
    },
    model::visible_line,
    net::{brief, http_client, read_credential, root_cause},
};

pub struct Server {
    pub name: String,
    pub api: Api,
    pub settings: Provider,
    pub runtime: Runtime,
    pub retry: ProviderRetry,
    url: Url,
    key: Option<Credential>,
    env: Env,
    connection: OnceCell<Result<Connection, LlmError>>,
}

struct Connection {
    client: Client,
    headers: HeaderMap,
    secrets: Vec<SecretString>,
}

impl Server {
    pub fn new(config: &Config, name: &str) -> Result<Self, LlmError> {
        let settings = config.settings.providers.get(name).cloned().unwrap_or_default();
        let (known, env, shown) = (built_in(name), &config.env, visible_line(name));
        let api = settings.api.or(known.map(|known| known.api)).unwrap_or(Api::OpenaiCompletions);
        let base = settings.base_url.as_deref().or(known.map(|known| known.base_url));
        let url = base.and_then(|base| endpoint(name, base.trim(), api)).ok_or_else(|| {
            LlmError::Setup(format!(
                "the address of {shown} is not a URL such as https://api.example.com/v1"
            ))
        })?;

        let variables = known.map_or(&[][..], |known| known.key_variables);
        let usual = variables.iter().find(|variable| env.var(variable).is_some());
        // A server that stands in for a provider may well need no key.
        let required = variables.first().filter(|_| settings.base_url.is_none());
        let key = settings.api_key.clone().or(usual.or(required).map(|&variable| variable.into()));
        for credential in key.iter().chain(settings.headers.values()) {
            match credential.secret(env) {
                Secret::Variable(variable) if is_forge_token(variable) => {
                    return Err(LlmError::Setup(format!(
                        "{variable} is a forge's token and is never sent to a model: \
                         give {shown} a key of its own"
                    )));
                }
                Secret::Variable(variable) if env.var(variable).is_none() => {
                    return Err(LlmError::NoKey(format!("{shown} needs a key: set {variable}")));
                }
                _ => {}
            }
        }
        Ok(Self {
            name: name.to_owned(),
            runtime: config.settings.runtime.clone(),
            retry: config.settings.retry.provider.clone(),
            env: env.clone(),
            connection: OnceCell::new(),
            api,
            settings,
            url,
            key,
        })
    }

    /// Without the path, query or user, any of which may hold a key.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// A request with the credentials. The first one reads them and builds the client.
    pub async fn post(&self) -> Result<RequestBuilder, LlmError> {
        let connection = self.connection.get_or_init(|| self.connect()).await;
        let Connection { client, headers, .. } = connection.as_ref().map_err(Clone::clone)?;
        Ok(client.post(self.url.clone()).headers(headers.clone()))
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// What to do about a refused key.
    pub fn key_advice(&self) -> String {
        let setting = format!("providers.{}.apiKey", visible_line(&self.name));
        match self.key.as_ref().map(|key| key.secret(&self.env)) {
            Some(Secret::Variable(name)) => format!("check {name}"),
            Some(Secret::Command(_) | Secret::Literal(_)) => format!("check {setting}"),
            _ => format!("no key was sent to this address; set AGENT_API_KEY or {setting}"),
        }
    }

    /// The server's words on one short line, without any credential that it echoed.
    pub fn quote(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if let Some(Ok(connection)) = self.connection.get() {
            // A placeholder such as `x` is no secret, and masking it would garble the message.
            let secrets = connection.secrets.iter().map(ExposeSecret::expose_secret);
            secrets.filter(|secret| secret.len() > 4).for_each(|s| text = text.replace(s, "[key]"));
        }
        brief(&text)
    }

    async fn connect(&self) -> Result<Connection, LlmError> {
        let setup = |problem: String| LlmError::Setup(visible_line(&problem).into_owned());
        let client = http_client(&self.url)
            .map_err(|error| setup(format!("cannot set up HTTPS: {}", root_cause(&error))))?;
        let mut connection = Connection { client, headers: HeaderMap::new(), secrets: Vec::new() };
        if self.api == Api::AnthropicMessages {
            connection.headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        // OpenCode requires this, to keep related requests on one machine.
        if self.name == "opencode" {
            let session = HeaderValue::from(RandomState::new().hash_one(0));
            connection.headers.insert("x-opencode-session", session);
        }
        let (header, scheme) = match self.api {
            Api::AnthropicMessages if !self.settings.auth_header => ("x-api-key", ""),
            _ => ("authorization", "Bearer "),
        };
        let key = self.key.iter().map(|key| ("key".to_owned(), header, scheme, key));
        let others = (self.settings.headers.iter())
            .map(|(name, value)| (format!("header {name}"), name.as_str(), "", value));
        for (what, name, scheme, credential) in Vec::from_iter(key.chain(others)) {
            let fail = |why: &str| setup(format!("cannot use the {what} for {}: {why}", self.name));
            let read = read_credential(credential, &self.env).await.map_err(|why| fail(&why))?;
            let Some(secret) = read else { continue };
            let name = HeaderName::try_from(name).map_err(|_| fail("that is no header's name"))?;
            let mut value = HeaderValue::try_from(format!("{scheme}{}", secret.expose_secret()))
                .map_err(|_| {
                    fail("it holds a line break or a character that a header cannot carry")
                })?;
            value.set_sensitive(true);
            connection.headers.insert(name, value);
            connection.secrets.push(secret);
        }
        Ok(connection)
    }
}

/// Takes a base with or without `/v1` for Anthropic's protocol, and also the whole endpoint.
fn endpoint(provider: &str, base: &str, api: Api) -> Option<Url> {
    // OLLAMA_HOST is a host, with or without a scheme and a port.
    let is_ollama = provider == "ollama";
    let mut url = match base.contains("://") {
        false if is_ollama && base.contains(':') => Url::parse(&format!("http://{base}")),
        false if is_ollama => Url::parse(&format!("http://{base}:11434")),
        _ => Url::parse(base),
    }
    .ok()
    .filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let last = match api {
        Api::OpenaiCompletions => "/chat/completions",
        Api::OpenaiResponses => "/responses",
        Api::AnthropicMessages => "/messages",
    };
    let start = url.path().trim_end_matches('/').trim_end_matches(last).to_owned();
    let versioned = is_ollama || api == Api::AnthropicMessages;
    let version = if versioned && !start.ends_with("/v1") { "/v1" } else { "" };
    url.set_path(&format!("{start}{version}{last}"));
    Some(url)
}
