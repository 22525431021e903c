//! The description, checks and reviews of a pull request.

use std::cmp::Reverse;

use jiff::Timestamp;
use ratatui::text::{Line, Span};

use crate::{
    model::{Check, CheckState, PullPage, PullState, Verdict},
    tui::{
        card::paragraph,
        custom::{Hue, Theme},
        text::{ago, markdown, wrap},
    },
};

/// Checks that passed are only counted once there are more than this.
const NAMED_CHECKS: usize = 8;

pub fn page(page: &PullPage, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let pull = &page.pull;
    let text = |text: String, hue| paragraph(Span::styled(text, theme.ink(hue)), width);
    let owner = pull.fork.as_deref().and_then(|fork| fork.split('/').next());
    let from = owner.map(|owner| format!("{owner}:")).unwrap_or_default() + &pull.head.branch;
    let mut facts = vec![format!("{from} → {}", pull.base.branch), format!("by {}", pull.author)];
    facts.extend(state(page).map(str::to_owned));
    facts.push(format!("changed {}", ago(pull.updated, Timestamp::now())));
    let mut heading = paragraph(Span::styled(pull.title.clone(), theme.bold(Hue::Text)), width);
    heading.extend(text(facts.join(" · "), Hue::Muted));
    if !pull.labels.is_empty() {
        heading.extend(text(format!("[{}]", pull.labels.join("] [")), Hue::Accent));
    }
    let trouble = page.trouble.as_ref().map(|why| {
        let read =
            page.refreshed.map(|when| format!(" Last read {}.", ago(when, Timestamp::now())));
        text(format!("Cannot refresh: {why}.{}", read.unwrap_or_default()), Hue::Medium)
    });
    let description = match markdown::render(&pull.description, width, theme) {
        lines if lines.is_empty() => text("No description.".to_owned(), Hue::Muted),
        lines => lines,
    };
    let mut blocks = vec![
        heading,
        trouble.unwrap_or_default(),
        checks(page.checks.as_deref().unwrap_or_default(), width, theme),
        reviews(page, width, theme),
        description,
        text(pull.url.clone(), Hue::Muted),
    ];
    blocks.retain(|block| !block.is_empty());
    blocks.join(&Line::default())
}

/// For the header: what is unusual about the pull request, or about how it is shown.
pub fn badges(page: &PullPage, is_behind: bool) -> impl Iterator<Item = &'static str> {
    let flags = [
        (is_behind, "new commits"),
        (page.trouble.is_some(), "not refreshed"),
        (page.is_since_review, "since review"),
    ];
    state(page).into_iter().chain(flags.into_iter().filter_map(|(is, word)| is.then_some(word)))
}

/// The symbol and colour of the worst check.
pub fn checks_mark(page: &PullPage) -> Option<(&'static str, Hue)> {
    page.checks.iter().flatten().map(|check| check.state).max().map(mark)
}

fn state(page: &PullPage) -> Option<&'static str> {
    match page.pull.state {
        PullState::Open => page.pull.is_draft.then_some("draft"),
        PullState::Closed => Some("closed"),
        PullState::Merged => Some("merged"),
    }
}

fn mark(state: CheckState) -> (&'static str, Hue) {
    match state {
        CheckState::Skipped => ("–", Hue::Muted),
        CheckState::Passed => ("✓", Hue::Added),
        CheckState::Running => ("○", Hue::Medium),
        CheckState::Failed => ("✗", Hue::Removed),
    }
}

fn checks(checks: &[Check], width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let mut named = Vec::from_iter(checks);
    named.sort_by_key(|check| Reverse(check.state));
    if named.len() > NAMED_CHECKS {
        named.retain(|check| check.state > CheckState::Passed);
    }
    let mut lines = Vec::new();
    for check in &named {
        let note = match check.state {
            CheckState::Failed => format!("failed {}", check.url.as_deref().unwrap_or_default()),
            CheckState::Running => "running".to_owned(),
            CheckState::Passed => "passed".to_owned(),
            CheckState::Skipped => "skipped".to_owned(),
        };
        lines.extend(entry(mark(check.state), &check.name, &note, width, theme));
    }
    if let rest @ 1.. = checks.len() - named.len() {
        let name = format!("{rest} checks");
        lines.extend(entry(mark(CheckState::Passed), &name, "passed or skipped", width, theme));
    }
    lines
}

fn reviews(page: &PullPage, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let given = page.stances.iter().flat_map(|stance| {
        let (mark, did) = match stance.verdict {
            Verdict::Approve => (("✓", Hue::Added), "approved"),
            Verdict::RequestChanges => (("✗", Hue::Removed), "requested changes"),
            Verdict::Comment => (("●", Hue::Muted), "commented"),
        };
        let is_old = stance.commit.as_ref().is_some_and(|it| *it != page.pull.head.commit);
        let note = format!("{did}{}", if is_old { ", before the last push" } else { "" });
        entry(mark, &stance.author, &note, width, theme)
    });
    let has_answered = |name: &&String| page.stances.iter().any(|it| it.author == **name);
    let asked = page.pull.reviewers.iter().filter(|name| !has_answered(name));
    let asked =
        asked.flat_map(|name| entry(("○", Hue::Medium), name, "is asked to review", width, theme));
    given.chain(asked).collect()
}

fn entry(
    (symbol, hue): (&str, Hue),
    name: &str,
    note: &str,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let spans = [Span::raw(name), Span::styled(format!(" {note}"), theme.ink(Hue::Muted))];
    wrap(&spans, width, &Span::styled(format!("{symbol} "), theme.bold(hue)), &Span::raw("  "))
}
