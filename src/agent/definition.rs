//! An agent's id and its Markdown file: YAML front matter, then the prompt.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::{Deserialize, de::DeserializeOwned};

use super::AgentError;
use crate::config::{ConfigError, ThinkingLevel, did_you_mean, parse_yaml};

/// The keys that are read, then those that other tools' agent files carry.
const KEYS: [&str; 18] = [
    "description",
    "model",
    "fallbackModels",
    "thinkingLevel",
    "tools",
    "skills",
    "hidden",
    "inline",
    "delegates",
    "enabled",
    "prompt_mode",
    "model_fallbacks",
    "thinking",
    "name",
    "display_name",
    "color",
    "mode",
    "temperature",
];

/// `namespace/name`, or `skill:name` for an agent that a skill owns. Both parts are plain words, so
/// an id is safe to use in a path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AgentId(String);

/// Where a definition was found. A later one replaces an earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Packaged,
    User,
    Project,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "lowercase")]
pub(super) struct FrontMatter {
    pub description: Option<String>,
    pub model: Option<Names>,
    #[serde(alias = "model_fallbacks")]
    pub fallbackmodels: Option<Names>,
    #[serde(alias = "thinking")]
    pub thinkinglevel: Option<ThinkingLevel>,
    pub tools: Option<Tools>,
    pub skills: Option<SkillChoice>,
    pub hidden: Option<bool>,
    pub inline: Option<bool>,
    pub delegates: Option<Names>,
    pub enabled: Option<bool>,
    pub prompt_mode: PromptMode,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum PromptMode {
    #[default]
    Replace,
    Append,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a name, a list of names, true or false")]
pub(super) enum SkillChoice {
    Any(bool),
    Named(Names),
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
pub(super) enum Names {
    CommaSeparated(String),
    List(Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a list of tools, or lines such as `Read: true`")]
pub(super) enum Tools {
    Switches(BTreeMap<String, bool>),
    Only(Names),
}

/// A Markdown file, taken apart.
pub(super) struct Document<T> {
    pub front: T,
    pub body: String,
    /// The front matter's keys as written, with their lines.
    keys: Vec<(usize, String)>,
}

impl AgentId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn namespace(&self) -> &str {
        self.0.split_once('/').map_or("skill", |(namespace, _)| namespace)
    }

    pub(super) fn is_skills(&self) -> bool {
        self.0.contains(':')
    }
}

impl FromStr for AgentId {
    type Err = AgentError;

    fn from_str(text: &str) -> Result<Self, AgentError> {
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
        };
        match text.trim().split_once(['/', ':']) {
            Some((namespace, name)) if is_word(namespace) && is_word(name) => {
                Ok(Self(text.trim().to_owned()))
            }
            _ => Err(AgentError::BadId(text.to_owned())),
        }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Packaged => "packaged",
            Self::User => "user",
            Self::Project => "project",
        }
    }
}

impl TryFrom<String> for PromptMode {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "replace" => Ok(Self::Replace),
            "append" => Ok(Self::Append),
            _ => Err(format!("{text:?} is no prompt_mode; write replace or append")),
        }
    }
}

impl Names {
    pub fn to_vec(&self) -> Vec<String> {
        let names: Vec<&str> = match self {
            Self::CommaSeparated(text) => text.split(',').collect(),
            Self::List(names) => names.iter().map(String::as_str).collect(),
        };
        names.into_iter().map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect()
    }
}

impl<T: DeserializeOwned + Default> Document<T> {
    /// Keys are read in any letter case. A file without front matter is all body.
    pub fn parse(file: &str, text: &str) -> Result<Self, ConfigError> {
        let lines: Vec<&str> = text.split(['\n', '\r']).collect();
        let is_rule = |line: &&str| line.trim_end() == "---";
        let first = lines.iter().position(|line| !line.trim().is_empty());
        let Some(open) = first.filter(|first| lines[*first].trim() == "---") else {
            return Ok(Self {
                front: T::default(),
                body: text.trim().to_owned(),
                keys: Vec::new(),
            });
        };
        let Some(length) = lines[open + 1..].iter().position(is_rule) else {
            let message = "the front matter never ends; close it with a line of ---".to_owned();
            return Err(ConfigError::Invalid { file: file.into(), line: Some(open + 1), message });
        };
        // The blank lines in front keep the line numbers in errors right.
        let (mut yaml, mut keys) = ("\n".repeat(open + 1), Vec::new());
        for (line, number) in lines[open + 1..][..length].iter().zip(open + 2..) {
            match line.split_once(':').filter(|_| line.starts_with(char::is_alphabetic)) {
                Some((key, value)) => {
                    yaml += &format!("{}:{value}\n", key.to_lowercase());
                    keys.push((number, key.trim().to_owned()));
                }
                None => yaml += &format!("{line}\n"),
            }
        }
        let front = parse_yaml::<Option<T>>(file, &yaml)?.unwrap_or_default();
        Ok(Self { front, body: lines[open + length + 2..].join("\n").trim().to_owned(), keys })
    }
}

impl Document<FrontMatter> {
    pub fn unknown_keys(&self, file: &str) -> impl Iterator<Item = String> {
        let is_known = |key: &str| KEYS.iter().any(|known| known.eq_ignore_ascii_case(key));
        let unknown = self.keys.iter().filter(move |(_, key)| !is_known(key));
        unknown.take(KEYS.len()).map(move |(line, key)| {
            format!("{file}:{line}: unknown key {key:?}; {}it is ignored", did_you_mean(key, KEYS))
        })
    }
}
