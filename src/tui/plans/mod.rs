//! The plan view: a project's plans, the phases and tasks of one, and more about one of those.

mod detail;
mod draw;
mod inquiry;

use std::{cmp::Reverse, sync::Arc};

pub use inquiry::InquiryBox;
use ratatui::{
    layout::{Position, Rect},
    text::Line,
};

use super::{
    browser::{arrange, inside},
    custom::Theme,
    viewport::{Direction, Viewport, scrolled},
};
use crate::model::{
    action::Motion,
    plan::{PhaseInfo, PlanInfo, PlanStatus},
};

const LIST_WIDTH: u16 = 40;

#[derive(Default)]
pub struct PlansPane {
    /// Newest first.
    plans: Vec<Arc<PlanInfo>>,
    list: Viewport<usize>,
    /// A plan to select as soon as it is known.
    wanted: Option<String>,
    is_loaded: bool,
    rows: Vec<Row>,
    viewport: Viewport<usize>,
    detail: Vec<Line<'static>>,
    top: usize,
    /// Whether `detail` is that of the selection.
    is_laid_out: bool,
    /// With their frames.
    list_area: Rect,
    rows_area: Rect,
    detail_area: Rect,
}

/// Each but the first has the position of its phase.
#[derive(Clone, Copy, PartialEq)]
enum Row {
    Plan,
    Phase(usize),
    Task(usize, usize),
    Gates(usize),
    Commit(usize),
}

impl PlansPane {
    pub fn count(&self) -> usize {
        self.plans.len()
    }

    pub fn selected(&self) -> Option<&Arc<PlanInfo>> {
        self.plans.get(self.list.cursor)
    }

    /// The one that the cursor is in.
    pub fn phase(&self) -> Option<&PhaseInfo> {
        self.selected()?.phases.get(self.row().phase()?)
    }

    /// Where the row under the cursor is in `PLAN.md`.
    pub fn line(&self) -> u32 {
        match (self.row(), self.phase(), self.selected()) {
            (Row::Task(_, task), Some(phase), _) => phase.tasks[task].line,
            (_, Some(phase), _) => phase.line,
            (.., plan) => plan.and_then(|plan| plan.problems.first()).map_or(1, |it| it.line),
        }
    }

    /// At first the plan that most needs watching is selected.
    pub fn replace(&mut self, plans: Vec<Arc<PlanInfo>>) {
        let urgency = |plan: &&Arc<PlanInfo>| (!plan.running, plan.status == PlanStatus::Completed);
        if self.selected().is_none() && self.wanted.is_none() {
            self.wanted = plans.iter().min_by_key(urgency).map(|plan| plan.id.clone());
        }
        self.is_loaded = true;
        self.change(|known| *known = plans);
    }

    pub fn insert(&mut self, plan: Arc<PlanInfo>) {
        self.change(|plans| {
            match plans.binary_search_by_key(&Reverse(&plan.id), |known| Reverse(&known.id)) {
                Ok(at) => plans[at] = plan,
                Err(at) => plans.insert(at, plan),
            }
        });
    }

    pub fn select(&mut self, id: &str) {
        self.wanted = Some(id.to_owned());
        self.change(|_| {});
    }

    pub fn step(&mut self, direction: Direction) {
        if let Some(next) = direction.from(self.list.cursor, self.plans.len()) {
            self.select(&self.plans[next].id.clone());
        }
    }

    pub fn apply(&mut self, motion: Motion) {
        let (count, before) = (self.rows.len(), self.viewport.cursor);
        match motion {
            Motion::Down | Motion::Up => self.viewport.apply(&count, motion),
            Motion::Top => self.viewport.jump(&count, 0, 0),
            Motion::Bottom => self.viewport.jump(&count, count.saturating_sub(1), count),
            _ => {
                self.top = self
                    .top
                    .saturating_add_signed(scrolled(motion, inside(self.detail_area).height.into()))
            }
        }
        if self.viewport.cursor != before {
            (self.top, self.is_laid_out) = (0, false);
        }
        self.top = self.top.min(self.last_top());
    }

    pub fn point(&mut self, at: Position) {
        let (list, rows) = (inside(self.list_area), inside(self.rows_area));
        if list.contains(at) {
            let mut shown = self.list.visible(&self.plans.len()).into_iter();
            if let Some((index, _)) = shown.find(|(_, y)| *y == (at.y - list.y) as isize) {
                self.select(&self.plans[index].id.clone());
            }
        } else if rows.contains(at) && self.viewport.point(&self.rows.len(), at.y - rows.y) {
            (self.top, self.is_laid_out) = (0, false);
        }
    }

    pub fn resize(&mut self, area: Rect, theme: &Theme) {
        let beside = if self.plans.len() > 1 { LIST_WIDTH } else { 0 };
        let areas = arrange(area, beside, self.rows.len(), area.height / 3 * 2);
        self.is_laid_out &= areas[2].width == self.detail_area.width;
        [self.list_area, self.rows_area, self.detail_area] = areas;
        self.list.resize(inside(self.list_area).height);
        self.list.settle(&self.plans.len());
        self.viewport.resize(inside(self.rows_area).height);
        self.viewport.settle(&self.rows.len());
        if !std::mem::replace(&mut self.is_laid_out, true) {
            let width = usize::from(inside(self.detail_area).width).saturating_sub(2);
            self.detail = detail::lines(self.selected().map(Arc::as_ref), self.row(), width, theme);
        }
        self.top = self.top.min(self.last_top());
    }

    /// The cursor stays on its plan and its row, wherever those move.
    fn change(&mut self, change: impl FnOnce(&mut Vec<Arc<PlanInfo>>)) {
        let (before, row) = (self.selected().cloned(), self.row());
        change(&mut self.plans);
        let place = |id: &String| self.plans.iter().position(|plan| plan.id == *id);
        let wanted = self.wanted.as_ref().and_then(place);
        let index = wanted.or_else(|| place(&before.as_ref()?.id)).unwrap_or(0);
        self.wanted.take_if(|_| wanted.is_some());
        self.list.cursor = index;
        let Some(plan) = self.plans.get(index) else { return self.rows.clear() };
        self.rows = rows(plan);
        let before = before.filter(|before| before.id == plan.id);
        let same = before
            .and_then(|before| self.rows.iter().position(|it| it.name(plan) == row.name(&before)));
        match same {
            Some(same) => self.viewport.cursor = same,
            None => (self.viewport, self.top) = Default::default(),
        }
        self.is_laid_out = false;
    }

    fn row(&self) -> Row {
        self.rows.get(self.viewport.cursor).copied().unwrap_or(Row::Plan)
    }

    fn last_top(&self) -> usize {
        self.detail.len().saturating_sub(inside(self.detail_area).height.into())
    }
}

impl Row {
    fn phase(self) -> Option<usize> {
        match self {
            Self::Plan => None,
            Self::Phase(at) | Self::Task(at, _) | Self::Gates(at) | Self::Commit(at) => Some(at),
        }
    }

    /// The same for the same row of a plan that has changed.
    fn name(self, plan: &PlanInfo) -> (&str, &str, &str) {
        let phase = self.phase().map_or("", |at| &plan.phases[at].id);
        match self {
            Self::Plan | Self::Phase(_) => (phase, "", ""),
            Self::Task(at, task) => (phase, "task", &plan.phases[at].tasks[task].id),
            Self::Gates(_) => (phase, "gates", ""),
            Self::Commit(_) => (phase, "commit", ""),
        }
    }
}

fn rows(plan: &PlanInfo) -> Vec<Row> {
    let mut rows = vec![Row::Plan];
    for (at, phase) in plan.phases.iter().enumerate() {
        rows.push(Row::Phase(at));
        rows.extend((0..phase.tasks.len()).map(|task| Row::Task(at, task)));
        rows.extend((!phase.gates.is_empty()).then_some(Row::Gates(at)));
        rows.extend(phase.ci.is_some().then_some(Row::Commit(at)));
    }
    rows
}
