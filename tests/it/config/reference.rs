//! The reference of the settings is made from their schema, and from what loading them does.

use std::{collections::BTreeSet, fmt::Write, fs, path::Path};

use regex::Regex;
use revdeck::config::{SETTING_VARIABLES, json_schema};
use serde_json::{Value, json};

use super::{PROJECT_FILE, load};
use crate::support::{TestRepo, generated};

const PAGE: &str = "docs/settings.md";

#[test]
fn the_schema_file_is_current() {
    generated::assert_file("assets/config.schema.json", &format!("{:#}\n", json_schema()));
}

#[test]
fn the_reference_of_the_settings_matches_the_code() {
    let mut page = Page { text: String::new(), listed: Vec::new(), repo: TestRepo::new() };
    for (name, section) in json_schema()["properties"].as_object().unwrap() {
        writeln!(page.text, "\n### {name}\n").unwrap();
        if is_group(section) || is_group(&section["additionalProperties"]) {
            writeln!(page.text, "{}\n", meaning(section)).unwrap();
        }
        page.text += "| Key | Type | Default | Trust | Meaning |\n|---|---|---|---|---|\n";
        page.list(name, section, meaning(section));
    }
    page.text += "\n## Variables\n\nWhere a row has several names, the first that is set wins. ";
    page.text += "An empty variable counts as not set.\n\n| Variable | Sets |\n|---|---|\n";
    for (names, path) in SETTING_VARIABLES {
        let setting = match path.strip_suffix("[]") {
            Some(list) => format!("`{list}`, with commas"),
            None => format!("`{path}`"),
        };
        writeln!(page.text, "| `{}` | {setting} |", names.join("`, `")).unwrap();
    }
    generated::assert_part(PAGE, &page.text);
}

#[test]
fn the_reference_names_every_variable_that_the_code_reads() {
    let page = fs::read_to_string(generated::project_file(PAGE)).unwrap();
    let ours = "REVDECK|AGENT|DRS|REVIEW|DEFAULT_LLM|GH|GITHUB|GITLAB|GITEA|FORGEJO|CI";
    let pattern = format!(r#"\bvar\("([A-Z_]+)"\)|"((?:{ours})_[A-Z_]*[A-Z]|[A-Z_]+_API_KEY)""#);
    let mut names = BTreeSet::new();
    find_names(&generated::project_file("src"), &Regex::new(&pattern).unwrap(), &mut names);
    assert!(names.contains("REVDECK_LOG") && names.contains("GH_TOKEN"));
    // Any program reads these, and those of git mean what they mean to git.
    names.retain(|name| !["HOME", "PATH"].contains(&name.as_str()) && !name.starts_with("GIT_"));
    names.retain(|name| !page.contains(&format!("`{name}`")));
    assert!(names.is_empty(), "{PAGE} lacks {names:?}");
}

fn find_names(path: &Path, pattern: &Regex, names: &mut BTreeSet<String>) {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.for_each(|entry| find_names(&entry.unwrap().path(), pattern, names));
    }
    let source = fs::read_to_string(path).unwrap_or_default();
    names.extend(pattern.captures_iter(&source).map(|found| found.extract::<1>().1[0].to_owned()));
}

struct Page {
    text: String,
    /// The keys of each group so far, and its path. A group that comes again refers to the first.
    listed: Vec<(&'static Value, String)>,
    repo: TestRepo,
}

impl Page {
    /// In `path`, `NAME` stands for any key and `[]` for an item of a list.
    fn list(&mut self, path: &str, schema: &'static Value, about: &str) {
        let (keys, values) = (&schema["properties"], &schema["additionalProperties"]);
        let mut items = choices(&schema["items"]).into_iter().filter(|item| is_group(item));
        if let Some((_, first)) = self.listed.iter().find(|(known, _)| *known == keys) {
            let row = format!("| `{path}` | as `{first}` | | | {} |", cell(about));
            writeln!(self.text, "{row}").unwrap();
        } else if let Some(fields) = keys.as_object() {
            self.listed.push((keys, path.to_owned()));
            // A section's meaning is under its heading, and a lone key speaks for itself.
            if path.split('.').count() > 1 && fields.len() > 2 && !about.is_empty() {
                writeln!(self.text, "| `{path}` | map | | | {} |", cell(about)).unwrap();
            }
            for (key, field) in fields {
                self.list(&format!("{path}.{key}"), field, meaning(field));
            }
        } else if values.is_object() {
            let about = if path.contains('.') { about } else { "" };
            self.list(&format!("{path}.NAME"), values, about);
        } else if let Some(item) = items.next() {
            writeln!(self.text, "| `{path}` | list | | | {} |", cell(about)).unwrap();
            self.list(&format!("{path}[]"), item, "");
        } else {
            assert!(!about.is_empty(), "the field of `{path}` needs a comment");
            let (kind, usual, trust) = (kind(schema), default(schema), self.trust(path, schema));
            let row = format!("| `{path}` | {kind} | {usual} | {trust} | {} |", cell(about));
            writeln!(self.text, "{row}").unwrap();
        }
    }

    /// When a project needs approval for the setting, found by loading a low and a high value.
    fn trust(&self, path: &str, schema: &Value) -> &'static str {
        let samples = match (schema["enum"].get(0), first_type(schema)) {
            (Some(choice), _) => [choice.clone(), choice.clone()],
            (_, "boolean") => [json!(false), json!(true)],
            (_, "integer" | "number") => [("minimum", 0), ("maximum", 1_000_000_000)]
                .map(|(bound, far)| schema.get(bound).cloned().unwrap_or(json!(far))),
            _ => [json!("text"), json!("text")],
        };
        let [low, high] = samples.map(|sample| {
            let settings = path.rsplit('.').fold(sample, |mut inner, key| {
                let Some(list) = key.strip_suffix("[]") else { return json!({ key: inner }) };
                // An item cannot do without its name.
                inner[if list == "models" { "id" } else { "name" }] = json!("text");
                json!({ list: [inner] })
            });
            self.repo.write(PROJECT_FILE, settings.to_string());
            load(&self.repo)
        });
        match (low.claims.is_empty(), high.claims.is_empty()) {
            _ if !low.price_floors.is_empty() => "to lower",
            (false, _) => "yes",
            (true, false) if first_type(schema) == "boolean" => "to turn on",
            (true, false) => "to raise",
            (true, true) => "",
        }
    }
}

fn is_group(schema: &Value) -> bool {
    schema["properties"].is_object()
}

fn choices(schema: &Value) -> Vec<&Value> {
    schema["anyOf"].as_array().map_or(vec![schema], |choices| choices.iter().collect())
}

fn first_type(schema: &Value) -> &str {
    schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default()
}

fn meaning(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

fn cell(sentences: &str) -> String {
    sentences.trim_end_matches('.').replace('\n', " ")
}

fn kind(schema: &Value) -> String {
    if let Some(names) = schema["enum"].as_array() {
        let mut names = Vec::from_iter(names.iter().flat_map(Value::as_str));
        names.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
        return format!("`{}`", names.join("`, `"));
    }
    let name = |choice| match first_type(choice) {
        "string" => "text",
        "array" => "list",
        "" => "any",
        other => other,
    };
    let kind = Vec::from_iter(choices(schema).into_iter().map(name)).join(" or ");
    match (&schema["minimum"], &schema["maximum"]) {
        (Value::Number(least), Value::Number(most)) => format!("{kind}, {least} to {most}"),
        (Value::Number(least), _) if least.as_f64() > Some(0.0) => format!("{kind} from {least}"),
        _ => kind,
    }
}

fn default(schema: &Value) -> String {
    match &schema["default"] {
        Value::Null => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::Array(items) => {
            format!("`[{}]`", Vec::from_iter(items.iter().flat_map(Value::as_str)).join(", "))
        }
        Value::String(text) => format!("`{}`", text.to_lowercase()),
        other => format!("`{}`", other.to_string().trim_end_matches(".0")),
    }
}
