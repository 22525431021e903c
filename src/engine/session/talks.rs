//! Requests about conversations.

use super::{Served, Session};
use crate::{engine::failure::Result, model::talk::TalkRequest};

impl Session {
    pub(super) fn serve_talk(&mut self, request: TalkRequest) -> Result<Served> {
        match request {}
    }
}
