//! The forges that are known without asking, and which token belongs to which.

use reqwest::Url;

use super::{ForgeError, Result};
use crate::{
    config::{
        Config, Credential, ENTERPRISE_TOKENS, Env, GITEA_TOKENS, GITHUB_TOKENS, GITLAB_TOKENS,
    },
    model::{ForgeKind, Hosted, visible_line},
};

const PUBLIC: [(ForgeKind, &str); 4] = [
    (ForgeKind::GitHub, "https://github.com"),
    (ForgeKind::GitLab, "https://gitlab.com"),
    (ForgeKind::Gitea, "https://codeberg.org"),
    (ForgeKind::Gitea, "https://gitea.com"),
];

/// One server.
#[derive(Clone)]
pub(super) struct Site {
    pub kind: ForgeKind,
    /// Where a browser finds it, with its relative root.
    pub web: Url,
    /// Without a final slash.
    pub api: String,
    /// The token that the settings give for it.
    pub credential: Option<Credential>,
    /// The variables whose token is meant for it. A server that only a remote names has none.
    pub variables: Vec<&'static str>,
}

/// Those that the user named come first.
pub(super) struct Sites(Vec<Site>);

/// The address and the token that the settings give for one kind of forge.
type Chosen<'a> = (Option<&'a str>, Option<&'a Credential>);

impl Site {
    /// From the address of the server or of its API. Without a scheme it is HTTPS.
    pub fn at(kind: ForgeKind, address: &str) -> Result<Self> {
        let address = address.trim();
        let whole =
            if address.contains("://") { address.into() } else { format!("https://{address}") };
        let url = Url::parse(&whole).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        // The address is not quoted, since it may hold a password.
        let invalid = || {
            ForgeError::Refused(format!(
                "the address of {} is not a URL such as https://git.example.com; check {}",
                kind.name(),
                address_setting(kind)
            ))
        };
        let url = url.ok_or_else(invalid)?;
        let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        let under = |api: &str| {
            let web = format!("{origin}{}", path.trim_end_matches(api));
            (web.clone(), web + api)
        };
        let host = url.host_str().unwrap_or_default();
        let bare = host.trim_start_matches("www.").trim_start_matches("api.");
        let (web, api) = match kind {
            ForgeKind::GitHub if is_github_cloud(bare) && url.port().is_none() => {
                (format!("https://{bare}"), format!("https://api.{bare}"))
            }
            ForgeKind::GitHub if path.is_empty() && host.starts_with("api.") => {
                (origin.replacen("api.", "", 1), origin.clone())
            }
            ForgeKind::GitHub if path.is_empty() || path.ends_with("/api/v3") => under("/api/v3"),
            // A gateway in front of the API.
            ForgeKind::GitHub => (origin.clone(), format!("{origin}{path}")),
            ForgeKind::GitLab => under("/api/v4"),
            ForgeKind::Gitea => under("/api/v1"),
        };
        let web = Url::parse(&web).map_err(|_| invalid())?;
        Ok(Self { kind, web, api, credential: None, variables: Vec::new() })
    }

    pub fn server(&self) -> &str {
        self.web.as_str().trim_end_matches('/')
    }

    /// With the port, unless that is the usual one.
    pub fn host(&self) -> &str {
        self.web.authority()
    }

    pub fn graphql(&self) -> String {
        let base = self.api.strip_suffix("/v3").or(self.api.strip_suffix("/v4"));
        format!("{}/graphql", base.unwrap_or(&self.api))
    }

    /// The variable to suggest for its token.
    pub fn usual_variable(&self) -> Option<&'static str> {
        let usual = self.variables.iter().find(|name| !ENTERPRISE_TOKENS.contains(name));
        usual.or(self.variables.first()).copied()
    }

    /// The repository at `path` here, if a repository can have that path.
    pub fn repository(&self, path: &str) -> Result<Hosted> {
        let path = path.trim().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
        };
        let depth = path.split('/').count();
        if path.split('/').all(is_name)
            && (depth == 2 || depth > 2 && self.kind == ForgeKind::GitLab)
        {
            return Ok(Hosted { kind: self.kind, server: self.server().into(), path: path.into() });
        }
        Err(ForgeError::NotFound(format!(
            "`{}` is no repository on {}: write it as OWNER/NAME",
            visible_line(path),
            self.host()
        )))
    }

    fn with(self, credential: Option<&Credential>, variables: &[&[&'static str]]) -> Self {
        Self { credential: credential.cloned(), variables: variables.concat(), ..self }
    }
}

impl Sites {
    pub fn of(config: &Config) -> Result<Self> {
        let settings = &config.settings;
        let chosen = [&settings.github, &settings.gitlab, &settings.gitea].map(|forge| {
            (forge.url.as_deref().filter(|url| !url.trim().is_empty()), forge.token.as_ref())
        });
        Self::new(&config.env, chosen)
    }

    pub fn of_variables(env: &Env) -> Result<Self> {
        Self::new(
            env,
            ["GITHUB_API_URL", "GITLAB_URL", "GITEA_URL"].map(|url| (env.var(url), None)),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = &Site> {
        self.0.iter()
    }

    /// The server that is meant when only the kind of forge is given. Gitea has no usual one.
    pub fn home(&self, kind: ForgeKind) -> Result<&Site> {
        let home = self.iter().find(|site| site.kind == kind && !site.variables.is_empty());
        home.ok_or_else(|| {
            let (name, setting) = (kind.name(), address_setting(kind));
            ForgeError::NotFound(format!("no {name} server is set; set {setting}"))
        })
    }

    /// The server of `repository`. One that nobody has named gets none of the user's variables.
    pub fn holding(&self, repository: &Hosted) -> Result<Site> {
        let Hosted { kind, server, .. } = repository;
        let known = self.iter().find(|site| site.kind == *kind && site.server() == server);
        known.cloned().map_or_else(|| Site::at(*kind, server), Ok)
    }

    fn new(env: &Env, [github, gitlab, gitea]: [Chosen; 3]) -> Result<Self> {
        let first = |names: &[&str]| names.iter().find_map(|name| env.var(name));
        let mut sites = Vec::new();

        // Gitea's runners give their own server and token under GitHub's names.
        let runner = first(&["GITHUB_API_URL", "GITHUB_SERVER_URL"]);
        let gitea_runner = runner.filter(|_| is_gitea_job(env));
        let gitea_runner = gitea_runner.map(|url| Site::at(ForgeKind::Gitea, url)).transpose()?;
        let named = gitea.0.map(|url| Site::at(ForgeKind::Gitea, url)).transpose()?;
        if let Some(site) = named.or(gitea_runner.clone()) {
            let is_runner = gitea_runner.as_ref().is_some_and(|runner| runner.web == site.web);
            sites.push(
                site.with(gitea.1, &[&GITEA_TOKENS, if is_runner { &GITHUB_TOKENS } else { &[] }]),
            );
        }
        if gitea_runner.is_none() {
            sites.extend(github_sites(env, (github.0.or(runner), github.1))?);
        }

        let url = gitlab.0.or(first(&["GITLAB_HOST", "CI_API_V4_URL", "CI_SERVER_URL"]));
        let site = Site::at(ForgeKind::GitLab, url.unwrap_or("gitlab.com"))?;
        sites.push(site.with(gitlab.1, &[&GITLAB_TOKENS]));

        sites.extend(gitea_runner);
        sites.extend(PUBLIC.iter().flat_map(|(kind, url)| Site::at(*kind, url)));
        Ok(Self(sites))
    }
}

pub(super) fn is_gitea_job(env: &Env) -> bool {
    env.var("GITEA_ACTIONS").or(env.var("FORGEJO_ACTIONS")).is_some()
        || env.var("GITHUB_API_URL").is_some_and(|url| url.ends_with("/api/v1"))
}

pub(super) fn is_github_cloud(host: &str) -> bool {
    host == "github.com" || host.ends_with(".ghe.com")
}

pub(super) fn address_setting(kind: ForgeKind) -> &'static str {
    match kind {
        ForgeKind::GitHub => "github.url or GITHUB_API_URL",
        ForgeKind::GitLab => "gitlab.url or GITLAB_URL",
        ForgeKind::Gitea => "gitea.url or GITEA_URL",
    }
}

/// As for `gh`, an Enterprise Server in `GH_HOST` has token variables of its own, and the usual
/// ones stay with github.com.
fn github_sites(env: &Env, (url, credential): Chosen) -> Result<Vec<Site>> {
    let at = |url| Site::at(ForgeKind::GitHub, url);
    let (named, host) = (url.map(at).transpose()?, env.var("GH_HOST").map(at).transpose()?);
    let enterprise = |site: &Site| -> &[&str] {
        let is_other = host.as_ref().is_some_and(|host| host.web != site.web);
        if is_other || is_github_cloud(site.host()) { &[] } else { &ENTERPRISE_TOKENS }
    };
    let cloud = host.clone().filter(|site| is_github_cloud(site.host()));
    let is_named = named.is_some();
    let usual = named.or(cloud).map_or_else(|| at("github.com"), Ok)?;
    let mut sites = vec![usual.clone().with(credential, &[enterprise(&usual), &GITHUB_TOKENS])];
    if let Some(site) = host.as_ref().filter(|site| site.web != usual.web) {
        sites.insert(usize::from(is_named), site.clone().with(None, &[enterprise(site)]));
    }
    Ok(sites)
}
