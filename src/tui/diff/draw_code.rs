//! Draws one row of code: numbers, sign, marks, colours, changed words and search matches.

use std::ops::Range;

use ratatui::{
    buffer::{Buffer, Cell},
    layout::Rect,
    style::{Color, Modifier, Style},
    text::Span,
};
use regex::bytes::Regex;

use super::{
    file::Body,
    geometry::{Geometry, Half, divider},
    rows::Row,
};
use crate::{
    model::Side,
    tui::{
        card,
        custom::{Hue, Theme},
        text::code::{self, Glyph, Symbol},
        work::{MAX_LINE_BYTES, Token},
    },
};

/// How the cursor and the selection relate to a row.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub is_cursor: bool,
    pub is_selected: bool,
    pub side: Side,
    pub focused: bool,
}

pub struct CodeRow<'a> {
    pub geometry: Geometry<'a>,
    pub body: &'a Body,
    pub row: Row,
    pub pointer: Pointer,
    pub column: usize,
    pub pattern: Option<&'a Regex>,
    pub is_viewed: bool,
    pub is_staged: bool,
    pub is_link: bool,
}

/// Everything that colours the bytes of one line.
struct Inks<'a> {
    theme: &'a Theme,
    plain: Hue,
    tokens: &'a [Token],
    words: &'a [Range<u32>],
    word_fill: Style,
    matches: Vec<Range<u32>>,
    /// Bytes at the start of the line that are not shown.
    skipped: u32,
}

/// Writes cells from left to right, and ignores what does not fit.
struct Pen<'a> {
    cells: std::slice::IterMut<'a, Cell>,
}

impl Pointer {
    /// The first column of a row. It shows the cursor and the selection without colour.
    pub fn span(self, theme: &Theme) -> Span<'static> {
        let symbol = if self.is_cursor {
            "▶"
        } else if self.is_selected {
            "┃"
        } else {
            " "
        };
        Span::styled(symbol, theme.ink(if self.focused { Hue::Accent } else { Hue::Muted }))
    }

    pub fn fill(self, theme: &Theme) -> Option<Style> {
        let cursor = self.is_cursor.then(|| theme.fill(Hue::Cursor));
        self.is_selected.then(|| theme.fill(Hue::Selection)).or(cursor)
    }
}

impl CodeRow<'_> {
    /// `top` is the line of `area` where the row starts; a wrapped row may start above it.
    pub fn draw(&self, buffer: &mut Buffer, area: Rect, top: isize) {
        let (look, theme) = (self.geometry.look, &*self.geometry.look.theme);
        let height = if look.wrap { self.geometry.wrapped_height(self.row) } else { 1 };
        let parts = (0..height).zip(top..area.height as isize).filter(|(_, y)| *y >= 0);
        for half in self.geometry.halves(self.row) {
            let mut pointer = self.pointer;
            if half.side.is_some()
                && half.side != self.row.line_preferring(pointer.side).map(|(side, _)| side)
            {
                (pointer.is_cursor, pointer.is_selected) = (false, false);
            }
            let bytes = half.line.map_or(&[][..], |(side, index)| self.geometry.shown(side, index));
            let width = self.geometry.code_width(&half);
            let columns = if look.wrap { MAX_LINE_BYTES } else { self.column + width };
            let (glyphs, is_whole) = code::glyphs(bytes, look.tab_width.into(), columns);
            let pieces = if look.wrap {
                code::wrapped(&glyphs, width)
            } else {
                std::iter::once(code::fitting(&glyphs, self.column)..glyphs.len()).collect()
            };
            let inks =
                self.inks(&half, bytes, glyphs.last().map_or(0, |glyph| glyph.offset as usize));
            let tint = self
                .changed_side(&half)
                .map(|side| theme.fill(pick(side, Hue::RemovedLine, Hue::AddedLine)));
            let fill = if pointer.is_selected {
                pointer.fill(theme)
            } else {
                tint.or(pointer.fill(theme))
            };
            for (part, y) in parts.clone() {
                let start = buffer.index_of(area.x, area.y + y as u16);
                let row = &mut buffer.content[start..start + usize::from(area.width)];
                if half.side == Some(Side::New)
                    && let Some(cell) = row.get_mut(divider(look))
                {
                    cell.set_symbol("│").set_style(theme.ink(Hue::Border));
                }
                let Some(cells) = row.get_mut(half.x..half.x + half.width) else { continue };
                let (gutter, cells) = cells.split_at_mut(self.geometry.gutter().min(half.width));
                fill_cells(
                    gutter,
                    pointer
                        .fill(theme)
                        .or(self.changed_side(&half).map(|side| gutter_fill(side, theme))),
                );
                fill_cells(cells, fill);
                self.draw_gutter(Pen { cells: gutter.iter_mut() }, &half, pointer, part);
                let Some(piece) = pieces.get(part) else { continue };
                let mut pen = Pen { cells: cells.iter_mut() };
                pen.skip(if part > 0 { code::hang(&glyphs, width) } else { 0 });
                let all_fit = inks.draw(&mut pen, &glyphs[piece.clone()]);
                if part + 1 < pieces.len() {
                    continue;
                }
                if is_whole && all_fit {
                    pen.write(self.remark(&half), theme.ink(Hue::Medium));
                } else if let Some(last) = cells.len().checked_sub(1) {
                    mark_cut(cells, last, "›", theme);
                }
                if !look.wrap && self.column > 0 && !bytes.is_empty() {
                    mark_cut(cells, 0, "‹", theme);
                }
            }
        }
    }

    fn draw_gutter(&self, mut pen: Pen<'_>, half: &Half, pointer: Pointer, part: usize) {
        let (theme, digits) = (&*self.geometry.look.theme, self.geometry.digits);
        let pointer_span =
            Pointer { is_cursor: pointer.is_cursor && part == 0, ..pointer }.span(theme);
        pen.write(&pointer_span.content, pointer_span.style);
        let Some((side, index)) = half.line else { return };
        let numbers = match self.geometry.both_numbers {
            true => &[self.row.line(Side::Old), self.row.line(Side::New)][..],
            false => &[Some(index)],
        };
        let ink = if pointer.is_cursor { theme.bold(Hue::Text) } else { theme.ink(Hue::Muted) };
        for number in numbers {
            match number.filter(|_| part == 0) {
                Some(index) => pen.write(&format!("{:>digits$} ", index + 1), ink),
                None => pen.skip(digits + 1),
            }
        }
        match self.changed_side(half).filter(|_| part == 0) {
            Some(side) => {
                pen.write(pick(side, "-", "+"), theme.bold(pick(side, Hue::Removed, Hue::Added)))
            }
            None => pen.skip(1),
        }
        let alone = Row::Changed {
            change: 0,
            old: (side == Side::Old).then_some(index),
            new: (side == Side::New).then_some(index),
        };
        let row = if half.side.is_some() { alone } else { self.row };
        let card = self.body.cards.iter().find(|card| card.note.is_open() && card.covers(row));
        let state = self
            .is_staged
            .then_some(("■", Hue::Muted))
            .or(self.is_viewed.then_some(("✓", Hue::Muted)));
        if let Some((mark, hue)) =
            card.map(|card| card::note_mark(&card.note)).or(state).filter(|_| part == 0)
        {
            pen.write(mark, theme.ink(hue));
        }
    }

    fn changed_side(&self, half: &Half) -> Option<Side> {
        self.row.change().and(half.line).map(|(side, _)| side)
    }

    /// `last` is the offset of the last glyph that can be on screen.
    fn inks(&self, half: &Half, bytes: &[u8], last: usize) -> Inks<'_> {
        let theme = &*self.geometry.look.theme;
        let key = if self.row.change().is_some() {
            half.line
        } else {
            self.row.line_preferring(Side::New)
        };
        let side = self.changed_side(half);
        // In a theme with no tints at all, the text of a changed line takes the colour.
        let untinted = side.filter(|side| {
            theme.colour(pick(*side, Hue::RemovedWord, Hue::AddedWord)) == Color::Reset
        });
        let colours = key.filter(|_| !self.is_viewed).and_then(|key| self.body.colours.get(&key));
        let searched = &bytes[..bytes.len().min(last + MAX_LINE_BYTES)];
        let matches = self.pattern.into_iter().flat_map(|pattern| pattern.find_iter(searched));
        let whole = key.map_or(0, |(side, index)| self.geometry.text.text(side).line(index).len());
        Inks {
            theme,
            plain: if self.is_viewed {
                Hue::Muted
            } else {
                untinted.map_or(Hue::Text, |side| pick(side, Hue::Removed, Hue::Added))
            },
            tokens: colours.filter(|_| untinted.is_none()).map_or(&[], |colours| &colours.tokens),
            words: key
                .filter(|_| side.is_some())
                .and_then(|key| self.body.words.get(&key))
                .map_or(&[], Vec::as_slice),
            word_fill: theme.fill(pick(side.unwrap_or_default(), Hue::RemovedWord, Hue::AddedWord)),
            matches: matches
                .take_while(|found| found.start() <= last)
                .map(|found| found.start() as u32..found.end() as u32)
                .collect(),
            skipped: if key == half.line { (whole - bytes.len()) as u32 } else { 0 },
        }
    }

    /// What a changed line's text does not show: how it ends.
    fn remark(&self, half: &Half) -> &'static str {
        let Some((change, (side, index))) = self.row.change().zip(half.line) else { return "" };
        let text = self.geometry.text;
        let line = text.text(side).raw_line(index);
        let other = pick(side, Side::New, Side::Old);
        let counterpart = text.text(other).raw_line(text.changes[change].lines(other).start);
        if line.ends_with(b"\r\n")
            && counterpart.ends_with(b"\n")
            && !counterpart.ends_with(b"\r\n")
        {
            "␍"
        } else if !line.ends_with(b"\n") && !self.is_link {
            "  ⊘ no newline"
        } else {
            ""
        }
    }
}

impl Inks<'_> {
    /// Returns whether every glyph fitted.
    fn draw(&self, pen: &mut Pen<'_>, glyphs: &[Glyph<'_>]) -> bool {
        let (mut tokens, mut words, mut matches) = (self.tokens, self.words, &self.matches[..]);
        let mut hue = self.plain;
        for glyph in glyphs {
            if pen.cells.len() < usize::from(glyph.width) {
                return false;
            }
            let offset = glyph.offset + self.skipped;
            while let [token, rest @ ..] = tokens
                && token.start <= offset
            {
                (hue, tokens) = (token.hue, rest);
            }
            let Some(cell) = pen.cells.next() else { return false };
            match glyph.symbol {
                Symbol::Ascii(b' ') => &mut *cell,
                Symbol::Ascii(byte) => {
                    cell.set_char(char::from(byte)).set_fg(self.theme.colour(hue))
                }
                Symbol::Grapheme(grapheme) => {
                    cell.set_symbol(grapheme).set_fg(self.theme.colour(hue))
                }
                Symbol::StandIn(c) => cell
                    .set_char(c)
                    .set_style(self.theme.ink(Hue::Critical).add_modifier(Modifier::REVERSED)),
            };
            if covers(&mut matches, glyph.offset) {
                cell.set_style(self.theme.fill(Hue::Match));
            } else if covers(&mut words, offset) {
                // Comments are too faint for the stronger tint.
                cell.set_style(if hue == Hue::Comment {
                    self.word_fill.fg(self.theme.colour(Hue::Text))
                } else {
                    self.word_fill
                });
            }
            pen.skip(usize::from(glyph.width) - 1);
        }
        true
    }
}

impl Pen<'_> {
    /// `text` must be of characters one cell wide.
    fn write(&mut self, text: &str, style: Style) {
        for (c, cell) in text.chars().zip(&mut self.cells).filter(|(c, _)| *c != ' ') {
            cell.set_char(c).set_style(style);
        }
    }

    fn skip(&mut self, cells: usize) {
        self.cells.by_ref().take(cells).for_each(drop);
    }
}

/// Whether one of the sorted `ranges` holds `offset`. Those that end before it are used up.
fn covers(ranges: &mut &[Range<u32>], offset: u32) -> bool {
    while let [passed, rest @ ..] = ranges
        && passed.end <= offset
    {
        *ranges = rest;
    }
    ranges.first().is_some_and(|range| range.start <= offset)
}

/// The line's tint. Where a terminal has none faint enough, that of changed words.
fn gutter_fill(side: Side, theme: &Theme) -> Style {
    let tints = [
        pick(side, Hue::RemovedLine, Hue::AddedLine),
        pick(side, Hue::RemovedWord, Hue::AddedWord),
    ];
    Style { bg: tints.into_iter().find_map(|hue| theme.fill(hue).bg), ..Style::new() }
}

fn fill_cells(cells: &mut [Cell], style: Option<Style>) {
    if let Some(style) = style {
        cells.iter_mut().for_each(|cell| _ = cell.set_style(style));
    }
}

/// Puts `mark` where a line is cut, without leaving half of a wide character under it.
fn mark_cut(cells: &mut [Cell], at: usize, mark: &str, theme: &Theme) {
    if let Some(before) = at.checked_sub(1).and_then(|before| cells.get_mut(before))
        && Span::raw(before.symbol()).width() > 1
    {
        before.set_symbol(" ");
    }
    if let Some(cell) = cells.get_mut(at) {
        cell.set_symbol(mark).set_style(theme.bold(Hue::Accent));
    }
}

fn pick<T>(side: Side, old: T, new: T) -> T {
    match side {
        Side::Old => old,
        Side::New => new,
    }
}
