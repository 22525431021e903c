//! Which version of each file a model has been shown, and how much of it.

use std::{collections::HashMap, ops::Range};

use crate::model::RepoPath;

#[derive(Default)]
pub(super) struct Sights {
    /// What the request shows. None until the first conversation starts.
    in_request: Option<Vec<Excerpt>>,
    /// On their way: a call in the same turn as a `read` was written without its answer.
    unsent: Vec<Excerpt>,
    files: HashMap<RepoPath, Sight>,
}

#[derive(Clone)]
pub(super) struct Excerpt {
    pub path: RepoPath,
    pub version: blake3::Hash,
    /// Indexes from 0.
    pub lines: Range<usize>,
    pub line_count: usize,
}

#[derive(PartialEq)]
pub(super) enum Seen {
    Never,
    OtherVersion,
    Partly,
    Wholly,
}

struct Sight {
    version: blake3::Hash,
    /// One for each line.
    is_shown: Vec<bool>,
}

impl Sights {
    pub fn add(&mut self, excerpt: Excerpt) {
        self.unsent.push(excerpt);
    }

    /// A new conversation knows only what the request shows.
    pub fn restart(&mut self) {
        self.unsent = self.in_request.get_or_insert_with(|| self.unsent.clone()).clone();
        self.files.clear();
    }

    pub fn send(&mut self) {
        for Excerpt { path, version, lines, line_count } in self.unsent.drain(..) {
            let known = self.files.remove(&path).filter(|sight| sight.version == version);
            let mut is_shown = known.map_or_else(|| vec![false; line_count], |it| it.is_shown);
            is_shown.iter_mut().take(lines.end).skip(lines.start).for_each(|line| *line = true);
            self.files.insert(path, Sight { version, is_shown });
        }
    }

    /// For a text that is all the model's own doing, or was all shown to it.
    pub fn know(&mut self, path: RepoPath, bytes: &[u8]) {
        self.files.insert(path, Sight { version: blake3::hash(bytes), is_shown: Vec::new() });
    }

    pub fn of(&self, path: &RepoPath, bytes: &[u8]) -> Seen {
        match self.files.get(path) {
            None => Seen::Never,
            Some(sight) if sight.version != blake3::hash(bytes) => Seen::OtherVersion,
            Some(sight) if sight.is_shown.contains(&false) => Seen::Partly,
            Some(_) => Seen::Wholly,
        }
    }
}
