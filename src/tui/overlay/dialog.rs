//! A scrolling page of text, with a question if it has something to confirm.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
};

use crate::{
    model::{
        Publication, QuestionId, RepoPath, Request, ThreadId, action::Motion, talk::ExchangeId,
    },
    tui::{
        custom::{Hue, Theme},
        frame::{Frame, centered},
        text::put,
        viewport::{Direction, scrolled},
    },
};

const MAX_WIDTH: u16 = 104;
/// The columns of `▶ [x] `.
const TICK_WIDTH: u16 = 6;

/// Lays a page out for a width.
pub type Page = Box<dyn Fn(usize, &Theme) -> Vec<Line<'static>>>;

pub struct Dialog {
    title: String,
    /// If there are several, each can be ticked.
    parts: Vec<Part>,
    current: usize,
    /// The verb on the confirming key, and what it is about.
    question: Option<(&'static str, Matter)>,
    lines: Vec<Line<'static>>,
    area: Rect,
    top: usize,
}

/// What a dialog decides.
pub enum Matter {
    Send(Box<Request>),
    /// One thread for each part.
    Fix(Vec<ThreadId>),
    /// The question of a run. If it is about a patch, each part is a file.
    Answer(QuestionId),
    /// With the seal of its preview, once that is on the screen and can be sent.
    Publish(Publication, Option<u64>),
    /// The edits of an answer, with one file for each part.
    Offer(ExchangeId, Vec<RepoPath>),
    Quit,
}

struct Part {
    page: Page,
    is_ticked: bool,
    first_line: usize,
}

impl Dialog {
    pub fn new(title: impl Into<String>, page: Page) -> Self {
        Self::checklist(title.into(), vec![(page, true)])
    }

    pub fn checklist(title: String, parts: Vec<(Page, bool)>) -> Self {
        let part = |(page, is_ticked)| Part { page, is_ticked, first_line: 0 };
        let parts = parts.into_iter().map(part).collect();
        let (current, question, lines, area, top) = Default::default();
        Self { title, parts, current, question, lines, area, top }
    }

    pub fn asking(self, verb: &'static str, request: Request) -> Self {
        self.deciding(verb, Matter::Send(Box::new(request)))
    }

    pub fn deciding(self, verb: &'static str, matter: Matter) -> Self {
        Self { question: Some((verb, matter)), ..self }
    }

    pub fn verb(&self) -> Option<&'static str> {
        self.question.as_ref().map(|(verb, _)| *verb)
    }

    pub fn matter(&self) -> Option<&Matter> {
        self.question.as_ref().map(|(_, matter)| matter)
    }

    pub fn has_ticks(&self) -> bool {
        self.parts.len() > 1
    }

    pub fn has_more_below(&self) -> bool {
        self.top < self.last_top()
    }

    /// Those of `items`, one for each part, whose parts are ticked.
    pub fn ticked<T>(&self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let pairs = items.into_iter().zip(&self.parts);
        pairs.filter_map(|(item, part)| part.is_ticked.then_some(item)).collect()
    }

    pub fn toggle_tick(&mut self) {
        if self.has_ticks() {
            self.parts[self.current].is_ticked ^= true;
        }
    }

    pub fn step(&mut self, direction: Direction) {
        if let Some(next) = direction.from(self.current, self.parts.len()) {
            (self.current, self.top) = (next, self.parts[next].first_line.min(self.last_top()));
        }
    }

    pub fn resize(&mut self, screen: Rect, theme: &Theme) {
        let width = screen.width.min(MAX_WIDTH);
        if width != self.area.width {
            let room = width.saturating_sub(4 + self.indent()).into();
            self.lines.clear();
            for part in &mut self.parts {
                part.first_line = self.lines.len();
                self.lines.extend((part.page)(room, theme));
            }
        }
        self.area = centered(screen, width, self.lines.len().min(1000) as u16 + 2);
        self.top = self.top.min(self.last_top());
    }

    pub fn apply(&mut self, motion: Motion) {
        let (page, before) = (self.page_height().max(2), self.top);
        self.top = self.top.saturating_add_signed(scrolled(motion, page)).min(self.last_top());
        // Where the page can go no further, the cursor does. It never leaves the screen.
        let wanted = match motion {
            Motion::Down if self.top == before => self.current + 1,
            Motion::Up if self.top == before => self.current.saturating_sub(1),
            _ => self.current,
        };
        self.current = wanted.clamp(self.part_at(self.top), self.part_at(self.top + page - 1));
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        let title = vec![Span::styled(&self.title, theme.bold(Hue::Text))];
        let muted = |text: String| Span::styled(text, theme.ink(Hue::Muted));
        let more = self.last_top() - self.top;
        let legend = Vec::from_iter((more > 0).then(|| muted(format!("↓ {more} more"))));
        let count = || muted(format!("{} of {}", self.ticked(0..).len(), self.parts.len()));
        let corner = Vec::from_iter(self.has_ticks().then(count));
        let inner = Frame { title, corner, legend, focused: true, ..Frame::default() }
            .draw_popup(buffer, self.area, theme)
            .inner(Margin::new(1, 0));
        let text = Rect { x: inner.x + self.indent(), ..inner }.intersection(inner);
        for (row, line) in self.lines.iter().skip(self.top).take(inner.height.into()).enumerate() {
            let index = self.part_at(self.top + row);
            // A part that starts above the screen keeps its tick in view.
            if self.has_ticks() && (row == 0 || self.parts[index].first_line == self.top + row) {
                let cursor = if index == self.current { "▶" } else { " " };
                let tick = if self.parts[index].is_ticked { "x" } else { " " };
                let mark = Span::styled(format!("{cursor} [{tick}]"), theme.bold(Hue::Accent));
                put(buffer, inner, row, &mark.into());
            }
            put(buffer, text, row, line);
        }
    }

    fn indent(&self) -> u16 {
        if self.has_ticks() { TICK_WIDTH } else { 0 }
    }

    fn part_at(&self, line: usize) -> usize {
        self.parts.partition_point(|part| part.first_line <= line).saturating_sub(1)
    }

    fn page_height(&self) -> usize {
        self.area.height.saturating_sub(2).into()
    }

    fn last_top(&self) -> usize {
        self.lines.len().saturating_sub(self.page_height())
    }
}
