//! The JSON that scripts rely on. These types are the contract: fields may be added, and never
//! renamed or removed.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Entry, Review, fingerprint::fingerprints};
use crate::model::{self, Category, Place, Severity, Side, Verification, stand_in};

/// The review document of DRS, with the receipt.
pub fn review_value(review: &Review) -> Value {
    serde_json::to_value(Document::new(review)).unwrap_or_default()
}

/// The line of `--format jsonl` for a finding, which is written again whenever it changes.
pub fn finding_line(entry: &Entry, is_new: bool) -> String {
    line(&if is_new { Line::Finding(Issue::new(entry)) } else { Line::Update(Issue::new(entry)) })
}

/// The findings of `review` that are not `written`, then the whole document on the last line.
pub fn closing_lines(review: &Review, written: impl Fn(model::ThreadId) -> bool) -> String {
    let rest = review.findings.iter().filter(|entry| !written(entry.thread.id));
    let rest: String = rest.map(|entry| finding_line(entry, true)).collect();
    rest + &line(&Line::Review(Document::new(review)))
}

pub fn threads(entries: &[Entry]) -> String {
    pretty(&Vec::from_iter(entries.iter().map(Comment::new)))
}

/// Indented JSON that is safe to print.
pub fn pretty(value: &impl Serialize) -> String {
    harmless(serde_json::to_string_pretty(value).unwrap_or_default())
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Finding(Issue<'a>),
    Update(Issue<'a>),
    Review(Document<'a>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    timestamp: String,
    summary: Summary,
    issues: Vec<Issue<'a>>,
    set_aside: Vec<Issue<'a>>,
    usage: Usage<'a>,
    metadata: Metadata<'a>,
    complete: bool,
    incomplete_reason: Option<&'a str>,
    coverage: Vec<Coverage<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files_reviewed: usize,
    issues_found: usize,
    by_severity: Map<String, Value>,
    by_category: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Issue<'a> {
    id: String,
    category: &'static str,
    severity: &'static str,
    title: &'a str,
    file: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    start_line: Option<u32>,
    side: &'static str,
    problem: &'a str,
    solution: &'a str,
    suggestion: Option<&'a str>,
    agent: &'a str,
    state: &'static str,
    verification: Option<&'static str>,
    /// Only for what stands in a finished review.
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    /// Only for what is set aside, which need not have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Option<&'a str>>,
}

#[derive(Serialize)]
struct Usage<'a> {
    total: Counters,
    agents: Vec<AgentUsage<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentUsage<'a> {
    agent_type: &'a str,
    model: &'a str,
    success: bool,
    turns: u32,
    usage: Counters,
}

/// Tokens and dollars, as DRS names them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    total_tokens: u64,
    cost: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    source: &'a str,
    checks_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<&'a model::RunStamp>,
}

#[derive(Serialize)]
struct Coverage<'a> {
    file: Cow<'a, str>,
    status: &'static str,
    reason: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Comment<'a> {
    id: String,
    path: Cow<'a, str>,
    line: Option<u32>,
    start_line: Option<u32>,
    side: &'static str,
    place: &'static str,
    origin: &'static str,
    author: &'a str,
    state: &'static str,
    severity: Option<&'static str>,
    title: &'a str,
    body: &'a str,
    solution: &'a str,
    suggestion: Option<&'a str>,
    verification: Option<&'static str>,
    reason: Option<&'a str>,
    merged_into: Option<String>,
    replies: Vec<Reply<'a>>,
}

#[derive(Serialize)]
struct Reply<'a> {
    author: &'a str,
    body: &'a str,
}

impl<'a> Document<'a> {
    fn new(review: &'a Review) -> Self {
        let issues = review.findings.iter().zip(fingerprints(&review.findings));
        let issues = Vec::from_iter(
            issues.map(|(entry, print)| Issue { fingerprint: Some(print), ..Issue::new(entry) }),
        );
        let tally = |names: &[&str], of: fn(&Issue) -> &'static str| {
            let count = |name| issues.iter().filter(|issue| of(issue) == name).count();
            names.iter().map(|name| ((*name).to_owned(), count(*name).into())).collect()
        };
        let agents = review.receipt.agents.iter().map(|agent| AgentUsage {
            agent_type: &agent.agent,
            model: &agent.model,
            success: agent.success,
            turns: agent.turns,
            usage: agent.usage.into(),
        });
        let coverage = review.receipt.coverage.iter().map(|file| Coverage {
            file: file.path.to_text(),
            status: file.status.name(),
            reason: file.reason.as_deref(),
        });
        Self {
            timestamp: format!("{:.3}", Timestamp::now()),
            summary: Summary {
                files_reviewed: review.reviewed(),
                issues_found: issues.len(),
                by_severity: tally(&Severity::ALL.map(Severity::name), |issue| issue.severity),
                by_category: tally(&Category::ALL.map(Category::name), |issue| issue.category),
            },
            issues,
            set_aside: review.set_aside.iter().map(Issue::new).collect(),
            usage: Usage { total: review.receipt.usage().into(), agents: agents.collect() },
            metadata: Metadata {
                source: &review.label,
                checks_only: review.checks_only,
                run: review.receipt.run.as_ref(),
            },
            complete: review.incomplete().is_none(),
            incomplete_reason: review.incomplete(),
            coverage: coverage.collect(),
        }
    }
}

impl<'a> Issue<'a> {
    fn new(entry: &'a Entry) -> Self {
        let thread = &entry.thread;
        Self {
            id: thread.id.to_string(),
            category: thread.category.unwrap_or(Category::Quality).name(),
            severity: thread.severity.unwrap_or(Severity::Low).name(),
            title: thread.headline(),
            file: thread.anchor.path.to_text(),
            line: entry.lines.map(|lines| lines.end),
            start_line: entry.lines.map(|lines| lines.start),
            side: side(entry),
            problem: &thread.body,
            solution: &thread.solution,
            suggestion: thread.suggestion.as_deref(),
            agent: thread.origin.name(),
            state: thread.state.name(),
            verification: verification(entry),
            fingerprint: None,
            reason: Some(thread.reason.as_deref())
                .filter(|it| it.is_some() || !thread.state.is_open()),
        }
    }
}

impl<'a> Comment<'a> {
    fn new(entry: &'a Entry) -> Self {
        let thread = &entry.thread;
        let reply =
            |reply: &'a model::Reply| Reply { author: reply.origin.name(), body: &reply.body };
        Self {
            id: thread.id.to_string(),
            path: thread.anchor.path.to_text(),
            line: entry.lines.map(|lines| lines.end),
            start_line: entry.lines.map(|lines| lines.start),
            side: side(entry),
            place: match entry.place {
                Place::Lines(..) | Place::File => "current",
                Place::Outdated => "outdated",
                Place::Elsewhere => "elsewhere",
            },
            origin: thread.origin.kind(),
            author: thread.origin.name(),
            state: thread.state.name(),
            severity: thread.severity.map(Severity::name),
            title: thread.headline(),
            body: &thread.body,
            solution: &thread.solution,
            suggestion: thread.suggestion.as_deref(),
            verification: verification(entry),
            reason: thread.reason.as_deref(),
            merged_into: thread.merged_into.map(|id| id.to_string()),
            replies: thread.replies.iter().map(reply).collect(),
        }
    }
}

impl From<model::Usage> for Counters {
    fn from(usage: model::Usage) -> Self {
        let model::Usage { input, output, cache_read, cache_write, cost } = usage;
        Self { input, output, cache_read, cache_write, total_tokens: usage.tokens(), cost }
    }
}

fn side(entry: &Entry) -> &'static str {
    match entry.side() {
        Side::Old => "old",
        Side::New => "new",
    }
}

fn verification(entry: &Entry) -> Option<&'static str> {
    match entry.thread.verification {
        Verification::NotNeeded => None,
        Verification::Checking => Some("checking"),
        Verification::Verified => Some("verified"),
        Verification::Unverified => Some("unverified"),
    }
}

fn line(value: &Line) -> String {
    harmless(serde_json::to_string(value).unwrap_or_default())
}

/// Ends the text with a newline, and escapes the control and bidi characters that JSON lets
/// through. The values stay the same, and printing them cannot steer a terminal.
fn harmless(mut json: String) -> String {
    json.push('\n');
    let is_harmful = |c: char| c >= '\x7f' && stand_in(c).is_some();
    let (mut safe, mut copied) = (String::new(), 0);
    for (at, found) in json.match_indices(is_harmful) {
        safe += &json[copied..at];
        safe.extend(found.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        copied = at + found.len();
    }
    if copied == 0 { json } else { safe + &json[copied..] }
}
