//! Runs one review from start to end.

use tokio_util::sync::CancellationToken;

use super::{Ending, Job, ReviewError, Update};

pub async fn run(
    _job: Job,
    _report: impl Fn(Update) + Send + Sync + 'static,
    _cancel: CancellationToken,
) -> Result<Ending, ReviewError> {
    Err(ReviewError::Refused("not built yet".to_owned()))
}
