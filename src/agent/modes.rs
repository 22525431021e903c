//! The agents that a person can choose to talk to, and the names that they go by.

use std::collections::BTreeMap;

use super::{AgentError, AgentId, Library, Listing, Source, skills};
use crate::{config::did_you_mean, model::talk::ModeInfo};

/// Its agents go by their bare names.
const NAMESPACE: &str = "mode";
/// Where a project keeps agents for Pi. The later one wins.
const PI_FOLDERS: [&str; 2] = [".agents/agents", ".pi/agents"];

impl Library {
    /// Answers when no mode is chosen.
    pub const USUAL_MODE: &str = "mode/assistant";

    /// Adds the project's agents for Pi, and the `agents/NAME.md` files of its skills as `SKILL:NAME`.
    pub fn with_other_modes(mut self) -> Self {
        let config = self.shared_config();
        let files = &config.project.files;
        let mut of_pi = BTreeMap::new();
        for dir in PI_FOLDERS {
            for path in files.list(dir) {
                if let Some((_, name)) = agent_file(&path).filter(|(folder, _)| *folder == dir) {
                    of_pi.insert(name.to_owned(), path.clone());
                }
            }
        }
        for (name, path) in of_pi {
            // A `worker` that was written for Pi's tools must not take over revdeck's tasks.
            let ids = [NAMESPACE, "pi"].map(|space| format!("{space}/{name}").parse::<AgentId>());
            if let Some(id) = ids.into_iter().flatten().find(|id| !self.has(id)) {
                self.adopt(id, path);
            }
        }
        for dir in skills::folders(&config) {
            for path in files.list(&dir) {
                let inside = path.strip_prefix(&dir).unwrap_or(&path).trim_start_matches('/');
                if let Some((folder, name)) = agent_file(inside)
                    && let Some(skill) = folder.strip_suffix("/agents")
                    && let Ok(id) = format!("{skill}:{name}").parse()
                {
                    self.adopt(id, path.clone());
                }
            }
        }
        self
    }

    /// Those of the `mode` namespace, then the user's and the project's own, then those of skills.
    pub fn modes(&self, with_skills: bool) -> Vec<ModeInfo> {
        let is_mode = |it: &Listing| it.id.namespace() == NAMESPACE;
        let mut listed = self.list();
        listed.retain(|it| {
            !it.hidden && it.is_inline && (is_mode(it) || it.source != Source::Packaged)
        });
        listed.retain(|it| with_skills || !it.id.is_skills());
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
        let (name, modes) = (name.trim(), self.modes(true));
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

/// The folder of a Markdown file, and its name without the extension.
fn agent_file(path: &str) -> Option<(&str, &str)> {
    let (folder, file) = path.rsplit_once('/')?;
    let (name, extension) = file.rsplit_once('.')?;
    let is_agent = extension.eq_ignore_ascii_case("md") && !name.eq_ignore_ascii_case("readme");
    is_agent.then_some((folder, name))
}

fn name_of(id: &AgentId) -> &str {
    match id.as_str().split_once('/') {
        Some((NAMESPACE, name)) if name != "reset" => name,
        _ => id.as_str(),
    }
}
