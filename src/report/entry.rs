//! A thread that is safe to write out.

use crate::model::{
    Lines, Origin, Place, Placed, Side, State, Thread,
    secrets::{Masker, is_key_file},
};

/// A placed thread with its secrets masked.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Its anchor still holds the real code; only `quote` may be shown.
    pub(super) thread: Thread,
    pub(super) place: Place,
    pub(super) lines: Option<Lines>,
    pub(super) quote: Option<String>,
}

impl Entry {
    pub fn new(placed: &Placed, masker: &Masker) -> Self {
        let mut thread = placed.thread.clone();
        let span = thread.anchor.span.as_ref().filter(|_| !is_key_file(&thread.anchor.path));
        let mut quote = span.map(|span| span.quote().into_owned());
        let words = [&mut thread.title, &mut thread.body, &mut thread.solution].into_iter();
        let optional =
            [&mut quote, &mut thread.suggestion, &mut thread.reason].into_iter().flatten();
        // The code goes first, so that a secret which is known by its place there is also
        // recognised where the words repeat it.
        for text in optional.chain(words).chain(thread.replies.iter_mut().map(|it| &mut it.body)) {
            *text = masker.mask(text).into_owned();
        }
        Self { thread, place: placed.place, lines: placed.lines(), quote }
    }

    /// `src/cache.rs:42-43`
    pub(super) fn location(&self) -> String {
        self.thread.anchor.location_at(self.lines)
    }

    pub(super) fn side(&self) -> Side {
        self.thread.anchor.span.as_ref().map_or(Side::New, |span| span.side)
    }

    /// What a reader must know before trusting the location or the claim.
    pub(super) fn caveats(&self) -> Vec<&'static str> {
        let caveats = [
            (self.side() == Side::Old, "old side"),
            (self.place == Place::Outdated && self.thread.state != State::Fixed, "outdated"),
            (self.place == Place::Elsewhere && !self.thread.anchor.is_whole(), "not in this diff"),
            (self.thread.verification.is_lacking(), "unverified"),
        ];
        caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect()
    }

    /// The id, the category, who raised it and, unless it waits for a verdict, its state.
    pub(super) fn credits(&self) -> Vec<String> {
        let thread = &self.thread;
        let category = thread.category.map(|category| category.name().to_lowercase());
        let state = (thread.state != State::Proposed).then(|| thread.state.name().to_owned());
        let check = if matches!(thread.origin, Origin::Check { .. }) { " check" } else { "" };
        let who = format!("from {}{check}", thread.speaker());
        [thread.id.to_string()].into_iter().chain(category).chain([who]).chain(state).collect()
    }
}
