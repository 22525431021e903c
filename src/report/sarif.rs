//! A review as a SARIF 2.1.0 log.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Entry, Review, counted, fingerprint::fingerprints, json::pretty, markdown::indented};
use crate::model::{
    Category, CoverageStatus, Lines, Place, RepoPath, Severity, Side, secrets::PLACEHOLDER,
};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Viewers rank an alert by its rule, so a rule is a category at one severity.
type Rule = (Category, Severity);

pub fn review(review: &Review) -> String {
    let rules = Vec::from_iter(BTreeSet::from_iter(review.findings.iter().map(rule_of)));
    let results = review.findings.iter().zip(fingerprints(&review.findings));
    let results = Vec::from_iter(results.map(|(entry, print)| result(entry, &print, &rules)));
    pretty(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "revdeck",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().copied().map(rule)),
            } },
            "invocations": [{
                "executionSuccessful": review.incomplete().is_none(),
                "toolExecutionNotifications": notifications(review),
            }],
            "results": results,
        }],
    }))
}

fn rule_of(entry: &Entry) -> Rule {
    let thread = &entry.thread;
    (thread.category.unwrap_or(Category::Quality), thread.severity.unwrap_or(Severity::Low))
}

fn rule_id((category, severity): Rule) -> String {
    format!("{}-{}", category.name(), severity.name()).to_lowercase()
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

fn rule((category, severity): Rule) -> Value {
    let (topic, grade) = (category.name().to_lowercase(), severity.name().to_lowercase());
    let mut rule = json!({
        "id": rule_id((category, severity)),
        "shortDescription": { "text": format!("A {topic} finding of {grade} severity") },
        "defaultConfiguration": { "level": level(severity) },
        "properties": { "tags": [topic] },
    });
    if category == Category::Security {
        // Scores on the CVSS scale, which GitHub turns back into these four names.
        rule["properties"]["security-severity"] = json!(match severity {
            Severity::Critical => "9.5",
            Severity::High => "8.0",
            Severity::Medium => "5.5",
            Severity::Low => "2.0",
        });
    }
    rule
}

fn result(entry: &Entry, fingerprint: &str, rules: &[Rule]) -> Value {
    let (thread, rule) = (&entry.thread, rule_of(entry));
    let caveats = entry.caveats();
    let caveat =
        (!caveats.is_empty()).then(|| format!("{}: {}", entry.location(), caveats.join(", ")));
    let parts = [&thread.title, &thread.body, &thread.solution].into_iter().chain(&caveat);
    let parts = Vec::from_iter(parts.map(|part| part.trim()).filter(|part| !part.is_empty()));
    let mut result = json!({
        "ruleId": rule_id(rule),
        "ruleIndex": rules.partition_point(|known| *known < rule),
        "level": level(rule.1),
        "message": message(&if parts.is_empty() { thread.headline().into() } else { parts.join("\n\n") }),
        "partialFingerprints": { "revdeck/v1": fingerprint },
        "properties": { "id": thread.id.to_string(), "agent": thread.origin.name() },
    });
    if thread.anchor.is_whole() {
        return result;
    }
    let mut location = json!({ "artifactLocation": artifact(&thread.anchor.path) });
    // A region is in the file as it is now, which has no removed or outdated lines.
    if let Place::Lines(Side::New, lines) = entry.place {
        location["region"] = region(lines);
        if let Some(fix) = fix(entry, lines) {
            result["fixes"] = json!([fix]);
        }
    }
    result["locations"] = json!([{ "physicalLocation": location }]);
    result
}

fn fix(entry: &Entry, lines: Lines) -> Option<Value> {
    // Applying a masked secret would put the mask in the code.
    let code = entry.thread.suggestion.as_deref().filter(|code| !code.contains(PLACEHOLDER))?;
    let quote = entry.quote.as_deref()?;
    let replacement = if code.is_empty() {
        // A region leaves out the end of its last line, unless it reaches the start of the next.
        let end = lines.end.saturating_add(1);
        json!({ "deletedRegion": { "startLine": lines.start, "endLine": end, "endColumn": 1 } })
    } else {
        json!({ "deletedRegion": region(lines), "insertedContent": { "text": indented(code, quote) } })
    };
    let file = artifact(&entry.thread.anchor.path);
    Some(
        json!({ "artifactChanges": [{ "artifactLocation": file, "replacements": [replacement] }] }),
    )
}

/// Why the review is incomplete, and which files it left out.
fn notifications(review: &Review) -> Vec<Value> {
    let whole = review.incomplete().map(|why| json!({ "level": "error", "message": message(why) }));
    let gaps = review.gaps().into_iter().map(|gap| {
        let said =
            format!("{} {}: {}", counted(gap.files.len(), "file"), gap.status.name(), gap.reason);
        let place = |path| json!({ "physicalLocation": { "artifactLocation": artifact(path) } });
        json!({
            "level": if gap.status == CoverageStatus::Failed { "error" } else { "note" },
            "message": message(&said),
            "locations": Vec::from_iter(gap.files.iter().map(|file| place(&file.path))),
        })
    });
    whole.into_iter().chain(gaps).collect()
}

/// In a message, braces would be placeholders, and `[text](address)` a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn artifact(path: &RepoPath) -> Value {
    json!({ "uri": path.to_url(), "uriBaseId": "%SRCROOT%" })
}

fn region(lines: Lines) -> Value {
    json!({ "startLine": lines.start, "endLine": lines.end })
}
