//! The pull request that a node works on: its commits, and the settings of its base.

use std::{fmt::Display, sync::Arc};

use tokio::{sync::OnceCell, task::block_in_place};

use super::{Result, Seat, failed};
use crate::{
    config::Config,
    git::Repo,
    model::{PullName, Scope, Target},
    pull::{self, Open},
    workflow::{
        definition::{Action, Step},
        writers::{Context, Host, WriteError},
    },
};

pub(super) struct Visit {
    pub open: Arc<Open>,
    pub config: Arc<Config>,
    /// Set once its threads have been read into the store.
    heard: OnceCell<()>,
}

impl Seat {
    /// The pull request of the order's target, else of the branch that is checked out, with its
    /// threads in the store. From then on it is the change that the run's steps work on.
    pub async fn pull(&self) -> Result<Arc<Open>> {
        let target = self.order().target.clone().filter(is_pull);
        let target = target.unwrap_or_else(|| Scope::Pull(PullName::Current).into());
        let visit = self.visit_once(&self.stage.visit, &target).await?;
        self.hear(visit).await.map(|()| visit.open.clone())
    }

    /// Reads the threads of `open` from the forge again.
    pub async fn sync(&self, open: &Open) -> Result<()> {
        let config = self.context().config;
        self.waiting_for(self.setting().site.sync(open, &config.settings.bot_accounts)).await
    }

    /// Opens the pull request that a built-in action or an agent is about, if there is one.
    pub(super) async fn arrive(&self) -> Result<()> {
        let visit = match (self.source(), &self.node().step) {
            (_, Step::Run(_) | Step::Own { .. }) => return Ok(()),
            (_, Step::Action(action)) if !action.takes_change() => return Ok(()),
            (Some((index, target)), _) if is_pull(target) => {
                self.visit_once(&self.stage.visits[index], target).await?
            }
            (Some(_), _) | (None, Step::Agents { .. } | Step::Action(Action::PostComment)) => {
                return Ok(());
            }
            (None, _) => match self.order().target.as_ref().filter(|target| is_pull(target)) {
                Some(target) => self.visit_once(&self.stage.visit, target).await?,
                None => return Ok(()),
            },
        };
        match self.node().action() {
            Some(Action::Review | Action::Fix) => self.hear(visit).await,
            _ => Ok(()),
        }
    }

    /// For a `change-source` node.
    pub(super) async fn open_pull(&self, name: PullName) -> Result<&Open> {
        let (cell, target) = (&self.stage.visits[self.index], Scope::Pull(name).into());
        Ok(&self.visit_once(cell, &target).await?.open)
    }

    /// None for a local change, and before [`Self::arrive`].
    pub(super) fn visit(&self) -> Option<&Visit> {
        self.source().map_or(&self.stage.visit, |(index, _)| &self.stage.visits[index]).get()
    }

    /// As [`Self::context`], in the working tree. A pull request must have its branch checked out.
    pub(super) fn editing_context(&self) -> Result<Context> {
        let repo = match self.visit() {
            Some(visit) => visit.open.checkout().map_err(failed)?,
            None => &self.setting().repo,
        };
        Ok(Context { repo: repo.clone(), ..self.context() })
    }

    /// The repository that revdeck was started in, if any.
    pub(super) fn here(&self) -> Option<&Repo> {
        Some(&self.setting().repo).filter(|_| !self.setting().is_outside)
    }

    /// Gives up on a request when the run is stopped.
    pub(super) async fn waiting_for<T>(
        &self,
        request: impl Future<Output = Result<T, impl Display>>,
    ) -> Result<T> {
        match self.stage.stop.run_until_cancelled(request).await {
            Some(Err(_)) if self.stage.stop.is_cancelled() => Err(WriteError::Cancelled),
            answer => answer.ok_or(WriteError::Cancelled)?.map_err(failed),
        }
    }

    async fn visit_once<'a>(
        &self,
        cell: &'a OnceCell<Visit>,
        target: &Target,
    ) -> Result<&'a Visit> {
        let open = async || {
            let (setting, stop) = (self.setting(), &self.stage.stop);
            let Scope::Pull(name) = &target.scope else {
                return Err(failed("this change is no pull request"));
            };
            self.doing("opening the pull request");
            let open = pull::open(&setting.config, self.here(), name, &target.paths, stop);
            let open = self.waiting_for(open).await?;
            let open = self.waiting_for(open.against(target.base_branch.as_deref(), stop)).await?;
            let config = block_in_place(|| open.config(&setting.config.env)).map_err(failed)?;
            let is_news = |warning: &&String| !setting.config.warnings.contains(warning);
            for warning in config.warnings.iter().filter(is_news) {
                self.say(&format!("warning: {warning}"));
            }
            block_in_place(|| setting.site.enter(&open)).map_err(failed)?;
            Ok(Visit { open: open.into(), config: config.into(), heard: OnceCell::new() })
        };
        cell.get_or_try_init(open).await
    }

    async fn hear(&self, visit: &Visit) -> Result<()> {
        let (site, bots) = (&self.setting().site, &visit.config.settings.bot_accounts);
        let sync = || self.waiting_for(site.sync(&visit.open, bots));
        visit.heard.get_or_try_init(sync).await.map(drop)
    }
}

fn is_pull(target: &Target) -> bool {
    matches!(target.scope, Scope::Pull(_))
}
