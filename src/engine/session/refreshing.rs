//! Keeps the page and the threads of the open pull request current. The diff never moves.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::{Served, Session, arriving::unless_cancelled};
use crate::{
    engine::{
        Message,
        failure::{Failure, Result},
        pulls::{Shown, bot_accounts},
    },
    model::{Diff, Event, PullEvent, PullPage},
    pull,
};

impl Session {
    /// Starts reading the forge for a front end that shows the review, once for each opening.
    pub(super) fn start_polling(&mut self) {
        if let Some(shown) = self.pulls.shown.as_mut().filter(|shown| !shown.is_polled) {
            shown.is_polled = true;
            self.poll(Duration::ZERO);
        }
    }

    /// Reads the forge aside. `then` gets the reason if that failed, which the page shows too.
    pub(super) fn refresh(
        &mut self,
        then: impl FnOnce(&mut Self, Option<String>) -> Result<Served> + Send + 'static,
    ) -> Result<Served> {
        let (store, env, worker) = (self.records.any()?, self.env.clone(), self.worker.clone());
        let shown = self.shown_pull()?;
        let (open, page, diff) = (shown.open.clone(), shown.page.clone(), shown.open.diff.clone());
        let earlier = page.refreshed;
        let work = async move |cancel: CancellationToken| {
            let (bots, show) =
                (bot_accounts(&open, &env), || drop(worker.send(Message::StoreChanged)));
            let read =
                async { Ok(pull::refresh(&store, &open, &bots, page, show, &cancel).await?) };
            Ok(unless_cancelled(&cancel, read).await)
        };
        Ok(Served::aside(work, move |session, read: Result<PullPage>| {
            let Some(shown) = session.still_shown(&diff) else { return Ok(Served::Done(None)) };
            let mut page = read.unwrap_or_else(|failure| PullPage {
                trouble: Some(failure.to_string()),
                ..shown.page.clone()
            });
            let has_read = page.refreshed != earlier;
            let failure = page.trouble.clone().filter(|_| !has_read);
            shown.has_threads |= has_read;
            shown.is_recalled &= !has_read || page.pull.head != shown.open.pull.head;
            page.is_checked_out = shown.page.is_checked_out;
            shown.page = page;
            session.view()?.load(&session.records.any()?, false)?;
            session.show_page();
            then(session, failure)
        }))
    }

    pub(super) fn show_page(&self) {
        if let Some(shown) = &self.pulls.shown {
            self.board.emit(Event::Pull(PullEvent::Shown(Arc::new(shown.page.clone()))));
        }
    }

    /// Files on disk are no part of a pull request, but the branch that is checked out matters.
    pub(super) fn notice_checkout(&mut self) -> Result<()> {
        let store = self.records.any()?;
        if let Some(shown) = &mut self.pulls.shown
            && shown.page.is_checked_out != shown.open.checkout().is_ok()
        {
            shown.page.is_checked_out ^= true;
            pull::remember(&store, &shown.open, &shown.page)?;
            self.show_page();
        }
        self.view()?.load(&store, false).map(drop)
    }

    pub(super) fn shown_pull(&self) -> Result<&Shown> {
        self.pulls.shown.as_ref().ok_or_else(|| Failure::new("no pull request is open"))
    }

    /// The open pull request, unless it has been opened again, or left, since it had `diff`.
    pub(super) fn still_shown(&mut self, diff: &Arc<Diff>) -> Option<&mut Shown> {
        self.pulls.shown.as_mut().filter(|shown| Arc::ptr_eq(&shown.open.diff, diff))
    }

    /// After the first reading, the forge is asked only while `Watch` is on.
    fn poll(&self, pause: Duration) {
        let Some(shown) = &self.pulls.shown else { return };
        let diff = shown.open.diff.clone();
        let wait = async move |closed: CancellationToken| {
            if !pause.is_zero() {
                closed.run_until_cancelled(tokio::time::sleep(pause)).await;
            }
            Ok(())
        };
        let served =
            Served::aside(wait, move |session, ()| match session.still_shown(&diff).map(drop) {
                None => Ok(Served::Done(None)),

                Some(()) if pause.is_zero() || session.watching.has_files() => {
                    session.refresh(Self::poll_later)
                }
                Some(()) => session.poll_later(None),
            });
        let start = Box::new(|_: &mut Self| Ok(served));
        let _ = self.worker.send(Message::Resume(None, shown.closed.clone(), Ok(start)));
    }

    fn poll_later(&mut self, _failure: Option<String>) -> Result<Served> {
        self.poll(self.shown_pull()?.pause(self.board.thread_count()));
        Ok(Served::Done(None))
    }
}
