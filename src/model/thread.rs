//! Anything said about code, whoever said it.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    str::FromStr,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Anchor, Category, Finding, Lines, Place, Posted, Setback, Severity, Suggestion,
    finding::parse_name,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub id: ThreadId,
    pub anchor: Anchor,
    pub origin: Origin,
    pub state: State,
    /// Your own comments have no severity, category or title.
    pub severity: Option<Severity>,
    pub category: Option<Category>,
    pub title: String,
    /// Markdown; for a finding, the problem.
    pub body: String,
    pub solution: String,
    /// Code for the anchored lines, without a final newline. Empty text deletes them.
    pub suggestion: Option<String>,
    /// The title and body as their source wrote them, once someone has edited them.
    pub original: Option<(String, String)>,
    pub verification: Verification,
    /// Why it was dropped or dismissed.
    pub reason: Option<String>,
    /// The thread that absorbed this duplicate.
    pub merged_into: Option<ThreadId>,
    pub replies: Vec<Reply>,
    pub created: Timestamp,
    /// Set once the forge has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub posted: Option<Box<Posted>>,
    /// Why the last fix did not settle it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setback: Option<Box<Setback>>,
    /// Yours, from 1 to 5.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rating: Option<u8>,
    /// You accepted it before it was posted, which its state no longer shows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_accepted: bool,
}

/// Shown as ten hexadecimal digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ThreadId(pub u64);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Origin {
    Agent {
        agent: String,
        model: String,
    },
    Check {
        name: String,
    },
    Import {
        tool: String,
    },
    /// Written on the forge, by anyone.
    Forge {
        author: String,
    },
    User,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Waiting for your verdict.
    Proposed,
    /// You stand behind it. Your own comments start here.
    Accepted,
    Published,
    Dismissed,
    /// Set aside by a stage of the pipeline, with a reason.
    Dropped,
    Fixed,
    Resolved,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verification {
    /// Not a model's claim, or the verifier is off.
    NotNeeded,
    Checking,
    Verified,
    /// The verifier failed or was stopped.
    Unverified,
}

impl Verification {
    /// Whether a claim that needs checking has not been checked.
    pub fn is_lacking(self) -> bool {
        matches!(self, Self::Checking | Self::Unverified)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub origin: Origin,
    pub body: String,
    pub created: Timestamp,
    /// Set once the forge has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub posted: Option<Box<Posted>>,
    /// An agent drafted it, and nobody has accepted it yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undecided: bool,
}

/// Tells a reply from the others of its thread, through edits and publishing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ReplyKey(pub u64);

/// A thread and where it is in the open diff.
#[derive(Debug, Clone, PartialEq)]
pub struct Placed {
    pub thread: Thread,
    pub place: Place,
}

impl Thread {
    /// Your own comment. A `suggestion` fence in `text` becomes the suggestion.
    pub fn comment(anchor: Anchor, text: &str, created: Timestamp) -> Self {
        let mut thread = Self {
            id: ThreadId::random(),
            anchor,
            origin: Origin::User,
            state: State::Accepted,
            severity: None,
            category: None,
            title: String::new(),
            body: String::new(),
            solution: String::new(),
            suggestion: None,
            original: None,
            verification: Verification::NotNeeded,
            reason: None,
            merged_into: None,
            replies: Vec::new(),
            created,
            posted: None,
            setback: None,
            rating: None,
            was_accepted: false,
        };
        thread.rewrite(text);
        thread
    }

    pub fn proposed(anchor: Anchor, finding: Finding, created: Timestamp) -> Self {
        Self {
            origin: finding.origin,
            state: State::Proposed,
            severity: Some(finding.severity),
            category: Some(finding.category),
            title: finding.title,
            body: finding.problem,
            solution: finding.solution,
            suggestion: finding.suggestion,
            ..Self::comment(anchor, "", created)
        }
    }

    /// Whether it still awaits a verdict, and nobody has answered it.
    pub fn is_untouched(&self) -> bool {
        self.state == State::Proposed && self.replies.is_empty()
    }

    /// The title, or the start of a comment that has none.
    pub fn headline(&self) -> &str {
        fn unemphasised(line: &str) -> &str {
            let inner = line.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
            inner.filter(|inner| !inner.contains("**")).unwrap_or(line)
        }
        let body = self.body.lines().map(str::trim).map(unemphasised);
        let mut lines = self.title.lines().chain(body).map(str::trim);
        lines.find(|line| !line.is_empty()).unwrap_or("Suggested change")
    }

    /// Everything that can be edited, as the Markdown that [`Self::rewrite`] reads.
    pub fn editable_text(&self) -> String {
        let suggestion = self.suggestion.as_deref().map(|code| Self::fence("suggestion", code));
        let parts = [&self.title, &self.body, &self.solution].into_iter().chain(&suggestion);
        parts.filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join("\n\n")
    }

    /// Replaces the words and the suggestion. A thread that has a title takes it from line one.
    pub fn rewrite(&mut self, text: &str) {
        if self.origin != Origin::User {
            self.original.get_or_insert_with(|| (self.title.clone(), self.body.clone()));
        }
        let text = text.replace("\r\n", "\n");
        let suggestion = Suggestion::find(&text);
        let prose =
            suggestion.as_ref().map_or(text.clone(), |it| Suggestion::cut(&text, &it.range));
        let mut body = prose.trim();
        if !self.title.is_empty() {
            let (title, rest) = body.split_once('\n').unwrap_or((body, ""));
            self.title = title.trim().to_owned();
            body = rest.trim();
        }
        match body.strip_suffix(&self.solution).filter(|rest| rest.ends_with("\n\n")) {
            Some(problem) => body = problem.trim_end(),
            None => self.solution.clear(),
        }
        self.body = body.to_owned();
        self.suggestion = suggestion.map(|it| it.code);
    }

    /// Moves to where its source has reported it again. Words that a person has edited stay, and a
    /// suggestion of theirs keeps the thread on the code that it was written for.
    pub fn follow(&mut self, again: &Self) {
        let is_edited = self.original.is_some();
        if self.posted.is_some() || (is_edited && self.suggestion.is_some()) {
            return;
        }
        self.anchor.clone_from(&again.anchor);
        if !is_edited {
            self.suggestion.clone_from(&again.suggestion);
        }
        if !is_edited && matches!(self.origin, Origin::Check { .. }) {
            (self.title, self.body) = (again.title.clone(), again.body.clone());
            self.severity = again.severity;
        }
    }

    /// Takes the pipeline's verdict: dropped for a reason, or else standing.
    pub fn judge(
        &mut self,
        verification: Verification,
        severity: Severity,
        dropped: Option<String>,
    ) {
        self.state = match (&dropped, self.state) {
            (Some(_), _) => State::Dropped,
            (None, State::Dropped) => State::Proposed,
            (None, state) => state,
        };
        self.merged_into.take_if(|_| dropped.is_none());
        (self.verification, self.severity, self.reason) = (verification, Some(severity), dropped);
    }

    /// `code` as a Markdown block that nothing inside it can close.
    pub fn fence(language: &str, code: &str) -> String {
        let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let ticks = "`".repeat(longest.max(2) + 1);
        let newline = if code.is_empty() { "" } else { "\n" };
        format!("{ticks}{language}\n{code}{newline}{ticks}")
    }
}

impl Reply {
    pub fn new(origin: Origin, body: &str, created: Timestamp) -> Self {
        Self { origin, body: body.trim().to_owned(), created, posted: None, is_undecided: false }
    }

    pub fn key(&self) -> ReplyKey {
        // A forge counts in seconds, so its replies need their id too.
        let note = match (&self.origin, &self.posted) {
            (Origin::Forge { .. }, Some(posted)) => posted.note.0.as_str(),
            _ => "",
        };
        let hash = blake3::hash(format!("{} {note}", self.created).as_bytes());
        ReplyKey(u64::from_le_bytes(*hash.as_bytes().first_chunk().unwrap_or(&[0; 8])))
    }
}

impl ThreadId {
    pub fn random() -> Self {
        Self(RandomState::new().hash_one(0) >> 24)
    }
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010x}", self.0)
    }
}

impl Origin {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Agent { .. } => "agent",
            Self::Check { .. } => "check",
            Self::Import { .. } => "import",
            Self::Forge { .. } => "forge",
            Self::User => "user",
        }
    }

    /// Whether what it says is a finding, and not a person's comment.
    pub fn is_reviewer(&self) -> bool {
        !matches!(self, Self::Forge { .. } | Self::User)
    }

    /// Who is speaking.
    pub fn name(&self) -> &str {
        match self {
            Self::Agent { agent: name, .. }
            | Self::Check { name }
            | Self::Import { tool: name }
            | Self::Forge { author: name } => name,
            Self::User => "you",
        }
    }
}

impl State {
    pub const ALL: [Self; 7] = [
        Self::Proposed,
        Self::Accepted,
        Self::Published,
        Self::Dismissed,
        Self::Dropped,
        Self::Fixed,
        Self::Resolved,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Proposed => "proposed",
            Self::Accepted => "accepted",
            Self::Published => "published",
            Self::Dismissed => "dismissed",
            Self::Dropped => "dropped",
            Self::Fixed => "fixed",
            Self::Resolved => "resolved",
        }
    }

    /// Whether the thread still asks something of someone.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Proposed | Self::Accepted | Self::Published)
    }
}

impl FromStr for State {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_name("state", text, &Self::ALL, Self::name)
    }
}

impl Placed {
    /// For a thread whose anchor was taken from the diff in question.
    pub fn as_anchored(thread: Thread) -> Self {
        let span = thread.anchor.span.as_ref();
        Self { place: span.map_or(Place::File, |span| Place::Lines(span.side, span.lines)), thread }
    }

    /// `src/cache.rs:42-43`
    pub fn location(&self) -> String {
        self.thread.anchor.location_at(self.lines())
    }

    /// Where the code is now, else where it was last seen.
    pub fn lines(&self) -> Option<Lines> {
        match self.place {
            Place::Lines(_, lines) => Some(lines),
            _ => self.thread.anchor.span.as_ref().map(|span| span.lines),
        }
    }
}
