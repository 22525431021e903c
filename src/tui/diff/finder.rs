//! Search: the hits that the worker has found so far, and moving between them.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use regex::bytes::{Regex, RegexBuilder};

use super::{DiffPane, geometry::Geometry, pane::Spot, rows::Row};
use crate::{
    model::Side,
    tui::{
        text::code,
        viewport::Direction,
        work::{Hit, Search},
    },
};

pub struct Finder {
    pub job: Search,
    /// Keeps the job alive.
    _pattern: Arc<Regex>,
    /// By file; none until it has been searched.
    hits: Vec<Option<Vec<Hit>>>,
    unsearched: usize,
    total: usize,
    /// A jump that waits for files to be searched.
    pending: Option<Direction>,
    /// The hit that was last jumped to, and its number.
    current: Option<(usize, Hit, usize)>,
}

/// `text` as a regular expression, or as itself if it is not one. Capitals make case matter.
fn pattern(text: &str) -> Option<Arc<Regex>> {
    let build = |source: &str| {
        let has_capital = text.chars().any(char::is_uppercase);
        RegexBuilder::new(source).case_insensitive(!has_capital).size_limit(1 << 20).build().ok()
    };
    build(text).or_else(|| build(&regex::escape(text))).filter(|_| !text.is_empty()).map(Arc::new)
}

impl DiffPane {
    pub fn pattern(&self) -> Option<&Arc<Regex>> {
        self.pattern.as_ref()
    }

    pub fn clear_search(&mut self) {
        self.return_to_origin();
        (self.pattern, self.finder, self.search_origin) = (None, None, None);
    }

    /// Shows the first match of a search that is still being typed.
    pub fn preview_search(&mut self, text: &str) {
        let cursor = self.viewport.cursor;
        let here =
            self.spot(cursor.row).map(|spot| (cursor.file, spot, self.viewport.lines_above()));
        self.search_origin = self.search_origin.or(here);
        self.return_to_origin();
        (self.pattern, self.finder) = (pattern(text), None);
        self.go_to_match(Direction::Forward);
    }

    /// Goes to the match for good. If nothing was typed, repeats the last search.
    pub fn confirm_search(&mut self) {
        self.return_to_origin();
        self.search_origin = None;
        self.go_to_match(Direction::Forward);
    }

    pub fn go_to_match(&mut self, direction: Direction) {
        if self.finder.is_none() {
            self.finder = self.start_search();
        }
        if let Some(finder) = &mut self.finder {
            finder.pending = Some(direction);
        }
        self.try_pending_jump();
    }

    /// Whether a confirmed jump is waiting for its match.
    pub fn is_searching(&self) -> bool {
        self.search_origin.is_none()
            && self.finder.as_ref().is_some_and(|finder| finder.pending.is_some())
    }

    /// `3/12`, `searching…` or `no match`.
    pub fn search_status(&self) -> Option<String> {
        let finder = self.finder.as_ref()?;
        Some(match (finder.current, finder.unsearched) {
            (_, 0) if finder.total == 0 => "no match".to_owned(),
            (Some((.., number)), 0) => format!("{number}/{}", finder.total),
            _ => "searching…".to_owned(),
        })
    }

    pub(super) fn receive_hits(&mut self, search: u64, files: Vec<(usize, Vec<Hit>)>) {
        let Some(finder) = self.finder.as_mut().filter(|finder| finder.job.id == search) else {
            return;
        };
        for (file, hits) in files {
            finder.total += hits.len();
            finder.unsearched -= usize::from(finder.hits[file].replace(hits).is_none());
        }
        finder.current = finder.current.map(|(file, hit, _)| (file, hit, finder.number(file, hit)));
        self.try_pending_jump();
    }

    /// Scrolls sideways so that the match on the cursor's line is in view.
    pub(super) fn reveal_match(&mut self) -> Option<()> {
        let (file, hit, _) = self.finder.as_ref()?.current?;
        let (side, index) = hit.line();
        self.row()
            .filter(|row| file == self.viewport.cursor.file && row.line(side) == Some(index))?;
        let geometry = Geometry::new(&self.document.look, self.document.files[file].text()?);
        let width = geometry.code_width(&geometry.halves(Row::Header).next()?);
        let line = geometry.shown(side, index);
        let found = self.pattern.as_ref()?.find(line)?;
        let column_of = |end: usize| -> usize {
            let (glyphs, _) =
                code::glyphs(&line[..end], geometry.look.tab_width.into(), usize::MAX);
            glyphs.iter().map(|glyph| usize::from(glyph.width)).sum()
        };
        let (start, end) = (column_of(found.start()), column_of(found.end()));
        self.column = if end < width { 0 } else { start.saturating_sub(width / 3) };
        Some(())
    }

    fn return_to_origin(&mut self) {
        if let Some((file, spot, y)) = self.search_origin {
            self.column = 0;
            self.show_from_top(file, spot, y);
        }
    }

    fn start_search(&self) -> Option<Finder> {
        static SEARCHES: AtomicU64 = AtomicU64::new(0);
        let pattern = Arc::new(Regex::clone(self.pattern.as_ref()?));
        let files =
            self.document.files.iter().enumerate().filter(|(_, file)| !file.revealed.is_empty());
        let job = Search {
            id: SEARCHES.fetch_add(1, Ordering::Relaxed),
            pattern: Arc::downgrade(&pattern),
            diff: Arc::clone(&self.document.diff),
            whitespace: self.document.look.whitespace,
            first: self.file()?,
            revealed: Arc::new(files.map(|(index, file)| (index, file.revealed.clone())).collect()),
        };
        let unsearched = self.document.files.len();
        Some(Finder {
            job,
            _pattern: pattern,
            hits: vec![None; unsearched],
            unsearched,
            total: 0,
            pending: None,
            current: None,
        })
    }

    fn try_pending_jump(&mut self) {
        let here = (self.viewport.cursor.file, self.cursor_as_hit());
        let Some(finder) = &mut self.finder else { return };
        let Some(direction) = finder.pending else { return };
        let next = finder.next(here, direction);
        if next.is_some() || finder.unsearched == 0 {
            finder.pending = None;
        }
        if let Some((file, hit)) = next {
            finder.current = Some((file, hit, finder.number(file, hit)));
            let (side, line) = hit.line();
            self.side = side;
            if self.search_origin.is_none() {
                self.unfold(file);
            }
            self.go(file, Spot::Line(side, line), self.third());
            self.reveal_match();
        }
    }

    /// Where the cursor is in the order of hits; none on a header.
    fn cursor_as_hit(&self) -> Option<Hit> {
        let cursor = self.viewport.cursor;
        let changes = &self.document.files.get(cursor.file)?.text()?.changes;
        let mut rows = self.document.rows(cursor.file).iter().take(cursor.row + 1).rev();
        rows.find_map(|row| match (*row, row.line_preferring(self.side)?) {
            (Row::Changed { change, .. }, (Side::Old, old)) => {
                Some(Hit { new: changes[change as usize].new.start, old })
            }
            _ => row.line(Side::New).map(Hit::on_new),
        })
    }
}

impl Finder {
    pub fn is_finished(&self) -> bool {
        self.unsearched == 0
    }

    /// The next hit, going round at the end. None also while a file on the way is unsearched.
    fn next(
        &self,
        (start, from): (usize, Option<Hit>),
        direction: Direction,
    ) -> Option<(usize, Hit)> {
        let count = self.hits.len();
        for distance in 0..=count {
            let offset = if direction == Direction::Forward { distance } else { count - distance };
            let file = (start + offset) % count;
            let mut hits = self.hits[file].as_ref()?.iter().copied();
            let hit = match direction {
                Direction::Forward => hits.find(|hit| distance > 0 || Some(*hit) > from),
                Direction::Backward => hits.rfind(|hit| distance > 0 || Some(*hit) < from),
            };
            if let Some(hit) = hit {
                return Some((file, hit));
            }
        }
        None
    }

    fn number(&self, file: usize, hit: Hit) -> usize {
        let before: usize = self.hits[..file].iter().flatten().map(Vec::len).sum();
        before
            + self.hits[file].as_ref().map_or(0, |hits| hits.partition_point(|other| *other <= hit))
    }
}
