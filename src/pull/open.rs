//! A pull request at one head: its diff, its configuration and its place on this machine.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Found, Project, PullError, Result, commits::Ends};
use crate::{
    config::{self, Config, Env},
    forge::{self, Forge},
    git::Repo,
    model::{
        Diff, ForgeKind, Hosted, Pull, PullName, PullState, Revision, Scope, Target, visible_line,
    },
    store::{Remembered, ReviewKey, Store},
};

/// Starts the name of a pull request's review, and its address follows.
const REVIEW: &str = "pull:";

/// A pull request at one head, with its commits at hand.
#[derive(Clone)]
pub struct Open {
    pub forge: Arc<dyn Forge>,
    /// Its merge base is known.
    pub pull: Pull,
    /// Holds the commits: the user's clone, or a cache with no files checked out.
    pub repo: Repo,
    /// The user's clone of this project, if revdeck runs in one.
    pub clone: Option<Repo>,
    /// From the merge base to the head. Its target names the pull request by its address.
    pub diff: Arc<Diff>,
    pub(super) project: Project,
}

/// Reads the pull request from the forge, and fetches the commits that are missing.
pub async fn open(
    config: &Config,
    here: Option<&Repo>,
    name: &PullName,
    paths: &[String],
    cancel: &CancellationToken,
) -> Result<Open> {
    let found = Found::new(config, here, name).await?;
    found.project.open(found.read().await?, paths, cancel).await
}

/// The address of the pull request that a review belongs to.
pub fn review_address(review: &str) -> Option<&str> {
    review.strip_prefix(REVIEW)
}

impl Project {
    /// Fetches the commits of `pull` that are missing.
    pub async fn open(
        &self,
        pull: Pull,
        paths: &[String],
        cancel: &CancellationToken,
    ) -> Result<Open> {
        let repo = self.make_objects(&pull.head.commit)?;
        let merge_base = self.merge_base(&repo, &Ends::of(&pull, self), cancel).await?;
        self.opened(repo, pull, merge_base, paths)
    }

    fn opened(
        &self,
        repo: Repo,
        mut pull: Pull,
        merge_base: String,
        paths: &[String],
    ) -> Result<Open> {
        let scope = Scope::Pull(PullName::Url(self.address(pull.number)));
        let target = Target { paths: paths.to_vec(), ..scope.into() };
        let diff = repo.open_commits(&target, label(&pull), &merge_base, &pull.head.commit)?;
        pull.merge_base = Some(merge_base);
        let (forge, clone, project) = (self.forge.clone(), self.clone.clone(), self.clone());
        Ok(Open { forge, pull, repo, clone, diff: diff.into(), project })
    }

    /// The same however the pull request was named.
    fn address(&self, number: u64) -> String {
        address(self.forge.repository(), number)
    }
}

impl Found {
    /// The pull request as it was last read, if its commits are still here. Sends no request.
    pub fn recall(&self, store: &Store, paths: &[String]) -> Option<Open> {
        let review = match self.number() {
            Some(number) => format!("{REVIEW}{}", self.project.address(number)),
            None => store.pull_of_branch(&ReviewKey::of_branch(self.branch()?)).ok()??,
        };
        let Remembered { opened, page } = store.pull(&review).ok()??;
        (review_address(&review)? == self.project.address(opened.number)).then_some(())?;
        let repo = self.project.objects()?;
        let has_moved = (&page.pull.head, &page.pull.base) != (&opened.head, &opened.base);
        let latest = || Ends::of(&page.pull, &self.project).merge_base_in(&repo);
        let (merge_base, pull) = match has_moved.then(latest) {
            Some(Some(latest)) => (latest, page.pull),
            Some(None) => (opened.merge_base.clone()?, opened),
            None => (opened.merge_base?, page.pull),
        };
        [&merge_base, &pull.base.commit].iter().all(|it| repo.has_commit(it)).then_some(())?;
        self.project.opened(repo, pull, merge_base, paths).ok()
    }
}

impl Open {
    /// The configuration of the base commit, which needs no approval in its own pipeline.
    pub fn config(&self, env: &Env) -> Result<Config> {
        let base = Revision::Commit(self.pull.base.commit.clone());
        let ours = self.forge.repository().to_string();
        let trusted = (forge::pipeline(env).ok().flatten())
            .is_some_and(|job| job.repository.to_string().eq_ignore_ascii_case(&ours));
        let (root, files) = (self.home().root().to_owned(), Arc::new(self.repo.snapshot(&base)?));
        let mut config = Config::load(env, config::Project { root, files, trusted })?;
        let approve = format!("`revdeck trust --pr {}`", visible_line(&self.pull.url));
        config.warnings.iter_mut().for_each(|it| *it = it.replace("`revdeck trust`", &approve));
        Ok(config)
    }

    pub fn review_name(&self) -> String {
        review_name(self.forge.repository(), self.pull.number)
    }

    /// The name of the review of a pull request's diff, or none for any other diff.
    pub fn review_of(diff: &Diff) -> Option<String> {
        let Scope::Pull(PullName::Url(address)) = &diff.target.scope else { return None };
        Some(format!("{REVIEW}{address}"))
    }

    pub fn review(&self) -> ReviewKey {
        ReviewKey { name: self.review_name(), worktree: self.home().root().into(), loose: None }
    }

    /// The repository whose records hold the review: the clone, else the cache.
    pub fn home(&self) -> &Repo {
        self.clone.as_ref().unwrap_or(&self.repo)
    }

    /// The clone, if it has the head branch checked out. Only there may files be edited.
    pub fn checkout(&self) -> Result<&Repo> {
        let (pull, head) = (&self.pull, Revision::Commit(self.pull.head.commit.clone()));
        let is_checked_out = |clone: &&Repo| {
            clone.resolve("HEAD").is_ok_and(|at| at == head)
                || clone.branch().is_some_and(|branch| self.project.is_branch_of(&branch, pull))
        };
        self.clone.as_ref().filter(is_checked_out).ok_or_else(|| {
            let (branch, reference) = (visible_line(&pull.head.branch), pull.reference());
            let remote = self.project.remote_for(&self.forge.repository().path);
            let cure = match remote {
                None => format!("run revdeck in a clone of {}", pull.repository.path),
                Some(_) if pull.fork.is_none() => "fetch it and switch to it".to_owned(),
                Some(remote) => format!(
                    "get it with `git fetch {remote} {} && git switch -d FETCH_HEAD`",
                    self.forge.head_ref(pull.number)
                ),
            };
            PullError::Refused(format!(
                "{reference} can be edited only where its branch, {branch}, is checked out; {cure}"
            ))
        })
    }

    /// The same pull request at its latest head.
    pub async fn reopen(&self, cancel: &CancellationToken) -> Result<Self> {
        let (pull, target) = (self.forge.pull(self.pull.number).await?, &self.diff.target);
        let open = self.project.open(pull, &target.paths, cancel).await?;
        open.against(target.base_branch.as_deref(), cancel).await
    }

    /// Compares the head with `branch`, if one is given, and not with its own base.
    pub async fn against(self, branch: Option<&str>, cancel: &CancellationToken) -> Result<Self> {
        let Some(branch) = branch else { return Ok(self) };
        let (repo, head) = (&self.repo, &self.pull.head.commit);
        let tip = self.project.tip_of(repo, branch, cancel).await?;
        let references = vec![format!("refs/heads/{branch}")];
        let ends = Ends { base: &tip, head, merge_base: None, references };
        let merge_base = self.project.merge_base(repo, &ends, cancel).await?;
        let target = Target { base_branch: Some(branch.to_owned()), ..self.diff.target.clone() };
        let label = format!("{} → {}", label(&self.pull), visible_line(branch));
        Ok(Self { diff: repo.open_commits(&target, label, &merge_base, head)?.into(), ..self })
    }

    /// With every file, against its own base: the diff that the forge shows.
    pub fn whole(&self) -> Result<Self> {
        if self.diff.target.paths.is_empty() && self.diff.target.base_branch.is_none() {
            return Ok(self.clone());
        }
        self.project.opened(self.repo.clone(), self.pull.clone(), self.merge_base().into(), &[])
    }

    pub(super) fn merge_base(&self) -> &str {
        self.pull.merge_base.as_ref().unwrap_or(&self.pull.base.commit)
    }

    /// The clone's branches that are this pull request, while it is open.
    pub(super) fn local_branches(&self, state: PullState) -> Vec<String> {
        let mut branches = Vec::from_iter(self.clone.as_ref().and_then(Repo::branch));
        branches.push(self.pull.head.branch.clone());
        branches.dedup();
        branches.retain(|it| state == PullState::Open && self.project.is_branch_of(it, &self.pull));
        branches
    }
}

fn label(pull: &Pull) -> String {
    format!("{} {}", pull.reference(), visible_line(&pull.title))
}

pub(super) fn review_name(repository: &Hosted, number: u64) -> String {
    format!("{REVIEW}{}", address(repository, number))
}

fn address(repository: &Hosted, number: u64) -> String {
    let page = match repository.kind {
        ForgeKind::GitHub => "pull",
        ForgeKind::GitLab => "-/merge_requests",
        ForgeKind::Gitea => "pulls",
    };
    format!("{}/{}/{page}/{number}", repository.server, repository.path.to_lowercase())
}
