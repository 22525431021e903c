//! A review that posts itself, and saved reviews that are posted.

mod describing;

use std::sync::Arc;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{Served, Session};
use crate::{
    config::{Config, Env},
    engine::{
        Board,
        failure::{Failure, Result},
        project,
        review::{cache_in, record},
    },
    git::Repo,
    model::{Event, PostOrder, PostResult, PostSource, Receipt, ReviewOptions, Thread},
    publish::bot::{self, BotError, Reviewed, Sitting},
    pull::Open,
    review::Cache,
    store::Store,
};

/// One order, on its way.
struct Errand {
    open: Open,
    order: PostOrder,
    env: Env,
    board: Arc<Board>,
    local: Vec<Thread>,
    cache: Arc<dyn Cache>,
    store: Store,
    cancel: CancellationToken,
}

impl Session {
    /// Sends `Posted`, unless it fails before there is a review.
    pub(super) fn serve_post(&mut self, order: PostOrder) -> Result<Served> {
        let open = self.pull()?;
        if !open.diff.target.paths.is_empty() || open.diff.target.base_branch.is_some() {
            return Err(Failure::new(
                "a posted review is of the whole pull request, so it takes no paths or other \
                 base; leave files out with review.ignorePatterns",
            ));
        }
        let store = self.records.any()?;
        let (local, cache) = (store.threads(&open.review())?, cache_in(&store)?);
        let (env, board) = (self.env.clone(), self.board.clone());
        let work = |cancel| Errand { open, order, env, board, local, cache, store, cancel }.run();
        Ok(Served::aside(work, |_, line| Ok(Served::Done(line))))
    }
}

impl Errand {
    /// A failure is told on the pull request too, if that can be done.
    async fn run(self) -> Result<Option<String>> {
        let (started, mut result) = (Timestamp::now(), None);
        let config = self.config();
        let ending = match &config {
            Ok(config) => self.work(config, &mut result).await,
            Err(failure) => Err(BotError::Refused(failure.to_string())),
        };
        let ending = match ending {
            Err(BotError::Superseded(why)) => {
                let receipt = Receipt::abandoned(&self.open.diff, &why);
                let result = result.get_or_insert(PostResult { receipt, ..PostResult::default() });
                result.receipt.incomplete = Some(why);
                Ok(None)
            }
            ending => ending.map_err(Failure::from),
        };
        result.into_iter().for_each(|result| self.board.emit(Event::Posted(Box::new(result))));
        if let Err(failure) = &ending
            && self.tells_failures()
            && let Ok(config) = config.or_else(|_| project::own_config(&self.env))
            && let Err(error) =
                bot::post_failure(&self.open, &config, started, &failure.to_string()).await
        {
            tracing::warn!("the failure could not be posted: {error}");
        }
        ending
    }

    /// Fills in `result` as soon as there is one.
    async fn work(
        &self,
        config: &Config,
        result: &mut Option<PostResult>,
    ) -> bot::Result<Option<String>> {
        let open = &self.open;
        bot::check_job(open, config)?;
        if !self.is_shard() {
            bot::check_token(open)?;
        }
        let reviewed = match &self.order.source {
            PostSource::Review { options, describe } => {
                self.review(config, options, *describe).await?
            }
            PostSource::Reports { reports, skip_repo_check, skip_branch_check } => {
                let here = Repo::discover(&self.env).ok();
                let skips = (*skip_repo_check, *skip_branch_check);
                bot::check_checkout(open, config, reports, here.as_ref(), skips)?;
                Reviewed::from_reports(open, reports)?
            }
        };
        *result = Some(PostResult {
            receipt: reviewed.receipt.clone(),
            threads: reviewed.findings.clone(),
            handover: self.is_shard().then(|| reviewed.handover(open, config)),
            annotations: Vec::new(),
        });
        if self.is_shard() {
            return Ok(None);
        }
        let options = bot::Options { verbosity: self.order.verbosity, ..bot::Options::default() };
        let delivered =
            self.cancel.run_until_cancelled(bot::post(open, config, reviewed, &options));
        let stopped =
            || BotError::Superseded("the run was stopped before it had posted".to_owned());
        let bot::Delivered { line, receipt, threads, warnings, annotations, .. } =
            delivered.await.ok_or_else(stopped)??;
        warnings
            .into_iter()
            .for_each(|it| self.board.emit(Event::Notice(format!("warning: {it}"))));
        *result = Some(PostResult { receipt, threads, handover: None, annotations });
        Ok(Some(line))
    }

    async fn review(
        &self,
        config: &Config,
        options: &ReviewOptions,
        describe: bool,
    ) -> bot::Result<Reviewed> {
        let sitting = Sitting {
            options: options.clone(),
            verbosity: self.order.verbosity,
            local: self.local.clone(),
            cache: self.cache.clone(),
            cancel: self.cancel.clone(),
        };
        let (board, started) = (self.board.clone(), Timestamp::now());
        let relay = move |event| board.emit(event);
        let mut reviewed = bot::review(&self.open, config, sitting, relay).await?;
        let setting = &config.settings.review.describe;
        let is_wanted = describe || (setting.enabled && setting.post_description != Some(false));
        if is_wanted && !self.is_shard() && reviewed.lacks_description() {
            self.describe(config, options, &mut reviewed).await;
        }
        // The pull request gets the record of all the shards together.
        if !self.is_shard() {
            let raised = reviewed.findings.iter().map(|placed| placed.thread.clone());
            reviewed.receipt.run = record(&self.store, &reviewed.receipt, raised, started).ok();
        }
        Ok(reviewed)
    }

    fn config(&self) -> Result<Config> {
        let mut config = self.open.config(&self.env)?;
        config.warnings.iter().for_each(|it| self.board.emit(Event::Notice(it.clone())));
        let links = &mut config.settings.review.cursor_fix_links;
        links.enabled = self.order.cursor_links.unwrap_or(links.enabled);
        Ok(config)
    }

    fn is_shard(&self) -> bool {
        matches!(&self.order.source, PostSource::Review { options, .. } if options.shard.is_some())
    }

    /// A mistake at someone's own terminal is not the pull request's business.
    fn tells_failures(&self) -> bool {
        !self.is_shard() && bot::is_job(&self.open, &self.env)
    }
}
