//! The pull request that is open, and the work on its forge.

mod arrival;
mod errand;

use std::{path::PathBuf, sync::Arc, time::Duration};

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

pub(super) use arrival::{Arrival, as_last_read, bot_accounts, is_outage};
pub(super) use errand::Errand;

use crate::{
    model::{Diff, PullPage},
    pull::Open,
};

/// Between two readings of a small pull request.
const POLL: Duration = Duration::from_secs(60);
/// A pull request is read less often by one [`POLL`] for each this many threads.
const THREADS_PER_POLL: usize = 250;
/// After a failure, which may be a rate limit, and without a token, which allows few requests.
const SLOW_POLL: Duration = Duration::from_secs(300);

/// When a pull request that was opened before opens from the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recall {
    Never,
    /// If the forge is out of reach.
    Offline,
    First,
}

pub(super) struct Pulls {
    pub recalls: Recall,
    pub shown: Option<Shown>,
    /// Ends when the last errand that was started has.
    last_errand: Option<oneshot::Receiver<()>>,
}

pub(super) struct Shown {
    pub open: Open,
    /// That of `open`, or only what is new since the last review.
    pub diff: Arc<Diff>,
    pub page: PullPage,
    /// It came from the store, and the forge has not said that its head is the latest.
    pub is_recalled: bool,
    /// Whether the threads have been read since it was opened.
    pub has_threads: bool,
    pub is_polled: bool,
    /// Cancelled when something else is opened.
    pub closed: CancellationToken,
}

/// A place in the queue of errands, so that the forge gets them in the order of the keys.
pub(super) struct Turn {
    earlier: Option<oneshot::Receiver<()>>,
    _ends: oneshot::Sender<()>,
}

impl Pulls {
    pub fn new(is_attended: bool) -> Self {
        let recalls = if is_attended { Recall::First } else { Recall::Never };
        Self { recalls, shown: None, last_errand: None }
    }

    pub fn next_turn(&mut self) -> Turn {
        let (ends, ended) = oneshot::channel();
        Turn { earlier: self.last_errand.replace(ended), _ends: ends }
    }
}

impl Turn {
    /// The turn lasts until it is dropped.
    pub async fn wait(&mut self) {
        if let Some(earlier) = self.earlier.take() {
            let _ = earlier.await;
        }
    }
}

impl Shown {
    /// The top of the user's working tree, if that is of this project.
    pub fn root(&self) -> Option<PathBuf> {
        self.open.clone.as_ref().map(|clone| clone.root().to_owned())
    }

    pub fn pause(&self, threads: usize) -> Duration {
        let pause = POLL * (1 + threads / THREADS_PER_POLL) as u32;
        let is_smooth = self.page.trouble.is_none() && self.page.you.is_some();
        if is_smooth { pause } else { pause.max(SLOW_POLL) }
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}
