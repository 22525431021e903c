//! Draws the plan view.

use ratatui::{
    buffer::Buffer,
    layout::Margin,
    text::{Line, Span},
};

use super::{PlansPane, Row};
use crate::{
    model::{
        RunState, WorkflowRun,
        plan::{CheckStatus, PhaseInfo, PlanInfo, PlanStatus, StepStatus},
    },
    report::{counted, plans},
    tui::{
        custom::{Hue, Theme},
        frame::Frame,
        runs::{mark, row},
        text::put,
    },
};

/// The least width that has room for what an agent is doing.
const ROOM_FOR_ACTIVITY: u16 = 70;

impl PlansPane {
    /// `run` is the one that is working on the selected plan.
    pub fn draw(&self, buffer: &mut Buffer, run: Option<&WorkflowRun>, theme: &Theme) {
        let bold = |text: &str| vec![Span::styled(text.to_owned(), theme.bold(Hue::Text))];
        let muted = |text: String| vec![Span::styled(text, theme.ink(Hue::Muted))];
        if !self.list_area.is_empty() {
            let frame = Frame { title: bold("Plans"), ..Frame::default() };
            let area = frame.draw_popup(buffer, self.list_area, theme);
            for (index, y) in self.list.visible(&self.plans.len()) {
                let plan = &self.plans[index];
                let left = marked(0, plan_state(plan), plan.id.clone(), theme);
                let right = muted(format!(" {} ", plans::status(plan)));
                let line = row(index == self.list.cursor, left, right, area.width, theme);
                put(buffer, area, y as usize, &line);
            }
        }

        let plan = self.selected();
        let count = || muted(format!("{}/{}", self.list.cursor + 1, self.plans.len()));
        let shown = self.viewport.visible(&self.rows.len());
        let below = shown.last().map_or(0, |(last, _)| self.rows.len().saturating_sub(last + 1));
        let frame = Frame {
            title: bold(plan.map_or("Plans", |plan| &plan.id)),
            corner: if self.plans.len() > 1 { count() } else { Vec::new() },
            legend: if below > 0 { muted(format!("↓ {below} more")) } else { Vec::new() },
            focused: true,
            ..Frame::default()
        };
        let area = frame.draw_popup(buffer, self.rows_area, theme);
        match plan {
            Some(plan) => shown.into_iter().for_each(|(index, y)| {
                put(buffer, area, y as usize, &self.row_line(plan, index, run, area.width, theme));
            }),
            None if self.is_loaded => put(buffer, area, 0, &muted(" No plan yet.".into()).into()),
            None => {}
        }

        let title = match self.row() {
            Row::Plan => "Plan",
            Row::Phase(_) => "Phase",
            Row::Task(..) => "Task",
            Row::Gates(_) => "Gates",
            Row::Commit(_) => "Commit and CI",
        };
        let usage = run.map(WorkflowRun::usage).filter(|usage| usage.tokens() > 0);
        let corner = usage.map(|usage| muted(usage.brief())).unwrap_or_default();
        let below = self.last_top() - self.top;
        let legend = if below > 0 { muted(format!("↓ {below} more")) } else { Vec::new() };
        let frame = Frame { title: bold(title), corner, legend, ..Frame::default() };
        let area = frame.draw_popup(buffer, self.detail_area, theme).inner(Margin::new(1, 0));
        for (y, line) in self.detail.iter().skip(self.top).take(area.height.into()).enumerate() {
            put(buffer, area, y, line);
        }
    }

    fn row_line(
        &self,
        plan: &PlanInfo,
        index: usize,
        run: Option<&WorkflowRun>,
        width: u16,
        theme: &Theme,
    ) -> Line<'static> {
        // What a dead process left under way is not going on.
        let live = |state| match state {
            RunState::Running if !plan.running => RunState::Interrupted,
            state => state,
        };
        let (depth, state, text, word, node) = match self.rows[index] {
            Row::Plan => {
                let verb = run.and_then(|run| run.nodes.first()).filter(|it| it.id != "go");
                let node = verb.map_or("", |node| &node.id);
                (0, plan_state(plan), plan.title.clone(), plans::status(plan).to_owned(), node)
            }
            Row::Phase(at) => {
                let phase = &plan.phases[at];
                let done = phase.tasks.iter().filter(|task| task.status.is_done()).count();
                let count = format!("{done}/{}", phase.tasks.len());
                (
                    1,
                    live(step_state(phase.status)),
                    format!("{}. {}", at + 1, phase.title),
                    count,
                    "",
                )
            }
            Row::Task(at, task) => {
                let task = &plan.phases[at].tasks[task];
                let is_odd = matches!(task.status, StepStatus::Blocked | StepStatus::Skipped);
                let word = if is_odd { task.status.name() } else { "" };
                let node = if task.status == StepStatus::InProgress { &*task.id } else { "" };
                (2, step_state(task.status), task.title.clone(), word.to_owned(), node)
            }
            Row::Gates(at) => {
                let (phase, state) = (&plan.phases[at], gates_state(&plan.phases[at]));
                let repairs =
                    (phase.repairs > 0).then(|| counted(phase.repairs as usize, "repair"));
                let node = match (phase.status, state) {
                    (StepStatus::InProgress, RunState::Running) => "gates",
                    (StepStatus::InProgress, _) => "repair",
                    _ => "",
                };
                (2, live(state), gates_text(phase), repairs.unwrap_or_default(), node)
            }
            Row::Commit(at) => {
                let watch = plan.phases[at].ci.as_ref();
                let (commit, status) =
                    watch.map_or(("", CheckStatus::Skip), |it| (&it.commit, it.status));
                let word = match live(check_state(status)) {
                    RunState::Interrupted => "not watched",
                    _ => plans::check_word(status),
                };
                (2, live(check_state(status)), format!("CI on {commit:.8}"), word.to_owned(), "")
            }
        };
        let mut left = marked(depth, state, text, theme);
        let nodes = run.iter().flat_map(|run| &run.nodes);
        let mut going = nodes.filter(|it| it.state == RunState::Running && it.id == node);
        if let Some(node) = going.next().filter(|_| width >= ROOM_FOR_ACTIVITY) {
            left.push(Span::styled(format!("  {}", node.activity), theme.ink(Hue::Muted)));
        }
        let right = vec![Span::styled(format!(" {word} "), theme.ink(mark(state).1))];
        row(index == self.viewport.cursor, left, right, width, theme)
    }
}

pub(super) fn check_state(status: CheckStatus) -> RunState {
    match status {
        CheckStatus::Pending => RunState::Running,
        CheckStatus::Pass => RunState::Succeeded,
        CheckStatus::Fail => RunState::Failed,
        CheckStatus::Skip => RunState::Skipped,
    }
}

fn marked(depth: usize, state: RunState, text: String, theme: &Theme) -> Vec<Span<'static>> {
    let (symbol, hue) = mark(state);
    let style = if depth < 2 { theme.bold(Hue::Text) } else { theme.ink(Hue::Text) };
    let indent = "  ".repeat(depth.saturating_sub(1)) + if depth > 0 { " " } else { "" };
    vec![Span::styled(format!("{indent}{symbol} "), theme.bold(hue)), Span::styled(text, style)]
}

fn plan_state(plan: &PlanInfo) -> RunState {
    match plan.status {
        _ if plan.is_broken() => RunState::Failed,
        _ if plan.running => RunState::Running,
        PlanStatus::Draft | PlanStatus::Ready => RunState::Waiting,
        PlanStatus::InProgress | PlanStatus::Blocked => RunState::Incomplete,
        PlanStatus::Completed => RunState::Succeeded,
    }
}

fn step_state(status: StepStatus) -> RunState {
    match status {
        StepStatus::Pending => RunState::Waiting,
        StepStatus::InProgress => RunState::Running,
        StepStatus::Blocked => RunState::Incomplete,
        StepStatus::Completed => RunState::Succeeded,
        StepStatus::Skipped => RunState::Skipped,
    }
}

fn gates_state(phase: &PhaseInfo) -> RunState {
    let worst = [CheckStatus::Fail, CheckStatus::Pending, CheckStatus::Skip]
        .into_iter()
        .find(|status| phase.gates.iter().any(|gate| gate.status == *status));
    check_state(worst.unwrap_or(CheckStatus::Pass))
}

fn gates_text(phase: &PhaseInfo) -> String {
    let ended = phase.gates.iter().filter(|gate| gate.status != CheckStatus::Pending);
    let each = ended.map(|gate| format!("  {} {}", mark(check_state(gate.status)).0, gate.name));
    format!("Gates{}", String::from_iter(each))
}
