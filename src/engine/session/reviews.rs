//! Requests that bring findings: a review by the agents, and another tool's report.

use tokio_util::sync::CancellationToken;

use super::Session;
use crate::{
    engine::{
        failure::Result,
        fingerprint, import, project,
        review::{Order, Run},
        worker::Message,
    },
    git::Repo,
    model::{Event, ReviewOptions},
    review::{Ending, Update},
};

impl Session {
    pub fn send_receipt(&mut self) -> Result<()> {
        let view = self.view()?;
        match self.records.any()?.receipt(&view.review) {
            _ if self.run.is_some() => {}
            Ok(Some((change, receipt))) if fingerprint::matches(&change, &view.diff) => {
                self.board.emit(Event::Reviewed(receipt))
            }
            last => self.board.emit(Event::Unreviewed(last.ok().flatten().map(|last| last.1))),
        }
        Ok(())
    }

    pub fn update_review(&mut self, update: Update) -> Result<()> {
        let (view, store) = (self.view()?, self.records.any()?);
        self.run.as_mut().map_or(Ok(()), |run| run.update(&view, &store, update))
    }

    /// Returns a line for the user if another review is open by now.
    pub fn end_review(&mut self, ending: Result<Ending>) -> Result<Option<String>> {
        let Some(run) = self.run.take() else { return Ok(None) };
        let (view, store) = (self.view()?, self.records.any()?);
        let (mut stored, mut news) = (run.stop_checking(&view, &store), None);
        match ending.inspect_err(|failure| run.fail(&store, failure))? {
            Ending::Reviewed(mut receipt) => {
                stored = stored.and(run.finish(&view, &store, &mut receipt));
                news = run.news_for(&view, &store, &receipt);
            }
            Ending::TooCostly(estimate) => self.board.emit(Event::Estimate(estimate)),
        }
        // Its receipt may be of code that has been edited since.
        if self.shows_review && !run.is_of(&view) {
            let _ = self.worker.send(Message::ReceiptWanted);
        }
        // The review itself is done, and its findings have been shown.
        stored.unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        Ok(news)
    }

    pub(super) fn start_review(
        &mut self,
        options: ReviewOptions,
        cancel: CancellationToken,
    ) -> Result<()> {
        let (view, store) = (self.view()?, self.store_or_memory()?);
        self.catch_up(&view, &store);
        let (env, repo, worker) = (self.env.clone(), self.objects().cloned(), self.worker.clone());
        let (project, pull) = (repo.clone(), self.pull().ok());
        self.see_head().unwrap_or_else(|failure| self.board.warn(failure.to_string()));
        let config = Box::new(move || match pull {
            Some(pull) => Ok(pull.config(&env)?.into()),
            None => Ok(project::config_of(&env, project.as_ref())?.into()),
        });
        self.run =
            Some(Run::start(&view, &store, Order { config, repo, options, cancel, worker })?);
        Ok(())
    }

    pub(super) fn import(&mut self, report: &[u8]) -> Result<Option<String>> {
        let (view, store) = (self.view()?, self.store()?);
        self.catch_up(&view, &store);
        import::import(&view, &store, self.repo.as_ref().map(Repo::root), report)
            .map(|(line, _)| Some(line))
    }
}
