//! Finds the token for a server: in the settings, the environment, or the login of `gh` or `glab`.

use std::{collections::BTreeMap, path::PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    ForgeError, Result,
    site::{Site, address_setting},
};
use crate::{
    config::{Credential, Env, Secret, read_text},
    model::ForgeKind,
    net::{is_loopback, read_credential},
};

pub(super) struct Token {
    pub value: Option<SecretString>,
    /// Where it came from, or how to give one.
    pub source: String,
}

type Hosts = BTreeMap<String, IgnoredAny>;

impl Token {
    pub async fn find(site: &Site, env: &Env) -> Result<Self> {
        let setting = format!("{}.token", site.kind.name().to_lowercase());
        let variable = site.variables.iter().find(|name| env.var(name).is_some());
        let Some(credential) = site.credential.clone().or(variable.map(|&name| name.into())) else {
            return Ok(Self::of_login(site, env).await);
        };
        let source = match credential.secret(env) {
            Secret::Variable(name) => name.to_owned(),
            Secret::Withheld => return Ok(Self { value: None, source: format!("set {setting}") }),
            Secret::Command(_) | Secret::Literal(_) => setting.clone(),
        };
        let unusable =
            |what: &str, why: &str| ForgeError::Denied(format!("cannot use {what}: {why}"));
        let value =
            read_credential(&credential, env).await.map_err(|why| unusable(&setting, &why))?;
        if !value.iter().all(is_token) {
            return Err(unusable(&source, "it holds a space or a character that no token has"));
        }
        Ok(Self { value, source })
    }

    async fn of_login(site: &Site, env: &Env) -> Self {
        let host = site.host();
        let quoted = shell_words::quote(host);
        let (program, command) = match site.kind {
            ForgeKind::GitHub => ("gh", format!("!gh auth token --hostname {quoted}")),
            _ => ("glab", format!("!glab config get token --host {quoted}")),
        };
        // Asked about a host that it does not know, glab answers with a token for another.
        let is_known = logins(site.kind, env).iter().any(|known| known == host);
        if is_known && (site.web.scheme() == "https" || is_loopback(&site.web)) {
            let read = read_credential(&Credential::from(command.as_str()), env).await;
            if let Some(value) = read.ok().flatten().filter(is_token) {
                return Self { value: Some(value), source: format!("the login of {program}") };
            }
        }
        let mut source = match site.usual_variable() {
            Some(variable) => format!("set {variable}"),
            None => {
                format!("set {} to {}, with its token", address_setting(site.kind), site.server())
            }
        };
        if site.kind == ForgeKind::GitLab && env.var("CI_JOB_TOKEN").is_some() {
            source += " to an access token with the api scope; CI_JOB_TOKEN cannot review";
        } else if site.kind != ForgeKind::Gitea {
            source += &format!(", or run `{program} auth login --hostname {host}`");
        }
        Self { value: None, source }
    }
}

/// The hosts that the forge's own command-line tool is set up for.
pub(super) fn logins(kind: ForgeKind, env: &Env) -> Vec<String> {
    #[derive(Deserialize)]
    struct Glab {
        hosts: Hosts,
    }
    let read = |variable: &str, folder: &str, file: &str| {
        let home = |path: &str| Some(env.home_dir()?.join(path));
        let set = |name: &str| env.var(name).map(PathBuf::from);
        let usual = [
            set("XDG_CONFIG_HOME"),
            home(".config"),
            home("Library/Application Support"),
            set("APPDATA"),
        ];
        let usual = usual.into_iter().flatten().map(|parent| parent.join(folder));
        set(variable).into_iter().chain(usual).find_map(|dir| read_text(&dir.join(file)).ok()?)
    };
    let hosts: Option<Hosts> = match kind {
        ForgeKind::GitHub => {
            let folder = if cfg!(windows) { "GitHub CLI" } else { "gh" };
            read("GH_CONFIG_DIR", folder, "hosts.yml")
                .and_then(|text| serde_yaml::from_str(&text).ok())
        }
        ForgeKind::GitLab => read("GLAB_CONFIG_DIR", "glab-cli", "config.yml")
            .and_then(|text| Some(serde_yaml::from_str::<Glab>(&text).ok()?.hosts)),
        ForgeKind::Gitea => None,
    };
    hosts.into_iter().flat_map(Hosts::into_keys).map(|host| host.to_lowercase()).collect()
}

fn is_token(value: &SecretString) -> bool {
    value.expose_secret().bytes().all(|byte| byte.is_ascii_graphic())
}
