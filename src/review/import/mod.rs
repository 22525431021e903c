//! Reads the reports of other tools as findings.

mod code_quality;
mod drs;
mod location;
mod sarif;

use std::path::Path;

use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::{
    config::{NotText, plain_text},
    model::{Category, Finding, Origin, RepoPath, Severity, Side},
};

/// The tool name of findings from a DRS review, which a model worded.
pub(super) const DRS: &str = "DRS";
const MAX_BYTES: usize = 256 << 20;
/// A value takes about 100 bytes once it is parsed, however short it was. Those of real reports
/// average over ten bytes, names included.
const LEAST_BYTES_PER_VALUE: usize = 8;
/// This many are read whatever their size.
const FEW_VALUES: usize = 500_000;
const LONGEST_TITLE: usize = 120;

/// What else is wanted of a review document, if the format has one, and a finding for each issue.
pub type Review<Document> = (Option<Document>, Vec<Finding>);

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("the report is over 256 MiB; run the tool on the changed files only")]
    TooLarge,
    #[error(
        "the report has {0} values, far too many for its size; check that it is the right file"
    )]
    TooDense(usize),
    #[error("the report is empty; check that the tool wrote it")]
    Empty,
    #[error("the report {0}")]
    Encoding(#[from] NotText),
    #[error("the report is not valid JSON: {0}")]
    Json(serde_json::Error),
    #[error("this is not a DRS review, a SARIF 2.1.0 log or a GitLab Code Quality report")]
    UnknownFormat,
    #[error("cannot read this as {format}: {problem}")]
    Invalid { format: &'static str, problem: String },
}

/// The keys that tell the formats apart.
#[derive(Deserialize)]
struct Outline {
    version: Option<serde_json::Value>,
    runs: Option<IgnoredAny>,
    issues: Option<IgnoredAny>,
    workflow: Option<IgnoredAny>,
    artifacts: Option<IgnoredAny>,
    output: Option<IgnoredAny>,
}

/// `root` is the top of the working tree, which absolute paths in the report are relative to.
pub fn parse(bytes: &[u8], root: Option<&Path>) -> Result<Vec<Finding>, ImportError> {
    let reviews = parse_reviews::<IgnoredAny>(bytes, root)?;
    Ok(reviews.into_iter().flat_map(|(_, findings)| findings).collect())
}

/// As [`parse`], with each review that the report holds apart.
pub fn parse_reviews<Document: DeserializeOwned>(
    bytes: &[u8],
    root: Option<&Path>,
) -> Result<Vec<Review<Document>>, ImportError> {
    let alone = |findings| vec![(None, findings)];
    if bytes.len() > MAX_BYTES {
        return Err(ImportError::TooLarge);
    }
    let text = &plain_text(bytes)?;
    if text.trim().is_empty() {
        return Err(ImportError::Empty);
    }
    serde_json::from_str::<IgnoredAny>(text).map_err(ImportError::Json)?;
    let values = count_values(text);
    if values > FEW_VALUES.max(text.len() / LEAST_BYTES_PER_VALUE) {
        return Err(ImportError::TooDense(values));
    }
    let invalid = |format| move |problem| ImportError::Invalid { format, problem };
    if text.trim_start().starts_with('[') {
        return code_quality::parse(text, root)
            .map(alone)
            .map_err(invalid("a GitLab Code Quality report"));
    }
    let outline: Outline = serde_json::from_str(text).map_err(|_| ImportError::UnknownFormat)?;
    let marks_drs = [outline.issues, outline.workflow, outline.artifacts, outline.output];
    if outline.runs.is_some() {
        sarif::parse(text, outline.version, root).map(alone).map_err(invalid("a SARIF log"))
    } else if marks_drs.iter().any(Option::is_some) {
        drs::parse(text, root).map_err(invalid("a DRS review"))
    } else {
        Err(ImportError::UnknownFormat)
    }
}

/// Roughly how many values valid `json` has: the signs that can come before one.
fn count_values(json: &str) -> usize {
    let (mut bytes, mut is_quoted, mut values) = (json.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_quoted ^= true,
            b',' | b'[' | b'{' => values += usize::from(!is_quoted),
            _ => {}
        }
    }
    values
}

/// A linter's `message` under `rule`, about the whole of `path` until it is given lines.
fn linter_finding(tool: &str, rule: Option<&str>, message: &str, path: RepoPath) -> Finding {
    let message = message.trim();
    let first_line = message.lines().next().unwrap_or_default();
    let title = match rule.filter(|rule| !first_line.contains(rule)) {
        Some(rule) if first_line.is_empty() => rule.to_owned(),
        Some(rule) if tool != DRS => format!("{first_line} ({rule})"),
        _ => first_line.to_owned(),
    };
    Finding {
        origin: Origin::Import { tool: tool.to_owned() },
        path,
        side: Side::New,
        line: None,
        start_line: None,
        quote: None,
        severity: Severity::Medium,
        category: Category::Quality,
        title: match title.char_indices().nth(LONGEST_TITLE) {
            Some((cut, _)) => format!("{}…", title[..cut].trim_end()),
            None => title,
        },
        problem: message.to_owned(),
        solution: String::new(),
        suggestion: None,
    }
}

/// The first category that one of a tool's own `labels` names.
fn category_of<'a>(labels: impl IntoIterator<Item = &'a str>) -> Category {
    let named = labels.into_iter().find_map(|label| {
        let label = label.to_uppercase();
        Category::ALL.into_iter().find(|category| label.contains(category.name()))
    });
    named.unwrap_or(Category::Quality)
}

/// A line number. Tools write `12`, `"12"`, and 0 or -1 for none.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "serde_json::Value")]
struct Line(Option<u32>);

impl TryFrom<serde_json::Value> for Line {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        match number {
            Some(number) => Ok(Self(Some(number as u32).filter(|line| *line > 0))),
            None if value.is_null() || value == "" => Ok(Self(None)),
            None => Err(format!("{value} is not a line number")),
        }
    }
}
