//! A line of a file as cells. One rule for tabs, wide characters and stray bytes serves every row.

use std::ops::Range;

use bstr::ByteSlice;
use unicode_width::UnicodeWidthStr;

use crate::model::stand_in;

/// One or two cells.
#[derive(Debug, Clone, Copy)]
pub struct Glyph<'a> {
    /// The byte of the line that it shows.
    pub offset: u32,
    pub width: u8,
    pub symbol: Symbol<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Symbol<'a> {
    Ascii(u8),
    Grapheme(&'a str),
    /// Part of the visible form of something that cannot be shown as it is.
    StandIn(char),
}

/// The glyphs of the first `columns` cells of `line`, and whether they are all of it.
pub fn glyphs(line: &[u8], tab_width: usize, columns: usize) -> (Vec<Glyph<'_>>, bool) {
    let mut glyphs = Vec::with_capacity(line.len().min(columns));
    let (mut at, mut column) = (0, 0);
    while at < line.len() && column < columns {
        let offset = at as u32;
        let narrow = |symbol| Glyph { offset, width: 1, symbol };
        match line[at] {
            // A combining mark may follow, and belongs in the same cell.
            byte @ b' '..=b'~' if line.get(at + 1).is_none_or(u8::is_ascii) => {
                glyphs.push(narrow(Symbol::Ascii(byte)));
                (at, column) = (at + 1, column + 1);
            }
            b'\t' => {
                let spaces = tab_width - column % tab_width;
                glyphs.extend(std::iter::repeat_n(narrow(Symbol::Ascii(b' ')), spaces));
                (at, column) = (at + 1, column + spaces);
            }
            _ => {
                let Some((_, end, grapheme)) = line[at..].grapheme_indices().next() else { break };
                let width = grapheme.width().min(2);
                if width > 0 && grapheme.chars().all(|c| stand_in(c).is_none()) {
                    glyphs.push(Glyph {
                        offset,
                        width: width as u8,
                        symbol: Symbol::Grapheme(grapheme),
                    });
                    column += width;
                } else {
                    let named =
                        |c| stand_in(c).unwrap_or_else(|| format!("<U+{:04X}>", u32::from(c)));
                    let shown: String = grapheme.chars().take(8).map(named).collect();
                    glyphs.extend(shown.chars().map(|c| narrow(Symbol::StandIn(c))));
                    column += shown.chars().count();
                }
                at += end;
            }
        }
    }
    (glyphs, at == line.len())
}

/// Splits `glyphs` into rows of `width` cells, after a space or a mark if one is near the edge.
pub fn wrapped(glyphs: &[Glyph<'_>], width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, hang) = (0, hang(glyphs, width));
    loop {
        let fit = fitting(&glyphs[start..], if start == 0 { width } else { width - hang }).max(1);
        if start + fit >= glyphs.len() {
            rows.push(start..glyphs.len());
            return rows;
        }
        let break_after = |is_break: fn(u8) -> bool| {
            let is_break =
                |glyph: &Glyph<'_>| matches!(glyph.symbol, Symbol::Ascii(byte) if is_break(byte));
            glyphs[start..start + fit]
                .iter()
                .rposition(is_break)
                .map(|at| at + 1)
                .filter(|length| length * 3 > fit * 2)
        };
        let length = break_after(|byte| byte == b' ')
            .or_else(|| break_after(|byte| b".,;:([{/".contains(&byte)))
            .unwrap_or(fit);
        rows.push(start..start + length);
        start += length;
    }
}

/// How far the rows after the first are indented, so that wrapped code keeps its shape.
pub fn hang(glyphs: &[Glyph<'_>], width: usize) -> usize {
    let indent =
        glyphs.iter().take(width).take_while(|glyph| glyph.symbol == Symbol::Ascii(b' ')).count();
    if indent == 0 { 0 } else { (indent + 2).min(width / 2) }
}

/// How many of `glyphs` fit into `width` cells.
pub fn fitting(glyphs: &[Glyph<'_>], width: usize) -> usize {
    let mut used = 0;
    let fits = |glyph: &&Glyph<'_>| {
        used += usize::from(glyph.width);
        used <= width
    };
    glyphs.iter().take_while(fits).count()
}
