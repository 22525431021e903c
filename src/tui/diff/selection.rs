//! What the cursor or the selection refers to: lines to comment on, hunks to mark or stage.

use std::{ops::RangeInclusive, rc::Rc, sync::Arc};

use super::{DiffPane, Note, file::Body, rows::Row};
use crate::{
    model::{
        Anchor, Change, Draft, Hunk, Lines, MarkKey, Place, RepoPath, Side, Staging, TextDiff,
        ThreadId,
    },
    tui::viewport::Direction,
};

impl DiffPane {
    pub fn has_selection(&self) -> bool {
        self.selection.is_some()
    }

    pub fn toggle_selection(&mut self) {
        self.selection = self.selection.xor(self.row().map(|_| self.viewport.cursor.row));
    }

    pub fn clear_selection(&mut self) {
        self.selection = None;
    }

    pub fn path(&self) -> Option<&RepoPath> {
        Some(&self.document.diff.files[self.file()?].path)
    }

    /// The selected lines, else those under the cursor. On a header it is the file.
    pub fn anchor(&self) -> Option<Anchor> {
        let path = self.path()?.clone();
        let (side, lines) = match (self.selected_lines(), self.row()?) {
            (Some(lines), _) => lines,
            (None, Row::Gap { .. }) => return None,
            (None, Row::Card(card))
                if let Place::Lines(side, lines) = self.body()?.cards[card as usize].place =>
            {
                (side, lines)
            }
            (None, _) => return Some(Anchor::file(path)),
        };
        Anchor::lines(path, side, lines, self.body()?.content.text()?.text(side))
    }

    /// As [`Self::anchor`], but removed lines stand for the lines that replaced them.
    pub fn new_side_anchor(&self) -> Option<Anchor> {
        let text = self.body()?.content.text()?;
        let lines = match self.anchor()?.span? {
            span if span.side == Side::New => span.lines,
            _ => Lines::from_indexes(
                text.changes[self.selected_rows().iter().find_map(|row| row.change())?].new.clone(),
            ),
        };
        Anchor::lines(self.path()?.clone(), Side::New, lines, &text.new)
    }

    /// The line of the new file that is nearest to the cursor, from 1.
    pub fn new_line(&self) -> u32 {
        let cursor = self.viewport.cursor;
        let (above, below) = self.document.rows(cursor.file).split_at(cursor.row);
        let before = || above.iter().rev().find_map(|row| row.line(Side::New));
        let after = || below.iter().find_map(|row| row.line(Side::New));
        let line =
            if self.is_on_card() { before().or_else(after) } else { after().or_else(before) };
        line.map_or(1, |line| line + 1)
    }

    /// The thread whose card or lines the cursor is on; an open one if there is a choice.
    pub fn thread(&self) -> Option<ThreadId> {
        let (body, row) = (self.body()?, self.row()?);
        if let Row::Card(card) = row {
            return body.cards[card as usize].note.thread_id();
        }
        let covering =
            body.cards.iter().filter(|card| card.covers(row) && card.note.thread_id().is_some());
        covering.min_by_key(|card| !card.note.is_open())?.note.thread_id()
    }

    pub fn is_on_card(&self) -> bool {
        matches!(self.row(), Some(Row::Card(_)))
    }

    /// The draft whose card or lines the cursor is on, unless other lines are selected.
    pub fn draft(&self) -> Option<Rc<Draft>> {
        let (body, row) = (self.body()?, self.row()?);
        let selected = self.selected_lines().filter(|_| self.has_selection());
        body.cards.iter().zip(0..).find_map(|(card, index)| {
            let is_here = match selected {
                Some((side, lines)) => card.place == Place::Lines(side, lines),
                None => row == Row::Card(index) || card.covers(row),
            };
            match &card.note {
                Note::Draft(draft) if is_here => Some(Rc::clone(draft)),
                _ => None,
            }
        })
    }

    /// The thread that comes after or before the cursor in its file. `None` past the last one.
    pub fn thread_beside(&self, direction: Direction) -> Option<ThreadId> {
        let cursor = self.viewport.cursor;
        let rows = self.document.rows(cursor.file);
        let id = |row: &Row| match row {
            Row::Card(card) => self.body()?.cards[*card as usize].note.thread_id(),
            _ => None,
        };
        match direction {
            Direction::Forward if rows.len() == 1 => {
                self.document.files[cursor.file].notes.iter().find_map(Note::thread_id)
            }
            Direction::Forward => rows.iter().skip(cursor.row + 1).find_map(id),
            Direction::Backward => rows.iter().take(cursor.row).rev().find_map(id),
        }
    }

    /// Marks the hunk, or the file where there is none, or clears the mark. Then moves on.
    pub fn toggle_hunk_mark(&mut self) -> Option<(Vec<MarkKey>, bool)> {
        let Some(hunk) = self.hunk().filter(|_| self.row() != Some(Row::Header)) else {
            return self.toggle_file_mark();
        };
        let file = &self.document.files[self.file()?];
        let viewed = !file.is_hunk_viewed(hunk, &self.document.marks);
        let keys = file.hunk_keys(hunk).collect();
        // With the last hunk the whole file has been seen.
        let is_marked =
            |other: &Hunk| other == hunk || file.is_hunk_viewed(other, &self.document.marks);
        if viewed && self.body()?.hunks.iter().all(is_marked) {
            return self.toggle_file_mark();
        }
        if viewed {
            let last_change = hunk.changes.end - 1;
            let rows = self.document.rows(self.viewport.cursor.file);
            self.viewport.cursor.row =
                rows.iter().rposition(|row| row.change() == Some(last_change))?;
            self.go_to_hunk(Direction::Forward);
        }
        Some(self.mark(keys, viewed))
    }

    /// Marks the file or clears its mark. Then moves on.
    pub fn toggle_file_mark(&mut self) -> Option<(Vec<MarkKey>, bool)> {
        let index = self.file()?;
        let file = &self.document.files[index];
        let (keys, viewed) = (file.summary.as_ref()?.keys().collect(), !file.viewed);
        let marked = self.mark(keys, viewed);
        if viewed && self.viewport.cursor.file == index {
            self.go_to_next_file(Direction::Forward);
        }
        Some(marked)
    }

    /// The selected lines, else the hunk.
    pub fn staging(&self) -> Option<Staging> {
        let (path, text) = (self.path()?.clone(), self.body()?.content.text()?);
        if !self.has_selection() {
            let changes = text.changes[self.hunk()?.changes.clone()].to_vec();
            return Some(Staging::Changes { path, seen: Arc::clone(text), changes });
        }
        let mut rows: Vec<Row> =
            self.selected_rows().iter().copied().filter(|row| row.change().is_some()).collect();
        rows.reverse();
        let (mut seen, mut changes) = (TextDiff::clone(text), Vec::new());
        // Each change is cut into what is selected and what is before and after it, last first.
        for rows in rows.chunk_by(|a, b| a.change() == b.change()) {
            let index = rows[0].change()?;
            let Change { old, new } = seen.changes[index].clone();
            let selected = |side, or_at: u32| {
                let mut lines = rows.iter().filter_map(|row| row.line(side));
                lines
                    .next()
                    .map_or(or_at..or_at, |last| lines.next_back().unwrap_or(last)..last + 1)
            };
            let chosen =
                Change { old: selected(Side::Old, old.end), new: selected(Side::New, new.start) };
            let before =
                Change { old: old.start..chosen.old.start, new: new.start..chosen.new.start };
            let after = Change { old: chosen.old.end..old.end, new: chosen.new.end..new.end };
            let parts = [before, chosen.clone(), after].into_iter();
            seen.changes.splice(
                index..=index,
                parts.filter(|part| !part.old.is_empty() || !part.new.is_empty()),
            );
            changes.insert(0, chosen);
        }
        (!changes.is_empty()).then(|| Staging::Changes { path, seen: Arc::new(seen), changes })
    }

    pub(super) fn selected_range(&self) -> RangeInclusive<usize> {
        let row = self.viewport.cursor.row;
        let other = self.selection.unwrap_or(row);
        row.min(other)..=row.max(other)
    }

    fn mark(&mut self, keys: Vec<MarkKey>, viewed: bool) -> (Vec<MarkKey>, bool) {
        self.selection = None;
        self.keeping_place(|document| {
            document.change_marks(|marks| {
                for key in &keys {
                    if viewed {
                        marks.insert(*key)
                    } else {
                        marks.remove(key)
                    };
                }
            });
        });
        (keys, viewed)
    }

    fn body(&self) -> Option<&Body> {
        let file = self.file()?;
        self.document.body(file).filter(|_| !self.document.is_folded(file))
    }

    /// The hunk around the cursor, else the next one, else the last.
    fn hunk(&self) -> Option<&Hunk> {
        let body = self.body()?;
        // A card belongs to the line above it.
        let mut up_to_cursor = body.rows.get(..=self.viewport.cursor.row)?.iter();
        let at = up_to_cursor.rposition(|row| !matches!(row, Row::Card(_)))?;
        let (above, below) = body.rows.split_at(at);
        let hunk_of = |row: &Row| body.hunk_of(row.change()?);
        let previous = above.iter().rev().find_map(hunk_of);
        let trails =
            |hunk: &&Hunk| matches!(below[0], Row::Context { new, .. } if hunk.new.contains(&new));
        previous.filter(trails).or_else(|| below.iter().find_map(hunk_of)).or(previous)
    }

    fn selected_rows(&self) -> &[Row] {
        self.document.rows(self.viewport.cursor.file).get(self.selected_range()).unwrap_or_default()
    }

    /// Lines of the new file if the selection has any, unless the cursor is on the old side.
    fn selected_lines(&self) -> Option<(Side, Lines)> {
        let rows = self.selected_rows();
        let on = |side| {
            let mut lines = rows.iter().filter_map(|row| row.line(side));
            let first = lines.next()?;
            Some((side, Lines::from_indexes(first..lines.next_back().unwrap_or(first) + 1)))
        };
        let removes = rows.iter().any(|row| matches!(row, Row::Changed { old: Some(_), .. }));
        let adds = rows.iter().any(|row| matches!(row, Row::Changed { new: Some(_), .. }));
        let is_left = self.document.look.is_split() && self.side == Side::Old;
        on(if removes && (is_left || !adds) { Side::Old } else { Side::New })
    }
}
