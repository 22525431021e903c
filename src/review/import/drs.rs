//! DRS reviews: the review document, which is also revdeck's own JSON, and the workflow envelope.

use std::path::Path;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{DRS, Line, Review, category_of, location};
use crate::model::{Finding, Origin, Side};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an issue with a file, a title and a severity")]
struct Issue {
    file: String,
    line: Option<Line>,
    start_line: Option<Line>,
    side: Option<Side>,
    severity: String,
    category: Option<String>,
    title: String,
    problem: Option<String>,
    solution: Option<String>,
    suggestion: Option<String>,
    references: Option<Vec<String>>,
}

pub fn parse<Document: DeserializeOwned>(
    text: &str,
    root: Option<&Path>,
) -> Result<Vec<Review<Document>>, String> {
    let document: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut numbers = 1..;
    let reviews = reviews(&document)?.into_iter().map(|review| {
        let issues = review["issues"].as_array().into_iter().flatten();
        let findings = issues.zip(&mut numbers).map(|(issue, number): (_, usize)| {
            finding(issue, root).map_err(|problem| format!("issue {number}: {problem}"))
        });
        let findings = findings.collect::<Result<_, String>>()?;
        Ok((Some(Document::deserialize(review).map_err(|error| error.to_string())?), findings))
    });
    reviews.collect()
}

/// The document itself, else the workflow's result, else the reviews on its way.
fn reviews(document: &Value) -> Result<Vec<&Value>, String> {
    fn listed(review: &Value) -> Option<&Value> {
        review["issues"].is_array().then_some(review)
    }
    let members = |key| document[key].as_object().into_iter().flat_map(|members| members.values());
    let results = members("artifacts").chain(members("nodes").map(|node| &node["output"]));
    let mut reviews = Vec::from_iter(listed(document).or_else(|| listed(&document["output"])));
    if reviews.is_empty() {
        // A result is stored under its node's id and again under its output name.
        for review in results.filter_map(listed) {
            let is_known = reviews.iter().any(|known| known["issues"] == review["issues"]);
            reviews.extend((!is_known).then_some(review));
        }
    }
    if reviews.is_empty() {
        return Err(
            "it has no list of `issues`; use the output of a workflow that reviews".to_owned()
        );
    }
    Ok(reviews)
}

fn finding(issue: &Value, root: Option<&Path>) -> Result<Finding, String> {
    let issue = Issue::deserialize(issue).map_err(|error| error.to_string())?;
    let references = issue.references.iter().flatten().map(|reference| format!("See {reference}"));
    Ok(Finding {
        origin: Origin::Import { tool: DRS.to_owned() },
        path: location::from_path(&issue.file, root),
        side: issue.side.unwrap_or_default(),
        line: issue.line.unwrap_or_default().0,
        start_line: issue.start_line.unwrap_or_default().0,
        quote: None,
        severity: issue.severity.parse()?,
        category: category_of(issue.category.as_deref()),
        title: issue.title,
        problem: issue.problem.unwrap_or_default(),
        solution: issue.solution.into_iter().chain(references).collect::<Vec<_>>().join("\n\n"),
        suggestion: issue.suggestion,
    })
}
