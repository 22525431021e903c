//! Styled lines of words. Every function here makes control characters visible.

use jiff::Timestamp;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::model::{visible, visible_line};

/// Draws `line` on row `row` of `area`, cut to fit. The line's own style fills the row.
pub fn put(buffer: &mut Buffer, area: Rect, row: usize, line: &Line<'_>) {
    let area = area.intersection(buffer.area);
    let Some(y) = u16::try_from(row).ok().filter(|row| *row < area.height) else { return };
    let y = area.y + y;
    if line.style != Style::new() {
        buffer.set_style(Rect { y, height: 1, ..area }, line.style);
    }
    let mut x = area.x;
    for span in &line.spans {
        let room = usize::from(area.right() - x);
        x = buffer.set_stringn(x, y, visible_line(&span.content), room, span.style).0;
    }
}

/// `text` in at most `width` cells, ending in `…` if it was cut.
pub fn clip(text: &str, width: usize) -> String {
    let text = visible_line(text);
    if text.width() <= width {
        return text.into_owned();
    }
    let kept = fitting(text.graphemes(true), width.saturating_sub(1));
    if width == 0 { String::new() } else { format!("{}…", &text[..kept]) }
}

/// As [`clip`], but keeps the end, which is the telling part of a path.
pub fn clip_start(text: &str, width: usize) -> String {
    let text = visible_line(text);
    if text.width() <= width {
        return text.into_owned();
    }
    let kept = fitting(text.graphemes(true).rev(), width.saturating_sub(1));
    if width == 0 { String::new() } else { format!("…{}", &text[text.len() - kept..]) }
}

/// One line of `width` cells with `right` at its end. `left` gives way.
pub fn spread<'a>(left: Vec<Span<'a>>, right: Vec<Span<'a>>, width: usize) -> Line<'a> {
    let right_width: usize = right.iter().map(|span| visible_line(&span.content).width()).sum();
    let mut room = width.saturating_sub(right_width);
    let mut spans = Vec::new();
    for span in left {
        let shown = clip(&span.content, room);
        room = room.saturating_sub(shown.width());
        spans.push(Span::styled(shown, span.style));
    }
    spans.push(Span::raw(" ".repeat(room)));
    spans.extend(right);
    Line::from(spans)
}

/// Breaks `spans` at spaces and newlines. The first line starts with `first`, the rest with `rest`.
pub fn wrap(
    spans: &[Span<'_>],
    width: usize,
    first: &Span<'static>,
    rest: &Span<'static>,
) -> Vec<Line<'static>> {
    let room = width.saturating_sub(first.width()).max(1);
    let texts: Vec<String> =
        spans.iter().map(|span| visible(&span.content).replace('\t', "    ")).collect();
    let pieces = texts.iter().zip(spans).flat_map(|(text, span)| {
        text.split_inclusive([' ', '\n']).map(|piece| (piece, span.style))
    });
    let pieces: Vec<(&str, Style)> = pieces.collect();
    let mut lines = Vec::new();
    let (mut line, mut used) = (Line::from(first.clone()), 0);
    let mut break_line = |line: &mut Line<'static>, used: &mut usize| {
        lines.push(std::mem::replace(line, Line::from(rest.clone())));
        *used = 0;
    };
    // A word can change style half-way, as in "`x`,".
    for word in pieces.split_inclusive(|(piece, _)| piece.ends_with([' ', '\n'])) {
        let needed: usize = word.iter().map(|(piece, _)| piece.trim_end().width()).sum();
        if (1..=room).contains(&needed) && used + needed > room {
            break_line(&mut line, &mut used);
        }
        for (piece, style) in word {
            let mut left = piece.strip_suffix('\n').unwrap_or(piece);
            // Only a word longer than the line is cut, wherever the line ends.
            while needed > room
                && let fit = fitting(left.graphemes(true), room.saturating_sub(used))
                && fit < left.trim_end().len()
            {
                let one = left.graphemes(true).next().filter(|_| used == 0).map_or(0, str::len);
                let (head, tail) = left.split_at(fit.max(one));
                line.push_span(Span::styled(head.to_owned(), *style));
                break_line(&mut line, &mut used);
                left = tail;
            }
            used += left.width();
            line.push_span(Span::styled(left.to_owned(), *style));
            if piece.ends_with('\n') {
                break_line(&mut line, &mut used);
            }
        }
    }
    lines.push(line);
    lines
}

/// `just now`, `5m ago`, `3d ago`.
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_secs() {
        ..60 => "just now".to_owned(),
        age @ ..3600 => format!("{}m ago", age / 60),
        age @ ..86400 => format!("{}h ago", age / 3600),
        age => format!("{}d ago", age / 86400),
    }
}

/// The number of bytes in the graphemes that fit into `width` cells.
fn fitting<'a>(graphemes: impl Iterator<Item = &'a str>, width: usize) -> usize {
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= width
    };
    graphemes.take_while(fits).map(str::len).sum()
}
