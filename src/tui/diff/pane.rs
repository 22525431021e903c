//! The diff pane's state, and how the cursor keeps its place while the rows change under it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use regex::bytes::Regex;

use super::{Document, Look, Note, document::Position, file::File, finder::Finder, rows::Row};
use crate::{
    model::{Diff, Lines, MarkKey, Side, Span, TextDiff, ThreadId},
    tui::{
        viewport::{Direction, Rows, Viewport},
        work::Product,
    },
};

pub struct DiffPane {
    pub(super) document: Document,
    pub(super) viewport: Viewport<Position>,
    /// The side of the split view that the cursor is on.
    pub(super) side: Side,
    /// The other end of the selection: a row of the cursor's file.
    pub(super) selection: Option<usize>,
    /// Columns scrolled sideways.
    pub(super) column: usize,
    /// Where in its file the cursor goes once that file has been read.
    pub(super) goal: Option<Spot>,
    /// What to mark on screen.
    pub(super) pattern: Option<Arc<Regex>>,
    pub(super) finder: Option<Finder>,
    /// While a search is being typed: the file, place and screen line that it starts from.
    pub(super) search_origin: Option<(usize, Spot, usize)>,
}

/// A place in a file that outlives any one layout of its rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Spot {
    Row(usize),
    Line(Side, u32),
    /// A thread's card, else the line that it was under.
    Thread(ThreadId, Option<(Side, u32)>),
    FirstHunk,
    LastHunk,
    End,
}

impl DiffPane {
    pub fn new(diff: Arc<Diff>, look: Look) -> Self {
        Self {
            document: Document::new(diff, look),
            viewport: Viewport::default(),
            side: Side::New,
            selection: None,
            column: 0,
            goal: None,
            pattern: None,
            finder: None,
            search_origin: None,
        }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The file that the cursor is in, unless there is nothing to show.
    pub fn file(&self) -> Option<usize> {
        self.row().map(|_| self.viewport.cursor.file)
    }

    /// Shows a newer state of the change, or another change.
    pub fn replace(&mut self, diff: Arc<Diff>) {
        let cursor = self.viewport.cursor;
        let path = self.document.diff.files.get(cursor.file).map(|file| file.path.clone());
        let spot = self.goal.or_else(|| self.spot(cursor.row));
        let is_reload = self.document.is_reload(&diff);
        self.document.replace(diff);
        let diff = &self.document.diff;
        self.viewport.cursor =
            match path.filter(|_| is_reload).map(|path| (diff.position(&path), path)) {
                Some((Some(file), _)) => {
                    self.goal =
                        spot.filter(|_| self.goal.is_some() || self.document.body(file).is_none());
                    Position { file, ..cursor }
                }
                other => {
                    (self.goal, self.selection) = (None, None);
                    let next = other
                        .map_or(0, |(_, path)| diff.files.partition_point(|file| file.path < path));
                    Position { file: next, row: 0 }
                }
            };
        (self.finder, self.search_origin) = (None, None);
        self.settle();
    }

    pub fn resize(&mut self, look: Look, height: u16) {
        self.viewport.resize(height);
        if look.whitespace != self.document.look.whitespace {
            self.finder = None;
        }
        if look == self.document.look {
            self.settle();
        } else {
            self.keeping_place(|document| document.set_look(look));
        }
    }

    pub fn set_notes(&mut self, notes: HashMap<usize, Vec<Note>>) {
        self.keeping_place(|document| document.set_notes(notes));
    }

    pub fn set_marks(&mut self, marks: HashSet<MarkKey>) {
        self.keeping_place(|document| document.change_marks(|known| *known = marks));
    }

    pub fn receive(&mut self, product: Product) {
        let current = self.document.generation;
        match product {
            Product::Loaded { generation, file, content, summary } if generation == current => {
                let is_awaited = self.goal.is_some() && file == self.viewport.cursor.file;
                self.keeping_place(|document| document.install(file, content, summary));
                if is_awaited {
                    self.reveal_match();
                }
            }
            Product::Surveyed { generation, summaries, .. } if generation == current => {
                self.keeping_place(|document| document.survey(summaries));
            }
            Product::Painted(painted) if self.document.look.is_split() => {
                self.keeping_place(|document| document.paint(painted));
            }
            Product::Painted(painted) => self.document.paint(painted),
            Product::Found { search, files } => self.receive_hits(search, files),
            Product::Loaded { .. } | Product::Surveyed { .. } => {}
        }
    }

    pub(super) fn row(&self) -> Option<Row> {
        self.document.row(self.viewport.cursor)
    }

    pub(super) fn change_file(&mut self, change: impl FnOnce(&mut File)) {
        let file = self.viewport.cursor.file;
        self.keeping_place(|document| document.change_file(file, change));
    }

    /// Runs `change`, then puts the cursor and the selection back on the code that they were on.
    pub(super) fn keeping_place(&mut self, change: impl FnOnce(&mut Document)) {
        let Position { file, row } = self.viewport.cursor;
        let text = |document: &Document| document.files.get(file).and_then(File::text).cloned();
        let before = text(&self.document);
        let spots = [Some(row), self.selection].map(|row| self.spot(row?));
        change(&mut self.document);
        let after = text(&self.document);
        let [cursor, selection] = spots.map(|spot| match (spot?, &before, &after) {
            (Spot::Line(side, line), Some(before), Some(after)) if !Arc::ptr_eq(before, after) => {
                Some(self.find(file, Spot::Line(side, follow(side, line, before, after))))
            }
            (spot, ..) => Some(self.find(file, spot)),
        });
        (self.viewport.cursor.row, self.selection) = (cursor.unwrap_or(0), selection);
        self.settle();
    }

    /// Moves the cursor to `spot`, on screen line `y` unless it is in view already.
    pub(super) fn go(&mut self, file: usize, spot: Spot, y: usize) {
        if file != self.viewport.cursor.file {
            self.selection = None;
        }
        let at = Position { file, row: self.find(file, spot) };
        self.goal = self.document.is_pending(at).then_some(spot);
        if self.goal.is_some() {
            self.viewport.cursor = at;
            self.viewport.align(y);
        } else {
            self.viewport.jump(&self.document, at, y);
        }
        self.settle();
    }

    /// Leaves the cursor on a row that exists, and on screen.
    pub(super) fn settle(&mut self) {
        let Position { file, row } = self.viewport.cursor;
        match self.document.rows(file).len() {
            0 => {
                let beside = |direction| self.document.file_beside(file, direction);
                let nearest = beside(Direction::Forward).or_else(|| beside(Direction::Backward));
                self.viewport.cursor = Position { file: nearest.unwrap_or(0), row: 0 };
                (self.goal, self.selection) = (None, None);
            }
            rows => self.viewport.cursor.row = row.min(rows - 1),
        }
        if self.document.is_pending(self.viewport.cursor) {
            return;
        }
        if let Some(goal) = self.goal.take() {
            self.viewport.cursor.row = self.find(self.viewport.cursor.file, goal);
        }
        self.viewport.settle(&self.document);
    }

    pub(super) fn spot(&self, row: usize) -> Option<Spot> {
        let file = self.viewport.cursor.file;
        let rows = self.document.rows(file);
        let line = || rows[..=row].iter().rev().find_map(|row| row.line_preferring(self.side));
        Some(match *rows.get(row)? {
            Row::Header | Row::Placeholder => Spot::Row(row),
            Row::Gap { start, .. } => Spot::Line(Side::New, start),
            Row::Card(card)
                if let Some(id) =
                    self.document.body(file)?.cards[card as usize].note.thread_id() =>
            {
                Spot::Thread(id, line())
            }
            _ => line().map_or(Spot::Row(row), |(side, line)| Spot::Line(side, line)),
        })
    }

    /// The row at `spot`, or the nearest that there is.
    fn find(&self, file: usize, spot: Spot) -> usize {
        let rows = self.document.rows(file);
        let last = rows.len().saturating_sub(1);
        let Some(body) = self.document.body(file).filter(|_| last > 0) else { return 0 };
        match spot {
            Spot::Row(row) => row.min(last),
            Spot::End => last,
            Spot::FirstHunk => body.stops.first().copied().unwrap_or(0),
            Spot::LastHunk => body.stops.last().copied().unwrap_or(0),
            Spot::Thread(id, line) => {
                let is_its_card = |row: &Row| matches!(row, Row::Card(card) if body.cards[*card as usize].note.thread_id() == Some(id));
                // A card that has lost its line is under the header, and the cursor stays behind.
                let is_with_code = |at: &usize| {
                    line.is_none()
                        || rows[..*at]
                            .iter()
                            .rev()
                            .any(|row| row.line_preferring(Side::New).is_some())
                };
                let beside =
                    || line.map_or(0, |(side, line)| self.find(file, Spot::Line(side, line)));
                rows.iter().position(is_its_card).filter(is_with_code).unwrap_or_else(beside)
            }
            Spot::Line(side, line) => {
                let reaches = |row: &Row| match *row {
                    Row::Gap { end, .. } => side == Side::New && line < end,
                    row => row.line(side).is_some_and(|shown| shown >= line),
                };
                rows.iter().position(reaches).unwrap_or(last)
            }
        }
    }
}

/// Where a line went in an edit. If it was itself edited, a line just above stands in for it.
fn follow(side: Side, line: u32, before: &TextDiff, after: &TextDiff) -> u32 {
    let moved = |distance: u32| {
        let span =
            Span::new(side, Lines::single(line.checked_sub(distance)? + 1), before.text(side))?;
        Some(span.locate(after.text(side))?.indexes().start + distance)
    };
    (0..4).find_map(moved).unwrap_or(line)
}
