//! Reduces English and identifiers to words that survive rewording.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::LazyLock,
};

/// Letters of a stem that count, so that `concurrent` and `concurrency` meet.
const STEM_LETTERS: usize = 6;

const FILLERS: &str = "a about above after again all also an and any are as at be because been \
    before being both but by can cannot could did do does doesn don due each either else etc even \
    for from had has have how however if in instead into is isn it its just like may might more \
    most must no non nor not now of off on once one only or other our out over own per rather same \
    should since so some still such than that the their them then there these they this those \
    through thus to too under until up upon use used uses using very via was we were what when \
    where whether which while who why will with within without won would you your";

/// Each line is one kind of fault, in the words that reviewers have for it.
const KINDS: &[&str] = &[
    "null nil none undefined npe nullable",
    "race concurrent atomic simultaneous",
    "await unawaited",
    "inverted reversed backwards flipped negated opposite",
    "typo misspelled spelling",
    "unused dead unreachable",
    "secret credential password hardcoded",
    "injection xss",
    "duplicate redundant twice deduplicate",
    "leak unclosed",
    "overflow underflow",
    "lowercase uppercase sensitive insensitive",
];

const SYNONYMS: &[&str] = &[
    "crash panic exception throw raise",
    "delete remove removal evict",
    "validate sanitize sanitise escape",
    "ignore swallow discard",
    "concatenate interpolate",
    "expire expiry",
];

const SUFFIXES: &[(&str, &str)] = &[
    ("ies", "y"),
    ("ied", "y"),
    ("sses", "ss"),
    ("ations", ""),
    ("ation", ""),
    ("ions", ""),
    ("ion", ""),
    ("ing", ""),
    ("ed", ""),
    ("ly", ""),
    ("es", ""),
    ("ss", "ss"),
    ("s", ""),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    /// A line of [`KINDS`].
    Kind(u8),
    Number(u64),
    /// The hash of a stem, or of a whole identifier.
    Other(u64),
}

impl Word {
    /// The word that a lower-case `part` stands for, unless it carries no meaning.
    pub fn new(part: &str) -> Option<Self> {
        static SPECIAL: LazyLock<HashMap<String, Word>> = LazyLock::new(|| {
            let kinds = KINDS.iter().zip((0..).map(Word::Kind));
            let synonyms = SYNONYMS.iter().map(|group| (group, Word::hashed(group)));
            let groups = kinds.chain(synonyms);
            groups
                .flat_map(|(group, word)| group.split(' ').map(move |w| (stem(w), word)))
                .collect()
        });
        static IGNORED: LazyLock<BTreeSet<&str>> = LazyLock::new(|| FILLERS.split(' ').collect());
        if part.len() < 2 || IGNORED.contains(part) {
            return None;
        }
        Some(part.parse().map(Self::Number).unwrap_or_else(|_| {
            let stem = stem(part);
            SPECIAL.get(&stem).copied().unwrap_or_else(|| Self::hashed(&stem))
        }))
    }

    /// One word for `fetchUser`, `fetch_user` and `FetchUser`.
    pub fn identifier(parts: &[String]) -> Self {
        Self::hashed(&parts.join("_"))
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn kind_bit(self) -> u32 {
        match self {
            Self::Kind(line) => 1 << line,
            _ => 0,
        }
    }

    fn hashed(text: &str) -> Self {
        Self::Other(BuildHasherDefault::<DefaultHasher>::new().hash_one(text))
    }
}

/// Every word of a piece of code, whole identifiers included.
pub fn words(code: &str) -> BTreeSet<Word> {
    let mut words = BTreeSet::new();
    for parts in tokens(code).map(parts) {
        words.extend(parts.iter().filter_map(|part| Word::new(part)));
        words.extend((parts.len() > 1).then(|| Word::identifier(&parts)));
    }
    words
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    // Chinese and Japanese have no spaces, so each of their characters stands alone.
    runs.flat_map(|run| run.split(is_unspaced).chain(run.matches(is_unspaced)))
        .filter(|token| !token.is_empty())
}

/// Splits `parseHTTPHeader_v2` into `parse http header v 2`.
pub fn parts(token: &str) -> Vec<String> {
    let chars: Vec<char> = token.chars().collect();
    let mut parts: Vec<String> = Vec::new();
    for (index, &c) in chars.iter().enumerate().filter(|(_, c)| **c != '_') {
        let before = index.checked_sub(1).map_or('_', |index| chars[index]);
        let opens_word = chars.get(index + 1).is_some_and(|next| next.is_lowercase());
        let starts = before == '_'
            || c.is_numeric() != before.is_numeric()
            || (c.is_uppercase() && (!before.is_uppercase() || opens_word));
        match parts.last_mut().filter(|_| !starts) {
            Some(part) => part.extend(c.to_lowercase()),
            None => parts.push(c.to_lowercase().collect()),
        }
    }
    parts
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9fff}')
}

fn stem(word: &str) -> String {
    let shorter = SUFFIXES.iter().find_map(|(suffix, replacement)| {
        let root = word.strip_suffix(suffix).filter(|root| root.len() >= 3)?;
        Some(format!("{root}{replacement}"))
    });
    let mut letters: Vec<char> = shorter.as_deref().unwrap_or(word).chars().collect();
    if let [_, _, _, .., 'e'] = letters[..] {
        letters.pop();
    }
    if matches!(letters[..], [_, _, .., a, b] if a == b) {
        letters.pop();
    }
    letters.into_iter().take(STEM_LETTERS).collect()
}
