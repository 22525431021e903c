//! GitLab Code Quality reports, which are a subset of Code Climate's format.

use std::path::Path;

use serde::Deserialize;

use super::{DRS, Line, category_of, linter_finding, location};
use crate::model::{Finding, Severity};

#[derive(Deserialize)]
#[serde(expecting = "an issue with a description and a location")]
struct Issue {
    description: String,
    check_name: Option<String>,
    engine_name: Option<String>,
    severity: Option<String>,
    categories: Option<Vec<String>>,
    content: Option<Content>,
    location: Location,
}

#[derive(Deserialize)]
struct Content {
    body: Option<String>,
}

#[derive(Deserialize)]
struct Location {
    path: String,
    lines: Option<Ends<Line>>,
    positions: Option<Ends<Position>>,
}

#[derive(Deserialize)]
struct Ends<T> {
    begin: Option<T>,
    end: Option<T>,
}

#[derive(Deserialize)]
struct Position {
    line: Option<Line>,
}

pub fn parse(text: &str, root: Option<&Path>) -> Result<Vec<Finding>, String> {
    let issues: Vec<Issue> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let findings = issues.into_iter().zip(1..).map(|(issue, number)| {
        finding(issue, root).map_err(|problem| format!("issue {number}: {problem}"))
    });
    findings.collect()
}

fn finding(issue: Issue, root: Option<&Path>) -> Result<Finding, String> {
    let rule = issue.check_name.as_deref();
    let tool = match &issue.engine_name {
        _ if rule.is_some_and(|rule| rule.starts_with("drs-")) => DRS,
        Some(engine) => engine,
        None => "Code Quality",
    };
    let Location { path, lines, positions } = issue.location;
    let (begin, end) = match (lines, positions) {
        (Some(lines), _) => (lines.begin, lines.end),
        (None, Some(at)) => (at.begin.and_then(|p| p.line), at.end.and_then(|p| p.line)),
        (None, None) => (None, None),
    };
    let (begin, end) = (begin.unwrap_or_default().0, end.unwrap_or_default().0);
    let labels = issue.categories.iter().flatten().map(String::as_str).chain(rule);
    Ok(Finding {
        line: end.max(begin),
        start_line: begin,
        severity: severity(issue.severity.as_deref().unwrap_or("major"))?,
        category: category_of(labels),
        solution: issue.content.and_then(|content| content.body).unwrap_or_default(),
        ..linter_finding(tool, rule, &issue.description, location::from_path(&path, root))
    })
}

fn severity(name: &str) -> Result<Severity, String> {
    match &*name.trim().to_lowercase() {
        "blocker" => Ok(Severity::Critical),
        "critical" => Ok(Severity::High),
        "major" | "normal" => Ok(Severity::Medium),
        "minor" | "info" | "unknown" => Ok(Severity::Low),
        _ => Err(format!(
            "unknown severity {name:?}; use one of info, minor, major, critical, blocker"
        )),
    }
}
