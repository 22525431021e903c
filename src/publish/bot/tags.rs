//! A set of reviewed pieces, in as few bytes as its size demands.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::review::PieceId;

/// Tags are as wide as this many bytes allow, within the two bounds.
const AMPLE_BYTES: usize = 16_000;
const WIDEST: usize = 16;
const NARROWEST: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Tags {
    /// The reviewed head. Nobody knows it before the code is written, so nobody can write two
    /// versions of a file that share a tag.
    salt: String,
    width: usize,
    count: usize,
    #[serde(skip)]
    tags: HashSet<Vec<u8>>,
}

impl Tags {
    pub fn new(salt: &str, pieces: &[PieceId]) -> Self {
        let width = (AMPLE_BYTES / pieces.len().max(1)).clamp(NARROWEST, WIDEST);
        let mut set = Self { salt: salt.to_owned(), width, count: 0, tags: HashSet::new() };
        set.tags = pieces.iter().map(|piece| set.tag(*piece)).collect();
        Self { count: set.tags.len(), ..set }
    }

    pub fn contains(&self, piece: PieceId) -> bool {
        self.tags.contains(&self.tag(piece))
    }

    /// Sorted and column by column, which lets the first column compress to nothing.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        let mut sorted = Vec::from_iter(&self.tags);
        sorted.sort();
        bytes.extend((0..self.width).flat_map(|column| sorted.iter().map(move |tag| tag[column])));
    }

    /// Takes what [`Self::write`] wrote from the front of `bytes`.
    pub fn read(&mut self, bytes: &mut &[u8]) -> Option<()> {
        let (width, count) = (self.width, self.count);
        let size = width.checked_mul(count).filter(|_| (NARROWEST..=WIDEST).contains(&width))?;
        let columns = bytes.split_off(..size)?;
        let row = |row| (0..width).map(|column| columns[column * count + row]).collect();
        self.tags = (0..count).map(row).collect();
        Some(())
    }

    fn tag(&self, PieceId(words): PieceId) -> Vec<u8> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(words.map(u32::to_le_bytes).as_flattened()).update(self.salt.as_bytes());
        hasher.finalize().as_bytes()[..self.width].to_vec()
    }
}
