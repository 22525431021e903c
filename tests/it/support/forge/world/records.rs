//! What the stand-ins keep about a pull request.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use revdeck::model::{PullState, Verdict};
use serde_json::Value;

use super::{super::Account, FilePatch};

pub struct Pull {
    pub number: u64,
    pub title: String,
    pub description: String,
    pub author: Account,
    pub branch: String,
    pub base_branch: String,
    pub state: PullState,
    pub is_draft: bool,
    pub labels: BTreeSet<String>,
    pub reviewers: Vec<Account>,
    /// One for each push, oldest first.
    pub versions: Vec<Arc<Version>>,
    pub threads: Vec<Thread>,
    pub reviews: Vec<Review>,
    pub drafts: Vec<Draft>,
    pub reactions: Vec<Reaction>,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub merge_commit: Option<String>,
    /// The forge has yet to work out its diff and whether it can be merged.
    pub is_fresh: bool,
}

pub struct Version {
    pub id: u64,
    pub head: String,
    /// The tip of the base branch at the time.
    pub start: String,
    pub merge_base: String,
    /// The synthetic merge, unless there is a conflict.
    pub merge: Option<String>,
    pub files: Vec<FilePatch>,
}

pub struct Thread {
    /// That of the comment that started it.
    pub id: u64,
    /// Where it is now, or where it last was if it is outdated.
    pub anchor: Option<Anchor>,
    pub original: Option<Anchor>,
    pub is_outdated: bool,
    /// A general comment that has no replies and cannot be resolved.
    pub is_single: bool,
    pub resolver: Option<Account>,
    /// Never empty.
    pub notes: Vec<Note>,
}

#[derive(Clone)]
pub struct Anchor {
    pub version: Arc<Version>,
    pub path: String,
    /// The last line. None for the file as a whole.
    pub end: Option<Line>,
    /// Only for a range.
    pub start: Option<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line {
    pub is_old: bool,
    pub number: u32,
}

pub struct Note {
    pub id: u64,
    pub author: Account,
    pub body: String,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// The GitHub review that it came with.
    pub review: Option<u64>,
    pub is_pending: bool,
    /// GitLab's own record of an event.
    pub is_system: bool,
    pub reactions: Vec<Reaction>,
}

pub struct Review {
    /// Its id, author and body.
    pub note: Note,
    pub verdict: Verdict,
    pub commit: String,
}

/// A draft note of GitLab, as it was sent.
#[derive(Clone)]
pub struct Draft {
    pub id: u64,
    pub author: Account,
    pub text: String,
    pub position: Value,
    pub discussion: Option<String>,
    pub resolves: bool,
}

pub struct Reaction {
    pub id: u64,
    pub author: Account,
    /// GitHub's name where it has one.
    pub emoji: String,
}

impl Pull {
    pub fn version(&self) -> &Arc<Version> {
        self.versions.last().unwrap()
    }

    pub fn touch(&mut self) {
        self.updated = Timestamp::now();
    }

    pub fn start_thread(&mut self, anchor: Option<Anchor>, note: Note) -> &mut Thread {
        self.touch();
        self.threads.push(Thread {
            id: note.id,
            is_single: anchor.is_none(),
            is_outdated: false,
            original: anchor.clone(),
            anchor,
            resolver: None,
            notes: vec![note],
        });
        self.threads.last_mut().unwrap()
    }

    /// The thread that holds a note.
    pub fn thread(&mut self, note: u64) -> Option<&mut Thread> {
        self.threads.iter_mut().find(|thread| thread.notes.iter().any(|known| known.id == note))
    }

    /// A comment or the body of a review.
    pub fn note(&mut self, id: u64) -> Option<&mut Note> {
        let comments = self.threads.iter_mut().flat_map(|thread| &mut thread.notes);
        comments
            .chain(self.reviews.iter_mut().map(|review| &mut review.note))
            .find(|note| note.id == id)
    }

    pub fn comments(&self) -> impl Iterator<Item = (&Thread, &Note)> {
        self.threads.iter().flat_map(|thread| thread.notes.iter().map(move |note| (thread, note)))
    }

    /// Those of a note, else its own.
    pub fn reactions_of(&mut self, note: Option<u64>) -> Option<&mut Vec<Reaction>> {
        match note {
            Some(id) => self.note(id).map(|note| &mut note.reactions),
            None => Some(&mut self.reactions),
        }
    }

    pub fn rewrite(&mut self, note: u64, body: &str) {
        self.touch();
        self.note(note).unwrap().rewrite(body);
    }

    pub fn remove_notes(&mut self, test: impl Fn(&Note) -> bool) {
        self.touch();
        self.threads.retain_mut(|thread| {
            thread.notes.retain(|note| !test(note));
            !thread.notes.is_empty()
        });
    }
}

impl Version {
    pub fn file(&self, path: &str) -> Option<&FilePatch> {
        self.files.iter().find(|file| file.path == path)
    }
}

impl Note {
    pub fn new(id: u64, author: Account, body: &str) -> Self {
        let now = Timestamp::now();
        Self {
            id,
            author,
            body: body.to_owned(),
            created: now,
            updated: now,
            review: None,
            is_pending: false,
            is_system: false,
            reactions: Vec::new(),
        }
    }

    pub fn rewrite(&mut self, body: &str) {
        (self.body, self.updated) = (body.to_owned(), Timestamp::now());
    }

    pub fn is_visible_to(&self, viewer: Option<Account>) -> bool {
        !self.is_pending || Some(self.author) == viewer
    }
}
