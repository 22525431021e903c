//! Merges what the forge holds with what is only here: drafts, findings and verdicts.
//!
//! The store notes how each comment stood when it was last heard, so a change on the forge wins
//! only where there has been one.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use jiff::Timestamp;

use super::{
    Open, Result, marker,
    told::{Told, has_lost_its_code, id_of},
};
use crate::{
    forge::{Conversation, Note},
    model::{MarkKey, NoteId, Origin, Posted, Reply, ReplyKey, State, Thread},
    store::{Heard, Merge, ReviewKey, Store},
};

struct Hearing<'a> {
    /// The forge's name.
    forge: &'static str,
    notes: HashMap<&'a NoteId, &'a Note>,
    keys: HashMap<NoteId, ReplyKey>,
    before: HashMap<NoteId, Heard>,
    now: HashMap<NoteId, Heard>,
}

/// The same for every way in which a forge gives back one text.
pub fn digest(body: &str) -> u64 {
    MarkKey::of(&Vec::from_iter(body.trim().lines().map(str::as_bytes))).0
}

/// Merges the forge's discussions into the review, and links the drafts that it has been sent.
/// False if a `conversation` that was asked for at `asked` is out of date.
pub(super) fn sync(
    asked: Timestamp,
    store: &Store,
    review: &ReviewKey,
    open: &Open,
    conversation: &Conversation,
    bots: &[String],
) -> Result<bool> {
    let Told { threads, keys, .. } = Told::new(open, conversation, bots);
    let (mut notes, mut now) = (HashMap::new(), HashMap::new());
    for discussion in &conversation.discussions {
        for note in &discussion.notes {
            let heard = Heard { digest: digest(&note.body), is_resolved: discussion.is_resolved };
            notes.insert(&note.id, note);
            now.insert(note.id.clone(), heard);
        }
    }
    let forge = open.pull.repository.kind.name();
    Ok(store.merge(review, asked, |merge| {
        let hearing = Hearing { forge, notes, keys, before: mem::take(&mut merge.heard), now };
        hearing.merge(&review.name, merge, threads);
        merge.heard = hearing.now;
    })?)
}

impl Hearing<'_> {
    fn merge(&self, review: &str, merge: &mut Merge, told: Vec<Thread>) {
        let positions = merge.threads.iter().enumerate().map(|(at, thread)| (thread.id, at));
        let (positions, mut on_forge) = (HashMap::<_, _>::from_iter(positions), HashSet::new());
        for mut told in told {
            // A finding keeps its id when its branch gets a second pull request.
            if let Some(posted) = told.posted.as_ref().filter(|_| (merge.is_taken)(told.id)) {
                told.id = id_of(review, &posted.note, told.id.0);
            }
            match positions.get(&told.id) {
                _ if !on_forge.insert(told.id) => {}
                Some(at) => self.update(&mut merge.threads[*at], told),
                None => merge.threads.push(told),
            }
        }
        let drafted = &merge.drafted;
        merge.threads.retain_mut(|thread| {
            let is_gone =
                !on_forge.contains(&thread.id) && self.was_heard(thread.posted.as_deref());
            !is_gone || self.outlives_deletion(thread, drafted.contains(&thread.id))
        });
    }

    fn update(&self, ours: &mut Thread, mut told: Thread) {
        let is_plain = matches!(ours.origin, Origin::Forge { .. });
        let is_reworded = is_plain || self.is_reworded(ours.posted.as_deref());
        ours.was_accepted |= ours.state == State::Accepted;
        ours.state = self.state(ours, &told, is_reworded);
        if ours.state == State::Published {
            (ours.reason, ours.merged_into) = (None, None);
        }
        if is_reworded {
            (ours.title, ours.body) = (mem::take(&mut told.title), mem::take(&mut told.body));
            (ours.solution, ours.suggestion) = (mem::take(&mut told.solution), told.suggestion);
        }
        if (is_plain || has_lost_its_code(&ours.anchor)) && !has_lost_its_code(&told.anchor) {
            ours.anchor = told.anchor;
        }
        self.link(&mut ours.posted, told.posted);
        ours.replies = self.replies(mem::take(&mut ours.replies), told.replies);
    }

    fn state(&self, ours: &Thread, told: &Thread, is_reworded: bool) -> State {
        let before = ours.posted.as_ref().and_then(|posted| self.before.get(&posted.note));
        let was_reopened = before.is_some_and(|before| before.is_resolved);
        let is_news = |reply: &Reply| !reply.is_yours() && !self.was_heard(reply.posted.as_deref());
        match (ours.state, told.state) {
            (State::Proposed | State::Accepted | State::Published | State::Dropped, told) => told,
            (_, State::Fixed) if is_reworded => State::Fixed,
            // What was closed only here stays so until someone has more to say.
            (_, State::Published) if was_reopened || told.replies.iter().any(is_news) => {
                State::Published
            }
            (ours, _) => ours,
        }
    }

    /// In the forge's order, and then those that wait to be sent.
    fn replies(&self, ours: Vec<Reply>, told: Vec<Reply>) -> Vec<Reply> {
        let (mut by_note, mut by_key) = (HashMap::new(), HashMap::new());
        for (at, reply) in ours.iter().enumerate() {
            match &reply.posted {
                Some(posted) => by_note.insert(posted.note.clone(), at),
                None => by_key.insert(reply.key(), at),
            };
        }
        let mut ours = Vec::from_iter(ours.into_iter().map(Some));
        let mut replies = Vec::from_iter(told.into_iter().map(|told| {
            let at = told.posted.as_ref().and_then(|posted| {
                by_note.get(&posted.note).or_else(|| by_key.get(self.keys.get(&posted.note)?))
            });
            let Some(mut reply) = at.and_then(|at| ours[*at].take()) else { return told };
            if self.is_reworded(reply.posted.as_deref()) {
                reply.body = told.body;
            }
            self.link(&mut reply.posted, told.posted);
            Reply { is_undecided: false, ..reply }
        }));
        replies
            .extend(ours.into_iter().flatten().filter(|it| !self.was_heard(it.posted.as_deref())));
        replies
    }

    /// Keeps the reactions that are known, if the forge gives them only when asked.
    fn link(&self, ours: &mut Option<Box<Posted>>, mut told: Option<Box<Posted>>) {
        if let Some((ours, told)) = ours.as_mut().zip(told.as_mut())
            && self.notes.get(&told.note).is_some_and(|note| note.reactions.is_none())
        {
            told.reactions = mem::take(&mut ours.reactions);
        }
        *ours = told;
    }

    /// A thread stays if something typed depends on it, and a finding so as not to be raised again.
    fn outlives_deletion(&self, thread: &mut Thread, has_draft: bool) -> bool {
        let posted = thread.posted.take();
        let has_moved = posted.is_some_and(|posted| self.notes.contains_key(&posted.note));
        let is_finding = thread.severity.is_some() && !has_moved;
        thread.replies.retain(|reply| reply.posted.is_none());
        thread.state = if is_finding { State::Dismissed } else { State::Resolved };
        thread.reason = Some(format!("deleted on {}", self.forge));
        is_finding || has_draft || !thread.replies.is_empty()
    }

    /// A text that goes on in the next comment is whole only here.
    fn is_reworded(&self, posted: Option<&Posted>) -> bool {
        let changed = |posted: &Posted| {
            let (before, now) = (self.before.get(&posted.note)?, self.now.get(&posted.note)?);
            let is_whole = !marker::is_continued(&self.notes.get(&posted.note)?.body);
            Some(before.digest != now.digest && is_whole)
        };
        posted.and_then(changed).unwrap_or(false)
    }

    fn was_heard(&self, posted: Option<&Posted>) -> bool {
        posted.is_some_and(|posted| self.before.contains_key(&posted.note))
    }
}
