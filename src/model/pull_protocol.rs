//! What a front end asks about pull requests, and what the engine reports.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Check, FilePatch, Pull, ReplyKey, Stance, ThreadId, Verdict};

/// Each goes on beside the requests that follow it, so the network holds nothing up.
///
/// `Decide`, `Submit` and `Delete` on what is posted go to the forge too, in the same way. A new
/// comment or reply waits for `Publish`.
#[derive(Debug, Clone)]
pub enum PullRequest {
    /// From now on, `Open` and `LoadThreads` warn and use what was last read if the forge is out
    /// of reach.
    AllowOffline,
    /// Sends `Listed`: at once from the store, if it has a list, and again from the forge.
    List,
    /// Reads the open pull request again. While `Watch` is on, the engine does so by itself.
    Refresh,
    /// Opens the pull request at its latest head, with only what changed since your last review,
    /// or whole.
    Show { since_review: bool },
    /// Adds the emoji to a thread or one of its replies, or takes it back.
    React { thread: ThreadId, reply: Option<ReplyKey>, emoji: String },
    /// Notes that a person has read the open head. `LoadReview`, `Review` and a comment do so too.
    See,
    /// Adds a reply and, if its thread is on the forge, sends it at once, and nothing else.
    Reply { thread: ThreadId, text: String },
    /// Sends `Patches`.
    ReadPatches,
    /// Sends `Preview`.
    Preview(Publication),
    /// Fails, having sent nothing, unless it would send just what the preview with this `seal` showed.
    Publish { publication: Publication, seal: Option<u64> },
}

#[derive(Debug, Clone)]
pub enum PullEvent {
    /// Follows each `Opened` of a pull request, and comes again whenever something in it changes.
    /// An `Opened` that has none after it is of something else.
    Shown(Arc<PullPage>),
    /// Open ones. Those that await your review come first, and are marked true.
    Listed(Vec<(Pull, bool)>),
    Preview(Box<Preview>),
    /// The pull request at its latest head, and the forge's own diff of that.
    Patches(Box<Pull>, Vec<FilePatch>),
    /// A line that says why an `Open` is taking a while.
    Fetching(String),
}

/// Everything about a pull request but its diff and threads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullPage {
    /// Its head is newer than the open diff after a push, until `Show`.
    pub pull: Pull,
    /// None until they are known.
    pub checks: Option<Vec<Check>>,
    pub stances: Vec<Stance>,
    /// The account of the token.
    pub you: Option<String>,
    /// The head at your last review.
    pub reviewed: Option<String>,
    /// Whether the open diff leaves out what you have reviewed.
    pub is_since_review: bool,
    /// Whether the head branch is checked out here, so that suggestions and fixes can be applied.
    pub is_checked_out: bool,
    /// When the threads were last read. None until they have been.
    pub refreshed: Option<Timestamp>,
    /// Why the last refresh failed.
    pub trouble: Option<String>,
}

/// What to publish.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Publication {
    pub verdict: Verdict,
    /// Your own words above the comments.
    pub summary: String,
    /// Only the comments and replies of these threads. With none, all that are accepted.
    pub only: Option<Vec<ThreadId>>,
    /// Findings and drafted replies that nobody has decided go too.
    pub undecided: bool,
    /// The head that was read, if that is not the one that is open.
    #[serde(default)]
    pub reviewed: Option<String>,
}

/// Exactly what publishing would send.
#[derive(Debug, Clone, PartialEq)]
pub struct Preview {
    pub publication: Publication,
    /// The body of the review, with whatever could not be placed. Without hidden markers.
    pub summary: String,
    pub items: Vec<Outgoing>,
    /// What the forge cannot do as asked, and what happens instead.
    pub remarks: Vec<String>,
    /// Why it cannot be sent, such as a moved head under an approval.
    pub obstacle: Option<String>,
    pub seal: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outgoing {
    pub thread: ThreadId,
    /// `src/cache.rs:42-43`, `reply to mara on src/cache.rs:7`.
    pub place: String,
    /// Markdown, without hidden markers.
    pub body: String,
}
