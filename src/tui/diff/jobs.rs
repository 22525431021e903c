//! What the workers should do for the screen, for two screens either side, and for both ends.

use std::{ops::Range, sync::Arc};

use super::{DiffPane, document::Position, rows::Row};
use crate::{
    model::Side,
    tui::{
        viewport::{Direction, Rows},
        work::{Job, Paint},
    },
};

/// The rows that a file is assumed to have until it has been read.
const GUESSED_ROWS: usize = 25;
/// A correction covers this many rows, within this many lines.
const CORRECTED_ROWS: usize = 1500;
const CORRECTED_LINES: u32 = 4000;
const SMALL_FILE_BYTES: usize = 1 << 20;

/// Some rows of one file.
struct Stretch {
    file: usize,
    rows: Range<usize>,
}

impl DiffPane {
    /// Whether a file on screen is being read, so that keys would act on rows about to change.
    pub fn is_reading(&self) -> bool {
        self.on_screen().iter().any(|stretch| self.document.needs_reading(stretch.file))
    }

    /// What is missing from the screen itself.
    pub fn urgent_jobs(&self) -> Vec<Job> {
        self.jobs_for(&self.on_screen())
    }

    /// Everything worth doing, the most urgent first. Frees what is far from the screen.
    pub fn all_jobs(&mut self) -> Vec<Job> {
        let mut near = self.on_screen();
        let mut jobs = self.jobs_for(&near);
        let reach = 2 * self.viewport.height();
        let edges = near.first().zip(near.last()).map(|(first, last)| {
            let bottom = Position { file: last.file, row: last.rows.end - 1 };
            [
                (bottom, Direction::Forward),
                (Position { file: first.file, row: first.rows.start }, Direction::Backward),
            ]
        });
        for (edge, direction) in edges.into_iter().flatten() {
            let beyond = self.stretches(self.document.neighbour(edge, direction), direction, reach);
            jobs.extend(self.jobs_for(&beyond));
            near.extend(beyond);
        }
        jobs.extend(near.iter().find_map(|stretch| self.correction(stretch)));
        for end in
            [Direction::Forward, Direction::Backward].map(|direction| self.screen_at_end(direction))
        {
            jobs.extend(self.jobs_for(&end));
            near.extend(end);
        }
        let document = &mut self.document;
        if let Some((files, faults)) = document.unsurveyed.clone() {
            jobs.push(Job::Survey {
                generation: document.generation,
                diff: Arc::downgrade(&document.diff),
                files,
                faults,
            });
        }
        let search = self.finder.as_ref().filter(|finder| !finder.is_finished());
        jobs.extend(search.map(|finder| Job::Search(finder.job.clone())));
        document.evict(|file| near.iter().any(|stretch| stretch.file == file));
        jobs
    }

    /// Counts rows and not lines, which is cheaper and never too few.
    fn on_screen(&self) -> Vec<Stretch> {
        let cursor = self.row().map(|_| self.viewport.cursor);
        let above = self.viewport.lines_above().min(self.viewport.height() - 1);
        let previous =
            cursor.and_then(|cursor| self.document.neighbour(cursor, Direction::Backward));
        // Until the cursor's own file is read, it may fill the screen above the cursor too.
        let mut stretches =
            self.stretches(previous.filter(|_| self.goal.is_none()), Direction::Backward, above);
        stretches.reverse();
        for stretch in self.stretches(cursor, Direction::Forward, self.viewport.height() - above) {
            match stretches.last_mut() {
                Some(last) if last.file == stretch.file => last.rows.end = stretch.rows.end,
                _ => stretches.push(stretch),
            }
        }
        stretches
    }

    /// The first or last screen, which is one key away. Nothing if it would take much memory.
    fn screen_at_end(&self, inwards: Direction) -> Vec<Stretch> {
        let document = &self.document;
        let last = document.file_beside(usize::MAX, Direction::Backward);
        let end = match inwards {
            Direction::Forward => document.row(Position::default()).map(|_| Position::default()),
            Direction::Backward => {
                last.map(|file| Position { file, row: document.rows(file).len() - 1 })
            }
        };
        let is_small = |stretch: &Stretch| {
            document.files[stretch.file]
                .summary
                .as_ref()
                .is_some_and(|summary| summary.bytes < SMALL_FILE_BYTES)
        };
        let stretches = self.stretches(
            end.filter(|_| document.unsurveyed.is_none()),
            inwards,
            self.viewport.height(),
        );
        stretches.into_iter().take_while(is_small).collect()
    }

    /// `count` rows from `start` on, by file.
    fn stretches(
        &self,
        mut start: Option<Position>,
        direction: Direction,
        mut count: usize,
    ) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        while count > 0
            && let Some(at @ Position { file, row }) = start
        {
            let rows = match direction {
                Direction::Forward => row..self.document.rows(file).len().min(row + count),
                Direction::Backward => (row + 1).saturating_sub(count)..row + 1,
            };
            count = count.saturating_sub(if self.document.is_pending(at) {
                GUESSED_ROWS
            } else {
                rows.len()
            });
            let row = if direction == Direction::Forward { rows.end - 1 } else { rows.start };
            start = self.document.neighbour(Position { file, row }, direction);
            stretches.push(Stretch { file, rows });
        }
        stretches
    }

    fn jobs_for(&self, stretches: &[Stretch]) -> Vec<Job> {
        let document = &self.document;
        let job = |stretch: &Stretch| {
            if !document.needs_reading(stretch.file) {
                return self.paint(stretch, false);
            }
            Some(Job::Load {
                generation: document.generation,
                diff: Arc::clone(&document.diff),
                file: stretch.file,
                whitespace: document.look.whitespace,
            })
        };
        stretches.iter().filter_map(job).collect()
    }

    /// Parses well beyond the stretch, because the costly part is the run-up to it.
    fn correction(&self, stretch: &Stretch) -> Option<Job> {
        self.paint(stretch, true).filter(|_| !self.document.needs_reading(stretch.file))?;
        let end = self.document.rows(stretch.file).len().min(stretch.rows.start + CORRECTED_ROWS);
        self.paint(&Stretch { file: stretch.file, rows: stretch.rows.start..end }, true)
    }

    /// A job for the lines of the stretch that lack colours, if any do.
    fn paint(&self, stretch: &Stretch, thorough: bool) -> Option<Job> {
        let body = self.document.body(stretch.file)?;
        let rows = self.document.rows(stretch.file).get(stretch.rows.clone())?;
        let missing = |side| {
            // An unchanged line has the new side's colours on both sides.
            let own =
                rows.iter().filter(|row| side == Side::New || !matches!(row, Row::Context { .. }));
            let is_missing = |line: &u32| {
                body.colours.get(&(side, *line)).is_none_or(|done| thorough && !done.thorough)
            };
            let mut lines: Vec<u32> =
                own.filter_map(|row| row.line(side)).filter(is_missing).collect();
            if thorough && let Some(first) = lines.first().copied() {
                lines.retain(|line| line - first < CORRECTED_LINES);
            }
            lines
        };
        let (old, new) = (missing(Side::Old), missing(Side::New));
        let changes = rows.iter().filter_map(|row| row.change()).map(|change| change as u32);
        let mut changes: Vec<u32> =
            changes.filter(|change| !thorough && !body.compared.contains(change)).collect();
        changes.dedup();
        if old.is_empty() && new.is_empty() && changes.is_empty() {
            return None;
        }
        let path = self.document.diff.files[stretch.file].path.clone();
        Some(Job::Paint(Paint {
            path,
            text: Arc::clone(body.content.text()?),
            old,
            new,
            changes,
            thorough,
        }))
    }
}
