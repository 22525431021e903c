//! Requests about ratings.

use super::{Served, Session};
use crate::{
    engine::failure::{Failure, Result},
    model::{
        Event, Thread, ThreadId,
        stats::{StatsEvent, StatsRequest},
    },
    stats,
    store::{Author, Store},
};

impl Session {
    pub(super) fn serve_stats(&mut self, request: StatsRequest) -> Result<Served> {
        let selection = match request {
            StatsRequest::Rate(id, rating) => return self.rate(id, rating),
            StatsRequest::Bill(bills) => {
                // Outside a repository, it is counted with the reviews of patches.
                let _ = self.repo();
                self.records.any()?.record_bills(&bills);
                return Ok(Served::Done(None));
            }
            StatsRequest::Load(selection) => selection,
        };
        let (env, board) = (self.env.clone(), self.board.clone());
        let load = move |_| async move {
            let book = stats::scorebook(&env, |warning| board.warn(warning))?;
            let figures = stats::figures(&book, &selection)?.into();
            board.emit(Event::Stats(StatsEvent::Figures(selection, figures)));
            Ok(())
        };
        Ok(Served::aside(load, |_, ()| Ok(Served::Done(None))))
    }

    /// Whoever has added many findings pays for counting them, so that `stats` stays quick.
    pub(super) fn tally_backlog(&self) {
        if self.records.opened().is_some_and(Store::has_backlog)
            && let Err(error) = stats::scorebook(&self.env, drop)
        {
            tracing::warn!("{error}");
        }
    }

    /// A rating is no verdict, so the pipeline may still drop the finding.
    fn rate(&mut self, id: ThreadId, rating: Option<u8>) -> Result<Served> {
        let (view, store) = (self.view()?, self.store()?);
        if !store.thread(id)?.origin.is_reviewer()
            || rating.is_some_and(|it| !(1..=5).contains(&it))
        {
            return Err(Failure::new("only a finding can be rated, from 1 to 5"));
        }
        let rate = |thread: &mut Thread, _| thread.rating = rating;
        view.show(&store, store.change_threads(&[id], Author::Program, rate)?);
        let line = rating.map_or("Rating removed".to_owned(), |it| format!("Rated {it} of 5"));
        Ok(Served::Done(Some(line)))
    }
}
