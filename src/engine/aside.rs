//! Slow work that goes on beside the worker, so that the network or a model holds up no other request.

use std::{io, sync::LazyLock};

use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use super::{failure::Result, session::Session};

/// What is left to do on the worker's thread. It may start more work aside.
pub(super) type Sequel = Box<dyn FnOnce(&mut Session) -> Result<Served> + Send>;

pub(super) enum Served {
    /// With a line for the user, if there is anything to say.
    Done(Option<String>),
    /// The request ends when this, run on a thread of its own, and then its sequel have.
    Aside(Box<dyn FnOnce(CancellationToken) -> Result<Sequel> + Send>),
}

impl Served {
    /// Awaits `work` aside, and hands its result to `then` on the worker's thread. The token is
    /// cancelled by `Request::Cancel` and when the engine closes.
    pub fn aside<T: Send + 'static, F: Future<Output = Result<T>>>(
        work: impl FnOnce(CancellationToken) -> F + Send + 'static,
        then: impl FnOnce(&mut Session, T) -> Result<Self> + Send + 'static,
    ) -> Self {
        Self::Aside(Box::new(move |cancel| {
            let result = runtime()?.block_on(work(cancel))?;
            Ok(Box::new(move |session: &mut Session| then(session, result)))
        }))
    }
}

/// One for the process, so that a connection outlives the request that opened it.
pub(super) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    Ok(RUNTIME.as_ref()?)
}
