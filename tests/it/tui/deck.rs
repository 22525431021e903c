//! Drives a cockpit with its real engine and workers, without a terminal.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseEvent, MouseEventKind};
use jiff::Timestamp;
use ratatui::{
    buffer::{Buffer, Cell},
    layout::Rect,
};
use revdeck::{
    model::Scope,
    tui::{Cockpit, Errand, Key, Launch, Message},
};
use unicode_width::UnicodeWidthStr;

use crate::support::TestRepo;

/// Only ends a test that would otherwise hang.
pub const GIVE_UP: Duration = Duration::from_secs(60);

pub struct Deck {
    cockpit: Cockpit,
    batches: u64,
    pub errands: Vec<Errand>,
    /// How far the cockpit's clock is ahead.
    pub skipped: Duration,
}

impl Deck {
    pub fn open(repo: &TestRepo) -> Self {
        Self::sized(repo, 160, 40)
    }

    pub fn sized(repo: &TestRepo, width: u16, height: u16) -> Self {
        let launch = Launch { target: Scope::AutoOrLastCommit.into(), ..Launch::default() };
        Self::launch(repo, launch, width, height)
    }

    pub fn launch(repo: &TestRepo, launch: Launch, width: u16, height: u16) -> Self {
        let cockpit = Cockpit::open(repo.env(), launch, Rect::new(0, 0, width, height)).unwrap();
        let mut deck = Self { cockpit, batches: 0, errands: Vec::new(), skipped: Duration::ZERO };
        deck.until("the first screen", |_| true);
        deck
    }

    pub fn close(self) -> Result<(), revdeck::tui::Error> {
        self.cockpit.close()
    }

    /// Each character is a key, and so is each `<name>`.
    #[track_caller]
    pub fn press(&mut self, mut keys: &str) -> &mut Self {
        while let Some(c) = keys.chars().next() {
            let named = keys
                .strip_prefix('<')
                .and_then(|rest| rest.split_once('>'))
                .filter(|(name, _)| name.len() > 1);
            let plain = || (Key::new(KeyCode::Char(c), KeyModifiers::NONE), &keys[c.len_utf8()..]);
            let key;
            (key, keys) = named.map_or_else(plain, |(name, rest)| (name.parse().unwrap(), rest));
            self.input(Event::Key(key.into()));
        }
        self
    }

    #[track_caller]
    pub fn input(&mut self, event: Event) -> &mut Self {
        self.cockpit.sender().send(Message::Input(vec![event])).unwrap();
        self.batches += 1;
        self.until("the input to be handled", |_| true)
    }

    pub fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        self.input(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        let start = Instant::now();
        loop {
            self.cockpit.update(Timestamp::now() + self.skipped);
            self.errands.extend(std::iter::from_fn(|| self.cockpit.next_errand()));
            if self.cockpit.batches_handled() == self.batches
                && self.cockpit.is_settled()
                && condition(self)
            {
                // Lets the background work start, as the real loop does after a frame.
                self.cockpit.wait(Duration::ZERO);
                self.cockpit.update(Timestamp::now() + self.skipped);
                if self.cockpit.is_settled() {
                    return self;
                }
                continue;
            }
            assert!(start.elapsed() < GIVE_UP, "gave up waiting for {what}:\n{}", self.screen());
            self.cockpit.wait(GIVE_UP.saturating_sub(start.elapsed()));
        }
    }

    /// For what arrives by itself: findings, counts, reloads.
    #[track_caller]
    pub fn awaits(&mut self, text: &str) -> &mut Self {
        self.until(text, |deck| deck.screen().contains(text))
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "{text:?} is missing from:\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} should not be in:\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn is_on(&mut self, text: &str) -> &mut Self {
        assert!(
            self.cursor_line().1.contains(text),
            "the cursor is not on {text:?}:\n{}",
            self.screen()
        );
        self
    }

    /// The screen line of the diff's cursor, and the text from the cursor on.
    pub fn cursor_line(&self) -> (usize, String) {
        let screen = self.screen();
        let found =
            screen.lines().enumerate().find_map(|(y, line)| Some((y, line.rsplit_once('▶')?.1)));
        found.map(|(y, rest)| (y, rest.to_owned())).unwrap_or_default()
    }

    /// The column and row where `text` first starts.
    #[track_caller]
    pub fn find(&self, text: &str) -> (u16, u16) {
        let screen = self.screen();
        let found = screen
            .lines()
            .zip(0..)
            .find_map(|(line, y)| Some((line[..line.find(text)?].width() as u16, y)));
        found.unwrap_or_else(|| panic!("{text:?} is missing from:\n{screen}"))
    }

    #[track_caller]
    pub fn cell(&self, text: &str) -> Cell {
        self.buffer()[self.find(text)].clone()
    }

    pub fn buffer(&self) -> Buffer {
        let mut buffer = Buffer::empty(self.cockpit.size());
        self.cockpit.draw(&mut buffer);
        buffer
    }

    pub fn screen(&self) -> String {
        let buffer = self.buffer();
        let line = |cells: &[Cell]| {
            let (mut text, mut x) = (String::new(), 0);
            while let Some(cell) = cells.get(x) {
                text += cell.symbol();
                x += cell.symbol().width().max(1);
            }
            format!("{}\n", text.trim_end())
        };
        buffer.content.chunks(usize::from(buffer.area.width).max(1)).map(line).collect()
    }
}
