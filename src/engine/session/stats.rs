//! Requests about ratings.

use super::{Served, Session};
use crate::{engine::failure::Result, model::stats::StatsRequest};

impl Session {
    pub(super) fn serve_stats(&mut self, request: StatsRequest) -> Result<Served> {
        match request {}
    }
}
