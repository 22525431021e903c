//! A profile: which kinds of file exist, who reviews each, and under which house rules.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::bytes::Regex;
use serde::Deserialize;

use super::patterns::{Bare, Patterns};
use crate::{
    agent::{AgentId, Library},
    config::{ConfigError, as_saved, assets, is_yaml, parse_yaml, read_text},
    model::{CONTEXT_LINES, Hunk, RepoPath, TextDiff},
};

/// Reviewers of CodeReviewAgent's profiles that go by another name here.
const ALIASES: [(&str, &str); 9] = [
    ("service", "unified-reviewer"),
    ("rules", "unified-reviewer"),
    ("service-business", "business-logic"),
    ("e2e", "test"),
    ("typescript", "frontend"),
    ("html", "frontend"),
    ("scss", "frontend"),
    ("dataview", "data-views"),
    ("pbook", "messages"),
];

static SQL: LazyLock<Regex> = LazyLock::new(|| {
    let statement = concat!(
        r"(?-u)\b(?:SELECT\s[\s\S]{1,400}?\sFROM\s|",
        r"(?i:select\s+(?:\*|count\(|distinct\s)|insert\s+into\s|update\s+\S+\s+set\s|",
        r"delete\s+from\s+\S+\s+where\s|(?:create|alter|drop)\s+(?:table|(?:unique\s+)?index)\s))",
    );
    Regex::new(statement).expect("the pattern is constant")
});

pub(super) struct Profile {
    pub exclude: Patterns,
    pub file_types: Vec<FileType>,
    /// The reviewer for changes that hold SQL, if any file type is scanned for it.
    pub sql_reviewer: Option<AgentId>,
    for_all: Option<String>,
    for_one: BTreeMap<AgentId, String>,
}

pub(super) struct FileType {
    pub name: String,
    pub reviewers: Vec<AgentId>,
    patterns: Patterns,
    is_scanned_for_sql: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a profile with `version: 1` and `file_types`")]
struct ProfileFile {
    version: u32,
    exclude: Option<Vec<String>>,
    file_types: Vec<FileTypeEntry>,
    instructions: Option<BTreeMap<String, String>>,
    sql_routing: Option<SqlRouting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileTypeEntry {
    name: String,
    r#match: Vec<String>,
    reviewers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SqlRouting {
    scan_file_types: Vec<String>,
}

impl Profile {
    /// `name` is a path, or that of a profile of the project, the user or revdeck.
    pub fn load(library: &Library, name: &str) -> Result<Self, ConfigError> {
        let (file, text) = find(library, name.trim())?;
        Self::new(library, parse_yaml(&file, &text)?)
            .map_err(|why| ConfigError::invalid(&file, why))
    }

    pub fn file_type(&self, path: &RepoPath) -> Option<&FileType> {
        self.file_types.iter().find(|kind| kind.patterns.find(path).is_some())
    }

    /// The house rules for `agent`.
    pub fn instructions(&self, agent: &AgentId) -> impl Iterator<Item = &str> {
        self.for_all.iter().chain(self.for_one.get(agent)).map(|text| text.trim())
    }

    fn new(library: &Library, file: ProfileFile) -> Result<Self, String> {
        if file.version != 1 {
            return Err(format!("version {} is not supported; write `version: 1`", file.version));
        } else if file.file_types.is_empty() {
            return Err("`file_types` is empty, so nothing would be reviewed".to_owned());
        }
        let scanned = file.sql_routing.map(|routing| routing.scan_file_types).unwrap_or_default();
        let is_defined = |name: &&String| file.file_types.iter().any(|kind| kind.name == **name);
        if let Some(name) = scanned.iter().find(|name| !is_defined(name)) {
            return Err(format!("`scan_file_types` names {name:?}, which is not a file type"));
        }
        let file_type = |entry: FileTypeEntry| {
            if entry.r#match.is_empty() || entry.reviewers.is_empty() {
                return Err(format!("the file type {} needs `match` and `reviewers`", entry.name));
            }
            let reviewers = entry.reviewers.iter().map(|name| reviewer(library, name));
            Ok(FileType {
                reviewers: reviewers.collect::<Result<_, _>>()?,
                patterns: Patterns::new(&entry.r#match, Bare::Name)?,
                is_scanned_for_sql: scanned.contains(&entry.name),
                name: entry.name,
            })
        };
        let mut instructions = file.instructions.unwrap_or_default();
        let for_all = instructions.remove("all");
        let mut for_one = BTreeMap::<_, String>::new();
        for (name, text) in instructions {
            let name = if name == "comment_reviewer" { "verifier" } else { &name };
            *for_one.entry(reviewer(library, name)?).or_default() += &format!("{text}\n");
        }
        Ok(Self {
            exclude: Patterns::new(&file.exclude.unwrap_or_default(), Bare::Name)?,
            file_types: file.file_types.into_iter().map(file_type).collect::<Result<_, _>>()?,
            sql_reviewer: scanned.first().map(|_| reviewer(library, "sql")).transpose()?,
            for_all,
            for_one,
        })
    }
}

impl FileType {
    pub fn changes_sql(&self, diff: &TextDiff) -> bool {
        // With the context, an edit to one line of a long statement counts too.
        let holds_sql = |hunk: &Hunk| SQL.is_match(diff.new.slice(hunk.new.clone()));
        self.is_scanned_for_sql && diff.hunks(CONTEXT_LINES).iter().any(holds_sql)
    }
}

/// Takes an agent's id, or a short name such as `sql_reviewer`.
fn reviewer(library: &Library, name: &str) -> Result<AgentId, String> {
    let dashed = name.trim().to_lowercase().replace('_', "-");
    let short = dashed.strip_suffix("-reviewer").unwrap_or(&dashed);
    let alias = ALIASES.iter().find(|(old, _)| *old == short).map_or(short, |(_, new)| new);
    let in_review =
        [name, &format!("{short}-reviewer"), short, alias].map(|n| format!("review/{n}"));
    let mut ids = [name.to_owned()].into_iter().chain(in_review).filter_map(|id| id.parse().ok());
    ids.find(|id| library.has(id))
        .ok_or_else(|| format!("unknown reviewer {name:?}; `revdeck list-agents` shows them all"))
}

/// The profile's file name, for messages, and its text.
fn find(library: &Library, name: &str) -> Result<(String, String), ConfigError> {
    let config = library.config();
    let is_path = name.contains('/') || is_yaml(name.as_ref());
    let file = format!("profiles/{name}.yaml");
    let in_project = if is_path { name.to_owned() } else { config.project_file(&file) };
    // Only the user's own word, never a repository's, points outside the project.
    let is_users_choice = config.env.var("REVIEW_PROFILE") == Some(name) && name.starts_with('/');
    if !is_users_choice && let Some(text) = library.project_text(&in_project)? {
        return Ok((in_project, text));
    }
    let users_own = match is_path {
        true => is_users_choice.then(|| name.into()),
        false => config.env.config_dir().map(|dir| as_saved(dir.join(&file))),
    };
    if let Some(path) = users_own
        && let Some(text) = read_text(&path)?
    {
        return Ok((path.display().to_string(), text));
    }
    let packaged =
        assets::get(&format!("assets/{}", file.to_lowercase())).map(|text| (file, text.to_owned()));
    packaged.ok_or_else(|| {
        let message =
            format!("there is no {in_project}, and the built-in profile is `specialists`");
        ConfigError::invalid("review.profile", message)
    })
}
