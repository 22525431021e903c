//! Turns one frame into the fewest bytes that change the last frame into it.
//!
//! Most of the time to page goes into the terminal reading these bytes. Unlike ratatui's backend
//! this sends only the half of a colour pair that changed, and none for the text of a blank.

use std::io::Write;

use ratatui::{
    buffer::{Buffer, Cell},
    layout::Rect,
    style::{Color, Modifier},
};
use unicode_width::UnicodeWidthStr;

/// The terminal shows a frame only when it is whole.
const BEGIN: &[u8] = b"\x1b[?2026h\x1b[m";
const END: &[u8] = b"\x1b[m\x1b[?2026l";
const ATTRIBUTES: [(Modifier, u8); 6] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
    (Modifier::CROSSED_OUT, 9),
];

#[derive(Default)]
pub struct Painter {
    shown: Buffer,
    next: Buffer,
    bytes: Vec<u8>,
}

/// The terminal's current colours and attributes.
#[derive(Default)]
struct Pen {
    fg: Color,
    bg: Color,
    modifier: Modifier,
}

impl Painter {
    /// Returns no bytes if nothing changed.
    pub fn paint(&mut self, size: Rect, render: impl FnOnce(&mut Buffer)) -> &[u8] {
        self.next.resize(size);
        self.next.reset();
        render(&mut self.next);
        let out = &mut self.bytes;
        out.clear();
        out.extend_from_slice(BEGIN);
        let (width, mut pen) = (usize::from(size.width).max(1), Pen::default());
        let mut shown_rows = self.shown.content.chunks(width).filter(|_| self.shown.area == size);
        for (y, row) in self.next.content.chunks(width).enumerate() {
            paint_row(out, &mut pen, y, row, shown_rows.next());
        }
        if out.len() == BEGIN.len() {
            out.clear();
        } else {
            out.extend_from_slice(END);
        }
        std::mem::swap(&mut self.shown, &mut self.next);
        &self.bytes
    }
}

fn paint_row(out: &mut Vec<u8>, pen: &mut Pen, y: usize, row: &[Cell], shown: Option<&[Cell]>) {
    // Where the terminal's cursor is, if it is known to be on this row.
    let mut cursor = None;
    // Overwriting half of a wide character erases its other half.
    let (mut x, mut erased_until) = (0, 0);
    while let Some(cell) = row.get(x) {
        let width = cell_width(cell);
        if x < erased_until || shown.is_none_or(|shown| !look_alike(cell, &shown[x])) {
            match cursor {
                Some(at)
                    if x - at <= 3
                        && row[at..x]
                            .iter()
                            .all(|cell| cell.symbol().len() == 1 && pen.suits(cell)) =>
                {
                    row[at..x]
                        .iter()
                        .for_each(|cell| out.extend_from_slice(cell.symbol().as_bytes()));
                }
                Some(at) => _ = write!(out, "\x1b[{}C", x - at),
                None => _ = write!(out, "\x1b[{};{}H", y + 1, x + 1),
            }
            pen.change_for(cell, out);
            out.extend_from_slice(cell.symbol().as_bytes());
            // Terminals disagree about the width of emoji and clusters, so place the next cell anew.
            cursor = (width == 1 && cell.symbol().len() <= 3).then_some(x + 1);
            let last = (x + width - 1).min(row.len() - 1);
            erased_until = shown.map_or(0, |shown| last + cell_width(&shown[last]));
        }
        x += width;
    }
}

impl Pen {
    fn suits(&self, cell: &Cell) -> bool {
        self.bg == cell.bg
            && self.modifier == cell.modifier
            && (self.fg == cell.fg || is_blank(cell))
    }

    fn change_for(&mut self, cell: &Cell, out: &mut Vec<u8>) {
        if self.suits(cell) {
            return;
        }
        out.extend_from_slice(b"\x1b[");
        if !cell.modifier.contains(self.modifier) {
            out.extend_from_slice(b"0;");
            *self = Self::default();
        }
        for (_, code) in ATTRIBUTES
            .iter()
            .filter(|(attribute, _)| (cell.modifier - self.modifier).contains(*attribute))
        {
            push_parameters(out, &[*code]);
        }
        if self.fg != cell.fg && !is_blank(cell) {
            push_colour(out, cell.fg, 30);
            self.fg = cell.fg;
        }
        if self.bg != cell.bg {
            push_colour(out, cell.bg, 40);
        }
        (self.bg, self.modifier) = (cell.bg, cell.modifier);
        out.pop_if(|last| *last == b';');
        out.push(b'm');
    }
}

/// `base` is 30 for text and 40 for background.
fn push_colour(out: &mut Vec<u8>, colour: Color, base: u8) {
    const NAMED: [Color; 16] = {
        use Color::*;
        [
            Black,
            Red,
            Green,
            Yellow,
            Blue,
            Magenta,
            Cyan,
            Gray,
            DarkGray,
            LightRed,
            LightGreen,
            LightYellow,
            LightBlue,
            LightMagenta,
            LightCyan,
            White,
        ]
    };
    match colour {
        Color::Rgb(r, g, b) => push_parameters(out, &[base + 8, 2, r, g, b]),
        Color::Indexed(index) => push_parameters(out, &[base + 8, 5, index]),
        _ => {
            let offset = NAMED
                .iter()
                .position(|named| *named == colour)
                .map_or(9, |index| index % 8 + index / 8 * 60);
            push_parameters(out, &[base + offset as u8]);
        }
    }
}

fn push_parameters(out: &mut Vec<u8>, numbers: &[u8]) {
    for number in numbers {
        let digits = [b'0' + number / 100, b'0' + number / 10 % 10, b'0' + number % 10, b';'];
        out.extend_from_slice(&digits[usize::from(*number < 100) + usize::from(*number < 10)..]);
    }
}

fn look_alike(a: &Cell, b: &Cell) -> bool {
    a.bg == b.bg
        && a.modifier == b.modifier
        && a.symbol() == b.symbol()
        && (a.fg == b.fg || is_blank(a))
}

/// Whether the colour of the cell's text makes no difference.
fn is_blank(cell: &Cell) -> bool {
    cell.symbol() == " "
        && !cell
            .modifier
            .intersects(Modifier::REVERSED | Modifier::UNDERLINED | Modifier::CROSSED_OUT)
}

fn cell_width(cell: &Cell) -> usize {
    if cell.symbol().len() == 1 { 1 } else { cell.symbol().width().max(1) }
}
