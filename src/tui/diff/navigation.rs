//! Moving through the diff, and opening or closing parts of it.

use super::{
    DiffPane,
    document::Position,
    geometry::{Geometry, Half, divider},
    pane::Spot,
    rows::Row,
};
use crate::{
    model::{Anchor, CONTEXT_LINES, RepoPath, Side, TextDiff, ThreadId, action::Motion},
    tui::{text::code, viewport::Direction},
};

/// Lines opened by one key press, at each end of a hunk or gap.
const MORE_LINES: u32 = 12;
const SIDEWAYS_STEP: usize = 8;
const WHOLE_FILE: std::ops::Range<u32> = 0..u32::MAX;

impl DiffPane {
    pub fn apply(&mut self, motion: Motion) {
        let file = self.viewport.cursor.file;
        match motion {
            Motion::Top | Motion::Bottom if self.selection.is_some() => {
                self.go(
                    file,
                    if motion == Motion::Top { Spot::Row(0) } else { Spot::End },
                    self.third(),
                );
            }
            Motion::Top => self.go(0, Spot::Row(0), 0),
            Motion::Bottom => {
                let last = self.document.file_beside(usize::MAX, Direction::Backward);
                self.go(last.unwrap_or(0), Spot::End, self.viewport.height());
            }
            Motion::Left => self.column = self.column.saturating_sub(SIDEWAYS_STEP),
            Motion::Right => {
                self.column += if self.has_more_to_the_right() { SIDEWAYS_STEP } else { 0 }
            }
            _ => {
                self.goal = None;
                self.viewport.apply(&self.document, motion);
                self.stay_in_selected_file(file);
            }
        }
    }

    /// Puts the cursor where the mouse is. A drag selects from where it began. Returns whether
    /// there is a row there.
    pub fn point(&mut self, x: u16, y: u16, is_drag: bool) -> bool {
        let before = self.viewport.cursor;
        if !self.viewport.point(&self.document, y) {
            return false;
        }
        self.goal = None;
        if !is_drag {
            self.selection = None;
            let is_left =
                self.document.look.is_split() && usize::from(x) < divider(&self.document.look);
            self.side = if is_left { Side::Old } else { Side::New };
        } else if self.viewport.cursor != before {
            self.selection.get_or_insert(before.row);
        }
        self.stay_in_selected_file(before.file);
        true
    }

    pub fn center(&mut self) {
        self.viewport.align(self.viewport.height() / 2);
        self.settle();
    }

    pub fn switch_side(&mut self) {
        self.side = if self.side == Side::New { Side::Old } else { Side::New };
    }

    /// Returns whether there was a hunk to go to. A file without hunks counts as one.
    pub fn go_to_hunk(&mut self, direction: Direction) -> bool {
        let Position { file, row } = self.viewport.cursor;
        let body = self.document.body(file).filter(|_| self.document.rows(file).len() > 1);
        let stops = body.map_or(&[][..], |body| &body.stops);
        let (stop, beyond) = match direction {
            Direction::Forward => (stops.iter().find(|stop| **stop > row), Spot::FirstHunk),
            Direction::Backward => (stops.iter().rfind(|stop| **stop < row), Spot::LastHunk),
        };
        let target = stop.map(|stop| (file, Spot::Row(*stop)));
        let target = target.or_else(|| Some((self.document.file_beside(file, direction)?, beyond)));
        target
            .inspect(|(file, spot)| self.show_from_top(*file, *spot, self.viewport.height() / 5))
            .is_some()
    }

    /// Returns whether there was a file to go to.
    pub fn go_to_next_file(&mut self, direction: Direction) -> bool {
        let Position { file, row } = self.viewport.cursor;
        let own_header = (direction == Direction::Backward && row > 0).then_some(file);
        own_header
            .or_else(|| self.document.file_beside(file, direction))
            .inspect(|file| self.go_to_file(*file))
            .is_some()
    }

    pub fn go_to_file(&mut self, file: usize) {
        if self.document.is_hidden(file) {
            self.unfold(file);
        }
        self.show_from_top(file, Spot::Row(0), 0);
    }

    pub fn go_to_thread(&mut self, file: usize, thread: ThreadId) {
        self.unfold(file);
        self.go(file, Spot::Thread(thread, None), self.viewport.height() / 2);
    }

    /// Goes to where `anchor` was last seen.
    pub fn go_to_anchor(&mut self, anchor: &Anchor) {
        let Some(file) = self.document.diff.position(&anchor.path) else { return };
        self.unfold(file);
        let line = anchor
            .span
            .as_ref()
            .map(|span| Spot::Line(span.side, span.lines.end.saturating_sub(1)));
        self.go(file, line.unwrap_or(Spot::Row(0)), self.third());
    }

    /// Goes to the first line of `anchor`, even outside the hunks. Returns false if the diff does
    /// not have its file.
    pub fn go_to_code(&mut self, anchor: &Anchor) -> bool {
        let Some((file, span)) =
            self.document.diff.position(&anchor.path).zip(anchor.span.as_ref())
        else {
            return false;
        };
        let text = self.document.files[file].text();
        let lines =
            text.and_then(|it| span.locate(it.text(span.side))).unwrap_or(span.lines).indexes();
        self.unfold(file);
        let shown = lines.start.saturating_sub(CONTEXT_LINES)..lines.end + CONTEXT_LINES;
        self.keeping_place(|document| document.change_file(file, |it| it.revealed.push(shown)));
        (self.selection, self.finder) = (None, None);
        self.go(file, Spot::Line(span.side, lines.start), self.third());
        true
    }

    /// Both sides of a file, once it has been read.
    pub fn text_of(&self, path: &RepoPath) -> Option<&TextDiff> {
        Some(self.document.files[self.document.diff.position(path)?].text()?)
    }

    /// Whether the cursor is on a gap or a folded file.
    pub fn can_open(&self) -> bool {
        matches!(self.row(), Some(Row::Gap { .. }))
            || self.file().is_some_and(|file| self.document.is_folded(file))
    }

    /// Opens a gap, or folds or unfolds a file from its header. Returns whether it did either.
    pub fn open(&mut self) -> bool {
        match self.row() {
            Some(Row::Header) => self.toggle_fold(),
            Some(Row::Gap { viewed: true, .. }) => self.unfold(self.viewport.cursor.file),
            Some(Row::Gap { start, end, .. }) => {
                let file = self.viewport.cursor.file;
                let is_last = self.document.files[file]
                    .text()
                    .is_some_and(|text| text.new.line_count() == end);
                let top = start..if start == 0 { 0 } else { end.min(start + MORE_LINES) };
                let bottom = if is_last { end } else { end.saturating_sub(MORE_LINES) }..end;
                // The cursor stays on what is left of the gap, ready for another press.
                let rest = Spot::Line(Side::New, top.end.min(end - 1));
                self.change_file(|file| file.revealed.extend([top, bottom]));
                self.finder = None;
                self.go(file, rest, self.third());
            }
            _ => return false,
        }
        true
    }

    /// Opens more lines above and below the run of code that the cursor is in.
    pub fn expand_context(&mut self) {
        let Position { file, row } = self.viewport.cursor;
        let (above, below) = self.document.rows(file).split_at(row);
        let gap = |row: &Row| match *row {
            Row::Gap { start, end, viewed: false } => Some(start..end),
            _ => None,
        };
        let above =
            above.iter().rev().find_map(gap).map(|gap| gap.end.saturating_sub(MORE_LINES)..gap.end);
        let below = below.iter().find_map(gap).map(|gap| gap.start..gap.start + MORE_LINES);
        self.change_file(|file| file.revealed.extend(above.into_iter().chain(below)));
        self.finder = None;
    }

    pub fn toggle_whole_file(&mut self) {
        self.change_file(|file| {
            file.fold = Some(false);
            file.revealed = if file.revealed.contains(&WHOLE_FILE) {
                Vec::new()
            } else {
                Vec::from([WHOLE_FILE])
            };
        });
        self.finder = None;
    }

    pub fn toggle_fold(&mut self) {
        if let Some(file) = self.file() {
            let folded = self.document.is_folded(file);
            self.selection = None;
            self.change_file(|file| file.fold = Some(!folded));
        }
    }

    /// Shows all the hunks of a file, even if it is folded or viewed.
    pub(super) fn unfold(&mut self, file: usize) {
        if self.document.is_folded(file) || self.document.look.only_new {
            self.keeping_place(|document| {
                document.change_file(file, |file| file.fold = Some(false))
            });
        }
    }

    pub(super) fn third(&self) -> usize {
        self.viewport.height() / 3
    }

    /// Scrolls even if `spot` is in view, since what follows it is what the reader wants.
    pub(super) fn show_from_top(&mut self, file: usize, spot: Spot, y: usize) {
        self.go(file, spot, y);
        self.viewport.align(y);
        self.settle();
    }

    /// A selection is of one file, so the cursor stops at that file's ends.
    fn stay_in_selected_file(&mut self, file: usize) {
        let cursor = self.viewport.cursor;
        if self.selection.is_some() && cursor.file != file {
            let row = if cursor.file < file {
                0
            } else {
                self.document.rows(file).len().saturating_sub(1)
            };
            self.viewport.jump(&self.document, Position { file, row }, self.viewport.lines_above());
            self.viewport.settle(&self.document);
        }
    }

    fn has_more_to_the_right(&self) -> bool {
        let look = &self.document.look;
        let runs_over = |at: Position| {
            let geometry = Geometry::new(look, self.document.files.get(at.file)?.text()?);
            let is_cut = |half: Half| {
                // A wide character may straddle each edge.
                let columns = (self.column + geometry.code_width(&half)).saturating_sub(2);
                half.line.is_some_and(|(side, line)| {
                    !code::glyphs(geometry.shown(side, line), look.tab_width.into(), columns).1
                })
            };
            Some(geometry.halves(self.document.row(at)?).any(is_cut))
        };
        let mut shown = self.viewport.visible(&self.document).into_iter();
        !look.wrap && shown.any(|(at, _)| runs_over(at) == Some(true))
    }
}
