//! Which project and which branch this is, for keeping their records.

use std::{fs, path::PathBuf};

use gix::{remote::Direction, url::Scheme};

use super::{
    Repo,
    error::{Context, Result},
    refs::short_name,
};
use crate::model::{Scope, Target};

/// Where git notes the branch that it has left for the length of a rebase or bisect.
const SUSPENDED_BRANCH_FILES: [&str; 3] =
    ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    /// The git folder that all worktrees share.
    pub common_dir: PathBuf,
    /// Origin first. Each is `host/owner/name` in lower case, without credentials, or a local path.
    pub remotes: Vec<String>,
    /// During a rebase or bisect, the branch being worked on.
    pub branch: Option<String>,
}

impl Repo {
    pub fn identity(&self) -> Result<Identity> {
        let local = self.gix();
        let mut remotes = Vec::new();
        for name in self.remote_names() {
            let remote = local.find_remote(name.as_str()).ok();
            let address =
                remote.and_then(|remote| Some(self.normalise(remote.url(Direction::Fetch)?)));
            remotes.extend(address.filter(|address| !remotes.contains(address)));
        }
        let common_dir = dunce::canonicalize(local.common_dir()).doing("find the git folder")?;
        Ok(Identity { common_dir, remotes, branch: self.branch() })
    }

    /// Each remote's address, the one most likely to hold the pull requests first: the one that
    /// `gh repo set-default` chose, then `upstream`, which is where a fork's go, then `origin`.
    pub fn remote_urls(&self) -> Vec<String> {
        self.remotes().into_iter().map(|(_, url)| url).collect()
    }

    /// The reference on its remote that a local branch follows, such as `refs/pull/7/head`.
    pub fn followed_by(&self, branch: &str) -> Option<String> {
        self.setting(&format!("branch.{branch}.merge"))
    }

    /// The remote that has, or will have, a branch of the same name as this local one.
    pub fn remote_of(&self, branch: &str) -> Option<String> {
        let follows_namesake = self.followed_by(branch) == Some(format!("refs/heads/{branch}"));
        (self.setting(&format!("branch.{branch}.pushRemote")))
            .or_else(|| self.setting("remote.pushDefault"))
            .or_else(|| {
                self.setting(&format!("branch.{branch}.remote")).filter(|_| follows_namesake)
            })
            .or_else(|| self.remote_names().into_iter().next())
    }

    /// The local branch whose review `target` shows.
    pub fn branch_of(&self, target: &Target) -> Option<String> {
        let tip = match &target.scope {
            Scope::PatchFile(_) | Scope::PatchText(_) => return None,
            Scope::Branch { head: tip, .. }
            | Scope::Between { new: tip, .. }
            | Scope::Commit(tip) => tip,
            _ => return self.branch(),
        };
        let name = short_name(tip);
        if name == "HEAD" {
            return self.branch();
        } else if self.reference(&format!("refs/heads/{name}")).is_some() {
            return Some(name.to_owned());
        }
        let on_remote = self
            .remote_names()
            .into_iter()
            .find_map(|remote| name.strip_prefix(&format!("{remote}/")));
        if on_remote.is_some() && self.reference(&format!("refs/remotes/{name}")).is_some() {
            return on_remote.map(str::to_owned);
        }
        self.is_ancestor(self.commit_named(tip).ok()?, self.head().ok()??).then(|| self.branch())?
    }

    /// The branch that is checked out, or is being rebased.
    pub fn branch(&self) -> Option<String> {
        if let Some(checked_out) = self.referent("HEAD") {
            return checked_out.strip_prefix("refs/heads/").map(str::to_owned);
        }
        SUSPENDED_BRANCH_FILES.iter().find_map(|file| {
            let noted = fs::read_to_string(self.gix().git_dir().join(file)).ok()?;
            let name = short_name(noted.trim());
            self.reference(&format!("refs/heads/{name}")).map(|_| name.to_owned())
        })
    }

    /// Origin first.
    pub(super) fn remote_names(&self) -> Vec<String> {
        let mut names: Vec<String> =
            self.gix().remote_names().iter().map(ToString::to_string).collect();
        names.sort_by_key(|name| name != "origin");
        names
    }

    /// Names and addresses, in the order of [`Self::remote_urls`].
    pub fn remotes(&self) -> Vec<(String, String)> {
        let (local, mut names) = (self.gix(), self.remote_names());
        let config = local.config_snapshot();
        names.sort_by_key(|name| {
            let chosen = config.string(format!("remote.{name}.gh-resolved").as_str());
            (chosen.is_none_or(|chosen| chosen != "base"), name != "upstream")
        });
        let with_url = |name: String| {
            let url = local.find_remote(name.as_str()).ok()?.url(Direction::Fetch)?.to_bstring();
            Some((name, url.to_string()))
        };
        names.into_iter().filter_map(with_url).collect()
    }

    fn setting(&self, key: &str) -> Option<String> {
        Some(self.gix().config_snapshot().string(key)?.to_string())
    }

    /// The same text for every way of reaching one repository.
    fn normalise(&self, url: &gix::Url) -> String {
        let path = url.path.to_string();
        if url.scheme == Scheme::File {
            let place = self.root().join(path);
            let place = dunce::canonicalize(&place).unwrap_or(place).display().to_string();
            return place.trim_end_matches(".git").trim_end_matches('/').to_owned();
        }
        let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
        let address = format!("{}/{path}", url.host().unwrap_or_default()).to_lowercase();
        address.strip_suffix(".git").unwrap_or(&address).to_owned()
    }
}
