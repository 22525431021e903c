//! Fetches commits with the `git` program, and changes nothing but the objects that a clone holds.

use std::{process::Command, time::Duration};

use gix::refs::FullName;
use secrecy::{ExposeSecret, SecretString};
use tokio_util::sync::CancellationToken;

use super::{
    Repo,
    error::{Context, GitError, Result},
    repo::complaint,
};
use crate::process::{self, Exit, Pipe};

const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

const SETTINGS: [(&str, &str); 5] = [
    // One pack appears whole, so another process never finds a commit without its files.
    ("fetch.unpackLimit", "1"),
    ("fetch.writeCommitGraph", "false"),
    // Only this version lets a client ask for any commit by its id.
    ("protocol.version", "2"),
    ("credential.interactive", "false"),
    ("core.hooksPath", "/dev/null"),
];

/// Where commits come from.
pub struct Remote {
    /// A URL, or the name of one of the clone's remotes.
    pub address: String,
    /// The value of an `Authorization` header, which goes to that URL only.
    pub authorization: Option<SecretString>,
}

impl Repo {
    /// Fetches commits by their ids or full reference names. With a `depth`, which is for a cache
    /// only, it takes that many commits of each history.
    pub async fn fetch(
        &self,
        remote: &Remote,
        wanted: &[String],
        depth: Option<u32>,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let mut fetch = self.git(&["fetch", "--quiet", "--no-tags", "--no-prune", "--refmap="]);
        fetch.args(["--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc"]);
        fetch.args(depth.map(|depth| format!("--depth={depth}"))).args(["--", &remote.address]);
        for name in wanted {
            // A reference tells the next fetch what the cache has.
            let kept = format!("refs/kept/{name}");
            FullName::try_from(kept.as_str()).doing(format_args!("fetch `{name}`"))?;
            fetch.arg(if depth.is_some() { format!("+{name}:{kept}") } else { name.clone() });
        }
        self.reach(fetch, remote, cancel).await.map(drop)
    }

    /// The commit that a branch has on `remote`, if it has that branch.
    pub async fn remote_tip(
        &self,
        remote: &Remote,
        branch: &str,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let name = format!("refs/heads/{branch}");
        let list = self.git(&["ls-remote", "--", &remote.address, &name]);
        let listed = self.reach(list, remote, cancel).await?;
        let mut tips = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(tips.find(|(_, listed)| *listed == name).map(|(commit, _)| commit.to_owned()))
    }

    /// Runs git with no terminal to ask on, and returns what it printed.
    async fn reach(
        &self,
        mut git: Command,
        remote: &Remote,
        cancel: &CancellationToken,
    ) -> Result<String> {
        let mut settings = SETTINGS.map(|(key, value)| (key.to_owned(), value.to_owned())).to_vec();
        if let Some(authorization) = &remote.authorization {
            let scoped =
                |key: &str, value: String| (format!("http.{}.{key}", remote.address), value);
            settings.extend([
                // A pipeline's checkout leaves a header of its own, and servers refuse two.
                scoped("extraHeader", String::new()),
                scoped("extraHeader", format!("Authorization: {}", authorization.expose_secret())),
                // Git would go on sending the header to wherever it was led.
                scoped("followRedirects", "false".to_owned()),
                ("credential.helper".to_owned(), String::new()),
            ]);
        }
        let given = self.shared().env.var("GIT_CONFIG_COUNT");
        let given: usize = given.and_then(|count| count.parse().ok()).unwrap_or(0);
        git.env("GIT_CONFIG_COUNT", (given + settings.len()).to_string());
        for (index, (key, value)) in (given..).zip(settings) {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key);
            git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.envs([("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);

        let (mut printed, mut said) = (String::new(), String::new());
        let exit = process::stream(git, TIME_LIMIT, cancel, |pipe, line| {
            *(if pipe == Pipe::Out { &mut printed } else { &mut said }) += &format!("{line}\n");
        });
        let action = format!("fetch from {}", remote.address);
        match exit.await.doing(format_args!("run git to {action}"))? {
            Exit::Code(0) => Ok(printed),
            Exit::Cancelled => Err(GitError::failed(action, "it was cancelled")),
            Exit::TimedOut => Err(GitError::failed(action, "it took over half an hour")),
            _ => Err(GitError::failed(action, complaint(&said))),
        }
    }
}
