//! Hidden text in our own comments, which makes the forge the memory.
//!
//! A marker is a line of its own: an HTML comment around one JSON value.

mod layout;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use layout::{
    CONTINUED, FIX, FOOTER, PLACE, SUGGESTED, Words, heading, is_continued, is_review_footer,
    review_footer, sections,
};

use crate::{
    forge::{Note, Spot},
    model::{Category, ForgeKind, MarkKey, Origin, ReplyKey, Severity, Thread, ThreadId},
};

/// How each of our markers starts.
pub const SIGNATURE: &str = "<!-- revdeck:";
/// The names of the comments that a review keeps up to date.
pub const SUMMARY: &str = "summary";
pub const ERROR: &str = "error";
pub const DESCRIPTION: &str = "description";
/// The record in a finding that a later review saw fixed, whose first line then says so.
pub const FIXED: &str = "fixed";

const OPEN: &str = "<!--";
const CLOSE: &str = "-->";
/// What follows `<!--` in the markers of revdeck and of the tools that it replaces.
const TAGS: [&str; 5] = ["revdeck:", "drs-", "issue-fp:", "issue-sig:", "code-review-agent:"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Marker {
    /// Ends a comment, or one section of a summary.
    Thread(Identity),
    Reply {
        thread: ThreadId,
        key: ReplyKey,
        origin: Origin,
    },
    /// The body of a person's review of `head`. `key` stands for its verdict and words.
    Review {
        head: String,
        key: u64,
    },
    /// A comment that is updated in place.
    Named(String),
    /// Goes on with a text that was too long for one comment. The first to do so is part 2.
    Part {
        of: String,
        number: usize,
    },
    /// Whatever a run wants the next one to know.
    Record {
        name: String,
        data: String,
    },
    /// From DRS: `file:line:category:title`, or a hash that starts with `v2:` or `sig1:`.
    Fingerprint(String),
}

/// What a forge does not keep of a thread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub id: ThreadId,
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    /// The [`code_signature`] of the quoted lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unverified: bool,
    /// A head, and the lines in it that are meant, if the comment could not be put on just those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<(String, Spot)>,
}

impl Identity {
    pub fn of(thread: &Thread) -> Self {
        Self {
            id: thread.id,
            origin: thread.origin.clone(),
            severity: thread.severity,
            category: thread.category,
            code: thread.anchor.span.as_ref().map(|span| code_signature(&span.quote())),
            unverified: thread.verification.is_lacking(),
            about: None,
        }
    }
}

/// The same for the same code, however it is indented and wherever it moves.
pub fn code_signature(quote: &str) -> u64 {
    MarkKey::of(&Vec::from_iter(quote.split_whitespace().map(str::as_bytes))).0
}

/// One line, to be set off from other text by a blank one.
pub fn write(marker: &Marker) -> String {
    let json = serde_json::to_string(marker).unwrap_or_default();
    // These occur only inside strings, where they could end the comment or name an account.
    let json = json.replace('>', "\\u003e").replace("--", "-\\u002d").replace('@', "\\u0040");
    format!("{SIGNATURE}{json} {CLOSE}")
}

/// The markers of a note, if its author is one whose markers count.
pub fn read(note: &Note, kind: ForgeKind, bot_accounts: &[String]) -> Vec<Marker> {
    match note.is_yours || is_bot(&note.author, kind, bot_accounts) {
        true => note.body.lines().filter_map(parse).collect(),
        false => Vec::new(),
    }
}

/// The markers of a finding by an account whose markers do not count, such as a bot that nobody has
/// listed. They keep only what any author may say of their own comment: its weight, and that it is
/// fixed. The thread is the author's, under `id`.
pub fn read_unlisted(note: &Note, spot: &Spot, id: ThreadId) -> Vec<Marker> {
    let mut markers = Vec::from_iter(note.body.lines().filter_map(parse));
    let [Marker::Thread(claimed), rest @ ..] = &mut markers[..] else { return Vec::new() };
    let is_alone = rest.iter().all(|it| matches!(it, Marker::Record { name, .. } if name == FIXED));
    let shows = |severity| note.body.contains(heading(severity, "").trim_end_matches('*'));
    let is_here = claimed.about.as_ref().is_none_or(|(head, meant)| {
        meant.path == spot.path && head.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    if !is_alone || !is_here || !claimed.severity.is_some_and(shows) {
        return Vec::new();
    }
    (claimed.id, claimed.origin) = (id, Origin::Forge { author: note.author.clone() });
    markers
}

/// Whether `author` is the forge's CI account or one of `bot_accounts`.
pub fn is_bot(author: &str, kind: ForgeKind, bot_accounts: &[String]) -> bool {
    // Anyone may register one forge's reserved name on another forge.
    let ci: &[&str] = match kind {
        ForgeKind::GitHub => &["github-actions[bot]", "github-actions"],
        ForgeKind::Gitea => &["gitea-actions"],
        ForgeKind::GitLab => &[],
    };
    let listed = bot_accounts.iter().map(|account| account.trim().trim_start_matches('@'));
    let mut accounts = listed.chain(ci.iter().copied()).filter(|account| !account.is_empty());
    accounts.any(|account| account.eq_ignore_ascii_case(author))
}

/// What a reader of the forge sees.
pub fn strip(body: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for line in body.lines() {
        if !is_marker(line) {
            kept.push(line);
        } else if kept.last().is_some_and(|last| last.is_empty()) {
            kept.pop();
        }
    }
    kept.join("\n").trim_start_matches('\n').trim_end().to_owned()
}

/// Whether a line has the form of a marker, be it one of a later version.
pub fn is_marker(line: &str) -> bool {
    line.strip_prefix(OPEN).is_some_and(has_tag) && line.trim_end().ends_with(CLOSE)
}

/// Turns whatever looks like a marker into text that shows.
pub fn defuse(text: &str) -> Cow<'_, str> {
    let (mut defused, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(OPEN).filter(|(at, _)| has_tag(&text[at + OPEN.len()..])) {
        defused.extend([&text[from..at], "&lt;"]);
        from = at + 1;
    }
    if from == 0 { text.into() } else { (defused + &text[from..]).into() }
}

fn has_tag(comment: &str) -> bool {
    let comment = comment.trim_start();
    TAGS.iter().any(|tag| comment.get(..tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag)))
}

/// Only from the first column, so that a quotation of our comment holds no marker.
fn parse(line: &str) -> Option<Marker> {
    let (tag, value) = line.strip_prefix(OPEN)?.trim_end().strip_suffix(CLOSE)?.split_once(':')?;
    let named = |name: &str| Some(Marker::Named(name.to_owned()));
    match (tag.trim(), value.trim()) {
        ("revdeck", json) => serde_json::from_str(json).ok(),
        ("drs-comment-id", "drs-review-summary") => named(SUMMARY),
        ("drs-comment-id", "drs-error") => named(ERROR),
        ("drs-comment-id", name) => named(name),
        ("drs-description-id", _) => named(DESCRIPTION),
        ("issue-fp" | "issue-sig", print) => Some(Marker::Fingerprint(print.to_owned())),
        ("code-review-agent", "review-summary") => named(SUMMARY),
        _ => None,
    }
}
