//! The runs view: the latest runs, the nodes of one, and what one of those has printed.

mod draw;
mod graph;

use std::{cmp::Reverse, sync::Arc};

pub use draw::{mark, row};
use jiff::Timestamp;
use ratatui::{
    layout::{Position, Rect},
    text::Line,
};

use super::{
    browser::{arrange, inside},
    custom::Theme,
    viewport::{Direction, Viewport, scrolled},
};
use crate::model::{NodeRun, RunId, RunState, WorkflowRun, action::Motion};

const LIST_WIDTH: u16 = 36;

#[derive(Default)]
pub struct RunsPane {
    /// Newest first.
    runs: Vec<Arc<WorkflowRun>>,
    list: Viewport<usize>,
    /// Row 0 is the run as a whole, and its nodes follow.
    rows: Viewport<usize>,
    /// A run has been asked for, and is shown as soon as it starts.
    pub is_awaiting: bool,
    pub now: Timestamp,
    graph: Vec<(String, String)>,
    output: Vec<Line<'static>>,
    /// None until the user scrolls: a log then shows its end, and a result its start.
    top: Option<usize>,
    /// Whether `graph` and `output` are those of the selection.
    is_laid_out: bool,
    /// With their frames.
    list_area: Rect,
    rows_area: Rect,
    output_area: Rect,
}

impl RunsPane {
    pub fn all(&self) -> &[Arc<WorkflowRun>] {
        &self.runs
    }

    pub fn get(&self, id: RunId) -> Option<&Arc<WorkflowRun>> {
        self.runs.iter().find(|run| run.id == id)
    }

    pub fn selected(&self) -> Option<&Arc<WorkflowRun>> {
        self.runs.get(self.list.cursor).filter(|_| !self.is_awaiting)
    }

    /// Adds or replaces a run. The selected one stays selected.
    pub fn insert(&mut self, run: Arc<WorkflowRun>) {
        let selected = self.selected().map(|run| run.id);
        let id = run.id;
        self.is_laid_out &= selected.is_some_and(|selected| selected != id);
        match self.runs.binary_search_by_key(&Reverse(id), |known| Reverse(known.id)) {
            // A list read from the store can be older than the news of a run's end.
            Ok(at) if self.runs[at].state.has_ended() && !run.state.has_ended() => {}
            Ok(at) => self.runs[at] = run,
            Err(at) => {
                self.runs.insert(at, run);
                self.list.cursor += usize::from(selected.is_some_and(|selected| selected < id));
            }
        }
    }

    pub fn select(&mut self, id: RunId) {
        self.show(self.runs.iter().position(|run| run.id == id).unwrap_or(0));
    }

    pub fn step(&mut self, direction: Direction) {
        let next = direction.from(self.list.cursor, self.runs.len());
        next.into_iter().for_each(|index| self.show(index));
    }

    pub fn apply(&mut self, motion: Motion) {
        let lines = match motion {
            Motion::Down | Motion::Up => {
                self.rows.apply(&self.row_count(), motion);
                return (self.top, self.is_laid_out) = (None, false);
            }
            Motion::Left => return self.step(Direction::Backward),
            Motion::Right => return self.step(Direction::Forward),
            motion => scrolled(motion, inside(self.output_area).height.into()),
        };
        let top = self.top().saturating_add_signed(lines).min(self.last_top());
        self.top = Some(top).filter(|top| *top < self.last_top() || self.shows_result());
    }

    pub fn point(&mut self, at: Position) {
        let (list, rows) = (inside(self.list_area), inside(self.rows_area));
        if list.contains(at) && self.list.point(&self.runs.len(), at.y - list.y) {
            self.show(self.list.cursor);
        } else if rows.contains(at) && self.rows.point(&self.row_count(), at.y - rows.y) {
            (self.top, self.is_laid_out) = (None, false);
        }
    }

    /// The result of the run, or the log of the node that is shown.
    pub fn text(&self) -> &str {
        match (self.node(), self.selected()) {
            (Some(node), _) => &node.log,
            (None, Some(run)) => &run.output,
            (None, None) => "",
        }
    }

    pub fn resize(&mut self, area: Rect, theme: &Theme) {
        let beside = if self.runs.len() > 1 { LIST_WIDTH } else { 0 };
        let areas = arrange(area, beside, self.row_count(), area.height.div_ceil(2));
        self.is_laid_out &= areas[2].width == self.output_area.width && !self.is_awaiting;
        [self.list_area, self.rows_area, self.output_area] = areas;
        self.list.resize(inside(self.list_area).height);
        self.list.settle(&self.runs.len());
        self.rows.resize(inside(self.rows_area).height);
        self.rows.settle(&self.row_count());
        if !std::mem::replace(&mut self.is_laid_out, true) {
            self.graph = self.selected().map(|run| graph::rows(&run.nodes)).unwrap_or_default();
            let width = usize::from(inside(self.output_area).width).saturating_sub(2);
            self.output = self.output_lines(width, theme);
        }
    }

    fn show(&mut self, index: usize) {
        self.list.jump(&self.runs.len(), index, 0);
        self.rows = Viewport::default();
        (self.top, self.is_laid_out, self.is_awaiting) = (None, false, false);
    }

    fn row_count(&self) -> usize {
        self.selected().map_or(1, |run| run.nodes.len() + 1)
    }

    /// The node under the cursor. Until a run has a result, its own row shows the node that matters.
    fn node(&self) -> Option<&NodeRun> {
        let run = self.selected()?;
        let matters = |node: &&Arc<NodeRun>| match run.state {
            RunState::Running => node.state == RunState::Running,
            _ => run.output.is_empty() && node.state.fell_short(),
        };
        let node = match self.rows.cursor.checked_sub(1) {
            Some(index) => run.nodes.get(index),
            None => run.nodes.iter().find(matters),
        };
        node.map(Arc::as_ref)
    }

    fn shows_result(&self) -> bool {
        self.node().is_none()
    }

    fn top(&self) -> usize {
        self.top.unwrap_or(if self.shows_result() { 0 } else { usize::MAX }).min(self.last_top())
    }

    fn last_top(&self) -> usize {
        self.output.len().saturating_sub(inside(self.output_area).height.into())
    }
}
