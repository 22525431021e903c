//! What one run leaves in the summary for the next. Whatever is lost of it is reviewed again.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{Read, Write},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};

use super::{budget::Weight, tags::Tags};
use crate::{
    model::{Anchor, RepoPath, Severity, Thread, ThreadId, secrets::is_key_file},
    publish::{Style, comment::withholds_suggestion, text::redacted},
    review::{Grounds, PieceId},
};

/// The name of its marker. A new layout takes a new name.
pub(super) const MEMORY: &str = "memory-1";
/// Far more than a comment can hold, unless it was made to explode.
const MOST_UNPACKED: u64 = 16 << 20;
const MOST_GENERATIONS: usize = 3;
/// Of each text of a finding, so that a comment can hold them all.
const MOST_CHARS: usize = 12_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    /// The latest run's first. Older ones speak for the files that it could not look at.
    pub reviewed: Vec<Tags>,
    /// Our comments that were open after the latest run.
    pub posted: BTreeSet<ThreadId>,
    /// Findings that are not on the pull request: the held back by rank, then the dropped.
    pub kept: Vec<Thread>,
    /// Those held back that could not be kept. Their files are reviewed again when they
    /// could be posted.
    pub forgotten: Vec<(RepoPath, Weight)>,
    /// The files with a held-back finding of a built-in check, which every run finds afresh.
    pub checked: BTreeSet<RepoPath>,
    /// Other people's open threads that a finding repeated, with its severity.
    pub echoed: BTreeMap<ThreadId, Severity>,
    pub grounds: BTreeMap<ThreadId, Grounds>,
}

impl Memory {
    /// None if it is damaged in any way.
    pub fn read(data: &str) -> Option<Self> {
        let bytes = unpack(data)?;
        let (json, mut rest) = bytes.split_at(bytes.iter().position(|byte| *byte == 0)?);
        rest = &rest[1..];
        let mut memory: Self = serde_json::from_slice(json).ok()?;
        memory.reviewed.iter_mut().try_for_each(|tags| tags.read(&mut rest))?;
        Some(memory)
    }

    pub fn has_reviewed(&self, piece: PieceId) -> bool {
        self.reviewed.iter().any(|tags| tags.contains(piece))
    }

    /// A finding whose code holds a secret is only counted.
    pub fn keep(&mut self, thread: &Thread, style: &Style) {
        let safe = portable(thread, style);
        match safe.anchor == thread.anchor {
            true => self.kept.push(safe),
            false => self.forget(thread),
        }
    }

    /// This memory and the `pieces` reviewed at `head`, in at most `room` characters.
    pub fn write(mut self, head: &str, mut pieces: &[PieceId], room: usize) -> String {
        if !pieces.is_empty() {
            self.reviewed.insert(0, Tags::new(head, pieces));
        }
        self.reviewed.truncate(MOST_GENERATIONS);
        let whole = self.keeping(self.kept.len());
        if whole.len() <= room {
            return whole;
        }
        self.reviewed.truncate(1);
        while self.keeping(0).len() > room {
            if pieces.is_empty() {
                return Self::default().keeping(0);
            }
            pieces = &pieces[..pieces.len() * 9 / 10];
            self.reviewed = vec![Tags::new(head, pieces)];
        }
        let counts = Vec::from_iter(1..=self.kept.len());
        self.keeping(counts.partition_point(|count| self.keeping(*count).len() <= room))
    }

    fn forget(&mut self, thread: &Thread) {
        let stub = (thread.anchor.path.clone(), Weight::of(thread));
        self.forgotten.extend(thread.state.is_open().then_some(stub));
    }

    /// Packed, with only the first `count` of the kept findings.
    fn keeping(&self, count: usize) -> String {
        let mut memory = self.clone();
        for thread in memory.kept.split_off(count) {
            memory.forget(&thread);
        }
        memory.forgotten.sort();
        let kept = BTreeSet::from_iter(memory.kept.iter().map(|thread| thread.id));
        memory.grounds.retain(|id, _| self.posted.contains(id) || kept.contains(id));
        let mut bytes = serde_json::to_vec(&memory).unwrap_or_default();
        bytes.push(0);
        memory.reviewed.iter().for_each(|tags| tags.write(&mut bytes));
        pack(&bytes)
    }
}

/// A finding as it may leave this machine: with no secret, and short enough for a comment.
pub(super) fn portable(thread: &Thread, style: &Style) -> Thread {
    let mut safe = shortened(thread);
    // The code goes first, so that a secret known by its place there is recognised in the words.
    let is_secret = thread.anchor.span.as_ref().is_some_and(|span| {
        is_key_file(&thread.anchor.path) || redacted(&span.quote(), &style.masker) != span.quote()
    });
    if is_secret {
        safe.anchor = Anchor::file(thread.anchor.path.clone());
    }
    safe.suggestion.take_if(|_| is_secret || withholds_suggestion(thread, style));
    let words = [&mut safe.title, &mut safe.body, &mut safe.solution];
    for text in words.into_iter().chain(&mut safe.reason) {
        *text = style.masker.mask(text).into_owned();
    }
    Thread { original: None, replies: Vec::new(), ..safe }
}

pub(super) fn shortened(thread: &Thread) -> Thread {
    let mut thread = thread.clone();
    for text in [&mut thread.title, &mut thread.body, &mut thread.solution] {
        *text = clipped(text, MOST_CHARS);
    }
    let quoted = thread.anchor.span.as_ref().map_or(0, |span| span.quote().len());
    thread.suggestion.take_if(|code| code.len() + quoted > MOST_CHARS);
    thread
}

/// Cuts between words, so that what is left of a secret is all of it or nothing.
pub(super) fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => {
            format!("{}…", &text[..text[..end].rfind(char::is_whitespace).unwrap_or(end)])
        }
        None => text.to_owned(),
    }
}

/// Text for a marker. Its checksum shows any damage.
pub(super) fn pack(bytes: &[u8]) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    // Writing to memory cannot fail.
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.unwrap_or_default())
}

pub(super) fn unpack(data: &str) -> Option<Vec<u8>> {
    let (packed, mut bytes) = (BASE64_STANDARD.decode(data).ok()?, Vec::new());
    let size = GzDecoder::new(&packed[..]).take(MOST_UNPACKED).read_to_end(&mut bytes).ok()?;
    ((size as u64) < MOST_UNPACKED).then_some(bytes)
}
