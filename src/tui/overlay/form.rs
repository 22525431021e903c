//! The inputs of a workflow, and whether to run it in the background.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
};
use tui_textarea::TextArea;
use unicode_width::UnicodeWidthStr;

use super::{draw_field, text_field};
use crate::{
    model::{InputKind, RunMode, RunOrder, Work, WorkflowInfo, WorkflowInput, action::Motion},
    tui::{
        card::paragraph,
        custom::{Hue, Key, Theme},
        frame::{Frame, centered},
        text::{clip, put},
    },
};

const MAX_WIDTH: u16 = 80;
/// The lines below the fields, for what the current one means.
const HELP_LINES: usize = 3;
const MODES: [&str; 2] = ["here", "in the background"];

pub struct Form {
    pub workflow: WorkflowInfo,
    /// One for each input, then one for the mode.
    fields: Vec<Field>,
    current: usize,
}

struct Field {
    input: WorkflowInput,
    /// What it can be, if it is not typed. An empty one leaves the input out.
    choices: Vec<String>,
    text: TextArea<'static>,
}

impl Form {
    pub fn new(workflow: WorkflowInfo) -> Self {
        let mode = WorkflowInput {
            name: "Run".to_owned(),
            description: "Here it asks before each edit. In the background it asks nothing, \
                          and outlives the cockpit."
                .to_owned(),
            kind: InputKind::Enum(MODES.map(str::to_owned).into()),
            default: Some(MODES[0].to_owned()),
            ..WorkflowInput::default()
        };
        let fields = workflow.inputs.iter().cloned().chain([mode]).map(Field::new).collect();
        Self { workflow, fields, current: 0 }
    }

    fn is_on_choice(&self) -> bool {
        !self.fields[self.current].choices.is_empty()
    }

    pub fn apply(&mut self, motion: Motion) {
        let count = self.fields.len();
        let step = if matches!(motion, Motion::Down | Motion::PageDown) { 1 } else { count - 1 };
        self.current = (self.current + step) % count;
    }

    pub fn press(&mut self, key: Key) {
        let field = &mut self.fields[self.current];
        let count = field.choices.len();
        let step = match key.code {
            _ if count == 0 && key.to_string() == "Ctrl-U" => return field.text = text_field(""),
            _ if count == 0 => {
                field.text.input(KeyEvent::from(key));
                return;
            }
            KeyCode::Right | KeyCode::Char(' ') => 1,
            KeyCode::Left => count - 1,
            _ => return,
        };
        let at = field.choices.iter().position(|choice| *choice == field.value());
        field.text = text_field(&field.choices[at.map_or(0, |at| (at + step) % count)]);
    }

    pub fn paste(&mut self, text: &str) {
        if !self.is_on_choice() {
            let text = text.trim_end_matches(['\r', '\n']).replace("\r\n", "\n");
            self.fields[self.current].text.insert_str(text.replace('\r', "\n"));
        }
    }

    /// What to run. If a field is wrong, moves to it and says why.
    pub fn order(&mut self) -> Result<RunOrder, String> {
        let mut inputs = BTreeMap::new();
        let count = self.workflow.inputs.len();
        for (index, field) in self.fields[..count].iter().enumerate() {
            let (input, value) = (&field.input, field.value());
            let is_blank = value.trim().is_empty();
            let wanted = match input.kind {
                _ if is_blank => (input.required && input.file.is_none()).then_some("a value"),
                InputKind::Number => value.trim().parse::<f64>().is_err().then_some("a number"),
                _ => None,
            };
            if let Some(wanted) = wanted {
                self.current = index;
                return Err(format!("`{}` needs {wanted}", input.name));
            }
            // Only text can be empty: any other input that is cleared takes its default.
            let is_given = !is_blank || input.kind == InputKind::String;
            if is_given && value != input.default.as_deref().unwrap_or_default() {
                inputs.insert(input.name.clone(), value);
            }
        }
        let name = Some(self.workflow.name.clone());
        let is_here = self.fields[count].value() == MODES[0];
        let mode = if is_here { RunMode::Attended } else { RunMode::Background };
        let work = Work::Workflow { name, inputs, files: BTreeMap::new() };
        Ok(RunOrder { mode, ..RunOrder::attended(work) })
    }

    pub fn draw(&self, buffer: &mut Buffer, screen: Rect, theme: &Theme) {
        let width = usize::from(screen.width.min(MAX_WIDTH)).saturating_sub(4);
        let muted = |text: &str| paragraph(Span::styled(text, theme.ink(Hue::Muted)), width);
        let mut lines = muted(&self.workflow.description);
        lines.truncate(usize::from(screen.height / 5));
        lines.push(Line::default());
        let (above, below) = (lines.len(), HELP_LINES + 1);
        let room = usize::from(screen.height).saturating_sub(above + below + 2).max(1);
        let first = (self.current + 1).saturating_sub(room);
        let names = self.fields.iter().map(|field| field.input.name.width() + 1);
        let column = names.max().unwrap_or(0).min(width / 2);
        for (index, field) in self.fields.iter().enumerate().skip(first).take(room) {
            lines.push(field.line(index == self.current, column, theme));
        }
        let height = (lines.len() + below + 2) as u16;
        let field = &self.fields[self.current];
        lines.push(Line::default());
        lines.extend(muted(&field.input.description));

        let title = vec![Span::styled(&self.workflow.name, theme.bold(Hue::Text))];
        let place = format!("{}/{}", self.current + 1, self.fields.len());
        let corner = vec![Span::styled(place, theme.ink(Hue::Muted))];
        let change = Span::styled("Space changes it", theme.ink(Hue::Muted));
        let legend = Vec::from_iter(self.is_on_choice().then_some(change));
        let area = Frame { title, corner, legend, focused: true, ..Frame::default() }
            .draw_popup(buffer, centered(screen, MAX_WIDTH, height), theme)
            .inner(Margin::new(1, 0));
        lines.iter().enumerate().for_each(|(row, line)| put(buffer, area, row, line));
        if field.choices.is_empty() {
            let (x, y) =
                (area.x + column as u16 + 4, area.y + (above + self.current - first) as u16);
            draw_field(&field.text, buffer, Rect { x, y, height: 1, ..area }.intersection(area));
        }
    }
}

impl Field {
    fn new(input: WorkflowInput) -> Self {
        let mut choices = match &input.kind {
            InputKind::Boolean => vec!["false".to_owned(), "true".to_owned()],
            InputKind::Enum(values) => values.clone(),
            InputKind::String | InputKind::Number => Vec::new(),
        };
        if input.default.is_none() && !choices.is_empty() {
            choices.insert(0, String::new());
        }
        Self { text: text_field(input.default.as_deref().unwrap_or_default()), input, choices }
    }

    fn value(&self) -> String {
        self.text.lines().join("\n")
    }

    fn line(&self, is_current: bool, column: usize, theme: &Theme) -> Line<'static> {
        let star = if self.input.required { "*" } else { "" };
        let name = clip(&format!("{}{star}", self.input.name), column);
        let gap = " ".repeat(column.saturating_sub(name.width()) + 2);
        let (value, hue) = match (self.value(), &self.input.file) {
            (value, _) if !self.choices.is_empty() => {
                (format!("‹ {} ›", if value.is_empty() { "not set" } else { &value }), Hue::Text)
            }
            (value, Some(file)) if value.is_empty() => (format!(" from {file}"), Hue::Muted),
            // The text field draws itself.
            _ if is_current => (String::new(), Hue::Text),
            (value, _) => (value, Hue::Text),
        };
        Line::from(vec![
            Span::styled(if is_current { "▶ " } else { "  " }, theme.ink(Hue::Accent)),
            Span::styled(name + &gap, theme.bold(if is_current { Hue::Accent } else { Hue::Text })),
            Span::styled(value, theme.ink(hue)),
        ])
    }
}
