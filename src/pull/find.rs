//! Which project and which pull request a name means.

use std::sync::Arc;

use super::{PullError, Result};
use crate::{
    config::{Config, Env},
    forge::{self, Forge, Listing},
    git::Repo,
    model::{ForgeKind, Hosted, Pull, PullName, Revision},
};

/// A repository on a forge, and what this machine has of it.
#[derive(Clone)]
pub struct Project {
    pub forge: Arc<dyn Forge>,
    /// The repository that revdeck runs in, if one of its remotes is this project.
    pub clone: Option<Repo>,
    pub(super) env: Env,
    /// The clone's remotes on this forge: each one's name, and its repository's path.
    pub(super) remotes: Vec<(String, String)>,
}

/// A pull request, as far as it is known without asking the forge.
pub struct Found {
    pub project: Project,
    which: Which,
}

enum Which {
    Number(u64),
    Named(String),
    CheckedOut(String),
}

/// The open pull requests. Those that await your review come first, and are marked true.
pub async fn list(forge: &dyn Forge) -> Result<Vec<(Pull, bool)>> {
    let (pulls, you) = tokio::join!(forge.pulls(&Listing::Open), forge.account());
    let you = you.ok().flatten().unwrap_or_default();
    let mut listed = Vec::from_iter(pulls?.into_iter().map(|pull| {
        let awaits_you = pull.reviewers.iter().any(|asked| asked.eq_ignore_ascii_case(&you));
        (pull, awaits_you)
    }));
    listed.sort_by_key(|(_, awaits_you)| !awaits_you);
    Ok(listed)
}

impl Project {
    pub async fn connect(config: &Config, here: Option<&Repo>, hosted: &Hosted) -> Result<Self> {
        let on_this_forge = |(name, url): (String, String)| {
            let remote = forge::repository(config, &[url]).ok()?;
            remote.server.eq_ignore_ascii_case(&hosted.server).then_some((name, remote.path))
        };
        let remotes = here.map(Repo::remotes).unwrap_or_default();
        let remotes = Vec::from_iter(remotes.into_iter().filter_map(on_this_forge));
        let forge = forge::connect(config, hosted).await?;
        let mut project = Self { forge, clone: None, env: config.env.clone(), remotes };
        project.clone = here.filter(|_| project.remote_for(&hosted.path).is_some()).cloned();
        Ok(project)
    }

    /// The name of the clone's remote for a repository of this forge.
    pub(super) fn remote_for(&self, path: &str) -> Option<&str> {
        let found = self.remotes.iter().find(|(_, remote)| remote.eq_ignore_ascii_case(path));
        found.map(|(name, _)| name.as_str())
    }

    /// Whether the branch of `pull` is in the repository that the clone's namesake is pushed to.
    fn has_source(&self, pull: &Pull) -> bool {
        let source = pull.fork.as_ref().unwrap_or(&self.forge.repository().path);
        let ours = self.clone.as_ref().and_then(|clone| clone.remote_of(&pull.head.branch));
        let mut remotes = self.remotes.iter().filter(|(name, _)| Some(name) == ours.as_ref());
        remotes.any(|(_, path)| path.eq_ignore_ascii_case(source))
    }

    /// Whether the clone's `branch` is that of `pull`. A name alone proves little, since every
    /// fork has a `main` and a `patch-1`.
    pub(super) fn is_branch_of(&self, branch: &str, pull: &Pull) -> bool {
        let Some(clone) = &self.clone else { return false };
        let Ok(Revision::Commit(tip)) = clone.resolve(&format!("refs/heads/{branch}")) else {
            return false;
        };
        let follows = |name: String| clone.followed_by(branch) == Some(name);
        let has_head = || clone.leads_to(&pull.head.commit, &tip);
        match branch == pull.head.branch {
            _ if follows(self.forge.head_ref(pull.number)) => true,
            true => self.has_source(pull) || (branch != pull.base.branch && has_head()),
            // A branch that was only cut from this one follows it too, and has commits of its own.
            false => follows(format!("refs/heads/{}", pull.head.branch)) && tip == pull.head.commit,
        }
    }
}

impl Found {
    /// Sends no request.
    pub async fn new(config: &Config, here: Option<&Repo>, name: &PullName) -> Result<Self> {
        let urls = here.map(Repo::remote_urls).unwrap_or_default();
        let (hosted, number) = forge::locate(config, &urls, name)?;
        let project = Project::connect(config, here, &hosted).await?;
        let which = match (number, name) {
            (Some(number), _) => Which::Number(number),
            (None, PullName::Branch(branch)) => Which::Named(branch.clone()),
            (None, _) => checked_out(&project)?,
        };
        Ok(Self { project, which })
    }

    /// The number, if the name has it.
    pub fn number(&self) -> Option<u64> {
        if let Which::Number(number) = self.which { Some(number) } else { None }
    }

    /// The local branch whose pull request is meant.
    pub fn branch(&self) -> Option<&str> {
        if let Which::Named(it) | Which::CheckedOut(it) = &self.which { Some(it) } else { None }
    }

    pub async fn read(&self) -> Result<Pull> {
        let number = match &self.which {
            Which::Number(number) => *number,
            Which::Named(branch) => self.named(branch).await?,
            Which::CheckedOut(branch) => self.of_local(branch).await?,
        };
        Ok(self.project.forge.pull(number).await?)
    }

    /// `owner:branch` picks one fork's.
    async fn named(&self, name: &str) -> Result<u64> {
        let forge = &self.project.forge;
        let (owner, branch) = name.split_once(':').map_or((None, name), |(a, b)| (Some(a), b));
        let is_owners = |pull: &Pull| {
            let source = pull.fork.as_ref().unwrap_or(&forge.repository().path);
            let first = source.split('/').next().unwrap_or_default();
            owner.is_none_or(|owner| first.eq_ignore_ascii_case(owner))
        };
        let mut pulls = self.open_from(branch, is_owners).await?;
        if pulls.iter().any(|pull| self.project.has_source(pull)) {
            pulls.retain(|pull| self.project.has_source(pull));
        }
        self.only(name, &pulls)
    }

    async fn of_local(&self, branch: &str) -> Result<u64> {
        let followed = self.project.clone.as_ref().and_then(|clone| clone.followed_by(branch));
        let followed = followed.as_deref().and_then(|name| name.strip_prefix("refs/heads/"));
        let mut pulls = Vec::new();
        for name in [branch].into_iter().chain(followed.filter(|name| *name != branch)) {
            if pulls.is_empty() {
                pulls =
                    self.open_from(name, |pull| self.project.is_branch_of(branch, pull)).await?;
            }
        }
        self.only(branch, &pulls)
    }

    /// The open pull requests from a branch of this name that pass the test.
    async fn open_from(&self, branch: &str, is_meant: impl Fn(&Pull) -> bool) -> Result<Vec<Pull>> {
        let forge = &self.project.forge;
        let mut pulls = forge.pulls(&Listing::From(branch.to_owned())).await?;
        // On GitHub, the repository's own branch hides those of its forks.
        if !pulls.is_empty() && !pulls.iter().any(&is_meant) {
            pulls = forge.pulls(&Listing::Open).await?;
        }
        pulls.retain(|pull| pull.head.branch == branch && is_meant(pull));
        Ok(pulls)
    }

    fn only(&self, branch: &str, pulls: &[Pull]) -> Result<u64> {
        let repository = self.project.forge.repository();
        let (path, noun) = (&repository.path, noun(repository.kind));
        match pulls {
            [pull] => Ok(pull.number),
            [] => Err(PullError::Refused(format!(
                "{path} has no open {noun} from the branch {branch}; give a number or a URL, or \
                 open one with `revdeck review new`"
            ))),
            _ => {
                let name = |pull: &Pull| format!("{} into {}", pull.reference(), pull.base.branch);
                Err(PullError::Refused(format!(
                    "the branch {branch} has several open {noun}s ({}); give the number of one",
                    Vec::from_iter(pulls.iter().map(name)).join(", ")
                )))
            }
        }
    }
}

fn checked_out(project: &Project) -> Result<Which> {
    let found = project.clone.as_ref().and_then(|clone| Some((clone, clone.branch()?)));
    let (clone, branch) = found.ok_or_else(|| {
        let noun = noun(project.forge.repository().kind);
        PullError::Refused(format!("no branch is checked out; give the number or URL of a {noun}"))
    })?;
    // As `gh pr checkout` leaves a fork's branch.
    let number = clone.followed_by(&branch).and_then(|followed| {
        let number = followed.rsplit('/').nth(1)?.parse().ok()?;
        (project.forge.head_ref(number) == followed).then_some(number)
    });
    Ok(number.map_or(Which::CheckedOut(branch), Which::Number))
}

fn noun(kind: ForgeKind) -> &'static str {
    if kind == ForgeKind::GitLab { "merge request" } else { "pull request" }
}
