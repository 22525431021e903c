//! Where a thread points.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

use super::{FileDiff, RepoPath, Span, Text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: RepoPath,
    /// None for the file as a whole.
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Old,
    #[default]
    New,
}

/// Line numbers as people count them: from 1, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lines {
    pub start: u32,
    pub end: u32,
}

/// Where an anchor is in one particular diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Lines(Side, Lines),
    File,
    /// The file is in the diff and the quoted code is not in the file.
    Outdated,
    /// The file is not in the diff.
    Elsewhere,
}

impl Anchor {
    pub fn file(path: RepoPath) -> Self {
        Self { path, span: None }
    }

    /// For what is said about the change as a whole. Its place is always `Elsewhere`.
    pub fn whole() -> Self {
        Self::file(RepoPath::new(""))
    }

    pub fn is_whole(&self) -> bool {
        self.path.as_bytes().is_empty()
    }

    /// Returns an anchor if `text` has all of `lines`.
    pub fn lines(path: RepoPath, side: Side, lines: Lines, text: &Text) -> Option<Self> {
        Some(Self { path, span: Some(Span::new(side, lines, text)?) })
    }

    /// `src/cache.rs:42-43`, as the lines were when it was taken.
    pub fn location(&self) -> String {
        self.location_at(self.span.as_ref().map(|span| span.lines))
    }

    pub fn location_at(&self, lines: Option<Lines>) -> String {
        match lines {
            Some(lines) => format!("{}:{lines}", self.path),
            None if self.is_whole() => "the whole change".to_owned(),
            None => self.path.to_string(),
        }
    }

    /// Finds this anchor in its file's diff.
    pub fn place(&self, file: &FileDiff) -> Place {
        let Some(span) = &self.span else { return Place::File };
        file.text()
            .and_then(|diff| span.locate(diff.text(span.side)))
            .map_or(Place::Outdated, |lines| Place::Lines(span.side, lines))
    }
}

impl Lines {
    /// The lines between `a` and `b`, in either order.
    pub fn new(a: u32, b: u32) -> Self {
        Self { start: a.min(b), end: a.max(b) }
    }

    pub fn single(line: u32) -> Self {
        Self::new(line, line)
    }

    pub fn from_indexes(indexes: Range<u32>) -> Self {
        Self { start: indexes.start + 1, end: indexes.end }
    }

    /// The same lines as indexes into a [`Text`].
    pub fn indexes(self) -> Range<u32> {
        self.start.saturating_sub(1)..self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end {
            write!(f, "{}", self.start)
        } else {
            write!(f, "{}-{}", self.start, self.end)
        }
    }
}
