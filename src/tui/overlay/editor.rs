//! The editor for comments, replies and findings.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{buffer::Buffer, layout::Rect, text::Span};
use tui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};
use unicode_width::UnicodeWidthStr;

use super::{draw_field, text_field};
use crate::{
    model::{Draft, Subject},
    tui::{
        custom::{Hue, Key, Theme},
        frame::Frame,
    },
};

pub struct Editor {
    subject: Subject,
    title: String,
    /// What the editor starts with when there is no draft.
    blank: String,
    field: TextArea<'static>,
}

impl Editor {
    pub fn new(subject: Subject, title: String, blank: String, draft: Option<&str>) -> Self {
        let mut editor = Self { subject, title, field: TextArea::default(), blank: String::new() };
        editor.set_text(draft.unwrap_or(&blank));
        editor.blank = blank;
        editor
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub fn draft(&self) -> Draft {
        Draft { subject: self.subject.clone(), text: self.field.lines().join("\n") }
    }

    /// Whether there is anything that the user would miss.
    pub fn is_worth_keeping(&self) -> bool {
        let text = self.draft().text;
        !text.trim().is_empty() && text != self.blank
    }

    pub fn set_text(&mut self, text: &str) {
        self.field = text_field(text);
        self.field.set_wrap_mode(WrapMode::WordOrGlyph);
        self.field.set_hard_tab_indent(text.contains("\n\t"));
        // The words are what needs typing, or the code if there are none; never the fence.
        let lines = self.field.lines();
        if let Some(fence) =
            lines.iter().position(|line| line.starts_with("```") && line.ends_with("suggestion"))
        {
            let words = lines[..fence].iter().rposition(|line| !line.trim().is_empty());
            let row = words.unwrap_or(lines.len().saturating_sub(2));
            self.field.move_cursor(CursorMove::Jump(row.try_into().unwrap_or(u16::MAX), u16::MAX));
        }
    }

    pub fn press(&mut self, key: Key) {
        let DataCursor(row, column) = self.field.cursor();
        let line = self.field.lines().get(row).map_or("", String::as_str);
        let indent: String =
            line.chars().take(column).take_while(|c| matches!(c, ' ' | '\t')).collect();
        self.field.input(KeyEvent::from(key));
        if key.code == KeyCode::Enter {
            self.field.insert_str(indent);
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.field.insert_str(text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    /// Grows with the text, up to a little over half of the screen.
    pub fn height(&self, screen: Rect) -> u16 {
        let width = usize::from(screen.width).saturating_sub(8).max(1);
        let lines: usize =
            self.field.lines().iter().take(200).map(|line| line.width() / width + 1).sum();
        (lines.clamp(3, 200) as u16 + 2).min((screen.height / 5 * 3).max(3))
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, theme: &Theme) {
        let title = vec![Span::styled(&self.title, theme.bold(Hue::Text))];
        let inner =
            Frame { title, focused: true, ..Frame::default() }.draw_popup(buffer, area, theme);
        draw_field(&self.field, buffer, inner);
    }
}
