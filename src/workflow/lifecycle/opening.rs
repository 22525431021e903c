//! `review new` and `review edit`: a review to read, and if need be a draft pull request for it.

use std::sync::Arc;

use serde_json::json;
use tokio::task::block_in_place;

use super::{
    Result, awaited, facts,
    template::{self, Branch},
    threads,
};
use crate::{
    forge::{self, Forge, Listing, Proposal},
    git::Repo,
    model::{
        Commit, Opening, Placed, Pull, PullName, Scope, State, Target, secrets::Masker,
        visible_line,
    },
    publish::redacted,
    pull::Found,
    report::counted,
    workflow::{Product, Seat, writers::WriteError},
};

/// The branch that is checked out, and where its pull request would come from.
pub struct Source {
    forge: Arc<dyn Forge>,
    branch: String,
    remote: String,
    fork: Option<String>,
}

/// The branch's commits and uncommitted work together.
pub fn local_target(repo: &Repo, base: Option<&str>) -> Result<Target, String> {
    let base = match base {
        Some(base) => Some(base.to_owned()),
        None => repo.base_name().map_err(|error| error.to_string())?,
    };
    Ok(base.map_or(Scope::Uncommitted, Scope::Since).into())
}

pub fn local(seat: &Seat, opening: &Opening) -> Result<Product> {
    let setting = seat.setting();
    let (diff, threads) = block_in_place(|| {
        let target = local_target(&setting.repo, opening.base.as_deref())?;
        let diff = Arc::new(setting.repo.open(&target).map_err(|error| error.to_string())?);
        Ok((diff.clone(), setting.site.threads(diff)?))
    })
    .map_err(WriteError::Failed)?;
    setting.site.offer(diff.target.clone());
    let files = diff.files.len();
    let text = format!("{}: {}, {}", diff.label, counted(files, "file"), standing(&threads));
    Ok(Product::data(json!({ "label": diff.label, "files": files }), text))
}

pub async fn new(seat: &Seat, opening: &Opening) -> Result<Product> {
    let source = Source::find(seat).await?;
    if let Some(pull) = source.pull(seat).await? {
        return Err(WriteError::Failed(format!(
            "{} has {} already ({}); `revdeck review edit` opens it",
            source.branch,
            pull.reference(),
            pull.url
        )));
    }
    let pull = source.create(seat, opening).await?;
    seat.setting().site.offer(Scope::Pull(PullName::Url(pull.url.clone())).into());
    let text = format!("Opened draft {}: {}\n{}", pull.reference(), pull.title, pull.url);
    Ok(Product::data(facts(&pull), text))
}

/// Brings the commits and threads here, so that the cockpit opens at once, and offline too.
pub async fn edit(seat: &Seat) -> Result<Product> {
    let open = seat.pull().await?;
    let (pull, files) = (&open.pull, counted(open.diff.files.len(), "file"));
    let (name, standing) = (pull.reference(), standing(&threads(seat)?));
    let text = format!("{name} {}: {files}, {standing}\n{}", visible_line(&pull.title), pull.url);
    Ok(Product::data(facts(pull), text))
}

impl Source {
    pub async fn find(seat: &Seat) -> Result<Self> {
        let setting = seat.setting();
        let branch = seat.git(&["branch", "--show-current"]).await?;
        if branch.is_empty() {
            return Err(WriteError::failed(
                "no branch is checked out; `git switch -c NAME` makes one",
            ));
        }
        let hosted = forge::repository(&setting.config, &setting.repo.remote_urls());
        let hosted = hosted.map_err(WriteError::failed)?;
        // A branch that only tracks the base, as one cut from `upstream/main` does, is not pushed there.
        let mut remote = String::new();
        let setting_of = async |key: &str| seat.git(&["config", "--default=", "--get", key]).await;
        let tracks_own =
            setting_of(&format!("branch.{branch}.merge")).await? == format!("refs/heads/{branch}");
        let tracked = tracks_own.then(|| format!("branch.{branch}.remote"));
        for key in [format!("branch.{branch}.pushRemote"), "remote.pushDefault".into()]
            .into_iter()
            .chain(tracked)
        {
            if remote.is_empty() {
                remote = setting_of(&key).await?;
            }
        }
        let remotes = seat.git(&["remote"]).await?;
        let known = |name: &&str| remotes.lines().any(|it| it == *name);
        let remote = [remote.as_str(), "origin"].into_iter().find(known).or(remotes.lines().next());
        let remote = remote.unwrap_or_default().to_owned();
        let url = seat.git(&["remote", "get-url", "--", &remote]).await?;
        let pushed_to = forge::repository(&setting.config, &[url]).ok().map(|it| it.path);
        let fork = pushed_to.filter(|path| !path.eq_ignore_ascii_case(&hosted.path));
        let forge = awaited(seat, forge::connect(&setting.config, &hosted)).await?;
        Ok(Self { forge, branch, remote, fork })
    }

    /// Its open pull request, and not that of another branch with the same name.
    pub async fn pull(&self, seat: &Seat) -> Result<Option<Pull>> {
        let pulls = awaited(seat, self.forge.pulls(&Listing::From(self.branch.clone()))).await?;
        let lower = |fork: &Option<String>| fork.as_deref().map(str::to_lowercase);
        if let Some(pull) = pulls.into_iter().find(|pull| lower(&pull.fork) == lower(&self.fork)) {
            return Ok(Some(pull));
        }
        // Someone else's pull request may have been checked out here, under any name.
        let (config, repo) = (&seat.setting().config, &seat.setting().repo);
        let found =
            async { Found::new(config, Some(repo), &PullName::Current).await?.read().await };
        let tip = seat.git(&["rev-parse", "HEAD"]).await?;
        match awaited(seat, found).await {
            Err(WriteError::Cancelled) => Err(WriteError::Cancelled),
            found => Ok(found.ok().filter(|pull| repo.leads_to(&pull.head.commit, &tip))),
        }
    }

    pub async fn create(&self, seat: &Seat, opening: &Opening) -> Result<Pull> {
        let (Self { forge, branch, fork, .. }, config) = (self, &seat.setting().config);
        let base = match &opening.base {
            Some(base) => self.without_remote(seat, base).await?,
            None => awaited(seat, forge.default_branch()).await?,
        };
        if base == *branch && fork.is_none() {
            let cure = "`git switch -c NAME` puts the work on a branch of its own";
            return Err(WriteError::Failed(format!("{base} is the base branch; {cure}")));
        }
        if !seat.git(&["status", "--porcelain", "--untracked-files=no"]).await?.is_empty() {
            return Err(WriteError::failed(
                "there are uncommitted changes, which the pull request would lack; commit or stash \
                 them, or review them with --local",
            ));
        }
        let commits = self.commits(seat, &base).await?;
        let title = opening.title.clone().unwrap_or_else(|| template::title(branch, &commits));
        let title = redacted(title.trim(), &Masker::new(config.secret_values()));
        let title = visible_line(&title).into_owned();
        let facts = Branch { name: branch, base: &base, title: &title, commits: &commits };
        let body = template::description(config, forge.repository().kind, &facts);
        let body = body.map_err(WriteError::Failed)?;
        self.ensure_pushed(seat, opening.push).await?;
        let (head, fork) = (branch.clone(), fork.clone());
        awaited(seat, forge.create(&Proposal { title, body, head, fork, base, is_draft: true }))
            .await
    }

    /// `origin/main` means the branch `main`.
    async fn without_remote(&self, seat: &Seat, base: &str) -> Result<String> {
        let remotes = seat.git(&["remote"]).await?;
        let bare = remotes.lines().find_map(|remote| base.strip_prefix(remote)?.strip_prefix('/'));
        Ok(bare.unwrap_or(base).to_owned())
    }

    async fn commits(&self, seat: &Seat, base: &str) -> Result<Vec<Commit>> {
        let repo = &seat.setting().repo;
        let copies =
            ["upstream", &self.remote].map(|remote| format!("refs/remotes/{remote}/{base}"));
        let mut copies = copies.into_iter().chain([format!("refs/heads/{base}")]);
        let copy = copies.find(|copy| repo.resolve(copy).is_ok()).ok_or_else(|| {
            WriteError::Failed(format!("this clone has no branch {base}; fetch it, or give --base"))
        })?;
        let scope = Scope::Branch { base: copy, head: "HEAD".to_owned() };
        let commits = block_in_place(|| repo.commits(&repo.open(&scope.into())?));
        match commits.map_err(WriteError::failed)? {
            commits if commits.is_empty() => {
                Err(WriteError::Failed(format!("{} has no commits beyond {base}", self.branch)))
            }
            commits => Ok(commits),
        }
    }

    pub async fn ensure_pushed(&self, seat: &Seat, may_push: bool) -> Result<()> {
        let (Self { branch, remote, .. }, repo) = (self, &seat.setting().repo);
        let there = repo.resolve(&format!("refs/remotes/{remote}/{branch}")).ok();
        if there.is_some() && there == repo.resolve("HEAD").ok() {
            return Ok(());
        } else if !may_push {
            let trouble = if there.is_some() { "differs from its copy on" } else { "is not on" };
            return Err(WriteError::Failed(format!(
                "{branch} {trouble} {remote}; push it, or give --push"
            )));
        }
        let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
        seat.git(&["push", "--quiet", "--set-upstream", "--", remote, &refspec]).await?;
        seat.say(&format!("pushed {branch} to {remote}"));
        Ok(())
    }
}

/// `3 open threads, 1 not published`
fn standing(threads: &[Placed]) -> String {
    let threads = || threads.iter().map(|placed| &placed.thread);
    let open = counted(threads().filter(|thread| thread.state.is_open()).count(), "open thread");
    match threads().filter(|it| it.state == State::Accepted && it.posted.is_none()).count() {
        0 => open,
        drafts => format!("{open}, {drafts} not published"),
    }
}
