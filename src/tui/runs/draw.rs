//! Draws the runs view.

use std::time::Duration;

use ratatui::{
    buffer::Buffer,
    layout::Margin,
    text::{Line, Span},
};

use super::RunsPane;
use crate::{
    model::{RunState, Usage, WorkflowRun},
    tui::{
        card::paragraph,
        custom::{Hue, Theme},
        frame::Frame,
        text::{ago, put, spread},
    },
};

pub fn mark(state: RunState) -> (&'static str, Hue) {
    match state {
        RunState::Waiting => ("○", Hue::Muted),
        RunState::Running => ("●", Hue::Accent),
        RunState::Succeeded => ("✓", Hue::Added),
        RunState::Skipped => ("·", Hue::Muted),
        RunState::Failed => ("✗", Hue::Removed),
        RunState::Unresolved | RunState::Incomplete | RunState::Interrupted => ("!", Hue::High),
        RunState::Cancelled | RunState::Rejected => ("■", Hue::Medium),
    }
}

impl RunsPane {
    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        let bold = |text: String| vec![Span::styled(text, theme.bold(Hue::Text))];
        let muted = |text: String| vec![Span::styled(text, theme.ink(Hue::Muted))];
        let run = self.selected();
        if !self.list_area.is_empty() {
            let frame = Frame { title: bold("Runs".to_owned()), ..Frame::default() };
            let area = frame.draw_popup(buffer, self.list_area, theme);
            for (index, y) in self.list.visible(&self.runs.len()) {
                let listed = &self.runs[index];
                let (left, right) = (heading(listed, theme), muted(self.age(listed)));
                let is_selected = run.is_some() && index == self.list.cursor;
                put(buffer, area, y as usize, &row(is_selected, left, right, area.width, theme));
            }
        }

        let (title, corner) = match run {
            Some(run) => {
                let place = if run.is_detached { ", in the background" } else { "" };
                let count = format!("{}/{}", self.list.cursor + 1, self.runs.len());
                let again = run.rerun_of.map(|id| format!(", from run {id}")).unwrap_or_default();
                (format!("Run {}{again}{place}", run.id), muted(count))
            }
            None => ("Runs".to_owned(), Vec::new()),
        };
        let frame = Frame { title: bold(title), corner, focused: true, ..Frame::default() };
        let area = frame.draw_popup(buffer, self.rows_area, theme);
        if let Some(run) = run {
            for (index, y) in self.rows.visible(&self.row_count()) {
                put(buffer, area, y as usize, &self.run_row(run, index, area.width, theme));
            }
        } else {
            let advice =
                if self.is_awaiting { " Starting…" } else { " Nothing has run here yet." };
            put(buffer, area, 0, &muted(advice.to_owned()).into());
        }

        let (title, usage) = match self.node() {
            Some(node) => (node.id.clone(), node.usage),
            None => ("Result".to_owned(), run.map(|run| run.usage()).unwrap_or_default()),
        };
        let corner = if usage.tokens() > 0 { muted(usage.brief()) } else { Vec::new() };
        let legend = match (self.top(), self.last_top() - self.top()) {
            (0, 0) => Vec::new(),
            (above, 0) => muted(format!("↑ {above} more")),
            (_, below) => muted(format!("↓ {below} more")),
        };
        let frame = Frame { title: bold(title), corner, legend, ..Frame::default() };
        let area = frame.draw_popup(buffer, self.output_area, theme).inner(Margin::new(1, 0));
        for (y, line) in self.output.iter().skip(self.top()).take(area.height.into()).enumerate() {
            put(buffer, area, y, line);
        }
    }

    pub(super) fn output_lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let Some(run) = self.selected() else { return Vec::new() };
        let text = self.text();
        let (mut about, mut last_word) = (String::new(), ("", Hue::Muted));
        if let Some(node) = self.node() {
            let needs =
                node.needs.iter().filter_map(|need| Some(run.nodes.get(*need)?.id.as_str()));
            about = match needs.collect::<Vec<_>>().join(", ") {
                needs if needs.is_empty() && node.does == node.id => needs,
                needs if needs.is_empty() => node.does.clone(),
                needs => format!("{}, after {needs}", node.does),
            };
            last_word = (&node.activity, mark(node.state).1);
        }
        if let Some(error) = run.error.as_ref().filter(|_| self.rows.cursor == 0) {
            last_word = (error, Hue::High);
        }
        if text.contains(last_word.0) {
            last_word.0 = "";
        }
        let mut blocks = vec![(about.as_str(), Hue::Muted), (text.trim_end(), Hue::Text)];
        for node in self.node().filter(|node| node.state == RunState::Running).iter() {
            for (agent, words) in &node.writing {
                blocks.extend((node.writing.len() > 1).then_some((agent.as_str(), Hue::Muted)));
                blocks.push((words.trim(), Hue::Text));
            }
        }
        let said = blocks.into_iter().chain([last_word]).filter(|(text, _)| !text.is_empty());
        said.flat_map(|(text, hue)| paragraph(Span::styled(text, theme.ink(hue)), width)).collect()
    }

    fn run_row(&self, run: &WorkflowRun, index: usize, width: u16, theme: &Theme) -> Line<'static> {
        let node = index.checked_sub(1).and_then(|at| run.nodes.get(at).zip(self.graph.get(at)));
        let (left, right) = match node {
            Some((node, (before, after))) => {
                let (symbol, hue) = mark(node.shown_state());
                let muted = |text: String| Span::styled(text, theme.ink(Hue::Muted));
                let activity = node.activity.lines().next().filter(|_| width >= 70);
                let left = vec![
                    muted(format!("  {before}")),
                    Span::styled(symbol, theme.bold(hue)),
                    muted(format!("{after} ")),
                    Span::raw(format!("{:1$}", node.id, if activity.is_some() { 14 } else { 0 })),
                    muted(format!("  {}", activity.unwrap_or_default()).trim_end().to_owned()),
                ];
                let word = if node.is_reused { "reused" } else { node.shown_state().name() };
                let time = node.elapsed(self.now).filter(|_| !node.is_reused);
                (left, figures(word, hue, time, node.usage, theme))
            }
            None => {
                let (time, state) = (Some(run.elapsed(self.now)), run.shown_state());
                (
                    heading(run, theme),
                    figures(state.name(), mark(state).1, time, run.usage(), theme),
                )
            }
        };
        row(index == self.rows.cursor, left, right, width, theme)
    }

    fn age(&self, run: &WorkflowRun) -> String {
        match run.ended {
            None => format!(" {} ", run.shown_state().name()),
            Some(ended) => format!(" {} ", ago(ended, self.now)),
        }
    }
}

fn heading(run: &WorkflowRun, theme: &Theme) -> Vec<Span<'static>> {
    let (symbol, hue) = mark(run.shown_state());
    vec![Span::styled(symbol, theme.bold(hue)), Span::raw(format!(" {}", run.name))]
}

fn figures(
    state: &str,
    hue: Hue,
    time: Option<Duration>,
    usage: Usage,
    theme: &Theme,
) -> Vec<Span<'static>> {
    let time = time.map(|time| match time.as_secs() {
        0 => format!("{}ms", time.as_millis()),
        seconds @ ..60 => format!("{seconds}s"),
        seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
    });
    // The price if one is known, else the tokens.
    let brief = usage.brief().replace(" tokens", " tok");
    let cost = brief.rsplit(" · ").next().filter(|_| usage.tokens() > 0);
    let (time, cost) = (time.unwrap_or_default(), cost.unwrap_or_default());
    vec![
        Span::styled(format!(" {state}"), theme.ink(hue)),
        Span::styled(format!(" {time:>5} {cost:>7} "), theme.ink(Hue::Muted)),
    ]
}

pub fn row(
    is_selected: bool,
    mut left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    width: u16,
    theme: &Theme,
) -> Line<'static> {
    left.insert(0, Span::styled(if is_selected { "▶ " } else { "  " }, theme.ink(Hue::Accent)));
    let line = spread(left, right, width.into());
    if is_selected { line.style(theme.fill(Hue::Cursor)) } else { line }
}
