//! Shows an agent's text in its run as it is written.

use futures_util::future::{BoxFuture, ready};

use super::Host;
use crate::{
    agent::{Arguments, Partner, Runner, Speech},
    llm::Tool,
};

/// Only listens. The text goes when this does, since the answer then takes its place.
pub(super) struct Onlooker<'a> {
    pub host: &'a dyn Host,
    pub agent: &'a str,
}

impl Partner for Onlooker<'_> {
    fn earlier(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn tools(&self) -> Vec<Tool> {
        Vec::new()
    }

    fn serve<'a>(
        &'a self,
        _: &'a Runner,
        tool: &'a str,
        _: Arguments<'a>,
    ) -> BoxFuture<'a, Result<String, String>> {
        Box::pin(ready(Err(format!("There is no tool {tool:?}."))))
    }

    fn hear(&self, speech: Speech) {
        let more = match speech {
            Speech::Text(text) => Some(text),
            Speech::Start { .. } | Speech::Turn | Speech::Retry => None,
        };
        self.host.writing(self.agent, more);
    }
}

impl Drop for Onlooker<'_> {
    fn drop(&mut self) {
        self.host.writing(self.agent, None);
    }
}
