//! What is on the pull request at one moment.

use std::collections::HashMap;

use bstr::ByteSlice;
use tokio_util::sync::CancellationToken;

use super::{
    Result, RunRecord,
    memory::{MEMORY, Memory},
    record::runs,
};
use crate::{
    config::Config,
    forge::{Conversation, Note},
    model::{
        Anchor, Diff, ForgeKind, Lines, Origin, Place, Placed, RepoPath, State, Thread, ThreadId,
    },
    pull::{
        self, Open,
        marker::{self, FIXED, Marker, SUMMARY},
    },
    review::placing::reanchor,
};

pub(super) struct Scene {
    pub conversation: Conversation,
    /// Everyone's, oldest first.
    pub threads: Vec<Placed>,
    /// The comments that are each one finding of ours, oldest first. A race can post an id twice.
    pub own: Vec<Own>,
    pub memory: Memory,
    kind: ForgeKind,
    bot_accounts: Vec<String>,
}

pub(super) struct Own {
    pub placed: Placed,
    pub note: Note,
    pub has_replies: bool,
}

impl Scene {
    /// Also fetches the earlier heads that comments are about.
    pub async fn read(open: &Open, config: &Config) -> Result<Self> {
        let conversation = open.forge.conversation(open.pull.number).await?;
        let (bots, cancel) = (&config.settings.bot_accounts, CancellationToken::new());
        open.fetch_quoted(&conversation.discussions, bots, &cancel).await;
        Ok(Self::of(open, config, conversation))
    }

    pub fn of(open: &Open, config: &Config, conversation: Conversation) -> Self {
        let bot_accounts = config.settings.bot_accounts.clone();
        let threads = reanchor(&open.diff, pull::threads(open, &conversation, &bot_accounts));
        let (kind, own, memory) = (open.pull.repository.kind, Vec::new(), Memory::default());
        let mut scene = Self { conversation, threads, own, memory, kind, bot_accounts };
        let data = scene.named(SUMMARY).into_iter().find_map(|note| scene.record(note, MEMORY));
        scene.memory = data.and_then(|data| Memory::read(&data)).unwrap_or_default();
        scene.own = scene.find_own(&open.diff);
        let better =
            HashMap::<_, _>::from_iter(scene.own.iter().rev().map(|it| (it.id(), &it.placed)));
        for placed in &mut scene.threads {
            better.get(&placed.thread.id).into_iter().for_each(|own| placed.clone_from(own));
        }
        scene
    }

    /// The comments called `name`: ours before those of other trusted accounts, and oldest first.
    pub fn named(&self, name: &str) -> Vec<&Note> {
        let wanted = Marker::Named(name.to_owned());
        let general = self.conversation.discussions.iter().filter(|it| it.spot.is_none());
        let notes = general.flat_map(|discussion| &discussion.notes);
        let mut notes = Vec::from_iter(notes.filter(|note| self.markers(note).contains(&wanted)));
        notes.sort_by_key(|note| !note.is_yours);
        notes
    }

    /// The data of the note's record called `name`.
    pub fn record(&self, note: &Note, name: &str) -> Option<String> {
        self.markers(note).into_iter().find_map(|marker| match marker {
            Marker::Record { name: called, data } if called == name => Some(data),
            _ => None,
        })
    }

    pub fn runs(&self) -> Vec<RunRecord> {
        runs(&self.conversation, self.kind, &self.bot_accounts)
    }

    /// Ours that are neither resolved nor fixed.
    pub fn open(&self) -> impl Iterator<Item = &Own> {
        self.own.iter().filter(|own| own.placed.thread.state.is_open())
    }

    /// The findings in the memory that have not been posted since, in their places.
    pub fn kept(&self, diff: &Diff) -> Vec<Placed> {
        let is_posted = |id| self.own.iter().any(|own| own.id() == id);
        reanchor(diff, self.memory.kept.iter().filter(|it| !is_posted(it.id)).cloned().collect())
    }

    fn markers(&self, note: &Note) -> Vec<Marker> {
        marker::read(note, self.kind, &self.bot_accounts)
    }

    fn find_own(&self, diff: &Diff) -> Vec<Own> {
        let by_id = HashMap::<_, _>::from_iter(self.threads.iter().map(|it| (it.thread.id, it)));
        let mut own = Vec::new();
        // Gitea shows all the comments on one line as one discussion.
        for notes in self.conversation.discussions.iter().map(|discussion| &discussion.notes) {
            for (index, note) in notes.iter().enumerate() {
                let (identity, is_fixed) = match &self.markers(note)[..] {
                    [Marker::Thread(identity)] => (identity.clone(), false),
                    [Marker::Thread(it), Marker::Record { name, .. }] if name == FIXED => {
                        (it.clone(), true)
                    }
                    _ => continue,
                };
                let is_ours = identity.origin != Origin::User
                    && (note.is_yours || self.memory.posted.contains(&identity.id));
                let Some(placed) = by_id.get(&identity.id).filter(|_| is_ours) else { continue };
                let was_quoted = placed
                    .thread
                    .anchor
                    .span
                    .as_ref()
                    .map(|it| marker::code_signature(&it.quote()));
                let signature = identity.code.filter(|_| identity.code != was_quoted);
                let recognised = signature
                    .and_then(|it| recognise(diff, &placed.thread, &placed.thread.anchor.path, it));
                let mut placed = recognised.unwrap_or_else(|| Placed::clone(placed));
                if is_fixed {
                    placed.thread.state = State::Fixed;
                }
                let has_replies = notes[index + 1..].iter().any(|later| !later.is_yours);
                own.push(Own { placed, note: note.clone(), has_replies });
            }
        }
        own.sort_by_key(|own| own.note.created);
        own
    }
}

impl Own {
    pub fn id(&self) -> ThreadId {
        self.placed.thread.id
    }
}

pub(super) fn is_lost(placed: &Placed) -> bool {
    matches!(placed.place, Place::Outdated | Place::Elsewhere)
}

/// Where a comment's code is, if it has moved to the file `home`.
pub(super) fn followed(diff: &Diff, placed: &Placed, home: &RepoPath) -> Option<Placed> {
    let has_moved = is_lost(placed) && *home != placed.thread.anchor.path;
    let span = placed.thread.anchor.span.as_ref().filter(|_| has_moved)?;
    recognise(diff, &placed.thread, home, marker::code_signature(&span.quote()))
}

/// Finds a comment's code in `path` by its signature, which needs no earlier commit.
fn recognise(diff: &Diff, thread: &Thread, path: &RepoPath, signature: u64) -> Option<Placed> {
    let (file, span) = (diff.file(path)?, thread.anchor.span.as_ref()?);
    let loaded = diff.load(file);
    let (text, more) = (loaded.text()?.text(span.side), span.lines.end - span.lines.start);
    let windows = (1..=text.line_count().saturating_sub(more)).map(|at| Lines::new(at, at + more));
    let signed =
        |lines: &Lines| marker::code_signature(&text.slice(lines.indexes()).to_str_lossy());
    let mut copies = windows.filter(|lines| signed(lines) == signature);
    let lines = copies.next().filter(|_| copies.next().is_none())?;
    let anchor = Anchor::lines(file.path.clone(), span.side, lines, text)?;
    Some(Placed::as_anchored(Thread { anchor, ..thread.clone() }))
}
