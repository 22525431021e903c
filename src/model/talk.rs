//! Conversations with an agent, and the work of an agent that runs outside revdeck.
//!
//! A conversation is no part of any [`super::Thread`], so nothing that publishes or exports threads
//! can carry it along.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Anchor, Effort, FileEdit, Lines, Origin, Reply, RepoPath, State, TextDiff, Thread, ThreadId,
    Usage,
};

#[derive(Debug, Clone)]
pub enum TalkRequest {
    /// Sends `Mode` and `Exchanges`.
    Load,
    /// As `Load`, and then sends `Modes`.
    ListModes { with_skills: bool },
    /// Chooses who answers in this working tree, or with none the usual agent. Sends `Mode`.
    SetMode(Option<String>),
    /// Sends `Exchanges` as it starts, `Exchange` as it ends, and `Spoke` and `Doing` in between. It goes on beside
    /// the requests that follow.
    Ask(Ask),
    /// Ends an answer where it is.
    Stop(ExchangeId),
    /// Sends `Offer`.
    LoadOffer(ExchangeId),
    /// Applies the edits of an answer: all of them, or those to `files`.
    Apply { exchange: ExchangeId, files: Option<Vec<RepoPath>> },
    /// Deletes a conversation, and sends `Exchanges`.
    Forget(Topic),
    /// Ends with the text for the guest, which has its secrets masked. Never writes to a forge.
    Guest { name: String, call: GuestCall },
}

#[derive(Debug, Clone)]
pub enum TalkEvent {
    /// None for the usual agent.
    Mode(Option<String>),
    Modes(Vec<ModeInfo>),
    /// Those of the open review, oldest first, in place of those known so far.
    Exchanges(Vec<Arc<Exchange>>),
    /// One that has changed.
    Exchange(Arc<Exchange>),
    /// The answer is now its first `kept` bytes and then `text`.
    Spoke {
        exchange: ExchangeId,
        kept: usize,
        text: String,
    },
    /// What the agent is busy with, in one line.
    Doing(ExchangeId, String),
    Offer(ExchangeId, Vec<FileEdit>),
}

#[derive(Debug, Clone)]
pub struct Ask {
    pub topic: Topic,
    pub question: String,
    /// For this question, in place of the chosen mode.
    pub mode: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// `Request::Cancel` is then about the review, and leaves this answer alone.
    pub is_attended: bool,
}

/// What a conversation is about. There is one conversation for each.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Thread(ThreadId),
    /// Some lines, a file, or the change as a whole.
    Code(Anchor),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExchangeId(pub u64);

/// One question, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub id: ExchangeId,
    pub topic: Topic,
    pub question: String,
    pub asked: Timestamp,
    pub mode: Option<String>,
    /// The one that answered.
    pub model: Option<String>,
    /// Markdown, with placeholders for any secrets.
    pub answer: String,
    pub citations: Vec<Citation>,
    pub deeds: Vec<Deed>,
    pub offer: Option<Offer>,
    pub usage: Usage,
    pub progress: Headway,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Headway {
    Answering,
    Answered,
    Stopped,
    Failed(String),
}

/// Lines that an answer names, and that exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub anchor: Anchor,
    /// The lines with a few around them, as they were at the time.
    pub excerpt: Vec<String>,
    /// The number of the excerpt's first line.
    pub first: u32,
}

/// Something that the agent did besides answering.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    /// `before` is all that the finding said, so that an edit of the user's is not lost.
    Revised {
        before: String,
    },
    Withdrew {
        reason: String,
    },
    Reported {
        title: String,
    },
    Delegated {
        mode: String,
        task: String,
        is_done: bool,
    },
}

/// Edits that an answer came with. Nothing is written until [`TalkRequest::Apply`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    pub files: Vec<RepoPath>,
    pub additions: usize,
    pub deletions: usize,
    /// Those of `files` that the user has applied.
    pub applied: Vec<RepoPath>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ModeInfo {
    /// What is typed to choose it.
    pub name: String,
    pub agent: String,
    pub description: String,
}

/// What an outside agent can do. An id may be the start of one.
#[derive(Debug, Clone)]
pub enum GuestCall {
    ListChanges {
        page: usize,
    },
    /// One page, from the start or from where the last one said to go on.
    ReadDiff {
        path: Option<String>,
        cursor: Option<String>,
    },
    /// `read`, `grep` or `glob`, on the revision under review.
    LookUp {
        tool: String,
        arguments: Value,
    },
    /// With the arguments of `report_finding`.
    Report(Value),
    /// The user's open threads, or everyone's.
    ListThreads {
        everyones: bool,
        page: usize,
    },
    /// The reply waits for the user's verdict.
    Reply {
        thread: String,
        body: String,
    },
    MarkFixed {
        thread: String,
        note: Option<String>,
    },
    /// The text with placeholders in place of its secrets.
    Mask(String),
    /// The text with the secrets back. It is for the front end, never for the guest.
    Unmask(String),
}

impl Ask {
    /// From the cockpit, in the chosen mode.
    pub fn attended(topic: Topic, question: String) -> Self {
        Self { topic, question, mode: None, model: None, effort: None, is_attended: true }
    }
}

impl Thread {
    /// Whether it is open, and the user wrote it, stands behind it or has replied to it.
    pub fn is_users_concern(&self) -> bool {
        let is_adopted = self.state != State::Proposed && self.posted.is_none();
        let has_replied = |reply: &Reply| {
            reply.posted.as_ref().map_or(reply.origin == Origin::User, |posted| posted.is_yours)
        };
        self.state.is_open()
            && (is_adopted || self.is_yours() || self.replies.iter().any(has_replied))
    }
}

impl Topic {
    pub fn thread(&self) -> Option<ThreadId> {
        match self {
            Self::Thread(id) => Some(*id),
            Self::Code(_) => None,
        }
    }

    /// The topic for `anchor`, which was just taken from `text`: that of the latest conversation
    /// whose code is now there, else a new one. Any edit nearby gives the same code another anchor.
    pub fn at(anchor: Anchor, text: Option<&TextDiff>, earlier: &[Arc<Exchange>]) -> Self {
        let Some((span, text)) = anchor.span.as_ref().zip(text) else { return Self::Code(anchor) };
        let is_there = |topic: &&Self| match topic {
            Self::Code(Anchor { path, span: Some(old) }) => {
                *path == anchor.path
                    && old.side == span.side
                    && old.quote() == span.quote()
                    && old.locate(text.text(span.side)) == Some(span.lines)
            }
            _ => false,
        };
        let known = earlier.iter().rev().map(|it| &it.topic).find(is_there).cloned();
        known.unwrap_or(Self::Code(anchor))
    }
}

impl Exchange {
    pub fn new(topic: Topic, question: &str, mode: Option<String>) -> Self {
        Self {
            id: ExchangeId(ThreadId::random().0),
            topic,
            question: question.trim().to_owned(),
            asked: Timestamp::now(),
            mode,
            model: None,
            answer: String::new(),
            citations: Vec::new(),
            deeds: Vec::new(),
            offer: None,
            usage: Usage::default(),
            progress: Headway::Answering,
        }
    }

    pub fn is_answering(&self) -> bool {
        self.progress == Headway::Answering
    }

    /// The mode that was asked.
    pub fn speaker(&self) -> &str {
        self.mode.as_deref().unwrap_or("assistant")
    }

    /// Whether it ended with nothing to show for it.
    pub fn is_fruitless(&self) -> bool {
        matches!(self.progress, Headway::Stopped | Headway::Failed(_))
            && self.answer.is_empty()
            && self.deeds.is_empty()
    }

    /// Whether some of its edits can still be applied.
    pub fn has_open_offer(&self) -> bool {
        self.offer.as_ref().is_some_and(|offer| offer.applied.len() < offer.files.len())
    }
}

impl Citation {
    pub fn lines(&self) -> Lines {
        self.anchor.span.as_ref().map_or(Lines::single(self.first), |span| span.lines)
    }

    /// The first cited line that is not blank.
    pub fn code(&self) -> &str {
        let cited =
            self.excerpt.iter().skip(self.lines().start.saturating_sub(self.first) as usize);
        cited.map(|line| line.trim()).find(|line| !line.is_empty()).unwrap_or_default()
    }
}

impl Deed {
    /// One line.
    pub fn describe(&self) -> String {
        match self {
            Self::Revised { .. } => "Revised the finding".to_owned(),
            Self::Withdrew { reason } => format!("Withdrew the finding: {reason}"),
            Self::Reported { title } => format!("Reported: {title}"),
            Self::Delegated { mode, task, is_done: true } => format!("Had {mode} do: {task}"),
            Self::Delegated { mode, task, .. } => format!("{mode} did not finish: {task}"),
        }
    }
}
