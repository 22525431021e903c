//! What takes the keyboard from the panes: pickers, the comment editor, forms and dialogs.

mod dialog;
mod editor;
mod form;
pub mod pages;
mod picker;

pub use dialog::{Dialog, Matter, Page};
pub use editor::Editor;
pub use form::Form;
pub use picker::{Choice, Item, Note, NoteIntent, Picker, Purpose};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Modifier, Style},
    widgets::Widget,
};
use tui_textarea::TextArea;

use crate::model::{action::Context, stand_in};

pub enum Overlay {
    Picker(Box<Picker>),
    Editor(Box<Editor>),
    Dialog(Box<Dialog>),
    Form(Box<Form>),
    Inquiry(Box<super::plans::InquiryBox>),
    /// The plan view, whose state outlasts it.
    Plans,
    /// The runs view, whose state outlasts it.
    Runs,
    /// The statistics view, whose state outlasts it.
    Stats,
}

impl Overlay {
    pub fn context(&self) -> Context {
        match self {
            Self::Picker(_) | Self::Form(_) | Self::Inquiry(_) => Context::Prompt,
            Self::Plans => Context::Plans,
            Self::Editor(_) => Context::Editor,
            Self::Dialog(_) => Context::Dialog,
            Self::Runs => Context::Runs,
            Self::Stats => Context::Stats,
        }
    }

    pub fn matter(&self) -> Option<&Matter> {
        match self {
            Self::Dialog(dialog) => dialog.matter(),
            _ => None,
        }
    }
}

pub fn text_field(text: &str) -> TextArea<'static> {
    let mut field = TextArea::from(text.split('\n'));
    field.set_cursor_line_style(Style::new());
    field.set_selection_style(Style::new().add_modifier(Modifier::REVERSED));
    field.move_cursor(tui_textarea::CursorMove::Bottom);
    field.move_cursor(tui_textarea::CursorMove::End);
    field
}

/// The field holds its text exactly, so what could steer the terminal is replaced on the screen.
pub fn draw_field(field: &TextArea<'_>, buffer: &mut Buffer, area: Rect) {
    if area.is_empty() {
        return;
    }
    field.render(area, buffer);
    for at in area.positions() {
        if let Some(cell) =
            buffer.cell_mut(at).filter(|cell| cell.symbol().chars().any(|c| stand_in(c).is_some()))
        {
            cell.set_symbol("�");
        }
    }
}
