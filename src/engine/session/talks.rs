//! Requests about conversations.

use super::{Served, Session};
use crate::{
    engine::failure::{Failure, Result},
    model::talk::TalkRequest,
};

impl Session {
    pub(super) fn serve_talk(&mut self, _request: TalkRequest) -> Result<Served> {
        Err(Failure::new("conversations are not built yet"))
    }
}
