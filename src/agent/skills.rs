//! Skills: instructions that an agent sees by name, and loads only when it needs them.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;

use super::{
    AgentError, AgentId, Library,
    definition::Document,
    library::{project_text, relative_dir},
};
use crate::config::{Config, ConfigError, PROJECT_DIRS};

const MAX_DESCRIPTION_CHARS: usize = 400;

pub(super) struct Skills {
    config: Arc<Config>,
    by_name: BTreeMap<String, Skill>,
}

struct Skill {
    folder: String,
    description: String,
    body: String,
}

#[derive(Default, Deserialize)]
struct FrontMatter {
    description: Option<String>,
}

impl Skills {
    /// The `named` skills or, when there are none, all that the project has.
    pub fn find<'a>(
        library: &Library,
        agent: &AgentId,
        named: impl Iterator<Item = &'a String>,
    ) -> Result<Self, AgentError> {
        let config = library.shared_config();
        let dirs = folders(&config);
        let mut files = BTreeMap::new();
        for dir in &dirs {
            for path in config.project.files.list(dir) {
                let inside = path.strip_prefix(dir).unwrap_or(&path).trim_start_matches('/');
                if let Some((name, file)) = inside.split_once('/')
                    && file.eq_ignore_ascii_case("SKILL.md")
                {
                    files.entry(name.to_owned()).or_insert(path);
                }
            }
        }
        let mut by_name = BTreeMap::new();
        for name in named {
            let path = files.get(name).ok_or_else(|| AgentError::MissingSkill {
                agent: agent.to_string(),
                skill: name.clone(),
                tried: dirs.iter().map(|dir| format!("{dir}/{name}/SKILL.md")).collect(),
            })?;
            by_name.insert(name.clone(), Skill::read(&config, path)?);
        }
        if by_name.is_empty() {
            by_name.extend(files.into_iter().filter_map(|(name, path)| {
                Some((name, library.or_warn(Skill::read(&config, &path))?))
            }));
        }
        Ok(Self { config, by_name })
    }

    /// The part of the prompt that offers the skills.
    pub fn menu(&self) -> Option<String> {
        let entries = self.by_name.iter().map(|(name, skill)| {
            let words = skill.description.split_whitespace().collect::<Vec<_>>().join(" ");
            format!("- {name}: {}", words.chars().take(MAX_DESCRIPTION_CHARS).collect::<String>())
        });
        let entries = entries.collect::<Vec<_>>().join("\n");
        (!entries.is_empty()).then(|| {
            format!("# Skills\n\nLoad one with `skill` when it bears on your task.\n\n{entries}")
        })
    }

    /// A skill's instructions, or one of the files beside them.
    pub fn open(&self, name: &str, file: Option<&str>) -> Result<String, String> {
        let Some(skill) = self.by_name.get(name.trim()) else {
            let names: Vec<&str> = self.by_name.keys().map(String::as_str).collect();
            return Err(format!("There is no skill {name:?}. Yours are: [{}].", names.join(", ")));
        };
        let Some(file) = file else { return Ok(skill.body.clone()) };
        let path = format!("{}/{}", skill.folder, file.trim_start_matches("./"));
        let is_inside = self.config.project.files.list(&skill.folder).contains(&path);
        let text = is_inside.then(|| project_text(&self.config, &path)).transpose();
        (text.map_err(|error| error.to_string())?.flatten())
            .ok_or_else(|| format!("The skill {name} has no file {file:?}."))
    }

    pub fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for skill in self.by_name.values() {
            hasher.update(blake3::hash(skill.body.as_bytes()).as_bytes());
        }
        hasher.finalize().into()
    }
}

impl Skill {
    fn read(config: &Config, path: &str) -> Result<Self, ConfigError> {
        let text = project_text(config, path)?.unwrap_or_default();
        let Document::<FrontMatter> { front, body, .. } = Document::parse(path, &text)?;
        let first_line = || body.lines().next().unwrap_or_default().trim_start_matches('#').into();
        Ok(Self {
            folder: path.rsplit_once('/').unwrap_or_default().0.to_owned(),
            description: front.description.unwrap_or_else(first_line),
            body,
        })
    }
}

/// Of two skills with one name, that in the earlier folder wins.
pub(super) fn folders(config: &Config) -> Vec<String> {
    match &config.settings.agents.paths.skills {
        Some(only) => vec![relative_dir(only)],
        None => {
            let dirs = PROJECT_DIRS.into_iter().rev().chain([".agents", ".pi"]);
            dirs.map(|dir| format!("{dir}/skills")).collect()
        }
    }
}
