//! `--format github`.

use std::collections::HashMap;

use crate::{
    cli::{Failure, client::masker},
    config::Env,
    engine::load_config,
    forge,
    model::{Diff, ForgeKind, Placed, PullName, Scope, ThreadId},
    publish::{GitHubDiff, github_review},
    report::Review,
};

pub fn write(
    env: &Env,
    review: &Review,
    diff: &Diff,
    threads: &HashMap<ThreadId, Placed>,
) -> Result<String, Failure> {
    let findings = Vec::from_iter(review.finding_ids().filter_map(|id| threads.get(&id)));
    let hosted = match &diff.target.scope {
        Scope::Pull(name) => hosted_diff(env, name)?,
        _ => None,
    };
    let places = hosted.unwrap_or_else(|| GitHubDiff::expected(diff, &findings));
    Ok(github_review(review, &findings, places, masker(env)))
}

/// GitHub's own, if the pull request is there.
fn hosted_diff(env: &Env, name: &PullName) -> Result<Option<GitHubDiff>, Failure> {
    let config = load_config(env)?;
    let (repository, number) = forge::locate(&config, &[], name)?;
    let Some(number) = number.filter(|_| repository.kind == ForgeKind::GitHub) else {
        return Ok(None);
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let forge = forge::connect(&config, &repository).await?;
        let pull = forge.pull(number).await?;
        let patches = forge.patches(&pull).await?;
        Ok(Some(GitHubDiff { repository: Some(repository), head: Some(pull.head.commit), patches }))
    })
}
