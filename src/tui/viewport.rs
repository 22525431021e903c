//! A cursor in a list of rows of any height, and the part of the list that is on screen.
//!
//! The only state is the cursor's row and its screen line. Nothing needs the length of the list,
//! and rows that appear above or below never move the cursor.

use crate::model::action::Motion;

/// Lines kept between the cursor and the edge while stepping.
const MARGIN: isize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub trait Rows {
    type At: Copy + PartialEq;

    fn neighbour(&self, at: Self::At, direction: Direction) -> Option<Self::At>;

    fn height(&self, _at: Self::At, _has_cursor: bool) -> usize {
        1
    }

    /// Whether the row only stands in for rows that are still being read.
    fn is_pending(&self, _at: Self::At) -> bool {
        false
    }
}

#[derive(Debug, Default)]
pub struct Viewport<At> {
    pub cursor: At,
    /// The screen line where the cursor's row starts; negative inside a row taller than the screen.
    y: isize,
    height: isize,
}

impl<At: Copy + PartialEq> Viewport<At> {
    pub fn height(&self) -> usize {
        self.height as usize
    }

    /// The number of lines on screen above the cursor.
    pub fn lines_above(&self) -> usize {
        self.y.max(0) as usize
    }

    pub fn resize(&mut self, height: u16) {
        let height = height.max(1) as isize;
        if height < self.height {
            // What is below the cursor, such as the card of its line, stays in view too.
            self.y = self.y.min((height - 1 - MARGIN).max(height / 2));
        }
        self.height = height;
    }

    /// Puts the cursor's row on screen line `y`, once [`Self::settle`] finds that possible.
    pub fn align(&mut self, y: usize) {
        self.y = y as isize;
    }

    /// Moves the cursor to `at`, without scrolling if it is on screen, else to screen line `y`.
    pub fn jump(&mut self, rows: &impl Rows<At = At>, at: At, y: usize) {
        let shown = self.visible(rows).into_iter().find(|(row, _)| *row == at);
        self.cursor = at;
        self.y = shown.map_or(y as isize, |(_, y)| y);
        self.keep_margin(rows);
    }

    /// Carries out the motions that mean the same in every list.
    pub fn apply(&mut self, rows: &impl Rows<At = At>, motion: Motion) {
        let half = (self.height / 2).max(1);
        match motion {
            Motion::Down => self.step(rows, Direction::Forward),
            Motion::Up => self.step(rows, Direction::Backward),
            Motion::HalfPageDown => self.page(rows, half),
            Motion::HalfPageUp => self.page(rows, -half),
            Motion::PageDown => self.page(rows, (self.height - 2).max(1)),
            Motion::PageUp => self.page(rows, -(self.height - 2).max(1)),
            Motion::ScrollDown => _ = self.scroll(rows, 1),
            Motion::ScrollUp => _ = self.scroll(rows, -1),
            Motion::Top | Motion::Bottom | Motion::Left | Motion::Right => {}
        }
        self.settle(rows);
    }

    /// Keeps the cursor on screen, and leaves no space above the first row or below the last.
    pub fn settle(&mut self, rows: &impl Rows<At = At>) {
        let slack = self.slack(rows);
        self.y = self.y.clamp(slack.min(0), slack.max(0));
        let wanted = self.height - self.y;
        self.y += wanted - self.extent(rows, Direction::Forward, wanted).min(wanted);
        self.y = self.y.min(self.extent(rows, Direction::Backward, self.y));
    }

    /// The rows on screen from the top, each with the line where it starts.
    pub fn visible(&self, rows: &impl Rows<At = At>) -> Vec<(At, isize)> {
        let mut shown = Vec::with_capacity(self.height());
        let (mut at, mut y) = (self.cursor, self.y);
        while y > 0
            && let Some(above) = rows.neighbour(at, Direction::Backward)
        {
            (at, y) = (above, y - rows.height(above, false) as isize);
            shown.push((at, y));
        }
        shown.reverse();
        let mut next = Some(self.cursor);
        y = self.y;
        while y < self.height
            && let Some(at) = next
        {
            shown.push((at, y));
            y += rows.height(at, at == self.cursor) as isize;
            next = rows.neighbour(at, Direction::Forward);
        }
        shown
    }

    /// Moves the cursor to the row on screen line `line`. Returns whether there is one.
    pub fn point(&mut self, rows: &impl Rows<At = At>, line: u16) -> bool {
        let covers = |(at, y): &(At, isize)| {
            (*y..y + rows.height(*at, *at == self.cursor) as isize).contains(&(line as isize))
        };
        let found = self.visible(rows).into_iter().find(covers);
        found.inspect(|(at, y)| (self.cursor, self.y) = (*at, *y)).is_some()
    }

    fn step(&mut self, rows: &impl Rows<At = At>, direction: Direction) {
        if let Some(next) = self.reachable(rows, direction) {
            match direction {
                Direction::Forward => self.y += rows.height(self.cursor, false) as isize,
                Direction::Backward => self.y -= rows.height(next, false) as isize,
            }
            self.cursor = next;
            self.keep_margin(rows);
        }
    }

    fn keep_margin(&mut self, rows: &impl Rows<At = At>) {
        let slack = self.slack(rows).max(0);
        let margin = MARGIN.min(slack / 2);
        self.y = self.y.clamp(margin, slack - margin);
    }

    /// Scrolls by up to `lines`, taking the cursor along only to keep it on screen. Returns how far.
    fn scroll(&mut self, rows: &impl Rows<At = At>, lines: isize) -> isize {
        let moved = if lines > 0 {
            let on_screen = self.height - self.y;
            (self.extent(rows, Direction::Forward, on_screen + lines) - on_screen).clamp(0, lines)
        } else {
            -(self.extent(rows, Direction::Backward, self.y - lines) - self.y).clamp(0, -lines)
        };
        self.y -= moved;
        while self.y < self.slack(rows).min(0) && self.advance(rows, Direction::Forward, isize::MAX)
        {
        }
        while self.y > self.slack(rows).max(0)
            && self.advance(rows, Direction::Backward, isize::MIN)
        {}
        moved
    }

    /// Scrolls with the cursor staying on its screen line; at either end the cursor moves instead.
    fn page(&mut self, rows: &impl Rows<At = At>, lines: isize) {
        let before = self.y;
        let target = (before + lines - self.scroll(rows, lines)).clamp(0, self.height - 1);
        let direction = if lines > 0 { Direction::Forward } else { Direction::Backward };
        while self.advance(rows, direction, target) {}
    }

    /// Moves the cursor one row, and not the screen, unless that takes it past line `limit`.
    fn advance(&mut self, rows: &impl Rows<At = At>, direction: Direction, limit: isize) -> bool {
        let Some(next) = self.reachable(rows, direction) else { return false };
        let y = match direction {
            Direction::Forward => {
                Some(self.y + rows.height(self.cursor, true) as isize).filter(|y| *y <= limit)
            }
            Direction::Backward => {
                Some(self.y - rows.height(next, false) as isize).filter(|y| *y >= limit)
            }
        };
        y.inspect(|y| (self.cursor, self.y) = (next, *y)).is_some()
    }

    /// Stops at what is still being read, so that a held key cannot skip it.
    fn reachable(&self, rows: &impl Rows<At = At>, direction: Direction) -> Option<At> {
        rows.neighbour(self.cursor, direction)
            .filter(|next| !rows.is_pending(*next) || rows.is_pending(self.cursor))
    }

    /// The screen lines that the cursor's row leaves free.
    fn slack(&self, rows: &impl Rows<At = At>) -> isize {
        self.height - rows.height(self.cursor, true) as isize
    }

    /// The lines from the top of the cursor's row to one end of the list, counted up to `enough`.
    fn extent(&self, rows: &impl Rows<At = At>, direction: Direction, enough: isize) -> isize {
        let mut lines =
            if direction == Direction::Forward { self.height - self.slack(rows) } else { 0 };
        let mut at = self.cursor;
        while lines < enough
            && let Some(next) = rows.neighbour(at, direction)
        {
            if rows.is_pending(next) {
                return enough;
            }
            (at, lines) = (next, lines + rows.height(next, false) as isize);
        }
        lines
    }
}

impl Direction {
    /// The index next to `index` in a list of `length`.
    pub fn from(self, index: usize, length: usize) -> Option<usize> {
        match self {
            Self::Forward => Some(index + 1).filter(|next| *next < length),
            Self::Backward => index.checked_sub(1),
        }
    }
}

/// A list of this many one-line rows.
impl Rows for usize {
    type At = usize;

    fn neighbour(&self, at: usize, direction: Direction) -> Option<usize> {
        direction.from(at, *self)
    }
}

/// How many lines `motion` scrolls a text by, of which `height` lines show.
pub fn scrolled(motion: Motion, height: usize) -> isize {
    let page = height.max(2) as isize;
    match motion {
        Motion::Left | Motion::Right => 0,
        Motion::Down | Motion::ScrollDown => 1,
        Motion::Up | Motion::ScrollUp => -1,
        Motion::HalfPageDown => page / 2,
        Motion::HalfPageUp => -page / 2,
        Motion::PageDown => page - 1,
        Motion::PageUp => 1 - page,
        Motion::Top => isize::MIN,
        Motion::Bottom => isize::MAX,
    }
}
