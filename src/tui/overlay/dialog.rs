//! A scrolling page of text, with a question if it has something to confirm.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
};

use crate::{
    model::{Request, action::Motion},
    tui::{
        custom::{Hue, Theme},
        frame::{Frame, centered},
        text::put,
    },
};

const MAX_WIDTH: u16 = 104;

/// Lays a page out for a width.
pub type Page = Box<dyn Fn(usize, &Theme) -> Vec<Line<'static>>>;

pub struct Dialog {
    title: String,
    page: Page,
    /// The verb on the confirming key, and what it sends.
    question: Option<(&'static str, Request)>,
    lines: Vec<Line<'static>>,
    area: Rect,
    top: usize,
}

impl Dialog {
    pub fn new(title: impl Into<String>, page: Page) -> Self {
        Self {
            title: title.into(),
            page,
            question: None,
            lines: Vec::new(),
            area: Rect::ZERO,
            top: 0,
        }
    }

    pub fn asking(self, verb: &'static str, request: Request) -> Self {
        Self { question: Some((verb, request)), ..self }
    }

    pub fn verb(&self) -> Option<&'static str> {
        self.question.as_ref().map(|(verb, _)| *verb)
    }

    pub fn confirm(self) -> Option<Request> {
        self.question.map(|(_, request)| request)
    }

    pub fn resize(&mut self, screen: Rect, theme: &Theme) {
        let width = screen.width.min(MAX_WIDTH);
        if width != self.area.width {
            self.lines = (self.page)(usize::from(width).saturating_sub(4), theme);
        }
        self.area = centered(screen, width, self.lines.len().min(1000) as u16 + 2);
        self.top = self.top.min(self.last_top());
    }

    pub fn apply(&mut self, motion: Motion) {
        let page = self.page_height().max(2);
        self.top = match motion {
            Motion::Down | Motion::ScrollDown => self.top + 1,
            Motion::Up | Motion::ScrollUp => self.top.saturating_sub(1),
            Motion::HalfPageDown => self.top + page / 2,
            Motion::HalfPageUp => self.top.saturating_sub(page / 2),
            Motion::PageDown => self.top + page - 1,
            Motion::PageUp => self.top.saturating_sub(page - 1),
            Motion::Top => 0,
            Motion::Bottom => usize::MAX,
            Motion::Left | Motion::Right => self.top,
        }
        .min(self.last_top());
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        let title = vec![Span::styled(&self.title, theme.bold(Hue::Text))];
        let more = self.last_top() - self.top;
        let legend = Vec::from_iter(
            (more > 0).then(|| Span::styled(format!("↓ {more} more"), theme.ink(Hue::Muted))),
        );
        let inner = Frame { title, legend, focused: true, ..Frame::default() }
            .draw_popup(buffer, self.area, theme);
        for (row, line) in self.lines.iter().skip(self.top).take(inner.height.into()).enumerate() {
            put(buffer, inner.inner(Margin::new(1, 0)), row, line);
        }
    }

    fn page_height(&self) -> usize {
        self.area.height.saturating_sub(2).into()
    }

    fn last_top(&self) -> usize {
        self.lines.len().saturating_sub(self.page_height())
    }
}
