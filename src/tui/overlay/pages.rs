//! What the dialogs say.

use bstr::ByteSlice;
use ratatui::text::{Line, Span};

use super::Page;
use crate::{
    model::{CONTEXT_LINES, CoverageStatus, Estimate, FileEdit, Receipt, Side, action::Action},
    report::counted,
    tui::{
        card::{line_counts, paragraph, signed_line},
        custom::{Hue, Keymap},
        text::{spread, wrap},
    },
};

pub fn message(text: String) -> Page {
    Box::new(move |width, theme| paragraph(Span::styled(&text, theme.ink(Hue::Text)), width))
}

pub fn help(keymap: &Keymap) -> Page {
    let keys = |action: &Action| {
        let chords: Vec<String> = keymap.chords(action.contexts()[0], *action).take(2).collect();
        (if chords.is_empty() { vec!["palette".to_owned()] } else { chords }, action.about())
    };
    let groups: Vec<_> = Action::GROUPS
        .iter()
        .map(|(heading, all)| (*heading, all.iter().map(keys).collect::<Vec<_>>()))
        .collect();
    Box::new(move |width, theme| {
        let (shown, column) = if width < 60 { (1, 10) } else { (2, 20) };
        let mut lines = Vec::new();
        for (heading, rows) in &groups {
            lines.extend([
                Line::default(),
                Line::from(Span::styled(*heading, theme.bold(Hue::Text))),
            ]);
            for (chords, about) in rows {
                let keys = format!("{:<column$} ", chords[..chords.len().min(shown)].join(", "));
                let indent = Span::raw(" ".repeat(column + 1));
                lines.extend(wrap(
                    &[Span::raw(*about)],
                    width,
                    &Span::styled(keys, theme.ink(Hue::Accent)),
                    &indent,
                ));
            }
        }
        lines.split_off(1)
    })
}

/// Shell commands in full. A line that only wraps is told from a new one by its sign.
pub fn commands(warning: String, commands: Vec<String>) -> Page {
    Box::new(move |width, theme| {
        let mut lines = paragraph(Span::styled(&warning, theme.ink(Hue::Medium)), width);
        lines.push(Line::default());
        let sign = |sign| Span::styled(sign, theme.ink(Hue::Muted));
        for (number, line) in commands.iter().flat_map(|command| command.split('\n').enumerate()) {
            let first = sign(if number == 0 { "$ " } else { "> " });
            lines.extend(wrap(&[Span::raw(line)], width, &first, &sign("  ")));
        }
        lines
    })
}

/// Exactly what applying the edits would change.
pub fn edits(edits: &[FileEdit]) -> Page {
    let name = |edit: &FileEdit| match (&edit.before, &edit.after) {
        (None, _) if edit.is_executable() => format!("{} (new, executable)", edit.path),
        (None, _) => format!("{} (new)", edit.path),
        (_, None) => format!("{} (deleted)", edit.path),
        _ => edit.path.to_string(),
    };
    let files: Vec<_> = edits.iter().map(|edit| (name(edit), edit.diff())).collect();
    Box::new(move |width, theme| {
        let mut lines = Vec::new();
        for (path, diff) in &files {
            let counts = line_counts(diff.additions(), diff.deletions(), theme);
            lines.push(spread(
                vec![Span::styled(path.clone(), theme.bold(Hue::Text))],
                counts.into(),
                width,
            ));
            for line in diff.unified(CONTEXT_LINES).lines() {
                let Some((sign, code)) = line.split_first() else { continue };
                let side = match sign {
                    b'-' => Some(Side::Old),
                    b'+' => Some(Side::New),
                    b' ' => None,
                    _ => {
                        lines.extend(paragraph(
                            Span::styled(line.to_str_lossy(), theme.ink(Hue::Accent)),
                            width,
                        ));
                        continue;
                    }
                };
                lines.extend(signed_line(side, &code.to_str_lossy(), width, theme));
            }
        }
        lines
    })
}

pub fn estimate(Estimate { files, units, tokens, cost, cost_cap, models }: &Estimate) -> Page {
    message(format!(
        "This review is expected to cost about ${cost:.2}.\n\n{} in {}, about {}k tokens, with {}.\n\
         It stops at ${cost_cap:.2} and keeps what it has found.",
        counted(*files, "file"),
        counted(*units, "unit"),
        tokens / 1000,
        models.join(", "),
    ))
}

/// Every file of the last review, those that need attention first.
pub fn coverage(receipt: Receipt) -> Page {
    Box::new(move |width, theme| {
        let mut blocks: Vec<Vec<Line<'static>>> = Vec::new();
        blocks.extend(receipt.incomplete.iter().map(|why| {
            paragraph(Span::styled(format!("Incomplete: {why}"), theme.bold(Hue::High)), width)
        }));
        let usage = receipt.agents.iter().flat_map(|agent| {
            let text = format!(
                "{} on {}: {} · {}",
                agent.agent,
                agent.model,
                counted(agent.turns as usize, "turn"),
                agent.usage.brief()
            );
            paragraph(Span::styled(text, theme.ink(Hue::Muted)), width)
        });
        blocks.push(usage.collect());
        let statuses = [
            (CoverageStatus::Failed, Hue::Removed),
            (CoverageStatus::Skipped, Hue::Medium),
            (CoverageStatus::Reviewed, Hue::Added),
            (CoverageStatus::Cached, Hue::Added),
        ];
        for (status, hue) in statuses.into_iter().filter(|(status, _)| receipt.count(*status) > 0) {
            let mut lines = vec![Line::from(Span::styled(
                format!("{} {}", receipt.count(status), status.name()),
                theme.bold(hue),
            ))];
            for file in receipt.coverage.iter().filter(|file| file.status == status) {
                let reason =
                    file.reason.as_ref().map(|reason| format!("  {reason}")).unwrap_or_default();
                let spans =
                    [Span::raw(file.path.to_text()), Span::styled(reason, theme.ink(Hue::Muted))];
                lines.extend(wrap(&spans, width, &Span::raw("  "), &Span::raw("  ")));
            }
            blocks.push(lines);
        }
        blocks.extend(receipt.summaries.iter().map(|summary| paragraph(Span::raw(summary), width)));
        blocks.retain(|block| !block.is_empty());
        blocks.join(&Line::default())
    })
}
