//! Requests about pull requests.

use super::{Served, Session};
use crate::{
    engine::failure::{Failure, Result},
    model::PullRequest,
};

impl Session {
    pub(super) fn serve_pull(&mut self, _request: PullRequest) -> Result<Served> {
        Err(Failure::new("no pull request is open"))
    }
}
