//! A question with answers to choose from, and a line for any other.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
};
use tui_textarea::TextArea;

use crate::{
    model::{QuestionId, action::Motion, plan::Inquiry},
    tui::{
        card::paragraph,
        custom::{Hue, Key, Theme},
        frame::{Frame, centered},
        overlay::{draw_field, text_field},
        text::{put, wrap},
    },
};

const MAX_WIDTH: u16 = 80;
const CURSOR: &str = "▶ ";

pub struct InquiryBox {
    pub id: QuestionId,
    inquiry: Inquiry,
    /// The position after the options is the line to type on.
    current: usize,
    field: TextArea<'static>,
}

impl InquiryBox {
    pub fn new(id: QuestionId, inquiry: Inquiry) -> Self {
        Self { id, inquiry, current: 0, field: text_field("") }
    }

    /// None while the line to type on is chosen and empty.
    pub fn answer(&self) -> Option<String> {
        let typed = || Some(self.field.lines().join(" ").trim().to_owned());
        self.inquiry.options.get(self.current).cloned().or_else(typed).filter(|it| !it.is_empty())
    }

    pub fn apply(&mut self, motion: Motion) {
        let count = (self.inquiry.options.len() + usize::from(!self.inquiry.is_closed)).max(1);
        let step = if matches!(motion, Motion::Down | Motion::PageDown) { 1 } else { count - 1 };
        self.current = (self.current + step) % count;
    }

    /// With nothing to type, the keys that move in a list move here too.
    pub fn press(&mut self, key: Key) {
        match (self.inquiry.is_closed, key.code) {
            (true, KeyCode::Char('j')) => self.apply(Motion::Down),
            (true, KeyCode::Char('k')) => self.apply(Motion::Up),
            (true, _) => {}
            (false, _) if self.field.input(KeyEvent::from(key)) => {
                self.current = self.inquiry.options.len();
            }
            (false, _) => {}
        }
    }

    pub fn paste(&mut self, text: &str) {
        if !self.inquiry.is_closed {
            self.field.insert_str(text.trim().replace(['\r', '\n'], " "));
            self.current = self.inquiry.options.len();
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, screen: Rect, theme: &Theme) {
        let width = usize::from(screen.width.min(MAX_WIDTH)).saturating_sub(4);
        let mut lines =
            paragraph(Span::styled(&self.inquiry.question, theme.bold(Hue::Text)), width);
        lines.push(Line::default());
        let is_typing = self.current == self.inquiry.options.len();
        let own = match self.field.lines().join(" ") {
            _ if is_typing => (" ".to_owned(), Hue::Text),
            nothing if nothing.is_empty() => ("Or type your own answer".to_owned(), Hue::Muted),
            typed => (typed, Hue::Text),
        };
        let options = self.inquiry.options.iter().map(|option| (option.clone(), Hue::Text));
        let mut current_end = 0;
        for (index, (text, hue)) in
            options.chain((!self.inquiry.is_closed).then_some(own)).enumerate()
        {
            let (sign, hue) =
                if index == self.current { (CURSOR, Hue::Accent) } else { ("  ", hue) };
            let first = Span::styled(sign, theme.ink(Hue::Accent));
            lines.extend(wrap(
                &[Span::styled(text, theme.ink(hue))],
                width,
                &first,
                &Span::raw("  "),
            ));
            if index == self.current {
                current_end = lines.len();
            }
        }
        let title = vec![Span::styled("Question", theme.bold(Hue::Text))];
        let outer = centered(screen, MAX_WIDTH, lines.len().min(1000) as u16 + 2);
        let area = Frame { title, focused: true, ..Frame::default() }
            .draw_popup(buffer, outer, theme)
            .inner(Margin::new(1, 0));
        let top = current_end.saturating_sub(area.height.into());
        lines.iter().skip(top).enumerate().for_each(|(row, line)| put(buffer, area, row, line));
        if is_typing {
            let y = area.y + current_end.saturating_sub(top + 1) as u16;
            let line = Rect { x: area.x + 2, y, height: 1, ..area };
            draw_field(&self.field, buffer, line.intersection(area));
        }
    }
}
