//! Finds lines in a text, so that placing many threads in one file does not read it once for each.

use std::sync::{
    OnceLock,
    atomic::{AtomicU32, Ordering},
};

use super::{MarkKey, Text, nesting::Nesting};

/// Hashing every line costs about as much as this many searches do without it.
const SEARCHES_UNAIDED: u32 = 12;

/// Built once a text has been searched often. It makes no text differ from another.
#[derive(Default)]
pub(super) struct LineIndex {
    searches: AtomicU32,
    built: OnceLock<Box<Hashes>>,
    nesting: OnceLock<Box<Nesting>>,
}

struct Hashes {
    of_line: Vec<u32>,
    /// The indexes of the lines, by hash and then in order.
    sorted: Vec<u32>,
}

impl Text {
    /// The indexes of the known lines that are `line`, in order.
    pub(super) fn lines_equal_to(&self, line: &[u8]) -> Vec<u32> {
        let is_equal = |index: &u32| self.line(*index) == line && self.is_known(*index);
        if self.index.searches.fetch_add(1, Ordering::Relaxed) < SEARCHES_UNAIDED {
            return (0..self.line_count()).filter(is_equal).collect();
        }
        let Hashes { of_line, sorted } =
            &**self.index.built.get_or_init(|| Hashes::of(self).into());
        let (wanted, hash_at) = (hash(line), |index: &u32| of_line[*index as usize]);
        let first = sorted.partition_point(|index| hash_at(index) < wanted);
        let alike = sorted[first..].iter().copied().take_while(|index| hash_at(index) == wanted);
        alike.filter(is_equal).collect()
    }

    pub(super) fn nesting(&self) -> &Nesting {
        self.index.nesting.get_or_init(|| Nesting::of(self).into())
    }

    pub(super) fn line_hash(&self, index: u32) -> u32 {
        let known = self.index.built.get().and_then(|built| built.of_line.get(index as usize));
        known.copied().unwrap_or_else(|| hash(self.line(index)))
    }
}

impl Hashes {
    fn of(text: &Text) -> Self {
        let of_line = Vec::from_iter((0..text.line_count()).map(|index| hash(text.line(index))));
        let mut sorted = Vec::from_iter(0..text.line_count());
        sorted.sort_by_key(|index| of_line[*index as usize]);
        Self { of_line, sorted }
    }
}

impl Clone for LineIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for LineIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for LineIndex {}

/// Blank lines and lone brackets are everywhere, so they hash to 0 and count for nothing. Anchors
/// store these, so the recipe must not change.
fn hash(line: &[u8]) -> u32 {
    let line = line.trim_ascii();
    if line.iter().all(u8::is_ascii_punctuation) { 0 } else { MarkKey::of(&[line]).0 as u32 | 1 }
}
