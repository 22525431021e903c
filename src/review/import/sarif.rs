//! SARIF 2.1.0 logs.

use std::{collections::HashMap, path::Path};

use serde::Deserialize;
use serde_json::Value;

use super::{Line, category_of, linter_finding, location};
use crate::model::{Finding, RepoPath, Severity};

/// Bases may name each other in a circle.
const MOST_BASES: usize = 8;

#[derive(Deserialize)]
struct Log {
    runs: Vec<Run>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Run {
    tool: Tool,
    /// Absent when the tool could not run; empty when it found nothing.
    results: Option<Vec<Item>>,
    artifacts: Vec<Artifact>,
    original_uri_base_ids: HashMap<String, Uri>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Tool {
    driver: Component,
    extensions: Vec<Component>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Component {
    name: Option<String>,
    /// Few and loosely shaped, unlike results.
    rules: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Artifact {
    location: Option<Uri>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Item {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    rule: Value,
    kind: Option<String>,
    level: Option<String>,
    baseline_state: Option<String>,
    message: Message,
    locations: Option<Vec<Location>>,
    suppressions: Option<Vec<Value>>,
    fixes: Option<Vec<Fix>>,
    properties: Value,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Message {
    text: Option<String>,
    markdown: Option<String>,
    id: Option<String>,
    arguments: Vec<String>,
}

#[derive(Deserialize)]
struct Fix {
    description: Option<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: Option<Physical>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Physical {
    artifact_location: Option<Uri>,
    region: Option<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Uri {
    uri: Option<String>,
    uri_base_id: Option<String>,
    index: Option<i64>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Region {
    start_line: Line,
    end_line: Line,
    end_column: Line,
}

pub fn parse(
    text: &str,
    version: Option<Value>,
    root: Option<&Path>,
) -> Result<Vec<Finding>, String> {
    if let Some(version) = version.filter(|v| !v.as_str().is_some_and(|v| v.starts_with("2.1"))) {
        return Err(format!("its version is {version}; have the tool write SARIF 2.1.0"));
    }
    let log: Log = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut findings = Vec::new();
    for run in &log.runs {
        let components = [&run.tool.driver].into_iter().chain(&run.tool.extensions).rev();
        let rules = components.flat_map(|component| component.rules.iter().flatten());
        let by_id: HashMap<_, _> =
            rules.filter_map(|rule| Some((rule["id"].as_str()?, rule))).collect();
        for (item, number) in
            run.results.iter().flatten().zip(1..).filter(|(item, _)| item.is_fault())
        {
            let id = item.rule_id.as_deref().or(item.rule["id"].as_str());
            let rule = id.and_then(|id| by_id.get(id).copied()).or_else(|| run.indexed_rule(item));
            let finding = run.finding(item, id, rule.unwrap_or(&Value::Null), root);
            findings.push(finding.map_err(|problem| format!("result {number}: {problem}"))?);
        }
    }
    if !log.runs.is_empty() && log.runs.iter().all(|run| run.results.is_none()) {
        return Err("it has no `results`, so the tool did not finish; run it again".to_owned());
    }
    Ok(findings)
}

impl Run {
    fn finding(
        &self,
        item: &Item,
        id: Option<&str>,
        rule: &Value,
        root: Option<&Path>,
    ) -> Result<Finding, String> {
        let physical = item.locations.iter().flatten().find_map(|at| at.physical_location.as_ref());
        let path = physical.and_then(|at| self.path(at.artifact_location.as_ref()?, root));
        let region = physical.and_then(|at| at.region.as_ref());
        let tags =
            [&item.properties, &rule["properties"]].map(|properties| properties["tags"].as_array());
        let tags = tags.into_iter().flatten().flatten().filter_map(Value::as_str);
        let score = [&item.properties, &rule["properties"]].into_iter().find_map(|properties| {
            let score = &properties["security-severity"];
            score.as_f64().or_else(|| score.as_str()?.parse().ok())
        });
        let level = item.level.as_deref().or(rule["defaultConfiguration"]["level"].as_str());
        let fixes =
            item.fixes.iter().flatten().filter_map(|fix| fix.description.as_ref()?.text.clone());
        let help = rule["helpUri"].as_str().map(|uri| format!("See {uri}"));
        let tool = self.tool.driver.name.as_deref().unwrap_or("SARIF");
        let path = path.unwrap_or_else(|| "(no file)".into());
        Ok(Finding {
            line: region.and_then(Region::last_line),
            start_line: region.and_then(|region| region.start_line.0),
            severity: severity(score, level.unwrap_or("warning"))?,
            category: category_of(score.map(|_| "security").into_iter().chain(tags)),
            solution: fixes.chain(help).collect::<Vec<_>>().join("\n\n"),
            ..linter_finding(tool, id.or(rule["id"].as_str()), &item.message.filled_in(rule), path)
        })
    }

    fn indexed_rule(&self, item: &Item) -> Option<&Value> {
        let component = match item.rule["toolComponent"]["index"].as_i64() {
            Some(index) => nth(&self.tool.extensions, index)?,
            None => &self.tool.driver,
        };
        nth(component.rules.as_ref()?, item.rule_index.or(item.rule["index"].as_i64())?)
    }

    fn path(&self, location: &Uri, root: Option<&Path>) -> Option<RepoPath> {
        let location = match location.uri {
            Some(_) => location,
            None => nth(&self.artifacts, location.index?)?.location.as_ref()?,
        };
        let chain = std::iter::successors(Some(location), |inner| {
            self.original_uri_base_ids.get(inner.uri_base_id.as_ref()?)
        });
        let uris: Vec<&str> = chain.take(MOST_BASES).map_while(|at| at.uri.as_deref()).collect();
        (!uris.is_empty()).then(|| location::from_uris(&uris, root))
    }
}

impl Item {
    /// Logs also list checks that passed, faults that are gone and faults that someone waived.
    fn is_fault(&self) -> bool {
        let is = |field: Option<&str>, names: &[&str]| {
            field.is_some_and(|field| names.iter().any(|name| field.eq_ignore_ascii_case(name)))
        };
        let mut waivers = self.suppressions.iter().flatten();
        !is(self.kind.as_deref(), &["pass", "notApplicable", "informational"])
            && !is(self.baseline_state.as_deref(), &["absent"])
            && waivers.all(|waiver| is(waiver["status"].as_str(), &["underReview", "rejected"]))
    }
}

impl Message {
    fn filled_in(&self, rule: &Value) -> String {
        let named = self.id.as_ref().and_then(|id| rule["messageStrings"][id]["text"].as_str());
        let own = self.text.as_deref().or(self.markdown.as_deref());
        let template =
            own.or(named).or(rule["shortDescription"]["text"].as_str()).unwrap_or_default();
        let mut pieces = template.split('{');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            let argument = piece.split_once('}').and_then(|(number, rest)| {
                Some((self.arguments.get(number.parse::<usize>().ok()?)?, rest))
            });
            match argument {
                Some((argument, rest)) => text + argument + rest,
                None => text + "{" + piece,
            }
        })
    }
}

impl Region {
    /// A region ends before its end column, so column 1 leaves that line out.
    fn last_line(&self) -> Option<u32> {
        let end = self.end_line.0.map(|line| line - u32::from(self.end_column.0 == Some(1)));
        end.max(self.start_line.0)
    }
}

/// `score` is on the CVSS scale, and says more than `level`.
fn severity(score: Option<f64>, level: &str) -> Result<Severity, String> {
    match (score, &*level.trim().to_lowercase()) {
        (Some(9.0..), _) => Ok(Severity::Critical),
        (Some(7.0..), _) | (None, "error") => Ok(Severity::High),
        (Some(4.0..), _) | (None, "warning") => Ok(Severity::Medium),
        (Some(_), _) | (None, "note" | "none") => Ok(Severity::Low),
        _ => Err(format!("unknown level {level:?}; use one of error, warning, note, none")),
    }
}

/// SARIF writes -1 for no index.
fn nth<T>(items: &[T], index: i64) -> Option<&T> {
    items.get(usize::try_from(index).ok()?)
}
