//! The runtime that connections live on.

use std::{io, sync::LazyLock};

use tokio::runtime::{Builder, Runtime};

/// One for the process, so that a connection outlives the request that opened it. Its one thread
/// must never block: callers use `block_on`, which runs their own work on their own thread.
pub fn runtime() -> Result<&'static Runtime, &'static io::Error> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(1).thread_name("net").enable_all().build()
    });
    RUNTIME.as_ref()
}
