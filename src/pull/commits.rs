//! Gets a pull request's commits: into a full clone of its project, or else into a shallow cache.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::{Project, PullError, Result};
use crate::{
    git::{GitError, Remote, Repo},
    model::{MarkKey, Pull},
    store::StoreError,
};

/// How much history a cache takes at each try. The last is git's number for all of it.
const DEPTHS: [u32; 5] = [2, 16, 128, 2048, i32::MAX as u32];

/// Two commits whose merge base is wanted.
pub(super) struct Ends<'a> {
    pub base: &'a str,
    pub head: &'a str,
    /// As the forge gives it.
    pub merge_base: Option<&'a str>,
    /// References that hold them, for a server that gives out no commit by its id.
    pub references: Vec<String>,
}

impl<'a> Ends<'a> {
    pub fn of(pull: &'a Pull, project: &Project) -> Self {
        let base_branch = format!("refs/heads/{}", pull.base.branch);
        Self {
            base: &pull.base.commit,
            head: &pull.head.commit,
            merge_base: pull.merge_base.as_deref(),
            references: vec![project.forge.head_ref(pull.number), base_branch],
        }
    }

    /// None until `repo` has both ends and the history between them.
    pub fn merge_base_in(&self, repo: &Repo) -> Option<String> {
        (repo.has_commit(self.base) && repo.has_commit(self.head)).then_some(())?;
        let is_reached = |it: &&str| repo.certain_merge_base(it, self.head).as_deref() == Some(it);
        let given = self.merge_base.filter(is_reached).map(str::to_owned);
        given.or_else(|| repo.certain_merge_base(self.base, self.head))
    }
}

impl Project {
    /// The repository whose records hold this project's reviews. None until there is a cache.
    pub fn home(&self) -> Option<Repo> {
        self.clone.clone().or_else(|| self.objects())
    }

    /// The repository that holds the commits. None until there is a cache.
    pub(super) fn objects(&self) -> Option<Repo> {
        let cache = || Repo::cache(&self.cache_folder()?, &self.env, self.clone.as_ref());
        self.full_clone().cloned().or_else(cache)
    }

    /// As [`Self::objects`], making a cache for commits with ids like `commit` if need be.
    pub(super) fn make_objects(&self, commit: &str) -> Result<Repo> {
        if let Some(repo) = self.objects() {
            return Ok(repo);
        }
        let folder = self.cache_folder().ok_or(StoreError::NoHome)?;
        Repo::create_cache(&folder, &self.forge.git_source().url, commit, &self.env)?;
        self.objects().ok_or_else(|| {
            PullError::Refused(format!("the cache {} is damaged; delete it", folder.display()))
        })
    }

    /// Fetches what `repo` lacks of `ends`, and returns their merge base.
    pub(super) async fn merge_base(
        &self,
        repo: &Repo,
        ends: &Ends<'_>,
        cancel: &CancellationToken,
    ) -> Result<String> {
        if let Some(found) = ends.merge_base_in(repo) {
            return Ok(found);
        }
        let _turn = self.turn(repo, cancel).await?;
        let depths = DEPTHS.map(Some);
        for depth in if self.full_clone().is_some() { &[None][..] } else { &depths } {
            // Another process may have fetched them while this one waited.
            if let Some(found) = ends.merge_base_in(repo) {
                return Ok(found);
            }
            // The history of the base only serves to find the merge base.
            let is_wanted = |commit: &&str| {
                let has_history = *commit == ends.head || ends.merge_base.is_none();
                !repo.has_commit(commit) || (depth.is_some() && has_history)
            };
            let mut wanted = Vec::from_iter([ends.head, ends.base].into_iter().filter(is_wanted));
            wanted.dedup();
            let wanted = Vec::from_iter(wanted.into_iter().map(str::to_owned));
            if !wanted.is_empty() {
                self.fetch(repo, &[&wanted, &ends.references], *depth, cancel).await?;
            }
        }
        ends.merge_base_in(repo).ok_or_else(|| {
            PullError::Refused(
                match [ends.head, ends.base].iter().find(|it| !repo.has_commit(it)) {
                    Some(gone) => {
                        format!("{} no longer has commit {gone:.8}; try again", self.name())
                    }
                    None => {
                        format!("{:.8} and {:.8} have no history in common", ends.base, ends.head)
                    }
                },
            )
        })
    }

    /// Fetches those of `commits` that are missing, without their history where that is possible.
    pub(super) async fn fetch_commits(
        &self,
        repo: &Repo,
        commits: &[String],
        cancel: &CancellationToken,
    ) -> Result<()> {
        let missing = Vec::from_iter(commits.iter().filter(|it| !repo.has_commit(it)).cloned());
        if missing.is_empty() {
            return Ok(());
        }
        let _turn = self.turn(repo, cancel).await?;
        self.fetch(repo, &[&missing], self.full_clone().is_none().then_some(1), cancel).await
    }

    pub(super) async fn tip_of(
        &self,
        repo: &Repo,
        branch: &str,
        cancel: &CancellationToken,
    ) -> Result<String> {
        let mut first_error = None;
        for remote in self.sources() {
            match repo.remote_tip(&remote, branch, cancel).await {
                Ok(Some(tip)) => return Ok(tip),
                Ok(None) => break,
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        let path = &self.forge.repository().path;
        let unknown = || PullError::Refused(format!("{path} has no branch `{branch}`"));
        Err(first_error.map_or_else(unknown, |error| self.unfetched(&error)))
    }

    /// Tries each way of naming what is wanted, at each source.
    async fn fetch(
        &self,
        repo: &Repo,
        spellings: &[&Vec<String>],
        depth: Option<u32>,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let mut first_error = None;
        for remote in self.sources() {
            for wanted in spellings.iter().filter(|wanted| !wanted.is_empty()) {
                match repo.fetch(&remote, wanted, depth, cancel).await {
                    Ok(()) => return Ok(()),
                    Err(error) => first_error = first_error.or(Some(error)),
                }
            }
        }
        first_error.map_or(Ok(()), |error| Err(self.unfetched(&error)))
    }

    /// The forge with our token; then the user's own way there, for a server that takes only SSH
    /// or a token that may not read code.
    fn sources(&self) -> Vec<Remote> {
        let source = self.forge.git_source();
        let name = self.remote_for(&self.forge.repository().path);
        let own = self.clone.as_ref().zip(name).and_then(|(clone, name)| {
            let (name, url) = clone.remotes().into_iter().find(|(remote, _)| remote == name)?;
            // A URL with a password in it must not get into a command line.
            let has_password = url.starts_with("http") && url.contains('@');
            if self.full_clone().is_some() { Some(name) } else { (!has_password).then_some(url) }
        });
        let own = own.map(|address| Remote { address, authorization: None });
        let forge = Remote { address: source.url, authorization: source.authorization };
        [forge].into_iter().chain(own).collect()
    }

    /// A clone needs no lock, since a fetch into it moves no reference.
    async fn turn(
        &self,
        repo: &Repo,
        cancel: &CancellationToken,
    ) -> Result<Option<impl Send + use<>>> {
        if self.full_clone().is_some() {
            return Ok(None);
        }
        let cache = repo.clone();
        let lock = tokio::task::spawn_blocking(move || cache.lock_cache());
        match cancel.run_until_cancelled(lock).await {
            Some(Ok(lock)) => Ok(Some(lock?)),
            _ => Err(PullError::Refused("the fetch was cancelled".to_owned())),
        }
    }

    fn unfetched(&self, error: &GitError) -> PullError {
        let error = error.to_string();
        let is_denied = ["could not read Username", "Authentication failed", "error: 40"];
        PullError::Refused(match is_denied.iter().any(|words| error.contains(words)) {
            true => format!(
                "{} refused to give git the code of {}; use a token that may read the repository",
                self.name(),
                self.forge.repository().path
            ),
            false => format!("{error}; check the network and try again"),
        })
    }

    fn name(&self) -> &'static str {
        self.forge.repository().kind.name()
    }

    fn full_clone(&self) -> Option<&Repo> {
        self.clone.as_ref().filter(|clone| !clone.is_shallow())
    }

    fn cache_folder(&self) -> Option<PathBuf> {
        let address = self.forge.repository().to_string().to_lowercase();
        let name = format!("{:016x}", MarkKey::of(&[address.as_bytes()]).0);
        Some(self.env.data_dir()?.join("commits").join(name))
    }
}
