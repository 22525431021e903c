//! Which panes fit, and where they go.

use ratatui::layout::{Margin, Position, Rect};

use super::viewport::Direction;

const THREE_PANES: u16 = 120;
/// A conversation needs more room than the findings.
const THREE_PANES_WITH_TALK: u16 = 190;
const TWO_PANES: u16 = 80;
/// The columns that the split view takes from the side panes.
const SPLIT_NEEDS: u16 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Files,
    Diff,
    Findings,
    /// Takes the place of the findings while it is open.
    Talk,
}

pub struct Panes {
    focus: Pane,
    /// The side pane to show when only one fits.
    preferred: Pane,
    hidden: Vec<Pane>,
    zoomed: bool,
    is_talking: bool,
}

/// What the contents ask of the layout.
pub struct Needs {
    pub split: bool,
    /// Until there is a thread or a review, the findings pane leaves its columns to the code.
    pub findings: bool,
    pub editor_height: u16,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Areas {
    pub header: Rect,
    /// The panes on screen, with their frames.
    pub frames: Vec<(Pane, Rect)>,
    pub editor: Rect,
    pub footer: Rect,
    /// What a pane gets when it is the only one.
    body: Rect,
}

impl Default for Panes {
    fn default() -> Self {
        Self {
            focus: Pane::Diff,
            preferred: Pane::Files,
            hidden: Vec::new(),
            zoomed: false,
            is_talking: false,
        }
    }
}

impl Panes {
    pub fn focus(&self) -> Pane {
        self.focus
    }

    pub fn set_focus(&mut self, pane: Pane) {
        self.focus = pane;
        self.is_talking = pane == Pane::Talk || (self.is_talking && pane != Pane::Findings);
        if pane != Pane::Diff {
            self.prefer(if pane == Pane::Talk { Pane::Findings } else { pane });
        }
    }

    /// Gives the findings their place back.
    pub fn end_talk(&mut self) {
        self.is_talking = false;
        self.focus = if self.focus == Pane::Talk { Pane::Diff } else { self.focus };
    }

    /// The pane on the right.
    fn right(&self) -> Pane {
        if self.is_talking { Pane::Talk } else { Pane::Findings }
    }

    /// Shows a side pane wherever there is room for one.
    pub fn prefer(&mut self, pane: Pane) {
        self.preferred = pane;
        self.hidden.retain(|hidden| *hidden != pane);
    }

    /// As [`Self::prefer`], unless the user has hidden the pane.
    pub fn prefer_if_shown(&mut self, pane: Pane) {
        if !self.hidden.contains(&pane) {
            self.preferred = pane;
        }
    }

    pub fn cycle(&mut self, direction: Direction) {
        let order = match direction {
            Direction::Forward => [Pane::Diff, self.right(), Pane::Files],
            Direction::Backward => [Pane::Diff, Pane::Files, self.right()],
        };
        let mut after =
            order.into_iter().chain(order).skip_while(|pane| *pane != self.focus).skip(1);
        self.set_focus(after.find(|pane| !self.hidden.contains(pane)).unwrap_or(Pane::Diff));
    }

    pub fn toggle(&mut self, pane: Pane, areas: &Areas) {
        if pane == Pane::Findings && self.is_talking {
            self.end_talk();
        } else if areas.shows(pane) {
            self.hidden.push(pane);
            self.focus = if self.focus == pane { Pane::Diff } else { self.focus };
        } else if areas.frames.len() == 1 && self.hidden.is_empty() {
            self.set_focus(pane);
        } else {
            self.prefer(pane);
        }
    }

    pub fn toggle_zoom(&mut self) {
        self.zoomed = !self.zoomed;
    }

    pub fn arrange(&self, screen: Rect, Needs { split, findings, editor_height }: Needs) -> Areas {
        let bar = u16::from(screen.height >= 4);
        let inside = screen.height - 2 * bar;
        let editor_height = editor_height.min(inside);
        let body = Rect { y: screen.y + bar, height: inside - editor_height, ..screen };
        let room = screen.width.saturating_sub(if split { SPLIT_NEEDS } else { 0 });
        let right = self.right();
        let three_panes = if self.is_talking { THREE_PANES_WITH_TALK } else { THREE_PANES };
        let preferred = if self.preferred == Pane::Findings { right } else { self.preferred };
        let mut sides = vec![Pane::Files, right];
        sides.retain(|pane| !self.hidden.contains(pane));
        if room < three_panes && sides.len() == 2 {
            sides = vec![if self.focus == Pane::Diff { preferred } else { self.focus }];
        }
        let width = |pane, wanted: u16| if sides.contains(&pane) { wanted } else { 0 };
        let for_findings = if findings { (room / 7 * 2).clamp(33, 64) } else { 24 };
        // Side panes that take turns have one width, so that the code does not wrap anew.
        let for_files = if room < THREE_PANES { for_findings } else { (room / 5).min(40) };
        let for_right = if self.is_talking { (room / 5 * 2).clamp(38, 84) } else { for_findings };
        let (files, findings) = (width(Pane::Files, for_files), width(right, for_right));
        let frames = if self.zoomed || room < TWO_PANES {
            vec![(self.focus, body)]
        } else {
            let diff = body.width - files - findings;
            let columns = [
                (Pane::Files, 0, files),
                (Pane::Diff, files, diff),
                (right, files + diff, findings),
            ];
            let shown = columns.into_iter().filter(|(.., width)| *width > 0);
            shown.map(|(pane, x, width)| (pane, Rect { x: body.x + x, width, ..body })).collect()
        };
        Areas {
            header: Rect { height: bar, ..screen },
            frames,
            editor: Rect { y: body.bottom(), height: editor_height, ..screen },
            footer: Rect { y: screen.bottom() - bar, height: bar, ..screen },
            body,
        }
    }
}

impl Areas {
    pub fn shows(&self, pane: Pane) -> bool {
        self.frames.iter().any(|(shown, _)| *shown == pane)
    }

    /// A lone pane has only a title rule, which leaves every column for its contents.
    pub fn is_boxed(&self) -> bool {
        self.frames.len() > 1
    }

    /// Where a pane's contents go, or would go if it had the focus.
    pub fn inner(&self, pane: Pane) -> Rect {
        match self.frames.iter().find(|(shown, _)| *shown == pane) {
            Some((_, frame)) if self.is_boxed() => frame.inner(Margin::new(1, 1)),
            _ => {
                let rule = u16::from(self.body.height > 1);
                Rect { y: self.body.y + rule, height: self.body.height - rule, ..self.body }
            }
        }
    }

    pub fn between_bars(&self) -> Rect {
        Rect { height: self.footer.y - self.body.y, ..self.body }
    }

    pub fn above_footer(&self) -> Rect {
        Rect { height: self.footer.y - self.header.y, ..self.header }
    }

    pub fn pane_at(&self, at: Position) -> Option<Pane> {
        self.frames.iter().find(|(_, frame)| frame.contains(at)).map(|(pane, _)| *pane)
    }
}
