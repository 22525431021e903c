//! What is remembered between runs. It is stored as the model wrote it, with secrets masked.

use std::sync::Arc;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Cache, PieceId, part::Start};
use crate::model::{
    Finding, RepoPath, Side,
    secrets::{Masker, PLACEHOLDER},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([u8; 32]);

/// The cache, typed. An entry that no longer parses is a miss.
pub(super) struct Memory {
    cache: Arc<dyn Cache>,
    /// For the masker. It is kept with the results and is part of their keys, so a placeholder in
    /// a result always stands for the same secret.
    pub salt: String,
    /// `--full`: results are stored and none is used.
    is_write_only: bool,
}

/// One reviewer's finished review of one part.
#[derive(Serialize, Deserialize)]
pub(super) struct Reviewed {
    pub findings: Vec<Finding>,
    /// Where the part's hunks were at the time.
    pub starts: Vec<Start>,
    pub summary: Summary,
}

/// What a reviewer said of a whole unit. It is out of date once any of the parts is.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Summary {
    pub text: String,
    pub parts: usize,
}

impl Key {
    pub fn of(fields: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for field in fields {
            hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
        }
        Self(hasher.finalize().into())
    }

    pub fn and(self, more: impl AsRef<[u8]>) -> Self {
        Self::of(&[&self.0, more.as_ref()])
    }

    pub fn piece_id(self) -> PieceId {
        let (words, _) = self.0.as_chunks();
        PieceId(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Memory {
    pub fn new(cache: Arc<dyn Cache>, is_write_only: bool) -> Self {
        let Key(key) = Key::of(&[b"salt"]);
        let salt = cache.get(&key).unwrap_or_else(|| {
            let salt = Masker::random_salt();
            cache.put(&key, &salt);
            salt
        });
        Self { cache, salt, is_write_only }
    }

    pub fn recall<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let stored = (!self.is_write_only).then(|| self.cache.get(&key.and(&self.salt).0))??;
        serde_json::from_str(&stored).ok()
    }

    pub fn remember(&self, key: Key, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            self.cache.put(&key.and(&self.salt).0, &json);
        }
    }
}

impl Reviewed {
    /// A value can be masked because of another file, which this run may not have seen. A quote
    /// with its placeholder would match nothing, so the line number must do.
    pub fn forget_lost_quotes(&mut self, masker: &Masker) {
        for finding in self.findings.iter_mut().filter(|finding| finding.line.is_some()) {
            if finding.quote.take_if(|quote| masker.unmask(quote).contains(PLACEHOLDER)).is_some() {
                finding.suggestion = None;
            }
        }
    }

    /// Moves the line numbers in `path` to where the hunks are `now`, which keeps a quote that
    /// occurs twice on the same copy.
    pub fn follow(&mut self, path: &RepoPath, now: &[Start]) {
        for finding in self.findings.iter_mut().filter(|finding| finding.path == *path) {
            let side = finding.side;
            let line_of = |start: &Start| if side == Side::Old { start.old } else { start.new };
            let above = self.starts.iter().rposition(|then| Some(line_of(then)) <= finding.line);
            let Some((then, now)) = self.starts.iter().zip(now).nth(above.unwrap_or(0)) else {
                continue;
            };
            for line in finding.line.iter_mut().chain(&mut finding.start_line) {
                *line = line.saturating_add(line_of(now)).saturating_sub(line_of(then)).max(1);
            }
        }
    }
}
