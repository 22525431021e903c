//! Reduces English and identifiers to words that survive rewording.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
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
    /// The word that `part` stands for, unless it carries no meaning.
    pub fn new(part: &str) -> Option<Self> {
        static SPECIAL: LazyLock<BTreeMap<Word, Word>> = LazyLock::new(|| {
            let kinds = KINDS.iter().zip((0..).map(Word::Kind));
            let synonyms = SYNONYMS.iter().map(|group| (group, Word::hashed(group)));
            let groups = kinds.chain(synonyms);
            groups
                .flat_map(|(group, word)| group.split(' ').map(move |w| (stem(w), word)))
                .collect()
        });
        static IGNORED: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLERS.split(' ').collect());
        let part = lower_case(part);
        if part.len() < 2 || IGNORED.contains(&*part) {
            return None;
        }
        Some(part.parse().map(Self::Number).unwrap_or_else(|_| {
            let stem = stem(&part);
            SPECIAL.get(&stem).copied().unwrap_or(stem)
        }))
    }

    /// One word for `fetchUser`, `fetch_user` and `FetchUser`. None for a token of one part.
    pub fn identifier(token: &str) -> Option<Self> {
        parts(token).nth(1)?;
        Some(Self::hashed(Vec::from_iter(parts(token).map(lower_case))))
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

    fn hashed(text: impl Hash) -> Self {
        Self::Other(BuildHasherDefault::<DefaultHasher>::new().hash_one(text))
    }
}

/// Every word of a piece of code, whole identifiers included.
pub fn words(code: &str) -> BTreeSet<Word> {
    let of = |token| parts(token).filter_map(Word::new).chain(Word::identifier(token));
    tokens(code).flat_map(of).collect()
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    // Chinese and Japanese have no spaces, so each of their characters stands alone.
    runs.flat_map(|run| run.split(is_unspaced).chain(run.matches(is_unspaced)))
        .filter(|token| !token.is_empty())
}

/// Splits `parseHTTPHeader_v2` into `parse HTTP Header v 2`.
pub fn parts(mut token: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        token = token.trim_start_matches('_');
        let mut chars = token.char_indices().peekable();
        let (_, mut before) = chars.next()?;
        let end = loop {
            let Some((at, c)) = chars.next() else { break token.len() };
            let opens_word = chars.peek().is_some_and(|(_, next)| next.is_lowercase());
            if c == '_'
                || c.is_numeric() != before.is_numeric()
                || (c.is_uppercase() && (!before.is_uppercase() || opens_word))
            {
                break at;
            }
            before = c;
        };
        let part;
        (part, token) = token.split_at(end);
        Some(part)
    })
}

fn lower_case(part: &str) -> Cow<'_, str> {
    match part.contains(char::is_uppercase) {
        true => part.chars().flat_map(char::to_lowercase).collect(),
        false => part.into(),
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9fff}')
}

fn stem(word: &str) -> Word {
    let shorter = SUFFIXES.iter().find_map(|(suffix, replacement)| {
        let has_it = word.as_bytes().last() == suffix.as_bytes().last();
        let root = has_it.then(|| word.strip_suffix(suffix))?.filter(|root| root.len() >= 3)?;
        Some((root, *replacement))
    });
    let (root, ending) = shorter.unwrap_or((word, ""));
    // Two letters may yet go, and those after them never count.
    let mut room = ['\0'; STEM_LETTERS + 2];
    let filled = room.iter_mut().zip(root.chars().chain(ending.chars()));
    let length = filled.map(|(slot, letter)| *slot = letter).count();
    let mut letters = &room[..length];
    if let [_, _, _, .., 'e'] = letters {
        letters = &letters[..letters.len() - 1];
    }
    if matches!(letters, [_, _, .., a, b] if a == b) {
        letters = &letters[..letters.len() - 1];
    }
    Word::hashed(&letters[..letters.len().min(STEM_LETTERS)])
}
