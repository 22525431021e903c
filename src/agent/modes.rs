//! The agents that a person can choose to talk to, and the names that they go by.

use super::{AgentError, AgentId, Library, Listing, Source};
use crate::{config::did_you_mean, model::talk::ModeInfo};

/// Its agents go by their bare names.
const NAMESPACE: &str = "mode";

impl Library {
    /// Answers when no mode is chosen.
    pub const USUAL_MODE: &str = "mode/assistant";

    /// Those of the `mode` namespace, then the user's and the project's own, then those of skills.
    pub fn modes(&self) -> Vec<ModeInfo> {
        let is_mode = |it: &Listing| it.id.namespace() == NAMESPACE;
        let mut listed = self.list();
        listed.retain(|it| {
            !it.hidden && it.is_inline && (is_mode(it) || it.source != Source::Packaged)
        });
        listed.sort_by_key(|it| (!is_mode(it), it.id.is_skills()));
        let info = |it: Listing| ModeInfo {
            name: name_of(&it.id).to_owned(),
            agent: it.id.to_string(),
            description: it.description,
        };
        listed.into_iter().map(info).collect()
    }

    /// The mode with this name or agent id, in any letter case.
    pub fn mode(&self, name: &str) -> Result<ModeInfo, AgentError> {
        let (name, modes) = (name.trim(), self.modes());
        let exact = modes.iter().find(|mode| mode.name == name);
        let loose = |mode: &&ModeInfo| {
            mode.name.eq_ignore_ascii_case(name) || mode.agent.eq_ignore_ascii_case(name)
        };
        exact.or_else(|| modes.iter().find(loose)).cloned().ok_or_else(|| AgentError::NoMode {
            name: name.to_owned(),
            hint: did_you_mean(name, modes.iter().map(|mode| mode.name.as_str())),
        })
    }
}

fn name_of(id: &AgentId) -> &str {
    match id.as_str().split_once('/') {
        Some((NAMESPACE, name)) if name != "reset" => name,
        _ => id.as_str(),
    }
}
