//! All the files of the change as one list of rows. Only those near the screen are in memory.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    file::{Body, File, Note},
    geometry::Geometry,
    rows::Row,
};
use crate::{
    model::{Bulk, Diff, FileDiff, MarkKey, Scope, Staged, Whitespace},
    tui::{
        custom::Theme,
        viewport::{Direction, Rows},
        work::{Generation, Painted, Summary},
    },
};

/// Two columns of code in less than this are harder to read than one.
pub const MIN_SPLIT_WIDTH: u16 = 70;
/// Text kept for files that are no longer near the screen.
const SPARE_BYTES: usize = 1 << 20;

/// Everything about how rows are made that is the same for all files.
#[derive(Clone, PartialEq)]
pub struct Look {
    pub theme: Rc<Theme>,
    pub width: u16,
    pub split: bool,
    pub wrap: bool,
    pub tab_width: u8,
    pub only_new: bool,
    /// The findings pane is in view, so a finding needs only its title here.
    pub brief_cards: bool,
    /// A pull request is open, so what is accepted waits to be published.
    pub is_pull: bool,
    pub whitespace: Whitespace,
    /// What ages are counted from. It moves on in steps, since each one lays out the rows again.
    pub now: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Position {
    pub file: usize,
    pub row: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    pub additions: usize,
    pub deletions: usize,
    pub viewed: usize,
    /// Whether every file has been counted.
    pub complete: bool,
}

pub struct Document {
    pub diff: Arc<Diff>,
    pub totals: Totals,
    pub(super) look: Look,
    pub(super) files: Vec<File>,
    pub(super) marks: HashSet<MarkKey>,
    pub(super) generation: Generation,
    /// Until this generation's survey has ended: its files, and the faults of the others.
    pub(super) unsurveyed: Option<(Arc<[usize]>, usize)>,
    /// The files that have a body.
    loaded: Vec<usize>,
}

impl Look {
    pub fn is_split(&self) -> bool {
        self.split && self.width >= MIN_SPLIT_WIDTH
    }
}

impl Document {
    pub(super) fn new(diff: Arc<Diff>, look: Look) -> Self {
        let files: Vec<File> = diff.files.iter().map(|_| File::default()).collect();
        let ((totals, marks, generation, loaded), unsurveyed) =
            (Default::default(), unsurveyed(&files));
        Self { unsurveyed, diff, totals, look, files, marks, generation, loaded }
    }

    pub fn is_viewed(&self, file: usize) -> bool {
        self.files[file].viewed
    }

    /// The open threads and drafts of a file.
    pub fn open_notes(&self, file: usize) -> impl Iterator<Item = &Note> {
        self.files[file].notes.iter().filter(|note| note.is_open())
    }

    pub fn staged(&self, file: usize) -> &Staged {
        self.files[file].summary.as_ref().map_or(&Staged::Nothing, |summary| &summary.staged)
    }

    pub fn bulk(&self, file: usize) -> Option<Bulk> {
        let says_so = self.files[file].summary.as_ref().is_some_and(|summary| summary.is_generated);
        self.diff.files[file].bulk.or(says_so.then_some(Bulk::Generated))
    }

    pub fn is_hidden(&self, file: usize) -> bool {
        self.look.only_new && self.files[file].viewed && self.files[file].fold != Some(false)
    }

    pub(super) fn is_folded(&self, file: usize) -> bool {
        let state = &self.files[file];
        state.fold.unwrap_or_else(|| state.viewed || self.bulk(file).is_some())
    }

    pub(super) fn rows(&self, file: usize) -> &[Row] {
        match self.files.get(file).map(|state| &state.body) {
            None => &[],
            _ if self.is_hidden(file) => &[],
            _ if self.is_folded(file) => &[Row::Header],
            Some(Some(body)) => &body.rows,
            Some(None) => &[Row::Header, Row::Placeholder],
        }
    }

    pub(super) fn row(&self, at: Position) -> Option<Row> {
        self.rows(at.file).get(at.row).copied()
    }

    pub(super) fn body(&self, file: usize) -> Option<&Body> {
        self.files.get(file)?.body.as_deref()
    }

    /// Whether the file's rows are missing or of an earlier reading.
    pub(super) fn needs_reading(&self, file: usize) -> bool {
        self.rows(file).len() > 1
            && self.body(file).is_none_or(|body| body.generation != self.generation)
    }

    /// The nearest file after or before `file` that has rows.
    pub(super) fn file_beside(&self, mut file: usize, direction: Direction) -> Option<usize> {
        loop {
            file = direction.from(file.min(self.files.len()), self.files.len())?;
            if !self.is_hidden(file) {
                return Some(file);
            }
        }
    }

    /// Whether `diff` is a newer state of this change, as when a commit turns uncommitted work
    /// into the branch's.
    pub(super) fn is_reload(&self, diff: &Diff) -> bool {
        let follows_work = matches!(
            (&self.diff.target.scope, &diff.target.scope),
            (Scope::Auto | Scope::AutoOrLastCommit, Scope::Since(_))
        );
        follows_work || diff.target == self.diff.target
    }

    /// Takes a newer state of the change. What was read stays on screen until it is read again.
    pub(super) fn replace(&mut self, diff: Arc<Diff>) {
        let mut files: Vec<File> = diff.files.iter().map(|_| File::default()).collect();
        if self.is_reload(&diff) {
            for (state, change) in self.files.drain(..).zip(&self.diff.files) {
                if let Ok(index) = diff.files.binary_search_by(|file| file.path.cmp(&change.path)) {
                    let (was, now) = (self.diff.contents.signature(change), &diff.files[index]);
                    let is_same =
                        now == change && was.is_some() && was == diff.contents.signature(now);
                    files[index] = File { faults: state.faults.filter(|_| is_same), ..state };
                }
            }
        }
        self.loaded = (0..files.len()).filter(|file| files[*file].body.is_some()).collect();
        (self.diff, self.files) = (diff, files);
        self.read_again();
        self.tally();
    }

    pub(super) fn set_look(&mut self, look: Look) {
        if look.whitespace != self.look.whitespace {
            self.read_again();
        }
        self.look = look;
        self.lay_out_all();
    }

    pub(super) fn set_notes(&mut self, mut notes: HashMap<usize, Vec<Note>>) {
        for (index, file) in self.files.iter_mut().enumerate() {
            let notes = notes.remove(&index).unwrap_or_default();
            if notes != file.notes {
                file.notes = notes;
                file.lay_out(&self.look, &self.marks);
            }
        }
    }

    pub(super) fn change_marks(&mut self, change: impl FnOnce(&mut HashSet<MarkKey>)) {
        change(&mut self.marks);
        self.files.iter_mut().for_each(|file| file.check_viewed(&self.marks));
        if self.look.only_new {
            self.lay_out_all();
        }
        self.tally();
    }

    pub(super) fn change_file(&mut self, file: usize, change: impl FnOnce(&mut File)) {
        if let Some(file) = self.files.get_mut(file) {
            change(file);
            file.lay_out(&self.look, &self.marks);
        }
    }

    pub(super) fn install(&mut self, index: usize, content: FileDiff, summary: Summary) {
        let Some(file) = self.files.get_mut(index) else { return };
        if file.body.is_none() {
            self.loaded.push(index);
        }
        file.summary = Some(summary);
        file.check_viewed(&self.marks);
        file.install(self.generation, content);
        file.lay_out(&self.look, &self.marks);
        self.tally();
    }

    pub(super) fn paint(&mut self, painted: Painted) {
        let Some(index) = self.diff.position(&painted.job.path) else { return };
        let (file, moves_rows) =
            (&mut self.files[index], self.look.is_split() && !painted.words.is_empty());
        if let Some(body) = &mut file.body {
            body.paint(painted);
        }
        if moves_rows {
            file.lay_out(&self.look, &self.marks);
        }
    }

    pub(super) fn survey(&mut self, summaries: Vec<(usize, Summary, usize)>) {
        for (index, summary, faults) in summaries {
            self.unsurveyed.take_if(|(files, _)| files.last() == Some(&index));
            // A mark must be of the text on screen, which may be older than the survey's.
            let is_on_screen =
                self.body(index).is_some_and(|body| body.generation == self.generation);
            let Some(file) = self.files.get_mut(index) else { continue };
            file.faults = Some(faults);
            if !is_on_screen {
                file.summary = Some(summary);
                file.check_viewed(&self.marks);
            }
        }
        self.tally();
    }

    /// Lets go of the text of files that are not `near`, but for a few recent small ones.
    pub(super) fn evict(&mut self, near: impl Fn(usize) -> bool) {
        let mut spare = 0;
        for file in self.loaded.iter().rev().filter(|file| !near(**file)) {
            let File { body, summary, .. } = &mut self.files[*file];
            spare += summary.as_ref().map_or(0, |summary| summary.bytes).max(SPARE_BYTES / 32);
            body.take_if(|body| spare > SPARE_BYTES || body.generation != self.generation);
        }
        self.loaded.retain(|file| self.files[*file].body.is_some());
    }

    fn read_again(&mut self) {
        self.generation.0 += 1;
        self.unsurveyed = unsurveyed(&self.files);
    }

    fn lay_out_all(&mut self) {
        for file in &self.loaded {
            self.files[*file].lay_out(&self.look, &self.marks);
        }
    }

    fn tally(&mut self) {
        self.totals = Totals { complete: true, ..Totals::default() };
        for file in &self.files {
            self.totals.viewed += usize::from(file.viewed);
            self.totals.complete &= file.summary.is_some();
            if let Some(summary) = &file.summary {
                self.totals.additions += summary.additions;
                self.totals.deletions += summary.deletions;
            }
        }
    }
}

impl Rows for Document {
    type At = Position;

    fn neighbour(&self, at: Position, direction: Direction) -> Option<Position> {
        if let Some(row) = direction.from(at.row, self.rows(at.file).len()) {
            return Some(Position { row, ..at });
        }
        let file = self.file_beside(at.file, direction)?;
        let row = if direction == Direction::Forward { 0 } else { self.rows(file).len() - 1 };
        Some(Position { file, row })
    }

    fn height(&self, at: Position, _has_cursor: bool) -> usize {
        let Some((row, body)) = self.row(at).zip(self.body(at.file)) else { return 1 };
        match (row, body.content.text()) {
            (Row::Card(card), _) => body.cards[card as usize].lines(&self.look).len(),
            (Row::Context { .. } | Row::Changed { .. }, Some(text)) if self.look.wrap => {
                Geometry::new(&self.look, text).wrapped_height(row)
            }
            _ => 1,
        }
    }

    fn is_pending(&self, at: Position) -> bool {
        self.body(at.file).is_none() && self.rows(at.file).len() > 1
    }
}

/// Saving one file of a large change must not have all the others read again.
fn unsurveyed(files: &[File]) -> Option<(Arc<[usize]>, usize)> {
    let waiting: Arc<[usize]> = (0..files.len()).filter(|at| files[*at].faults.is_none()).collect();
    (!waiting.is_empty()).then(|| (waiting, files.iter().filter_map(|file| file.faults).sum()))
}
