//! The one row model. Drawing, scrolling and the mouse all use it, in unified and split view.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use crate::model::{Change, Hunk, Side, TextDiff};

/// Line numbers here are indexes, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Row {
    Header,
    /// What stands in for hunks: `binary file`, `reading…`.
    Placeholder,
    /// New lines that are not shown. `viewed` if changes are among them.
    Gap {
        start: u32,
        end: u32,
        viewed: bool,
    },
    Context {
        old: u32,
        new: u32,
    },
    /// In the unified view exactly one side is present.
    Changed {
        change: u32,
        old: Option<u32>,
        new: Option<u32>,
    },
    /// A thread or draft, by its index among the file's cards.
    Card(u32),
}

/// What to show of a file.
pub struct Plan<'a> {
    /// For the split view, the added lines to put beside removed ones.
    pub split: Option<&'a BTreeMap<u32, u32>>,
    /// The hunks to show, in order.
    pub hunks: Vec<&'a Hunk>,
    /// More new lines to show, in any order.
    pub revealed: Vec<Range<u32>>,
    /// The line that each card goes under; none for the header.
    pub cards: Vec<Option<(Side, u32)>>,
}

impl Row {
    pub fn line(self, side: Side) -> Option<u32> {
        match (self, side) {
            (Self::Context { old, .. }, Side::Old) => Some(old),
            (Self::Context { new, .. }, Side::New) => Some(new),
            (Self::Changed { old, .. }, Side::Old) => old,
            (Self::Changed { new, .. }, Side::New) => new,
            _ => None,
        }
    }

    /// The row's line on `side` if it has one, else on the other.
    pub fn line_preferring(self, side: Side) -> Option<(Side, u32)> {
        [side, Side::New, Side::Old].into_iter().find_map(|side| Some((side, self.line(side)?)))
    }

    pub fn change(self) -> Option<usize> {
        match self {
            Self::Changed { change, .. } => Some(change as usize),
            _ => None,
        }
    }
}

/// The rows of a file, and the row of each hunk's first change.
pub fn lay_out(text: Option<&TextDiff>, mut plan: Plan<'_>) -> (Vec<Row>, Vec<usize>) {
    let mut shown = std::mem::take(&mut plan.revealed);
    shown.extend(plan.hunks.iter().map(|hunk| hunk.new.clone()));
    shown.sort_by_key(|lines| lines.start);
    let mut rows = vec![Row::Header];
    if text.is_none_or(|text| text.changes.is_empty()) {
        rows.push(Row::Placeholder);
    }
    if let Some(text) = text.filter(|text| !text.changes.is_empty() || !shown.is_empty()) {
        let mut writer = Writer { text, shown: &shown, rows: &mut rows };
        let mut hunks = plan.hunks.iter().peekable();
        let (mut old, mut new) = (0, 0);
        for (index, change) in text.changes.iter().enumerate() {
            writer.unchanged(old, new..change.new.start);
            while hunks.next_if(|hunk| hunk.changes.end <= index).is_some() {}
            if hunks.peek().is_some_and(|hunk| hunk.changes.contains(&index)) {
                writer.changed(index as u32, change, plan.split);
            } else {
                writer.gap(change.new.clone(), true);
            }
            (old, new) = (change.old.end, change.new.end);
        }
        writer.unchanged(old, new..text.new.line_count());
    }
    let rows = with_cards(rows, &plan.cards);
    let mut firsts = plan.hunks.iter().map(|hunk| hunk.changes.start).peekable();
    let stops = (0..rows.len())
        .filter(|at| rows[*at].change().is_some_and(|change| firsts.next_if_eq(&change).is_some()));
    let stops = stops.collect();
    (rows, stops)
}

struct Writer<'a> {
    text: &'a TextDiff,
    /// Sorted by start; used up from the front.
    shown: &'a [Range<u32>],
    rows: &'a mut Vec<Row>,
}

impl Writer<'_> {
    fn unchanged(&mut self, old_start: u32, lines: Range<u32>) {
        let mut new = lines.start;
        while new < lines.end {
            while let [passed, rest @ ..] = self.shown
                && passed.end <= new
            {
                self.shown = rest;
            }
            let hidden_until =
                self.shown.first().map_or(lines.end, |next| next.start.clamp(new, lines.end));
            // A gap for one line would take the room of the line.
            if hidden_until - new <= 1 && self.text.new.is_known(new) {
                self.rows.push(Row::Context { old: old_start + (new - lines.start), new });
                new += 1;
            } else {
                let end = hidden_until.max(new + 1);
                self.gap(new..end, false);
                new = end;
            }
        }
    }

    fn gap(&mut self, lines: Range<u32>, has_changes: bool) {
        match self.rows.last_mut() {
            Some(Row::Gap { end, viewed, .. }) => {
                (*end, *viewed) = (lines.end, *viewed || has_changes)
            }
            _ => {
                self.rows.push(Row::Gap { start: lines.start, end: lines.end, viewed: has_changes })
            }
        }
    }

    fn changed(&mut self, index: u32, change: &Change, split: Option<&BTreeMap<u32, u32>>) {
        // Each pair starts a row; between pairs the lines go side by side as they come.
        let pairs = split
            .into_iter()
            .flat_map(|pairs| pairs.range(change.old.clone()))
            .map(|(old, new)| (*old, *new));
        let mut from = (change.old.start, change.new.start);
        for until in pairs.chain([(change.old.end, change.new.end)]) {
            let (mut old, mut new) = (from.0..until.0, from.1..until.1);
            while !old.is_empty() || !new.is_empty() {
                let removed = old.next();
                let added = if split.is_some() || removed.is_none() { new.next() } else { None };
                self.rows.push(Row::Changed { change: index, old: removed, new: added });
            }
            from = until;
        }
    }
}

/// Puts each card under its line, or under the header if that line is not shown.
fn with_cards(rows: Vec<Row>, cards: &[Option<(Side, u32)>]) -> Vec<Row> {
    if cards.is_empty() {
        return rows;
    }
    let mut waiting: HashMap<Option<(Side, u32)>, Vec<u32>> = HashMap::new();
    for (index, line) in cards.iter().enumerate() {
        waiting.entry(*line).or_default().push(index as u32);
    }
    let mut all = Vec::with_capacity(rows.len() + cards.len());
    for row in rows {
        all.push(row);
        for line in
            [Side::Old, Side::New].into_iter().filter_map(|side| Some((side, row.line(side)?)))
        {
            all.extend(waiting.remove(&Some(line)).into_iter().flatten().map(Row::Card));
        }
    }
    let mut rest: Vec<u32> = waiting.into_values().flatten().collect();
    rest.sort_unstable();
    all.splice(1..1, rest.into_iter().map(Row::Card));
    all
}
