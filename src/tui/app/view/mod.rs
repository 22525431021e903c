//! Draws the whole screen. It only reads.

mod bars;

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::{Line, Span},
};

use super::{App, plans, stats, talk};
use crate::{
    model::{
        Revision,
        action::{Filter, Jump, Pulls, Run, View, Write},
    },
    tui::{
        card::paragraph,
        custom::Hue,
        frame::Frame,
        layout::Pane,
        overlay::{Overlay, Purpose},
        pull,
        text::{clip, put},
    },
};

pub fn draw(app: &App, buffer: &mut Buffer) {
    let theme = &*app.look.theme;
    // `Buffer::set_style` checks the place of each cell, at several times the cost.
    let base = theme.base();
    buffer.content.iter_mut().for_each(|cell| _ = cell.set_style(base));
    if buffer.area != app.screen {
        return;
    }
    bars::draw_header(app, buffer);
    if app.shows_runs() {
        app.runs.draw(buffer, theme);
    } else if plans::is_shown(app) {
        app.plans.pane.draw(buffer, plans::run(app), theme);
    } else if stats::is_shown(app) {
        app.stats.pane.draw(buffer, theme);
    } else {
        for (pane, frame) in &app.areas.frames {
            draw_pane(app, buffer, *pane, *frame);
        }
    }
    bars::draw_footer(app, buffer);
    match app.overlays.last() {
        Some(Overlay::Editor(editor)) => editor.draw(buffer, app.areas.editor, theme),
        Some(Overlay::Picker(picker)) => {
            let status = app.diff.search_status().filter(|_| picker.purpose() == Purpose::Search);
            picker.draw(buffer, &status.unwrap_or_default(), theme);
        }
        Some(Overlay::Dialog(dialog)) => dialog.draw(buffer, theme),
        Some(Overlay::Form(form)) => form.draw(buffer, app.areas.above_footer(), theme),
        Some(Overlay::Inquiry(asked)) => asked.draw(buffer, app.areas.above_footer(), theme),
        Some(Overlay::Runs | Overlay::Plans | Overlay::Stats) | None => {}
    }
    bars::draw_chord_hints(app, buffer);
}

/// The findings pane without its banner. The banner is below, so it never moves the list.
pub fn findings_list_area(app: &App) -> Rect {
    let area = app.areas.inner(Pane::Findings);
    Rect { height: area.height - banner(app, area).len() as u16, ..area }
}

fn draw_pane(app: &App, buffer: &mut Buffer, pane: Pane, outer: Rect) {
    let (theme, document) = (&*app.look.theme, app.diff.document());
    let area = app.areas.inner(pane);
    let focused = app.panes.focus() == pane;
    let title = |text: String| vec![Span::styled(text, theme.bold(Hue::Text))];
    let muted = |text: String| Span::styled(text, theme.ink(Hue::Muted));
    let (title, corner) = match pane {
        Pane::Files => (
            title(format!("Files {}/{}", document.totals.viewed, document.diff.files.len())),
            Vec::new(),
        ),
        Pane::Diff => app
            .diff
            .title(outer.width.saturating_sub(4).into())
            .unwrap_or_else(|| (title("Diff".to_owned()), Vec::new())),
        Pane::Talk => talk::title(app),
        Pane::Findings => {
            let name = if app.pull.is_open() { "Threads" } else { "Findings" };
            let mut spans = title(format!("{name} {}", app.findings.listed().len()));
            spans.extend(
                app.findings
                    .filter()
                    .describe()
                    .into_iter()
                    .map(|part| Span::styled(format!(" · {part}"), theme.ink(Hue::Medium))),
            );
            let unlisted =
                Some(app.findings.unlisted()).filter(|count| *count > 0 && spans.len() == 1);
            (spans, unlisted.map(|count| muted(format!("{count} hidden"))).into_iter().collect())
        }
    };
    let rule_only = !app.areas.is_boxed();
    Frame {
        title,
        corner,
        rule_only,
        focused: focused && !rule_only && app.overlays.is_empty(),
        ..Frame::default()
    }
    .draw(buffer, outer, theme);
    if area.is_empty() {
        return;
    }
    match pane {
        Pane::Files => app.files.draw(buffer, area, document, theme, focused),
        Pane::Talk => app.talk.draw(buffer, theme, focused),
        Pane::Diff if app.diff.file().is_some() => app.diff.draw(buffer, area, focused),
        Pane::Diff => draw_advice(app, buffer, area, &empty_diff_advice(app)),
        Pane::Findings => {
            let list = findings_list_area(app);
            let is_unused = app.findings.is_empty()
                && app.run.banner().is_none()
                && app.run.receipt.is_none()
                && app.commits.shown().is_none();
            if let Some(page) = app.pull.page.as_ref().filter(|_| is_unused) {
                let inner = list.inner(Margin::new(1, 0));
                let lines = pull::page(page, inner.width.into(), theme);
                lines.iter().enumerate().for_each(|(row, line)| put(buffer, inner, row, line));
            } else if app.findings.listed().is_empty() {
                draw_advice(app, buffer, list, &empty_findings_advice(app));
            }
            app.findings.draw(buffer, list, focused);
            for (row, line) in banner(app, area).iter().enumerate() {
                put(buffer, area.inner(Margin::new(1, 0)), usize::from(list.height) + row, line);
            }
        }
    }
}

fn banner(app: &App, area: Rect) -> Vec<Line<'static>> {
    let Some((text, hue)) = app.run.banner() else { return Vec::new() };
    let width = usize::from(area.width).saturating_sub(2);
    let text = if app.run.progress.is_some() { clip(text, width) } else { text.to_owned() };
    let mut lines = paragraph(Span::styled(text, app.look.theme.ink(hue)), width);
    lines.truncate(usize::from(area.height / 2));
    lines
}

fn draw_advice(app: &App, buffer: &mut Buffer, area: Rect, text: &str) {
    let area = area.inner(Margin::new(1, 1));
    for (row, line) in
        paragraph(Span::styled(text, app.look.theme.ink(Hue::Muted)), area.width.into())
            .iter()
            .enumerate()
    {
        put(buffer, area, row, line);
    }
}

fn empty_diff_advice(app: &App) -> String {
    let diff = &app.diff.document().diff;
    if diff.files.is_empty() && app.pull.page.as_ref().is_some_and(|page| page.is_since_review) {
        let way = app.keymap.way_to(Pulls::ToggleSinceReview);
        format!("Nothing has changed since your last review.\n\n{way}  show the whole change")
    } else if diff.files.is_empty() {
        let within = if diff.target.paths.is_empty() {
            String::new()
        } else {
            format!(" in {}", diff.target.paths.join(" "))
        };
        let is_live = !app.paused && diff.new == Revision::Worktree;
        let waiting = if is_live { " Changes will appear as you make them." } else { "" };
        format!(
            "No changes{within}: {}.{waiting}\n\n{}  show another change",
            diff.label,
            app.keymap.way_to(Jump::PickTarget)
        )
    } else {
        format!(
            "You have viewed everything.\n\n{}  show it all again",
            app.keymap.way_to(View::ToggleOnlyNew)
        )
    }
}

fn empty_findings_advice(app: &App) -> String {
    let keys = &app.keymap;
    match &app.run.receipt {
        _ if app.run.progress.is_some() => "Findings appear here as they are found.".to_owned(),
        _ if app.findings.filter() != Default::default() => format!(
            "No thread passes the filter.\n\n{}  clear it",
            keys.way_to(Filter::ClearFilters)
        ),
        _ if let Some(commit) =
            app.commits.shown().and_then(|index| app.commits.list().get(index)) =>
        {
            format!("{}, {}\n\n{}", commit.author, commit.time.strftime("%F"), commit.message)
        }
        Some(receipt) if !app.run.is_stale => {
            let verdict = if receipt.incomplete.is_some() {
                "No findings so far, but the review is incomplete."
            } else {
                "No findings."
            };
            format!(
                "{verdict}\n\n{}  what was covered\n{}  dropped findings",
                keys.way_to(Run::ShowCoverage),
                keys.way_to(Filter::ToggleDropped)
            )
        }
        _ => format!(
            "Not reviewed yet.\n\n{}  review it\n{}  comment on a line",
            keys.way_to(Run::Review),
            keys.way_to(Write::Comment)
        ),
    }
}
