//! The border and titles around a pane or popup.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
    widgets::{Block, BorderType, Borders, Clear, Widget},
};

use super::{
    custom::{Hue, Theme},
    text::{clip, put},
};

#[derive(Default)]
pub struct Frame<'a> {
    pub title: Vec<Span<'a>>,
    pub corner: Vec<Span<'a>>,
    /// On the bottom border.
    pub legend: Vec<Span<'a>>,
    /// A heavy line, so that focus shows without colour.
    pub focused: bool,
    pub rule_only: bool,
}

impl Frame<'_> {
    pub fn draw(self, buffer: &mut Buffer, area: Rect, theme: &Theme) {
        let border = Block::new()
            .border_type(if self.focused { BorderType::Thick } else { BorderType::Plain })
            .border_style(theme.ink(if self.focused { Hue::Accent } else { Hue::Border }));
        let (top, side) =
            (Rect { height: area.height.min(1), ..area }, area.inner(Margin::new(0, 1)));
        let side = Rect { width: side.width.min(1), ..side };
        // A block visits every cell inside it, which would be a fifth of the work of a frame.
        let edges = [
            (Borders::TOP | Borders::LEFT | Borders::RIGHT, top),
            (Borders::LEFT, side),
            (Borders::RIGHT, Rect { x: area.right().saturating_sub(1), ..side }),
            (
                Borders::BOTTOM | Borders::LEFT | Borders::RIGHT,
                Rect { y: area.bottom().saturating_sub(1), ..top },
            ),
        ];
        let rule = [(Borders::TOP, top)];
        for (borders, strip) in if self.rule_only { &rule[..] } else { &edges } {
            border.clone().borders(*borders).render(*strip, buffer);
        }
        let edge = area.inner(Margin::new(1, 0));
        let corner = padded(self.corner, edge.width.into());
        let corner_width = (corner.width() as u16).min(edge.width);
        put(buffer, edge, 0, &padded(self.title, (edge.width - corner_width).into()));
        put(
            buffer,
            Rect { x: edge.right() - corner_width, width: corner_width, ..edge },
            0,
            &corner,
        );
        if !self.rule_only && area.height > 1 {
            put(
                buffer,
                edge,
                usize::from(area.height - 1),
                &padded(self.legend, edge.width.into()),
            );
        }
    }

    /// Draws over whatever is in `area`, and returns the space inside.
    pub fn draw_popup(self, buffer: &mut Buffer, area: Rect, theme: &Theme) -> Rect {
        clear(buffer, area, theme);
        self.draw(buffer, area, theme);
        area.inner(Margin::new(1, 1))
    }
}

/// Blanks `area`, and any wide character that reaches into it from the left.
pub fn clear(buffer: &mut Buffer, area: Rect, theme: &Theme) {
    Clear.render(area, buffer);
    buffer.set_style(area, theme.base());
    for y in area.top()..area.bottom() {
        let left = area.x.checked_sub(1).and_then(|x| buffer.cell_mut((x, y)));
        if let Some(cell) = left.filter(|cell| Span::raw(cell.symbol()).width() > 1) {
            cell.set_symbol(" ");
        }
    }
}

/// An area of up to this size in the upper middle of `screen`.
pub fn centered(screen: Rect, width: u16, height: u16) -> Rect {
    let (width, height) = (width.min(screen.width), height.min(screen.height));
    Rect {
        x: screen.x + (screen.width - width) / 2,
        y: screen.y + (screen.height - height) / 3,
        width,
        height,
    }
}

fn padded(spans: Vec<Span<'_>>, width: usize) -> Line<'_> {
    if spans.is_empty() || width < 3 {
        return Line::default();
    }
    let mut line = Line::from(" ");
    for span in spans {
        let room = (width - 1).saturating_sub(line.width());
        line.push_span(Span::styled(clip(&span.content, room), span.style));
    }
    line.push_span(" ");
    line
}
