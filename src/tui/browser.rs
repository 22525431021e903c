//! The layout of the runs view and the plan view: a list, the rows of one entry, and a text.

use ratatui::layout::{Margin, Rect};

/// The least width that has room for the list.
const TWO_COLUMNS: u16 = 110;

/// The list, the rows and the text, with their frames. The list is empty where it does not fit.
pub fn arrange(area: Rect, list_width: u16, row_count: usize, most_height: u16) -> [Rect; 3] {
    let beside = if area.width >= TWO_COLUMNS { list_width } else { 0 };
    let rest = Rect { x: area.x + beside, width: area.width - beside, ..area };
    let height = (row_count.clamp(1, 1000) as u16 + 2).min(most_height).min(area.height);
    let text = Rect { y: rest.y + height, height: rest.height - height, ..rest };
    [Rect { width: beside, ..area }, Rect { height, ..rest }, text]
}

pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(1, 1))
}
