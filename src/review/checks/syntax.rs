//! JSON and YAML files that the change broke.

use bstr::ByteSlice;
use serde::{Deserialize, de::IgnoredAny};

use super::{Check, Fault, conflicts, paths};
use crate::{
    config::yaml_hazard,
    model::{Category, FileChange, Lines, RepoPath, Severity, Text, TextDiff},
};

pub const CHECK: Check = Check {
    name: "syntax",
    category: Category::Quality,
    solution: "Correct the syntax; whatever reads this file will refuse it.",
    run,
};

/// Parts of the paths of `.json` files whose readers allow comments and trailing commas.
const LENIENT_JSON: &[&str] = &[
    "tsconfig",
    "jsconfig",
    ".vscode/",
    ".zed/",
    "devcontainer",
    ".eslintrc",
    ".babelrc",
    "tslint",
    "deno.json",
    "typedoc",
    "api-extractor",
    "turbo.json",
    "appsettings",
    "launchsettings",
    "language-configuration",
    "cspell",
    "pyrightconfig",
    "rush.json",
];

struct SyntaxError {
    line: usize,
    message: String,
}

type Parser = fn(&[u8]) -> Option<SyntaxError>;

fn run(file: &FileChange, diff: &TextDiff) -> Vec<Fault> {
    let Some((format, parse)) = format_of(&file.path) else { return Vec::new() };
    let is_whole = |text: &Text| (0..text.line_count()).all(|index| text.is_known(index));
    let (old, new) = (contents(&diff.old), contents(&diff.new));
    if diff.changes.is_empty() || new.trim().is_empty() || !is_whole(&diff.new) {
        return Vec::new();
    }
    let Some(error) = parse(new) else { return Vec::new() };
    let excused = match old.trim().is_empty() {
        true => paths::is_specimen(&file.path) || (format == "JSON" && is_json_dialect(new)),
        false => parse(old).is_some(),
    };
    // A conflict has its own finding.
    if excused || is_template(new) || !(conflicts::CHECK.run)(file, diff).is_empty() {
        return Vec::new();
    }
    vec![Fault {
        lines: Lines::single(changed_line_before(diff, error.line)),
        severity: Severity::High,
        title: format!("Invalid {format}"),
        problem: format!("After this change the file does not parse: {}.", error.message),
        evidence: String::new(),
    }]
}

/// An empty or missing file has no fault.
pub fn parses(path: &RepoPath, text: &Text) -> bool {
    let bytes = contents(text);
    bytes.trim().is_empty() || format_of(path).is_some_and(|(_, parse)| parse(bytes).is_none())
}

fn format_of(path: &RepoPath) -> Option<(&'static str, Parser)> {
    if paths::has_extension(path, &["json"]) {
        let path = path.to_text().to_lowercase();
        (!LENIENT_JSON.iter().any(|part| path.contains(part))).then_some(("JSON", json_error))
    } else {
        paths::has_extension(path, &["yaml", "yml"]).then_some(("YAML", yaml_error))
    }
}

fn contents(text: &Text) -> &[u8] {
    text.bytes().strip_prefix("\u{feff}".as_bytes()).unwrap_or(text.bytes())
}

fn json_error(bytes: &[u8]) -> Option<SyntaxError> {
    let error = serde_json::from_slice::<IgnoredAny>(bytes).err()?;
    Some(SyntaxError { line: error.line(), message: error.to_string() })
}

fn yaml_error(bytes: &[u8]) -> Option<SyntaxError> {
    if yaml_hazard(&bytes.to_str_lossy()).is_some() {
        return None;
    }
    let mut documents = serde_yaml::Deserializer::from_slice(bytes);
    let error = documents.find_map(|document| IgnoredAny::deserialize(document).err())?;
    Some(SyntaxError { line: error.location()?.line(), message: error.to_string() })
}

/// Whether a new file is JSON with comments, or one document a line.
fn is_json_dialect(bytes: &[u8]) -> bool {
    let is_comment = |line: &[u8]| {
        line.trim_start().starts_with(b"/*")
            || line.trim_start().starts_with(b"//")
            || line.contains_str(" // ")
    };
    let mut documents = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    bytes.lines().any(is_comment) || documents.all(|document| document.is_ok())
}

/// Whether a template engine reads the file first. Tags inside strings break nothing, so they, and
/// the `${{ }}` of CI files, do not count.
fn is_template(bytes: &[u8]) -> bool {
    bytes.lines().any(|line| {
        let mut tags = ["{{", "{%", "<%"].iter().filter_map(|tag| line.find(tag));
        tags.any(|at| {
            let quotes = line[..at].iter().filter(|byte| matches!(byte, b'"' | b'\'')).count();
            let nests_quotes =
                line[at..].split_str("}}").next().is_some_and(|tag| tag.contains(&b'"'));
            !line[..at].ends_with(b"$") && (quotes % 2 == 0 || nests_quotes)
        })
    })
}

/// A parser notices a fault at or after its cause, which must be something that changed.
fn changed_line_before(diff: &TextDiff, noticed: usize) -> u32 {
    let noticed = u32::try_from(noticed).unwrap_or(u32::MAX);
    let change =
        diff.changes.iter().rfind(|change| change.new.start < noticed).or(diff.changes.first());
    let line =
        change.map_or(noticed, |change| noticed.min(change.new.end).max(change.new.start + 1));
    line.min(diff.new.line_count())
}
