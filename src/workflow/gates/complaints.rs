//! Tells a gate that fails as it did before a fix from one that the fix has made worse.

use std::{borrow::Cow, collections::BTreeMap, sync::LazyLock};

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::model::MarkKey;

const TROUBLE: [&str; 8] = ["fail", "error", "panic", "warn", "not ok", "exception", "✗", "✖"];
/// A gate with more different complaints than this has the rest counted as one.
const MOST_KEPT: usize = 20_000;

/// The lines of an output that report trouble, and how often each does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Complaints(BTreeMap<u64, u32>);

impl Complaints {
    pub fn hear(&mut self, line: &str) {
        let line = line.to_lowercase();
        let words = Vec::from_iter(line.split_whitespace());
        if (is_trouble(&line) || words.iter().any(|it| is_location(it))) && !is_tally(&words) {
            self.add(&without_passing_numbers(&words.join(" ")));
        }
    }

    /// Whether a gate has failed with no word of why, so that its failures cannot be compared.
    pub fn is_silent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, complaint: &str) {
        let key = MarkKey::of(&[complaint.as_bytes()]).0;
        let has_room = self.0.len() < MOST_KEPT || self.0.contains_key(&key);
        *self.0.entry(if has_room { key } else { 0 }).or_default() += 1;
    }

    pub fn are_among(&self, earlier: &Self) -> bool {
        self.0.iter().all(|(key, count)| earlier.0.get(key).is_some_and(|then| then >= count))
    }
}

/// Leaves out the numbers that differ between runs of one failure. The rest may be all that tells two
/// cases of a test apart.
fn without_passing_numbers(line: &str) -> Cow<'_, str> {
    static PASSING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pattern = r#"(?x-u)
            # Counts, ordinals and positions that follow their name.
              \b(?:fail|error|warn|pass|skip|total|line|col|ok|pid|port|seed|time|dur)[a-z]*[:=]?\x20?[\d.]+
            # The parameters of a test, which stay.
            | (\w\[[\w.,=+-]*\] | \w=[\d.]+)
            # Addresses, dates, times, progress, and positions in a file.
            | 0x[0-9a-f]+ | \d{4}-\d\d-\d\d | \d+(?:[.:/]\d+)+ | :\d+ | \(\d+,\d+\)
            | \d+\x20?(?:[mn]?s|m|sec[a-z]*)\b | \d+%
            # A thread's id, the number of an item, and a path that may be a temporary one.
            | '\x20\(\d+\) | ^\d+[.)] | (?:^|[\x20'"])/[\w./-]+/
        "#;
        Regex::new(pattern).ok()
    });
    let steady = |found: &Captures| match found.get(1) {
        Some(kept) => kept.as_str().to_owned(),
        None if found[0].starts_with("0x") => String::new(),
        None => found[0].replace(|c: char| c.is_ascii_digit() || c == '.', ""),
    };
    PASSING.as_ref().map_or(line.into(), |passing| passing.replace_all(line, steady))
}

fn is_trouble(text: &str) -> bool {
    TROUBLE.iter().any(|word| text.contains(word))
}

/// `src/cart.py:12`
fn is_location(word: &str) -> bool {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    word.split_once(':').is_some_and(|(file, line)| file.contains('.') && starts_with_digit(line))
}

/// `2 failed, 7 passed` changes its words when a fix mends one of several failures.
fn is_tally(words: &[&str]) -> bool {
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let counts = |word: &str| ["fail", "error", "warning"].iter().any(|it| word.starts_with(it));
    // In `not ok 3 errors are logged` and `test 3 failed` the number is a name.
    let starts_name = |at: usize| at > 0 && ["ok", "test", "case"].contains(&words[at - 1]);
    (1..words.len()).any(|at| is_number(words[at - 1]) && counts(words[at]) && !starts_name(at - 1))
}
