//! Requests about plans.

use super::{Served, Session};
use crate::{engine::failure::Result, model::plan::PlanRequest};

impl Session {
    pub(super) fn serve_plan(&mut self, request: PlanRequest) -> Result<Served> {
        match request {}
    }
}
