//! Asks each forge whether it accepts its own token.

use std::time::Duration;

use super::{Check, State};
use crate::{
    config::Config,
    forge::{self, ForgeError},
    model::{ForgeKind, Hosted},
};

const PATIENCE: Duration = Duration::from_secs(10);

/// The address comes from the settings, never from a remote, which the repository chooses.
pub(super) async fn check(kind: ForgeKind, config: &Config, offline: bool) -> Check {
    let (name, settings, cure) = match kind {
        ForgeKind::GitHub => ("github", &config.settings.github, "GITHUB_TOKEN or login of gh"),
        ForgeKind::GitLab => ("gitlab", &config.settings.gitlab, "GITLAB_TOKEN or login of glab"),
        ForgeKind::Gitea => ("gitea", &config.settings.gitea, "GITEA_TOKEN"),
    };
    let server = match forge::server(config, kind) {
        Ok(server) => server,
        Err(unset @ ForgeError::NotFound(_)) => return State::Note.of(name, unset),
        Err(error) => return State::Failed.of(name, error),
    };
    let whole = Hosted { kind, server: server.clone(), path: String::new() };
    let forge = match forge::connect(config, &whole).await {
        Ok(forge) => forge,
        Err(error) => return State::Failed.of(name, error),
    };
    if forge.git_source().authorization.is_none() {
        return match settings.token {
            Some(_) => State::Note.of(name, format!("no token for {server}; set {name}.token")),
            None => State::Note.of(name, format!("no {cure}; local reviews need none")),
        };
    }
    if offline {
        return State::Ok.of(name, format!("has a token for {server}, which was not asked"));
    }
    match tokio::time::timeout(PATIENCE, forge.account()).await {
        Ok(Ok(account)) => {
            let whose = account.unwrap_or_else(|| "an app or a pipeline".into());
            State::Ok.of(name, format!("{server} accepts the token of {whose}"))
        }
        Ok(Err(error @ (ForgeError::Unreachable(_) | ForgeError::RateLimited(_)))) => {
            State::Note.of(name, error)
        }
        Ok(Err(ForgeError::NotFound(_))) => State::Failed.of(
            name,
            format!("{server} has no API of {} (HTTP 404); check {name}.url", kind.name()),
        ),
        Ok(Err(error)) => State::Failed.of(name, error),
        Err(_) => State::Note.of(name, format!("cannot reach {server} to check the token")),
    }
}
