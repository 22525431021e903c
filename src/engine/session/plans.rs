//! Requests about plans.

use super::{Served, Session};
use crate::{
    engine::failure::{Failure, Result},
    model::plan::PlanRequest,
};

impl Session {
    pub(super) fn serve_plan(&mut self, _request: PlanRequest) -> Result<Served> {
        Err(Failure::new("plans are not built yet"))
    }
}
