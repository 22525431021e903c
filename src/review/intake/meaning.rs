//! Tells whether two texts make the same claim, from their words alone.
//!
//! The weights were tuned on half of a public set of review comments; docs/findings.md has the
//! figures for the other half. Nothing depends on what other findings exist.

use std::collections::BTreeSet;

use super::vocabulary::{self, Word};

/// The score from which two texts about the same lines are one finding.
pub const SAME_CLAIM: f32 = 0.35;
/// Two faults in one line name the same code, so their other words must agree a little too.
const AGREEMENT_BEYOND_CODE: f32 = 0.15;
/// The opening words state the fault; the rest explains it.
const OPENING_WORDS: usize = 15;
const OPENING_WEIGHT: f32 = 1.4;
const NUMBER_WEIGHT: f32 = 0.5;
/// Applied when the texts name kinds of fault, and none in common.
const OTHER_KIND: f32 = 0.8;
/// Later words add nothing but time.
const MOST_WORDS: usize = 400;

/// What a finding says.
#[derive(Default)]
pub struct Meaning {
    /// Sorted, with each word once.
    weights: Vec<(Word, f32)>,
    /// The words that come from identifiers or from the quoted code.
    code: BTreeSet<Word>,
    /// One bit for each kind of fault named.
    kinds: u32,
    /// The first two numbers that are not line numbers.
    values: Vec<Word>,
}

impl Meaning {
    pub fn of(title: &str, body: &str, quote: &str) -> Self {
        let mut meaning = Self { code: vocabulary::words(quote), ..Self::default() };
        let mut previous = "";
        let chunks = title.split_whitespace().chain(body.split_whitespace());
        for (position, chunk) in chunks.take(MOST_WORDS).enumerate() {
            let weight = if position < OPENING_WORDS { OPENING_WEIGHT } else { 1.0 };
            let names_lines = chunk.contains("#L")
                || chunk
                    .split(':')
                    .skip(1)
                    .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
                || previous
                    .trim_start_matches('(')
                    .get(..4)
                    .is_some_and(|it| it.eq_ignore_ascii_case("line"));
            for token in vocabulary::tokens(chunk) {
                meaning.add(token, weight, names_lines);
            }
            previous = chunk;
        }
        // Weights only fall, so this keeps the highest of each word.
        meaning.weights.sort_by_key(|(word, _)| *word);
        meaning.weights.dedup_by_key(|(word, _)| *word);

        meaning
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        // "30 became 70" and "70 became 30" are the same words about two different mistakes.
        let other_values =
            self.values.len() == 2 && other.values.len() == 2 && self.values != other.values;
        let is_prose = |word: &Word| !(self.code.contains(word) && other.code.contains(word));
        if other_values || self.cosine(other, is_prose).is_some_and(|c| c < AGREEMENT_BEYOND_CODE) {
            return 0.0;
        }
        let other_kind = self.kinds & other.kinds == 0 && self.kinds != other.kinds;
        self.cosine(other, |_| true).unwrap_or(0.0) * if other_kind { OTHER_KIND } else { 1.0 }
    }

    pub fn words_shared_with(&self, other: &Self) -> usize {
        self.weights.iter().filter_map(|(word, _)| other.weight(word)).count()
    }

    /// Whether the text uses any of `words`.
    pub fn mentions<'a>(&self, mut words: impl Iterator<Item = &'a Word>) -> bool {
        words.any(|word| self.weight(word).is_some())
    }

    fn weight(&self, word: &Word) -> Option<f32> {
        Some(self.weights[self.weights.binary_search_by_key(word, |(it, _)| *it).ok()?].1)
    }

    fn add(&mut self, token: &str, weight: f32, names_lines: bool) {
        let whole = Word::identifier(token);
        for word in vocabulary::parts(token).filter_map(Word::new).chain(whole) {
            self.weights
                .push((word, if word.is_number() { weight * NUMBER_WEIGHT } else { weight }));
            self.kinds |= word.kind_bit();
            if whole.is_some() {
                self.code.insert(word);
            }
        }
        let value =
            token.parse().ok().map(Word::Number).filter(|value| !self.values.contains(value));
        if !names_lines && self.values.len() < 2 {
            self.values.extend(value);
        }
    }

    /// None if either text has no word that counts.
    fn cosine(&self, other: &Self, counts: impl Fn(&Word) -> bool) -> Option<f32> {
        let dot = |a: &Self, b: &Self| -> f32 {
            let counted = a.weights.iter().filter(|(word, _)| counts(word));
            counted.filter_map(|(word, weight)| Some(weight * b.weight(word)?)).sum()
        };
        let norms = dot(self, self) * dot(other, other);
        (norms > 0.0).then(|| dot(self, other) / norms.sqrt())
    }
}
