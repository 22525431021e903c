//! Asks each forge whether it accepts its own token.

use std::time::Duration;

use octocrab::Octocrab;
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use super::{Check, State};
use crate::{
    config::{Config, GITHUB_TOKENS, GITLAB_TOKENS},
    llm::{http_client, read_credential},
};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub(super) enum Kind {
    GitHub,
    GitLab,
}

/// The address comes from the settings, never from a remote, which the repository chooses.
pub(super) async fn check(kind: Kind, config: &Config, offline: bool) -> Check {
    let (name, settings, hosted, variables) = match kind {
        Kind::GitHub => {
            ("github", &config.settings.github, "https://api.github.com", &GITHUB_TOKENS[..])
        }
        Kind::GitLab => {
            ("gitlab", &config.settings.gitlab, "https://gitlab.com", &GITLAB_TOKENS[..])
        }
    };
    let usual = variables.iter().find(|variable| config.env.var(variable).is_some());
    let Some(credential) = settings.token.clone().or(usual.map(|&variable| variable.into())) else {
        return State::Note.of(name, format!("no {}; local reviews need none", variables[0]));
    };
    let token = match read_credential(&credential, &config.env).await {
        Ok(Some(token)) => token,
        Ok(None) => {
            return State::Note.of(name, format!("no token for this address; set {name}.token"));
        }
        Err(why) => return State::Failed.of(name, format!("cannot use {name}.token: {why}")),
    };
    let url = Url::parse(settings.url.as_deref().unwrap_or(hosted)).ok().filter(Url::has_host);
    let Some(url) = url else {
        return State::Failed.of(name, format!("write its address as a URL such as {hosted}"));
    };
    let host = url.origin().ascii_serialization();
    if offline {
        return State::Ok.of(name, format!("has a token for {host}, which was not asked"));
    }
    match tokio::time::timeout(PATIENCE, status(kind, &url, token)).await.ok().flatten() {
        Some(200..300) => State::Ok.of(name, format!("{host} accepts the token")),
        Some(401) => State::Failed.of(name, format!("{host} refused the token; create a new one")),
        // A pipeline's token belongs to no user.
        Some(403) => {
            State::Note.of(name, format!("{host} shows no user for this token (HTTP 403)"))
        }
        Some(other) => {
            State::Failed.of(name, format!("{host} gave HTTP {other}; check {name}.url"))
        }
        None => State::Note.of(name, format!("cannot reach {host} to check the token")),
    }
}

/// The HTTP status with which the forge answers the question of whose token this is.
async fn status(kind: Kind, url: &Url, token: SecretString) -> Option<u16> {
    let (client, base) = (http_client(url).ok()?, url.as_str().trim_end_matches('/'));
    let status = match kind {
        Kind::GitHub => {
            let builder = Octocrab::builder().base_uri(base).ok()?.personal_token(token);
            builder.build_with_reqwest(client).ok()?._get("/user").await.ok()?.status()
        }
        Kind::GitLab => {
            let request = client.get(format!("{}/api/v4/user", base.trim_end_matches("/api/v4")));
            request.bearer_auth(token.expose_secret()).send().await.ok()?.status()
        }
    };
    Some(status.as_u16())
}
