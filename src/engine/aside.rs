//! Slow work that goes on beside the worker, so that the network or a model holds up no other request.

use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::{failure::Result, session::Session};
use crate::net;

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
            let result = net::runtime()?.block_on(work(cancel))?;
            Ok(Box::new(move |session: &mut Session| then(session, result)))
        }))
    }
}

/// Awaits a review or a run on threads of its own, which its tools may block.
pub(super) fn on_own_runtime<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = Runtime::new()?;
    let result = runtime.block_on(work);
    // A cancelled tool may still be reading files; nothing waits for its answer.
    runtime.shutdown_background();
    Ok(result)
}
