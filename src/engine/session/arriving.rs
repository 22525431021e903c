//! What must be read from a forge before a request can be served, and how it is then shown.

use tokio_util::sync::CancellationToken;

use super::{Served, Session};
use crate::{
    engine::{
        failure::{Failure, Result},
        pulls::{Arrival, Recall, Shown, as_last_read, bot_accounts, is_outage},
        records::Records,
    },
    git::Repo,
    model::{PullRequest, Request, Scope, Target},
    pull,
};

impl Session {
    /// The work that `request` waits for, if there is any. For a request that opens a pull
    /// request, that is all of it.
    pub fn groundwork(&mut self, request: &Request) -> Result<Option<Served>> {
        let shown = self.pulls.shown.as_ref();
        let is_stepping = self.is_stepping_through_pull();
        let is_shown = |target: &Target| shown.is_some_and(|it| it.diff.target == *target);
        let is_offline =
            self.pulls.recalls == Recall::Offline && shown.is_some_and(|it| it.is_recalled);
        match request {
            Request::Open(target) if is_stepping && is_shown(target) => Ok(None),
            Request::Open(target) => Ok(self.arrive(target)),
            Request::Reload => match shown.filter(|_| !is_stepping) {
                Some(shown) => self.show_latest(shown.page.is_since_review, false).map(Some),
                None => Ok(None),
            },
            Request::Pull(PullRequest::Show { since_review }) => {
                self.show_latest(*since_review, true).map(Some)
            }
            // The forge has just failed to answer.
            Request::LoadThreads if is_offline => Ok(None),
            Request::LoadThreads => {
                self.pulls.shown.iter_mut().for_each(|shown| shown.has_threads = false);
                self.await_threads(true)
            }
            Request::Import(_) | Request::ImportFile(_) => self.await_threads(false),
            Request::Review(_) => self.await_latest(),
            _ => Ok(None),
        }
    }

    /// Makes `home` the repository of this session, whose records may be another project's.
    pub(super) fn move_to(&mut self, home: Option<&Repo>) -> Result<()> {
        if self.repo.as_ref().map(Repo::root) == home.map(Repo::root) {
            return Ok(());
        } else if self.run.is_some() {
            return Err(Failure::new("a review of another project is running; stop it first"));
        }
        (self.records, self.identity) = (Records::new(self.env.data_dir()), None);
        self.repo = home.cloned();
        if let Some(home) = home {
            self.identify(home)?;
        }
        if self.watching.has_store() {
            self.watching.store(&self.records.any()?)?;
        }
        if self.watching.has_files() && home.is_some() {
            self.watching.files(None)?;
            self.watching.files(home)?;
        }
        Ok(())
    }

    pub(super) fn is_stepping_through_pull(&self) -> bool {
        let is_commit = |(target, _): &(Target, _)| matches!(target.scope, Scope::Commit(_));
        self.pulls.shown.is_some() && self.open.as_ref().is_some_and(is_commit)
    }

    /// None unless `target` is a pull request.
    fn arrive(&self, target: &Target) -> Option<Served> {
        let Scope::Pull(name) = target.scope.clone() else { return None };
        let (target, env, board) = (target.clone(), self.env.clone(), self.board.clone());
        let recalls = self.pulls.recalls;
        let work = async move |cancel: CancellationToken| {
            let arrival = Arrival::of((&name, &target), recalls, &env, &board, &cancel);
            unless_cancelled(&cancel, arrival).await
        };
        Some(Served::aside(work, |session, arrival| session.show_pull(arrival).map(done)))
    }

    fn show_latest(&self, since_review: bool, offline_too: bool) -> Result<Served> {
        let Shown { open, page, .. } = self.shown_pull()?;
        let reviewed = match (since_review, &page.reviewed) {
            (true, None) if page.refreshed.is_none() => {
                return Err(Failure::new("the reviews have not been read yet; try again"));
            }
            (true, None) => {
                let pull = open.pull.reference();
                return Err(Failure::new(format!("you have not published a review of {pull} yet")));
            }
            // A reload must work whatever has been reviewed in the meantime.
            (true, Some(head)) if !offline_too && *head == open.pull.head.commit => None,
            (_, reviewed) => reviewed.clone().filter(|_| since_review),
        };
        let open = open.clone();
        let work = async move |cancel: CancellationToken| {
            unless_cancelled(&cancel, Arrival::again(open, reviewed, offline_too, &cancel)).await
        };
        Ok(Served::aside(work, |session, arrival| session.show_pull(arrival).map(done)))
    }

    /// Nobody wants to pay for a review of a head that only the store remembers.
    fn await_latest(&mut self) -> Result<Option<Served>> {
        let Some(shown) = self.pulls.shown.as_ref().filter(|shown| shown.is_recalled) else {
            return self.await_threads(false);
        };
        let (open, head) = (shown.open.clone(), shown.open.pull.head.clone());
        let work = async move |cancel: CancellationToken| {
            unless_cancelled(&cancel, Arrival::again(open, None, true, &cancel)).await
        };
        Ok(Some(Served::aside(work, move |session, arrival| {
            if arrival.open.pull.head != head {
                session.show_pull(arrival)?;
            }
            Ok(session.await_threads(false)?.unwrap_or(Served::Done(None)))
        })))
    }

    /// Unless they `are_needed`, a failure is only a warning: a token may be allowed the code alone.
    fn await_threads(&mut self, are_needed: bool) -> Result<Option<Served>> {
        let unread = self.pulls.shown.as_ref().filter(|shown| !shown.has_threads);
        let Some(open) = unread.map(|shown| shown.open.clone()) else { return Ok(None) };
        let (store, env, diff) = (self.records.any()?, self.env.clone(), open.diff.clone());
        let work = async move |cancel: CancellationToken| {
            let bots = bot_accounts(&open, &env);
            unless_cancelled(&cancel, async {
                Ok(pull::read_threads(&store, &open, &bots, &cancel).await.err())
            })
            .await
        };
        Ok(Some(Served::aside(work, move |session, error| {
            let may_recall = session.pulls.recalls == Recall::Offline;
            match (error, session.still_shown(&diff)) {
                (Some(error), Some(shown)) if may_recall && is_outage(&error) => {
                    let warning = as_last_read(&shown.open, &error);
                    session.board.warn(warning);
                }
                (Some(error), _) if are_needed => return Err(error.into()),
                (Some(error), _) => session.board.warn(format!(
                    "cannot read the comments, so a finding may repeat one: {error}"
                )),
                (None, Some(shown)) => shown.has_threads = true,
                (None, None) => {}
            }
            Ok(Served::Done(None))
        })))
    }

    fn show_pull(&mut self, Arrival { open, since_review, is_recalled }: Arrival) -> Result<()> {
        self.move_to(Some(open.home()))?;
        let (is_since_review, diff) =
            (since_review.is_some(), since_review.unwrap_or(open.diff.clone()));
        self.board.open(diff.clone(), open.clone.as_ref().map(|clone| clone.root().to_owned()));
        let store = self.records.any()?;
        let mut page = pull::first_page(Some(&store), &open);
        pull::remember(&store, &open, &page).unwrap_or_else(|it| self.board.warn(it.to_string()));
        page.is_since_review = is_since_review;
        self.pulls.shown = Some(Shown {
            diff: diff.clone(),
            open,
            page,
            is_recalled,
            has_threads: false,
            is_polled: false,
            closed: CancellationToken::new(),
        });
        self.settle_in(diff.target.clone(), diff)
    }
}

pub(super) async fn unless_cancelled<T>(
    cancel: &CancellationToken,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(Failure::new("cancelled")))
}

fn done((): ()) -> Served {
    Served::Done(None)
}
