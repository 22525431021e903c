//! Which repository on which forge a remote or a pasted address means.

use std::process::Stdio;

use reqwest::Url;

use super::{
    ForgeError, Result, pipeline,
    site::{Site, Sites, is_github_cloud},
    token::logins,
};
use crate::{
    config::{Config, Env},
    model::{ForgeKind, Hosted, PullName, visible_line},
    process,
};

/// What comes before the number in the address of a pull request.
const PAGES: [(&str, ForgeKind); 3] = [
    ("merge_requests", ForgeKind::GitLab),
    ("pull", ForgeKind::GitHub),
    ("pulls", ForgeKind::Gitea),
];
/// What the host of a self-hosted forge is often called.
const NAMES: [(&str, ForgeKind); 4] = [
    ("github", ForgeKind::GitHub),
    ("gitlab", ForgeKind::GitLab),
    ("gitea", ForgeKind::Gitea),
    ("forgejo", ForgeKind::Gitea),
];

/// A remote, or the page of a repository.
struct Address {
    /// On the web: an SSH port says nothing about that.
    url: Url,
    is_web: bool,
    path: String,
}

/// The repository of the first remote that is on a forge, else the one that CI names.
pub fn repository(config: &Config, remote_urls: &[String]) -> Result<Hosted> {
    let (sites, env) = (Sites::of(config)?, &config.env);
    if let Some(found) = remote_urls.iter().find_map(|url| of_remote(&sites, env, url)) {
        return Ok(found);
    }
    if let Some(named) = pipeline::repository(&sites, env)? {
        return Ok(named);
    }
    Err(ForgeError::NotFound(match remote_urls.iter().find_map(|url| Address::parse(url)) {
        Some(address) => format!(
            "cannot tell which forge {} is: set GITHUB_API_URL, GITLAB_URL or GITEA_URL to its \
             address, or give the pull request's URL",
            address.url.authority()
        ),
        None => "no remote here is on a forge: add one, or give the pull request's URL".into(),
    }))
}

/// The repository that holds a pull request, and its number if that is known without asking.
pub fn locate(
    config: &Config,
    remote_urls: &[String],
    name: &PullName,
) -> Result<(Hosted, Option<u64>)> {
    let (sites, env) = (Sites::of(config)?, &config.env);
    let (named, number) = match name {
        PullName::Number(number) => return Ok((repository(config, remote_urls)?, Some(*number))),
        PullName::Branch(_) => return Ok((repository(config, remote_urls)?, None)),
        PullName::Current => match pipeline::find(&sites, env)? {
            Some(job) => (job.repository, job.number),
            None => return Ok((repository(config, remote_urls)?, None)),
        },
        PullName::Url(url) => of_page(&sites, url)?,
        PullName::In { kind, path, number } => (sites.home(*kind)?.repository(path)?, *number),
    };
    // Forges ignore letter case, and one repository should have one name.
    let mut remotes = remote_urls.iter().filter_map(|url| Address::parse(url)?.on(&sites)?.ok());
    let same = remotes.find(|it| it.to_string().eq_ignore_ascii_case(&named.to_string()));
    Ok((same.unwrap_or(named), Some(number)))
}

/// The address of the server that the settings and variables give for a kind of forge.
pub fn server(config: &Config, kind: ForgeKind) -> Result<String> {
    Ok(Sites::of(config)?.home(kind)?.server().to_owned())
}

fn of_remote(sites: &Sites, env: &Env, remote: &str) -> Option<Hosted> {
    let mut address = Address::parse(remote)?;
    if address.on(sites).is_none() && !address.is_web {
        address.follow_alias(env);
    }
    if let Some(known) = address.on(sites) {
        return known.ok();
    }
    let host = address.url.authority();
    let logged_in = [ForgeKind::GitHub, ForgeKind::GitLab]
        .into_iter()
        .find(|kind| logins(*kind, env).iter().any(|known| known == host));
    let is_called =
        |name: &str| host.contains('.') && host.split(['.', '-']).any(|part| part == name);
    let called = NAMES.iter().find(|(name, _)| is_called(name)).map(|(_, kind)| *kind);
    let kind = logged_in.or(is_github_cloud(host).then_some(ForgeKind::GitHub)).or(called)?;
    address.at_root(kind).ok()
}

/// Takes any page of a pull request: its files, a commit, a comment or its `.diff`.
fn of_page(sites: &Sites, pasted: &str) -> Result<(Hosted, u64)> {
    let text = pasted.trim().trim_matches(['<', '>', '"', '\'']);
    let whole = if text.contains("://") { text.into() } else { format!("https://{text}") };
    let page = Address::parse(&whole).filter(|address| address.is_web).and_then(|address| {
        let parts = Vec::from_iter(address.path.split('/'));
        // From the third part on, since an owner or a repository may be called `pull`.
        (2..parts.len()).find_map(|at| {
            let (_, kind) = PAGES.iter().find(|(word, _)| parts[at].eq_ignore_ascii_case(word))?;
            let number: u64 = parts.get(at + 1)?.split(['.', ',', ')']).next()?.parse().ok()?;
            let path = parts[..at].join("/").trim_end_matches("/-").to_owned();
            Some((Address { url: address.url.clone(), is_web: true, path }, *kind, number))
        })
    });
    let Some((address, kind, number)) = page else {
        let shown = Address::parse(&whole).map(|it| format!("{}/{}", it.url.authority(), it.path));
        return Err(ForgeError::NotFound(format!(
            "{} is not the address of a pull request, which ends in /pull/N, /pulls/N or \
             /-/merge_requests/N",
            visible_line(shown.as_deref().unwrap_or("that"))
        )));
    };
    Ok((address.on(sites).unwrap_or_else(|| address.at_root(kind))?, number))
}

impl Address {
    /// None for a local path. Drops any user and password.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let url = match text.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(text),
            // One letter is a drive.
            (host, path) if host.len() > 1 && !host.contains('/') => {
                Url::parse(&format!("ssh://{host}/{path}"))
            }
            _ => return None,
        };
        let url = url.ok().filter(|url| url.scheme() != "file")?;
        let is_web = matches!(url.scheme(), "http" | "https");
        let origin = match is_web {
            true => url.origin().ascii_serialization(),
            false => format!("https://{}", url.host_str()?),
        };
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
        Some(Self { url: Url::parse(&origin).ok()?, is_web, path: path.trim_matches('/').into() })
    }

    /// The repository, if one of `sites` is at this address.
    fn on(&self, sites: &Sites) -> Option<Result<Hosted>> {
        let host = self.url.host_str()?;
        let bare = ["www.", "ssh.", "altssh."].iter().find_map(|start| host.strip_prefix(start));
        sites.iter().find_map(|site| {
            site.web.host_str().filter(|known| *known == host || Some(*known) == bare)?;
            if !self.is_web {
                return Some(site.repository(&self.path));
            }
            let root = format!("{}/", site.web.path().trim_end_matches('/'));
            let path = self.path.strip_prefix(&root[1..])?;
            (site.web.port() == self.url.port()).then(|| site.repository(path))
        })
    }

    fn at_root(&self, kind: ForgeKind) -> Result<Hosted> {
        // Only on GitLab can a relative root be taken for a group.
        let parts = Vec::from_iter(self.path.split('/'));
        let depth = if kind == ForgeKind::Gitea { parts.len().saturating_sub(2) } else { 0 };
        let (root, path) = parts.split_at(depth);
        Site::at(kind, &format!("{}{}", self.url, root.join("/")))?.repository(&path.join("/"))
    }

    /// `git@work:team/app` names its host in the user's SSH settings. `ssh -G` only prints them.
    fn follow_alias(&mut self, env: &Env) {
        let mut ssh = process::command("ssh", env);
        ssh.args(["-G", "--", self.url.authority()]).stdin(Stdio::null());
        let printed = ssh.output().map(|output| output.stdout).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        let host = printed.lines().find_map(|line| line.strip_prefix("hostname "));
        if let Some(url) = host.and_then(|host| Url::parse(&format!("https://{host}")).ok()) {
            self.url = url;
        }
    }
}
