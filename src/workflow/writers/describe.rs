//! A title, summary and walkthrough of a change.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Context, Hired, WriteError, material};
use crate::{
    agent::{Arguments, Task},
    llm::Tool,
    model::{AgentUsage, Diff, RepoPath, Status, secrets::Masker, visible_line},
};

const AGENT: &str = "describe/pr-describer";
const KINDS: [&str; 7] = ["feature", "bugfix", "refactor", "docs", "test", "chore", "perf"];

/// Its JSON is DRS's. Each text is one line that is safe to print, with its secrets masked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub summary: Vec<String>,
    pub walkthrough: Vec<Step>,
    pub labels: Vec<String>,
    pub recommendations: Vec<String>,
    /// What writing it took.
    #[serde(skip)]
    pub bills: Vec<AgentUsage>,
}

/// One file of the walkthrough.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    pub file: String,
    /// As git has it: added, modified, deleted or renamed.
    pub change_type: String,
    pub semantic_label: String,
    pub title: String,
    pub changes: Vec<String>,
    pub significance: String,
}

struct Describing<'a> {
    diff: &'a Diff,
    masker: &'a Masker,
    description: Option<Description>,
}

pub async fn describe(cx: &Context, diff: &Diff) -> Result<Description, WriteError> {
    if diff.files.is_empty() {
        return Err(WriteError::Failed(format!("there is nothing to describe: {}", diff.label)));
    }
    let with_context = cx.config.settings.describe.include_project_context;
    let agent = Hired::reader(cx, AGENT, diff.new.clone(), with_context)?;
    let masker = &agent.workspace.masker;
    let change = material::change(diff, &diff.files, masker, agent.room());
    let request = format!(
        "{}The change:\n\n{change}\n\nDescribe it with one call of `describe`, and call `finish` \
         in the same turn.",
        material::commits(&cx.repo, diff),
    );
    let mut task = Describing { diff, masker, description: None };
    match (agent.ask(&request, Some(&mut task)).await, task.description) {
        (Ok(written), Some(description)) => {
            Ok(Description { bills: written.agents, ..description })
        }
        (Err(WriteError::Incomplete(_)), Some(description)) => Ok(description),
        (Ok(_), None) => Err(WriteError::Incomplete(format!("{AGENT} gave no description"))),
        (Err(error), _) => Err(error),
    }
}

impl Description {
    pub fn markdown(&self) -> String {
        let list = |items: &[String]| -> String {
            items.iter().map(|item| format!("- {}\n", inline(item))).collect()
        };
        let mut text = format!("# {}\n\n{}", inline(&self.title), list(&self.summary));
        if !self.walkthrough.is_empty() {
            text += "\n## Walkthrough\n\n";
        }
        for Step { file, change_type, title, changes, .. } in &self.walkthrough {
            let ticks = "`".repeat(file.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
            let pad = if ticks.len() > 1 { " " } else { "" };
            text +=
                &format!("- {ticks}{pad}{file}{pad}{ticks} ({change_type}): {}\n", inline(title));
            text.extend(list(changes).lines().map(|line| format!("  {line}\n")));
        }
        if !self.recommendations.is_empty() {
            text += &format!("\n## Before merging\n\n{}", list(&self.recommendations));
        }
        text
    }
}

/// Markdown in which no HTML is live: a comment could pass for one of revdeck's markers.
fn inline(text: &str) -> String {
    use pulldown_cmark::{Event, Parser, Tag};
    let (mut safe, mut from) = (String::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock)) {
            safe += &text[from..range.start];
            safe += &text[range.clone()].replace('<', "&lt;");
            from = range.end;
        }
    }
    safe + &text[from..]
}

impl Task for Describing<'_> {
    fn tool(&self) -> Tool {
        let text = |about: &str| json!({ "type": "string", "description": about });
        let list = |about: &str| json!({ "type": "array", "items": { "type": "string" }, "description": about });
        let kind = json!({ "type": "string", "enum": KINDS });
        let step = json!({
            "type": "object",
            "properties": {
                "file": text("Its path, as the change gives it."),
                "semanticLabel": kind,
                "title": text("This file's part in the change, in one line."),
                "changes": list("Up to three details that the title does not give."),
                "significance": { "type": "string", "enum": ["major", "minor"] },
            },
            "required": ["file", "title"],
        });
        let properties = json!({
            "type": kind,
            "title": text("One imperative line of at most 72 characters."),
            "summary": list("One to four sentences, the most important first."),
            "walkthrough": { "type": "array", "items": step },
            "labels": list("Up to three short labels."),
            "recommendations": list("What must be done before merging or releasing, if anything."),
        });
        Tool {
            name: "describe".to_owned(),
            description: "Hand in the description of the change.".to_owned(),
            parameters: json!({
                "type": "object",
                "properties": properties,
                "required": ["type", "title", "summary", "walkthrough"],
            }),
        }
    }

    fn receive(&mut self, _model: &str, arguments: Arguments) -> Result<String, String> {
        let mut description: Description = serde_json::from_value(self.tidy(arguments.0))
            .map_err(|error| format!("The arguments do not fit the schema: {error}."))?;
        if description.title.is_empty() || description.summary.is_empty() {
            return Err("`title` and `summary` are required.".to_owned());
        }
        description.kind.make_ascii_lowercase();
        // Which files changed, and how, is git's to say.
        description.walkthrough.retain_mut(|step| {
            let file = self.diff.file(&RepoPath::new(step.file.trim_start_matches("./")));
            let Some(file) = file else { return false };
            step.file = visible_line(&file.path.to_text()).into_owned();
            step.change_type = match file.status {
                Status::Added | Status::Untracked | Status::Copied => Status::Added,
                Status::Deleted | Status::Renamed => file.status,
                _ => Status::Modified,
            }
            .name()
            .to_owned();
            true
        });
        self.description = Some(description);
        Ok("Recorded.".to_owned())
    }
}

impl Describing<'_> {
    /// `value` with each text on one masked line, and without what is null or blank.
    fn tidy(&self, value: &Value) -> Value {
        let says_something = |value: &Value| !value.is_null() && *value != "";
        match value {
            Value::String(text) => {
                let masked = self.masker.mask(text);
                let lines = Vec::from_iter(masked.trim().lines().map(str::trim));
                visible_line(&lines.join(" ")).into()
            }
            Value::Array(items) => {
                items.iter().map(|item| self.tidy(item)).filter(says_something).collect()
            }
            Value::Object(fields) => {
                let fields = fields.iter().map(|(name, value)| (name.clone(), self.tidy(value)));
                Value::Object(fields.filter(|(_, value)| says_something(value)).collect())
            }
            other => other.clone(),
        }
    }
}
