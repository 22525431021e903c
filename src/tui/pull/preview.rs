//! A review as it will be sent.

use ratatui::text::{Line, Span};

use crate::{
    model::{Preview, Verdict},
    tui::{
        card::paragraph,
        custom::{Hue, Theme},
        overlay::Page,
        text::wrap,
    },
};

/// The texts are shown as their source, since rendering would hide some of what is sent.
/// With no `verdict` there is none to choose, and with no `preview` it is still being made.
pub fn preview(verdict: Option<Verdict>, preview: Option<Preview>, left_out: String) -> Page {
    Box::new(move |width, theme| {
        let text = |text: &str, hue| paragraph(Span::styled(text, theme.ink(hue)), width);
        let mut blocks = Vec::from_iter(verdict.map(|verdict| choices(verdict, width, theme)));
        let Some(preview) = &preview else {
            blocks.push(text("Checking with the forge…", Hue::Muted));
            return blocks.join(&Line::default());
        };
        blocks.extend(preview.obstacle.iter().map(|why| {
            paragraph(Span::styled(format!("Cannot publish: {why}"), theme.bold(Hue::High)), width)
        }));
        blocks.extend(preview.remarks.iter().map(|remark| text(remark, Hue::Medium)));
        if !preview.summary.is_empty() {
            blocks.push(section("Summary", &preview.summary, width, theme));
        }
        let items = preview.items.iter();
        blocks.extend(items.map(|item| section(&item.place, &item.body, width, theme)));
        let has_verdict = verdict.is_some_and(|verdict| verdict != Verdict::Comment);
        if preview.summary.is_empty() && preview.items.is_empty() && !has_verdict {
            blocks.push(text("There is nothing new to send.", Hue::Muted));
        }
        if !left_out.is_empty() {
            blocks.push(text(&left_out, Hue::Muted));
        }
        blocks.join(&Line::default())
    })
}

fn choices(chosen: Verdict, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let choice = |verdict: Verdict| {
        let hue = match verdict {
            Verdict::Comment => Hue::Accent,
            Verdict::Approve => Hue::Added,
            Verdict::RequestChanges => Hue::Removed,
        };
        let (dot, style) = if verdict == chosen {
            ('●', theme.bold(hue))
        } else {
            ('○', theme.ink(Hue::Muted))
        };
        Span::styled(format!("{dot} {}  ", verdict.name()), style)
    };
    wrap(&Verdict::ALL.map(choice), width, &Span::default(), &Span::default())
}

fn section(heading: &str, body: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let bar = Span::styled("│ ", theme.ink(Hue::Border));
    let mut lines = paragraph(Span::styled(heading, theme.bold(Hue::Text)), width);
    lines.extend(wrap(&[Span::styled(body.trim_end(), theme.ink(Hue::Text))], width, &bar, &bar));
    lines
}
