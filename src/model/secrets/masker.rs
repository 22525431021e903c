//! Reversible masking. Only values are replaced, and lines keep their numbers.

use std::{
    borrow::Cow,
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    ops::Range,
    sync::{Arc, PoisonError, RwLock},
};

use memchr::memmem;

use super::{Confidence, find, value::has_digit};

/// How every placeholder starts. Eight hexadecimal digits follow.
pub const PLACEHOLDER: &str = "REDACTED_SECRET_";
const DIGITS: usize = 8;
/// Shorter values, such as the `none` that stands for a local server's key, are ordinary words.
const SHORTEST_KNOWN: usize = 8;
/// Bytes that one call may read in search of values met earlier, beyond [`ALWAYS_SOUGHT`] passes.
const SEARCH_BUDGET: usize = 1 << 16;
const ALWAYS_SOUGHT: usize = 16;

/// Hides secrets for the length of one run. Shared between threads.
pub struct Masker {
    known: Vec<String>,
    /// Without it, whoever sees a placeholder could test guesses at a weak password against it.
    key: [u8; 32],
    seen: RwLock<Seen>,
}

#[derive(Default)]
struct Seen {
    values: HashMap<String, Arc<str>>,
    /// Values that only their surroundings gave away, and that may recur without them.
    unmarked: Vec<Arc<str>>,
}

impl Masker {
    /// What a model must be told about the placeholders.
    pub const EXPLANATION: &str = "Text of the form REDACTED_SECRET_ followed by eight characters \
        stands for a secret value that was hidden from you. The real file holds the value, so the \
        placeholder is not a bug. Copy it unchanged when you quote or rewrite such a line.";

    /// `known` values, such as the user's own keys, are hidden whatever they look like.
    pub fn new(known: impl IntoIterator<Item = String>) -> Self {
        Self::salted(known, &Self::random_salt())
    }

    /// Maskers with the same `salt` give a value the same placeholder. No model may see the salt.
    pub fn salted(known: impl IntoIterator<Item = String>, salt: &str) -> Self {
        let lines =
            |value: String| value.lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
        let known = known.into_iter().flat_map(lines).filter(|line| line.len() >= SHORTEST_KNOWN);
        Self {
            known: known.collect(),
            key: blake3::hash(salt.as_bytes()).into(),
            seen: RwLock::default(),
        }
    }

    pub fn random_salt() -> String {
        let state = RandomState::new();
        format!("{:016x}{:016x}", state.hash_one(0), state.hash_one(1))
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut ranges = Vec::new();
        for secret in find(text) {
            let value = &text[secret.range.clone()];
            let may_recur = secret.confidence != Confidence::Certain
                && value.len() >= SHORTEST_KNOWN
                && has_digit(value);
            self.remember(value, may_recur);
            ranges.push(secret.range);
        }
        let seen = self.seen.read().unwrap_or_else(PoisonError::into_inner);
        let latest =
            seen.unmarked.iter().rev().take(ALWAYS_SOUGHT + SEARCH_BUDGET / text.len().max(256));
        for value in self.known.iter().map(String::as_str).chain(latest.map(|value| &**value)) {
            ranges.extend(memmem::find_iter(text.as_bytes(), value).map(|at| at..at + value.len()));
        }
        drop(seen);
        // A remembered value may look like the digits of a placeholder.
        ranges.retain(|range| !text[..range.start].ends_with(PLACEHOLDER));
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        replace(
            text,
            ranges.into_iter().map(|range| (range.clone(), self.remember(&text[range], false))),
        )
    }

    /// Puts back every value that this masker hid.
    pub fn unmask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let seen = self.seen.read().unwrap_or_else(PoisonError::into_inner);
        let values = text.match_indices(PLACEHOLDER).filter_map(|(start, _)| {
            let range = start..start + PLACEHOLDER.len() + DIGITS;
            Some((range.clone(), seen.values.get(text.get(range)?)?))
        });
        replace(text, values)
    }

    /// Returns the placeholder of `value`.
    fn remember(&self, value: &str, may_recur: bool) -> String {
        let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
        let mut hash = blake3::keyed_hash(&self.key, value.as_bytes());
        loop {
            let placeholder = format!("{PLACEHOLDER}{}", &hash.to_hex()[..DIGITS]);
            match seen.values.get(&placeholder) {
                Some(other) if **other != *value => hash = blake3::hash(hash.as_bytes()),
                Some(_) => return placeholder,
                None => {
                    let value: Arc<str> = value.into();
                    seen.unmarked.extend(may_recur.then(|| value.clone()));
                    seen.values.insert(placeholder.clone(), value);
                    return placeholder;
                }
            }
        }
    }
}

/// `edits` must be in order and not overlap.
fn replace<'a>(
    text: &'a str,
    edits: impl Iterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> Cow<'a, str> {
    let (mut edited, mut from) = (String::new(), 0);
    for (range, replacement) in edits {
        edited.push_str(&text[from..range.start]);
        edited.push_str(replacement.as_ref());
        from = range.end;
    }
    if from == 0 { text.into() } else { (edited + &text[from..]).into() }
}
