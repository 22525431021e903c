//! A line of input over a fuzzy list: the palette, search, and every smaller choice.

use std::{cmp::Reverse, rc::Rc};

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};
use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    text::{Line, Span},
};
use tui_textarea::TextArea;

use super::{draw_field, text_field};
use crate::{
    command,
    model::{
        Draft, PullName, ReplyKey, RepoPath, Request, ThreadId, WorkflowInfo,
        action::{Action, Motion, Plans},
        talk::Topic,
    },
    tui::{
        custom::{Hue, Key, Theme},
        findings::Criterion,
        frame::{Frame, centered, clear},
        text::{clip, clip_start, put, spread},
        viewport::Viewport,
    },
};

const MAX_WIDTH: u16 = 90;
const MAX_ROWS: u16 = 18;
const NO_MATCH: &str = "Nothing matches";

pub struct Picker {
    title: &'static str,
    purpose: Purpose,
    field: TextArea<'static>,
    items: Vec<Item>,
    /// The choices that the text itself makes. They come before the matches.
    typed: Vec<Item>,
    /// Indexes into `items`, the best first.
    matches: Vec<usize>,
    matcher: Matcher,
    viewport: Viewport<usize>,
    screen: Rect,
    /// Shown while there are no items at all.
    placeholder: &'static str,
}

/// What typed text can mean, beyond narrowing the list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    List,
    Palette,
    Search,
    Target,
    Workflows,
    Pulls,
}

pub struct Item {
    pub label: String,
    /// Shown at the right: a key, or a kind.
    pub detail: String,
    /// Why it cannot be chosen now.
    pub obstacle: Option<String>,
    pub choice: Choice,
}

#[derive(Clone)]
pub enum Choice {
    Act(Action),
    Send(Vec<Request>),
    /// Puts this text in the field, to be completed.
    Type(String),
    Search,
    File(RepoPath),
    /// None is the whole change.
    Commit(Option<usize>),
    Target(String),
    Theme(String),
    Filter(Criterion),
    Draft(Rc<Draft>),
    Talk(Topic),
    Workflow(Rc<WorkflowInfo>),
    Note(Note),
}

/// One comment of a thread, and what to do with it.
#[derive(Clone, Copy)]
pub struct Note {
    pub intent: NoteIntent,
    pub thread: ThreadId,
    /// None for the comment that starts the thread.
    pub reply: Option<ReplyKey>,
}

#[derive(Clone, Copy)]
pub enum NoteIntent {
    Edit,
    Delete,
    React,
}

impl Item {
    pub fn new(label: impl Into<String>, detail: impl Into<String>, choice: Choice) -> Self {
        Self { label: label.into(), detail: detail.into(), obstacle: None, choice }
    }
}

impl Picker {
    pub fn new(title: &'static str, purpose: Purpose, items: Vec<Item>, selected: usize) -> Self {
        let (field, matcher) = (text_field(""), Matcher::new(Config::DEFAULT.match_paths()));
        let (typed, matches, viewport, screen) = Default::default();
        let mut picker = Self {
            title,
            purpose,
            field,
            items,
            typed,
            matches,
            matcher,
            viewport,
            screen,
            placeholder: NO_MATCH,
        };
        picker.narrow();
        picker.viewport.cursor = selected;
        picker.viewport.align(selected);
        picker
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    pub fn text(&self) -> &str {
        self.field.lines().first().map_or("", String::as_str)
    }

    pub fn selected(&self) -> Option<&Item> {
        self.item(self.viewport.cursor)
    }

    pub fn set_text(&mut self, text: &str) {
        self.field = text_field(text);
        self.narrow();
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = Item>) {
        let selected = self.viewport.cursor;
        self.items.extend(items);
        self.narrow();
        self.viewport.jump(&self.len(), selected, 0);
    }

    /// The selection stays on the item of the same label.
    pub fn replace(&mut self, items: Vec<Item>, placeholder: &'static str) {
        let selected = self.selected().map(|item| item.label.clone());
        (self.items, self.placeholder) = (items, placeholder);
        self.narrow();
        let is_same =
            |index: &usize| self.item(*index).map(|item| &item.label) == selected.as_ref();
        self.viewport.jump(&self.len(), (0..self.len()).find(is_same).unwrap_or(0), 0);
    }

    pub fn set_placeholder(&mut self, placeholder: &'static str) {
        self.placeholder = placeholder;
    }

    pub fn press(&mut self, key: Key) {
        if key.to_string() == "Ctrl-U" {
            self.set_text("");
        } else if self.field.input(crossterm::event::KeyEvent::from(key)) {
            self.edited();
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.field.insert_str(text.trim_end_matches(['\r', '\n']).replace(['\r', '\n'], " "));
        self.edited();
    }

    pub fn apply(&mut self, motion: Motion) {
        self.viewport.apply(&self.len(), motion);
    }

    /// Selects the item under the mouse. Returns whether there is one.
    pub fn point(&mut self, at: Position) -> bool {
        let (_, _, list) = self.areas();
        list.contains(at) && self.viewport.point(&self.len(), at.y - list.y)
    }

    pub fn resize(&mut self, screen: Rect) {
        self.screen = screen;
        self.viewport.resize(self.areas().2.height);
        self.viewport.settle(&self.len());
    }

    /// `status` goes at the end of the input line.
    pub fn draw(&self, buffer: &mut Buffer, status: &str, theme: &Theme) {
        let (outer, input, list) = self.areas();
        if self.purpose == Purpose::Search {
            clear(buffer, outer, theme);
        } else {
            let title = vec![Span::styled(self.title, theme.bold(Hue::Text))];
            let corner = vec![Span::styled(self.len().to_string(), theme.ink(Hue::Muted))];
            Frame { title, corner, focused: true, ..Frame::default() }
                .draw_popup(buffer, outer, theme);
        }
        let sign = if self.purpose == Purpose::Search { " /" } else { " > " };
        let status = Span::styled(format!("{status} "), theme.ink(Hue::Medium));
        let taken = status.width() as u16;
        put(
            buffer,
            input,
            0,
            &spread(
                vec![Span::styled(sign, theme.bold(Hue::Accent))],
                vec![status],
                input.width.into(),
            ),
        );
        let indent = (sign.len() as u16).min(input.width);
        draw_field(
            &self.field,
            buffer,
            Rect {
                x: input.x + indent,
                width: (input.width - indent).saturating_sub(taken),
                ..input
            },
        );
        if self.len() == 0 {
            let text = if self.items.is_empty() { self.placeholder } else { NO_MATCH };
            put(buffer, list, 0, &Span::styled(format!("   {text}"), theme.ink(Hue::Muted)).into());
        }
        for (index, y) in self.viewport.visible(&self.len()) {
            if let Some(item) = self.item(index) {
                put(
                    buffer,
                    list,
                    y as usize,
                    &line(item, index == self.viewport.cursor, list.width.into(), theme),
                );
            }
        }
    }

    /// The whole picker, its input line and its list.
    fn areas(&self) -> (Rect, Rect, Rect) {
        let screen = self.screen;
        if self.purpose == Purpose::Search {
            // A plain search needs no list, and leaves the matches in view.
            let rows = if self.len() > 1 { self.len() as u16 } else { 0 };
            let height = (rows + 1).min(screen.height);
            let outer = Rect { y: screen.bottom() - height, height, ..screen };
            let list = Rect { height: height.saturating_sub(1), ..outer };
            return (outer, Rect { y: list.bottom(), height: height - list.height, ..outer }, list);
        }
        let rows = (self.items.len()
            + usize::from(matches!(self.purpose, Purpose::Target | Purpose::Pulls)))
        .clamp(1, MAX_ROWS.into());
        let outer = centered(screen, MAX_WIDTH, rows as u16 + 3);
        let inner = outer.inner(ratatui::layout::Margin::new(1, 1));
        let input = Rect { height: inner.height.min(1), ..inner };
        (outer, input, Rect { y: input.bottom(), height: inner.height - input.height, ..inner })
    }

    fn len(&self) -> usize {
        self.typed.len() + self.matches.len()
    }

    fn item(&self, index: usize) -> Option<&Item> {
        self.typed
            .get(index)
            .or_else(|| self.items.get(*self.matches.get(index - self.typed.len())?))
    }

    fn edited(&mut self) {
        if self.field.lines().len() > 1 {
            self.field = text_field(&self.field.lines().concat());
        }
        self.narrow();
    }

    fn narrow(&mut self) {
        let text = self.text().to_owned();
        self.typed = typed_items(self.purpose, &text);
        let pattern =
            Pattern::new(&text, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
        let (text, mut scratch) = (text.trim(), Vec::new());
        let rank = |(index, item): (usize, &Item)| {
            let mut score = |haystack: &str| {
                pattern.score(Utf32Str::new(haystack, &mut scratch), &mut self.matcher)
            };
            let score = match item.choice {
                // `:q` quits, and `:toggle-split` does what a keymap would.
                Choice::Act(action)
                    if !text.is_empty()
                        && (item.detail == text || Action::named(text) == Some(action)) =>
                {
                    u32::MAX
                }
                Choice::Act(action) => score(&item.label).max(score(&action.name()))?,
                Choice::Workflow(ref workflow) if workflow.name == text => u32::MAX,
                Choice::Workflow(_) => score(&format!("{} workflows", item.label))?,
                _ => score(&item.label)?,
            };
            let is_file = matches!(item.choice, Choice::File(_));
            let length = if is_file && !text.is_empty() { item.label.len() } else { 0 };
            Some((Reverse(score), item.obstacle.is_some(), length, index))
        };
        let mut ranked: Vec<_> = self.items.iter().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        self.matches = ranked.into_iter().map(|(.., index)| index).collect();
        self.viewport.cursor = 0;
        self.viewport.align(0);
    }
}

fn typed_items(purpose: Purpose, text: &str) -> Vec<Item> {
    let verb = || {
        if matches!(Vec::from_iter(text.split_whitespace())[..], ["plan", "help"]) {
            return Some(Item::new("Run: plan help", "verb", Choice::Act(Plans::PlanHelp.into())));
        }
        let (requests, obstacle) = match command::verb(text)? {
            Ok(requests) => (requests, None),
            Err(complaint) => (Vec::new(), Some(complaint)),
        };
        Some(Item {
            obstacle,
            ..Item::new(format!("Run: {}", text.trim()), "verb", Choice::Send(requests))
        })
    };
    match purpose {
        Purpose::Palette => verb().into_iter().collect(),
        Purpose::Search => {
            let search = Item::new(format!("Search for: {text}"), "", Choice::Search);
            let mut items: Vec<Item> = verb().into_iter().chain([search]).collect();
            items.sort_by_key(|item| item.obstacle.is_some());
            items
        }
        Purpose::Target if !text.trim().is_empty() => {
            vec![Item::new(text, "as typed", Choice::Target(text.to_owned()))]
        }
        Purpose::Pulls if PullName::parse(text.trim()).is_some() => {
            let open = Choice::Target(text.trim().trim_start_matches(['#', '!']).to_owned());
            vec![Item::new(format!("Open {}", text.trim()), "as typed", open)]
        }
        Purpose::Target | Purpose::List | Purpose::Workflows | Purpose::Pulls => Vec::new(),
    }
}

fn line(item: &Item, is_selected: bool, width: usize, theme: &Theme) -> Line<'static> {
    let detail =
        Span::styled(format!(" {} ", clip(&item.detail, width / 3)), theme.ink(Hue::Accent));
    let room = width.saturating_sub(detail.width() + 3);
    let label = if matches!(item.choice, Choice::File(_)) {
        clip_start(&item.label, room)
    } else {
        item.label.clone()
    };
    let mut left = vec![
        Span::styled(if is_selected { " ▶ " } else { "   " }, theme.ink(Hue::Accent)),
        Span::styled(
            label,
            theme.ink(if item.obstacle.is_some() { Hue::Muted } else { Hue::Text }),
        ),
    ];
    left.extend(
        item.obstacle.iter().map(|why| Span::styled(format!(" ({why})"), theme.ink(Hue::Muted))),
    );
    let line = spread(left, vec![detail], width);
    if is_selected { line.style(theme.fill(Hue::Selection)) } else { line }
}
