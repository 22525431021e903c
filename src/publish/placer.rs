//! Finds where the forge's own patch has the code of a thread.

use std::{
    collections::{BTreeMap, HashMap},
    sync::OnceLock,
};

use crate::{
    forge::{Abilities, FilePatch, Position, Row, RowKind},
    model::{Lines, Place, Placed, RepoPath, Side, Span, Text},
};

/// No file that is shown has more lines, so a header that says so is not believed.
const LAST_LINE: u32 = 1 << 25;

pub struct Placer<'a> {
    files: HashMap<&'a RepoPath, (&'a FilePatch, OnceLock<[Shown; 2]>)>,
    renamed: HashMap<&'a RepoPath, &'a RepoPath>,
    abilities: Abilities,
}

/// What a patch shows of one side of a file.
#[derive(Default)]
struct Shown {
    text: Text,
    /// By line: the number of its hunk, and its row.
    rows: BTreeMap<u32, (usize, Row)>,
}

impl<'a> Placer<'a> {
    pub fn new(patches: &'a [FilePatch], abilities: Abilities) -> Self {
        Self {
            files: patches.iter().map(|patch| (&patch.path, (patch, OnceLock::new()))).collect(),
            renamed: patches.iter().map(|patch| (&patch.old_path, &patch.path)).collect(),
            abilities,
        }
    }

    /// On all of the thread's lines if one hunk has them, else on the last that the patch shows.
    pub fn position(&self, placed: &Placed) -> Option<Position> {
        let anchor = &placed.thread.anchor;
        let (patch, shown) = (self.files.get(&anchor.path))
            .or_else(|| self.files.get(self.renamed.get(&anchor.path)?))?;
        let rows = match &anchor.span {
            None if self.abilities.file_comments => None,
            None => return None,
            Some(span) => {
                let [old, new] = shown.get_or_init(|| read(patch.hunks.as_deref().unwrap_or("")));
                let shown = if span.side == Side::Old { old } else { new };
                let (first, last) = shown.find(span, placed.place)?;
                Some((if self.abilities.ranges { first } else { last }, last))
            }
        };
        Some(Position { path: patch.path.clone(), old_path: patch.old_path.clone(), rows })
    }
}

impl Shown {
    /// Numbers alone prove nothing: the head may have moved, or the diff may be of another base.
    fn find(&self, span: &Span, place: Place) -> Option<(Row, Row)> {
        let claimed = match place {
            Place::Lines(_, lines) => Some(lines).filter(|lines| self.agrees(span, *lines)),
            Place::Outdated => return None,
            Place::File | Place::Elsewhere => None,
        };
        let lines = claimed.or_else(|| span.locate(&self.text))?;
        let (hunk, last) = *self.rows.range(lines.start..=lines.end).next_back()?.1;
        let first = self.rows.get(&lines.start).filter(|(its_hunk, _)| *its_hunk == hunk);
        let is_whole = self.rows.contains_key(&lines.end);
        Some((first.filter(|_| is_whole).map_or(last, |(_, first)| *first), last))
    }

    /// Whether the patch shows some of `lines`, and all that it shows are as quoted.
    fn agrees(&self, span: &Span, lines: Lines) -> bool {
        let quote = span.quote();
        let quoted = quote.split('\n').zip(lines.indexes());
        let mut shown = quoted.filter(|(_, index)| self.text.is_known(*index)).peekable();
        shown.peek().is_some() && shown.all(|(line, at)| line.as_bytes() == self.text.line(at))
    }

    fn push(&mut self, line: u32, hunk: usize, row: Row, text: &str) {
        if line > self.text.line_count() {
            self.text.skip_to(line - 1);
            self.text.push_line(format!("{text}\n").as_bytes());
            self.rows.insert(line, (hunk, row));
        }
    }
}

/// The old side and the new.
fn read(hunks: &str) -> [Shown; 2] {
    let [mut old_side, mut new_side] = <[Shown; 2]>::default();
    let (mut old, mut new, mut hunk) = (0, 0, 0);
    for line in hunks.split_terminator('\n') {
        let kind = match line.chars().next() {
            Some('@') => {
                let Some(starts) = starts(line) else { break };
                (old, new) = starts;
                hunk += 1;
                continue;
            }
            Some('+') => RowKind::Added,
            Some('-') => RowKind::Removed,
            Some(' ') | None => RowKind::Context,
            Some(_) => continue,
        };
        let (row, text) = (Row { kind, old, new }, line.get(1..).unwrap_or_default());
        if kind != RowKind::Added {
            old_side.push(old, hunk, row, text);
            old += 1;
        }
        if kind != RowKind::Removed {
            new_side.push(new, hunk, row, text);
            new += 1;
        }
    }
    [old_side, new_side]
}

/// The first old and new line of `@@ -9,3 +9,4 @@`.
fn starts(header: &str) -> Option<(u32, u32)> {
    let mut ranges = header.split(' ').skip(1);
    let mut start = |sign| {
        let first = ranges.next()?.strip_prefix(sign)?.split(',').next()?;
        first.parse().ok().filter(|line| *line < LAST_LINE)
    };
    Some((start('-')?, start('+')?))
}
