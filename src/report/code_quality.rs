//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::{Review, json};
use crate::model::Severity;

pub fn review(review: &Review) -> String {
    of_issues(json::review_value(review)["issues"].as_array().map_or(&[], Vec::as_slice))
}

/// From the `issues` of a review document, which is what the nodes of a workflow pass on.
pub fn of_issues(issues: &[Value]) -> String {
    json::pretty(&Vec::from_iter(issues.iter().map(entry)))
}

fn entry(issue: &Value) -> Value {
    let text = |key: &str| issue[key].as_str().unwrap_or_default().trim();
    let severity = match text("severity").parse() {
        Ok(Severity::Critical) => "blocker",
        Ok(Severity::High) => "critical",
        Ok(Severity::Medium) => "major",
        Ok(Severity::Low) | Err(_) => "minor",
    };
    let said = format!("{} {}", text("problem"), text("solution"));
    let mut description =
        if said.trim().is_empty() { text("title") } else { said.trim() }.to_owned();
    // GitLab knows only the lines of the new file, and wants one for every entry.
    let line = issue["line"].as_u64().unwrap_or(1);
    let is_removed = text("side") == "old";
    if is_removed {
        description += &format!(" (Line {line} before the change.)");
    }
    let path = issue["file"].as_str().filter(|path| !path.is_empty()).unwrap_or(".");
    json!({
        "description": description,
        "check_name": format!("revdeck-{}", text("category").to_lowercase()),
        "fingerprint": text("fingerprint"),
        "severity": severity,
        "location": { "path": path, "lines": { "begin": if is_removed { 1 } else { line } } },
    })
}
