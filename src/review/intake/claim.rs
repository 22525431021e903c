//! A thread as duplicate detection sees it: where it points and what it says.

use std::{cell::OnceCell, collections::BTreeSet};

use super::{
    anchoring::{Refusal, lines_between},
    meaning::{Meaning, SAME_CLAIM},
    search::squeeze,
    vocabulary::{self, Word},
};
use crate::model::{MarkKey, Origin, Place, Placed, State, Thread};

/// Reviewers pin one fault to different lines: a signature, a call, a missing check.
const NEARBY: u32 = 10;
const ADJACENT: u32 = 2;
/// How far from where it was last seen a line may turn up in edited form.
pub const DRIFT: u32 = 30;
/// From this likeness two quotes are one statement edited, or the same statement written twice.
const ALIKE: f64 = 0.6;
/// Characters of a quote that are compared.
const MOST_CODE: usize = 2000;

pub struct Claim {
    pub placed: Placed,
    /// Whether it came through this intake, and not from the store.
    pub fresh: bool,
    meanings: OnceCell<Vec<Meaning>>,
    code: OnceCell<String>,
}

/// How a known claim's code relates to a newcomer's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    Same,
    /// The known code is gone, and the newcomer's is what became of it.
    Successor,
    /// Different statements, this many lines apart.
    Near(u32),
}

impl Claim {
    pub fn new(placed: Placed, fresh: bool) -> Self {
        Self { placed, fresh, meanings: OnceCell::new(), code: OnceCell::new() }
    }

    pub fn thread(&self) -> &Thread {
        &self.placed.thread
    }

    pub fn is_refused(&self) -> bool {
        let thread = self.thread();
        thread.state == State::Dropped && thread.reason.as_deref().is_some_and(Refusal::explains)
    }

    pub fn is_lost(&self) -> bool {
        matches!(self.placed.place, Place::Outdated | Place::Elsewhere)
    }

    /// The quote without its whitespace.
    pub fn code(&self) -> &str {
        self.code.get_or_init(|| {
            let span = self.thread().anchor.span.as_ref();
            let squeezed = span.map(|span| squeeze(span.quote().as_bytes())).unwrap_or_default();
            String::from_utf8_lossy(&squeezed).chars().take(MOST_CODE).collect()
        })
    }

    /// Where this claim is, seen from a `new` one in the same file. None for another site.
    pub fn site(&self, new: &Self) -> Option<Site> {
        match (self.placed.place, new.placed.place) {
            (Place::File, Place::File) => Some(Site::Same),
            (Place::File, Place::Lines(..)) | (Place::Lines(..), Place::File) => {
                Some(Site::Near(NEARBY))
            }
            (Place::Lines(side, lines), Place::Lines(new_side, new_lines)) => {
                match lines_between(lines, new_lines) {
                    0 if side == new_side => Some(Site::Same),
                    apart => (apart <= NEARBY).then_some(Site::Near(apart)),
                }
            }
            (Place::Outdated, Place::Lines(_, new_lines)) => {
                // What a check says is true of one exact text: another secret is another finding.
                let may_change = !matches!(new.thread().origin, Origin::Check { .. })
                    && self
                        .placed
                        .lines()
                        .is_some_and(|was| lines_between(was, new_lines) <= DRIFT);
                let succeeds = self.code() == new.code() || (may_change && self.has_code_like(new));
                succeeds.then_some(Site::Successor)
            }
            _ => None,
        }
    }

    /// Whether `new` has the words that this claim has now, or had before it was edited.
    pub fn has_words_of(&self, new: &Self) -> bool {
        let new = new.thread();
        match (&self.thread().origin, &new.origin) {
            // A check's text may hold a line number.
            (Origin::Check { name }, Origin::Check { name: other }) => name == other,
            _ => self
                .wordings()
                .any(|(title, body)| same_words(title, &new.title) && same_words(body, &new.body)),
        }
    }

    /// Two claims share one of these if either [`Self::has_words_of`] the other.
    pub fn word_keys(&self) -> impl Iterator<Item = MarkKey> {
        let check = match &self.thread().origin {
            Origin::Check { name } => Some((name.as_str(), "")),
            _ => None,
        };
        let key =
            |(title, body)| MarkKey::of(&[&Vec::from_iter(letters(title).chain(letters(body)))]);
        self.wordings().chain(check).map(key)
    }

    pub fn has_title_of(&self, new: &Self) -> bool {
        self.wordings().any(|(title, _)| same_words(title, &new.thread().title))
    }

    /// How surely `new` says in other words what this claim says at `site`. None if it does not.
    pub fn rewording(&self, new: &Self, site: Site) -> Option<f32> {
        let (ours, theirs) = (self.thread(), new.thread());
        if never_rewords(&ours.origin, &theirs.origin) {
            return None;
        }
        if matches!(site, Site::Near(_)) && self.fresh && ours.origin == theirs.origin {
            // What one reading says of two places is two things.
            return None;
        }
        let fix = |thread: &Thread| thread.suggestion.as_ref().map(|code| squeeze(code.as_bytes()));
        let same_fix =
            site == Site::Same && fix(ours).is_some_and(|code| Some(code) == fix(theirs));
        let needed = if same_fix { SAME_CLAIM / 2.0 } else { SAME_CLAIM };
        // People write a few words, and one of them in common makes no claim the same.
        let is_terse = matches!(ours.origin, Origin::User | Origin::Forge { .. }) && !same_fix;
        let theirs = &new.meanings()[0];
        let alike =
            self.meanings().iter().filter(|it| !is_terse || it.words_shared_with(theirs) > 1);
        let scores = alike.map(|meaning| meaning.likeness(theirs));
        let score = scores.reduce(f32::max).filter(|score| *score >= needed)?;
        match site {
            Site::Near(apart) => self.shares_subject(new, apart).then_some(score),
            Site::Same | Site::Successor => Some(score),
        }
    }

    /// Whether claims on different lines can be about one fault, and not the same mistake twice.
    fn shares_subject(&self, new: &Self, apart: u32) -> bool {
        if self.has_code_like(new) || same_words(&self.thread().body, &new.thread().body) {
            return false;
        }
        let (our_code, their_code) = (self.code_words(), new.code_words());
        let (ours, theirs) = (&self.meanings()[0], &new.meanings()[0]);
        let only_ours = || our_code.difference(&their_code);
        let only_theirs = || their_code.difference(&our_code);
        let looks_across = ours.mentions(only_theirs()) || theirs.mentions(only_ours());
        let each_names_its_own = ours.mentions(only_ours()) && theirs.mentions(only_theirs());
        looks_across || (apart <= ADJACENT && !each_names_its_own)
    }

    fn has_code_like(&self, other: &Self) -> bool {
        let (a, b) = (self.code(), other.code());
        let holds = |long: &str, short: &str| short.len() >= 12 && long.contains(short);
        holds(a, b) || holds(b, a) || strsim::sorensen_dice(a, b) >= ALIKE
    }

    fn code_words(&self) -> BTreeSet<Word> {
        vocabulary::words(&self.quote())
    }

    fn quote(&self) -> String {
        let span = self.thread().anchor.span.as_ref();
        span.map(|span| span.quote().chars().take(MOST_CODE).collect()).unwrap_or_default()
    }

    /// Never empty.
    fn meanings(&self) -> &[Meaning] {
        self.meanings.get_or_init(|| {
            self.wordings().map(|(title, body)| Meaning::of(title, body, &self.quote())).collect()
        })
    }

    fn wordings(&self) -> impl Iterator<Item = (&str, &str)> {
        let thread = self.thread();
        let original = thread.original.iter().map(|(title, body)| (&**title, &**body));
        original.chain([(&*thread.title, &*thread.body)])
    }
}

/// A linter has one message for each fault, so two of its messages are two faults. A check states
/// a fact, which nobody else's opinion may hide.
fn never_rewords(known: &Origin, new: &Origin) -> bool {
    match new {
        Origin::Check { .. } => true,
        Origin::Import { tool } => known == new && tool != crate::review::import::DRS,
        Origin::Agent { .. } | Origin::Forge { .. } | Origin::User => false,
    }
}

/// Equal but for letter case, spacing and a full stop.
fn same_words(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

fn letters(text: &str) -> impl Iterator<Item = u8> {
    let kept = text.trim_end().trim_end_matches('.').bytes().filter(|b| !b.is_ascii_whitespace());
    kept.map(|byte| byte.to_ascii_lowercase())
}
