//! Where the parts of a code row go.

use super::{Look, rows::Row};
use crate::{
    model::{Side, TextDiff},
    tui::{text::code, work::MAX_LINE_BYTES},
};

/// Below this width the unified view has one column of line numbers instead of two.
const ROOMY: u16 = 72;

/// A row is one or two halves: `cursor, numbers, sign, mark, code`.
pub struct Geometry<'a> {
    pub look: &'a Look,
    pub text: &'a TextDiff,
    pub digits: usize,
    /// Whether a half shows both line numbers.
    pub both_numbers: bool,
}

/// The columns of a row that show one line.
pub struct Half {
    pub x: usize,
    pub width: usize,
    /// Which side of the split view this is.
    pub side: Option<Side>,
    pub line: Option<(Side, u32)>,
}

impl<'a> Geometry<'a> {
    pub fn new(look: &'a Look, text: &'a TextDiff) -> Self {
        let most = text.old.line_count().max(text.new.line_count()).max(100);
        let both_numbers = !look.is_split() && look.width >= ROOMY;
        Self { look, text, digits: most.ilog10() as usize + 1, both_numbers }
    }

    pub fn gutter(&self) -> usize {
        (self.digits + 1) * (1 + usize::from(self.both_numbers)) + 3
    }

    pub fn halves(&self, row: Row) -> impl Iterator<Item = Half> {
        let width = usize::from(self.look.width);
        let half = |side, x, width| Half {
            x,
            width,
            side: Some(side),
            line: row.line(side).map(|line| (side, line)),
        };
        let halves = if self.look.is_split() {
            let left = divider(self.look);
            [Some(half(Side::Old, 0, left)), Some(half(Side::New, left + 1, left))]
        } else {
            [Some(Half { x: 0, width, side: None, line: row.line_preferring(Side::New) }), None]
        };
        halves.into_iter().flatten()
    }

    pub fn code_width(&self, half: &Half) -> usize {
        half.width.saturating_sub(self.gutter()).max(1)
    }

    /// The bytes to show for a line. A byte-order mark is left out unless it is what changed.
    pub fn shown(&self, side: Side, index: u32) -> &'a [u8] {
        let line = self.text.text(side).line(index);
        let has_mark = |side| {
            let bytes = self.text.text(side).bytes();
            bytes.is_empty() || bytes.starts_with(b"\xef\xbb\xbf")
        };
        let is_plain = index == 0 && has_mark(Side::Old) && has_mark(Side::New);
        if is_plain { line.get(3..).unwrap_or_default() } else { line }
    }

    pub fn wrapped_height(&self, row: Row) -> usize {
        let height = |half: Half| {
            let (side, index) = half.line?;
            let (line, width) = (self.shown(side, index), self.code_width(&half));
            if line.len() <= width && line.iter().all(|byte| (b' '..=b'~').contains(byte)) {
                return None;
            }
            let (glyphs, _) = code::glyphs(line, self.look.tab_width.into(), MAX_LINE_BYTES);
            Some(code::wrapped(&glyphs, width).len())
        };
        self.halves(row).filter_map(height).max().unwrap_or(1)
    }
}

/// The column between the two sides of the split view.
pub fn divider(look: &Look) -> usize {
    usize::from(look.width.saturating_sub(1)) / 2
}
