//! How threads, drafts and file states look, the same in every pane.

use ratatui::text::{Line, Span};

use super::{
    custom::{Hue, Theme},
    diff::{Look, Note},
    replies,
    text::{ago, clip, clip_start, markdown, spread, wrap},
};
use crate::model::{
    Draft, Origin, Place, Placed, Side, Staged, State, Status, Thread, Verification,
};

/// Lines of a thread's text that show under its code; the findings pane has the rest.
const INLINE_LINES: usize = 5;

/// A thread under its code.
pub fn inline(thread: &Thread, place: Place, width: usize, look: &Look) -> Vec<Line<'static>> {
    let theme = &*look.theme;
    let mut heading = badge(thread, theme);
    let mut labels = labels(thread, place, look);
    labels.extend(age(thread, look).filter(|_| labels.is_empty()));
    if !thread.state.is_open() {
        heading.push(Span::styled(thread.headline().to_owned(), theme.ink(Hue::Muted)));
        return vec![spread(heading, labels, width)];
    }
    let mut lines = Vec::new();
    let title = Span::styled(thread.title.clone(), theme.bold(Hue::Text));
    if heading.iter().chain(&labels).chain([&title]).map(Span::width).sum::<usize>() <= width {
        heading.push(title);
    } else if !thread.title.is_empty() {
        lines = paragraph(title, width);
    }
    lines.insert(0, spread(heading, labels, width));
    let quote = thread.anchor.span.as_ref().filter(|_| place == Place::Outdated);
    if let Some(span) = quote {
        let was = format!(
            "was line {}: {}",
            span.lines,
            span.quote().lines().next().unwrap_or_default().trim()
        );
        lines.push(Line::from(Span::styled(clip(&was, width), theme.ink(Hue::Muted))));
    }
    let mut add = |mut block: Vec<Line<'static>>| {
        if block.len() > INLINE_LINES {
            block.truncate(INLINE_LINES - 1);
            block.push(Line::from(Span::styled("…", theme.ink(Hue::Muted))));
        }
        lines.extend(block);
    };
    if !look.brief_cards || thread.title.is_empty() {
        add(markdown::render(&thread.body, width, theme));
        let code = thread
            .suggestion
            .as_deref()
            .map(|code| if code.is_empty() { "(delete these lines)" } else { code });
        add(dedented(Some(Side::New), code.unwrap_or_default(), width, theme));
    }
    replies::inline(thread, width, look).into_iter().for_each(add);
    lines
}

pub fn draft(draft: &Draft, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let start = draft.text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let spans = vec![
        Span::styled("✎ draft  ", theme.bold(Hue::Medium)),
        Span::styled(start.to_owned(), theme.ink(Hue::Muted)),
    ];
    vec![spread(spans, Vec::new(), width)]
}

/// A thread in the findings pane, in two lines.
pub fn brief(placed: &Placed, width: usize, look: &Look) -> [Line<'static>; 2] {
    let theme = &*look.theme;
    let hue = if placed.thread.state.is_open() { Hue::Text } else { Hue::Muted };
    let headline = Span::styled(format!("  {}", placed.thread.headline()), theme.ink(hue));
    let (heading, mut labels) = heading(placed, width, look);
    if let count @ 1.. = placed.thread.replies.len() {
        labels.push(Span::styled(format!(" ↳{count}"), theme.ink(Hue::Muted)));
    }
    [heading, spread(vec![headline], labels, width)]
}

/// All of a thread, with the duplicates that it absorbed.
pub fn full(
    placed: &Placed,
    absorbed: &[&Thread],
    width: usize,
    look: &Look,
) -> Vec<Line<'static>> {
    let (thread, theme) = (&placed.thread, &*look.theme);
    let inner = width.saturating_sub(2);
    let muted = |text: String| paragraph(Span::styled(text, theme.ink(Hue::Muted)), inner);
    let mut first = Vec::new();
    if !thread.title.is_empty() {
        first = paragraph(Span::styled(thread.title.clone(), theme.bold(Hue::Text)), inner);
    }
    first.extend(markdown::render(&thread.body, inner, theme));
    let mut blocks =
        vec![first, markdown::render(&thread.solution, inner, theme), code(placed, inner, theme)];
    blocks.extend(thread.reason.iter().map(|reason| {
        paragraph(
            Span::styled(format!("Why {}: {reason}", thread.state.name()), theme.ink(Hue::Medium)),
            inner,
        )
    }));
    blocks.push(replies::reactions(thread.posted.as_deref(), inner, theme));
    blocks.extend(thread.setback.iter().filter(|_| thread.state.is_open()).map(|setback| {
        let why = format!("After the fix: {}", setback.reason);
        paragraph(Span::styled(why, theme.ink(Hue::Medium)), inner)
    }));
    blocks.extend(thread.replies.iter().map(|reply| replies::full(thread, reply, inner, look)));
    blocks.extend(
        absorbed
            .iter()
            .map(|other| muted(format!("Also from {}: {}", other.origin.name(), other.headline()))),
    );
    if !matches!(thread.origin, Origin::User | Origin::Forge { .. }) {
        let category =
            thread.category.map(|category| format!("{} · ", category.name().to_lowercase()));
        let poster = thread.posted.as_ref().map(|it| format!(" · posted by {}", it.author));
        let (category, poster) = (category.unwrap_or_default(), poster.unwrap_or_default());
        blocks.push(muted(format!("{category}{}{poster}", thread.origin.name())));
    }
    // A severity takes the place of the name in the heading.
    if let (Origin::Forge { author }, Some(_)) = (&thread.origin, thread.severity) {
        blocks.push(muted(format!("posted by {author}")));
    }
    blocks.retain(|block| !block.is_empty());
    let mut lines = blocks.join(&Line::default());
    lines.iter_mut().for_each(|line| line.spans.insert(0, Span::raw("  ")));
    let (heading, labels) = heading(placed, width, look);
    let labels = (!labels.is_empty()).then(|| spread(Vec::new(), labels, width));
    lines.splice(0..0, [heading].into_iter().chain(labels));
    lines
}

/// The symbol and colour of a note, in the gutter and beside its card.
pub fn note_mark(note: &Note) -> (&'static str, Hue) {
    match note {
        Note::Thread(placed) => mark(&placed.thread),
        Note::Draft(_) => ("✎", Hue::Medium),
    }
}

/// `●2`, in the colour of the most severe.
pub fn count_mark<'a>(
    notes: impl Iterator<Item = &'a Note>,
    theme: &Theme,
) -> Option<Span<'static>> {
    let severity = |note: &&Note| match note {
        Note::Thread(placed) => placed.thread.severity,
        Note::Draft(_) => None,
    };
    let notes: Vec<&Note> = notes.collect();
    let worst = notes.iter().copied().max_by_key(severity)?;
    Some(Span::styled(format!(" ●{}", notes.len()), theme.ink(note_mark(worst).1)))
}

/// The symbol and the words for what is staged of a file.
pub fn staged_mark(staged: &Staged) -> Option<(&'static str, &'static str)> {
    match staged {
        Staged::Nothing => None,
        Staged::Part(_) => Some(("□", "partly staged")),
        Staged::All => Some(("■", "staged")),
    }
}

pub fn status_letter(status: Status, theme: &Theme) -> Span<'static> {
    let hue = match status {
        Status::Added | Status::Untracked => Hue::Added,
        Status::Deleted => Hue::Removed,
        Status::Conflicted => Hue::Critical,
        Status::Modified => Hue::Medium,
        Status::Renamed | Status::Copied | Status::TypeChanged => Hue::Low,
    };
    Span::styled(format!("{} ", status.letter()), theme.ink(hue))
}

pub fn line_counts(additions: usize, deletions: usize, theme: &Theme) -> [Span<'static>; 2] {
    [
        Span::styled(format!("+{additions}"), theme.ink(Hue::Added)),
        Span::styled(format!(" −{deletions}"), theme.ink(Hue::Removed)),
    ]
}

/// One line of a small diff, wrapped under its sign.
pub fn signed_line(
    side: Option<Side>,
    code: &str,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let (sign, hue) = match side {
        Some(Side::Old) => ("- ", Hue::Removed),
        Some(Side::New) => ("+ ", Hue::Added),
        None => ("  ", Hue::Muted),
    };
    wrap(
        &[Span::styled(code, theme.ink(hue))],
        width,
        &Span::styled(sign, theme.bold(hue)),
        &Span::raw("  "),
    )
}

pub fn paragraph(text: Span<'_>, width: usize) -> Vec<Line<'static>> {
    wrap(&[text], width, &Span::default(), &Span::default())
}

fn mark(thread: &Thread) -> (&'static str, Hue) {
    let hue = thread.severity.map_or(Hue::Accent, Hue::from);
    match thread.state {
        _ if thread.state.is_open() && thread.is_your_turn() => ("●", hue),
        _ if thread.origin == Origin::User && thread.state.is_open() => ("◆", hue),
        State::Proposed if thread.verification == Verification::Checking => ("○", hue),
        State::Proposed => ("●", hue),
        State::Accepted | State::Published => ("◆", hue),
        State::Dismissed | State::Dropped => ("✗", Hue::Muted),
        State::Fixed | State::Resolved => ("✓", Hue::Muted),
    }
}

fn badge(thread: &Thread, theme: &Theme) -> Vec<Span<'static>> {
    let (symbol, hue) = mark(thread);
    let name = thread.severity.map_or(thread.speaker(), |severity| severity.name());
    vec![Span::styled(format!("{symbol} {name} "), theme.bold(hue))]
}

/// The words that say what the colour and symbol cannot.
fn labels(thread: &Thread, place: Place, look: &Look) -> Vec<Span<'static>> {
    let theme = &*look.theme;
    let state = match (thread.state, thread.verification) {
        (State::Published, _) if thread.unpublished() > 0 => Some(("to publish", Hue::Medium)),
        (State::Published, _) if thread.posted.is_some() => None,
        (State::Proposed, Verification::Checking) => Some(("checking", Hue::Muted)),
        (State::Proposed, Verification::Unverified) => Some(("unverified", Hue::Medium)),
        (State::Proposed, _) => None,
        (State::Accepted, _) if look.is_pull => Some(("to publish", Hue::Medium)),
        (State::Accepted, _) if thread.origin == Origin::User => None,
        (state @ (State::Dismissed | State::Dropped), _) => Some((state.name(), Hue::Muted)),
        (state, _) => Some((state.name(), Hue::Added)),
    };
    let place = match place {
        Place::Outdated => Some(("outdated", Hue::Medium)),
        Place::Elsewhere if thread.anchor.is_whole() => None,
        Place::Elsewhere => Some(("not in diff", Hue::Medium)),
        Place::Lines(..) | Place::File => None,
    };
    // That the code has changed goes without saying after a fix.
    let place = match thread.setback.as_deref() {
        Some(setback) if setback.is_regressed => Some(("regressed", Hue::Removed)),
        Some(_) => Some(("still open", Hue::Medium)),
        None => place,
    };
    let labels = place.filter(|_| thread.state.is_open()).into_iter().chain(state);
    let rating = thread.rating.map(|it| Span::styled(format!(" ★{it}"), theme.ink(Hue::Accent)));
    let labels = labels.map(|(label, hue)| Span::styled(format!(" {label}"), theme.ink(hue)));
    rating.into_iter().chain(labels).collect()
}

/// When the last word was said on the forge.
fn age(thread: &Thread, look: &Look) -> Option<Span<'static>> {
    let last_word = thread.replies.last().map_or(thread.created, |reply| reply.created);
    let age = thread.posted.as_ref().map(|_| ago(last_word, look.now))?;
    Some(Span::styled(format!(" {age}"), look.theme.ink(Hue::Muted)))
}

/// The first line, and the labels that did not fit on it: the location matters more.
fn heading(placed: &Placed, width: usize, look: &Look) -> (Line<'static>, Vec<Span<'static>>) {
    let theme = &*look.theme;
    let mut left = badge(&placed.thread, theme);
    let room = width.saturating_sub(left.iter().map(Span::width).sum());
    let old = if matches!(placed.place, Place::Lines(Side::Old, _)) { " (old)" } else { "" };
    let lines = placed.lines().map(|lines| format!(":{lines}{old}")).unwrap_or_default();
    let anchor = &placed.thread.anchor;
    let name = if anchor.is_whole() { "general".into() } else { anchor.path.name() };
    let location = Span::styled(clip_start(&format!("{name}{lines}"), room), theme.ink(Hue::Muted));
    let mut labels = labels(&placed.thread, placed.place, look);
    let fits =
        |labels: &[Span]| labels.iter().chain([&location]).map(Span::width).sum::<usize>() <= room;
    let age = age(&placed.thread, look)
        .filter(|age| labels.is_empty() && fits(std::slice::from_ref(age)));
    labels.extend(age);
    let fit = fits(&labels);
    left.push(location);
    (spread(left, if fit { std::mem::take(&mut labels) } else { Vec::new() }, width), labels)
}

/// The suggestion as a diff. With none, the quoted code if the diff pane cannot show it.
fn code(placed: &Placed, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let quote = placed.thread.anchor.span.as_ref().map(|span| span.quote()).unwrap_or_default();
    match &placed.thread.suggestion {
        Some(code) => [
            dedented(Some(Side::Old), &quote, width, theme),
            dedented(Some(Side::New), code, width, theme),
        ]
        .concat(),
        None if matches!(placed.place, Place::Lines(..)) => Vec::new(),
        None => dedented(None, &quote, width, theme),
    }
}

/// Cards are narrow, so code drops the indentation that all its lines share.
fn dedented(side: Option<Side>, code: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let indents =
        code.lines().filter_map(|line| line.bytes().position(|byte| byte != b' ' && byte != b'\t'));
    let indent = indents.min().unwrap_or(0);
    code.lines()
        .flat_map(|line| signed_line(side, line.get(indent..).unwrap_or_default(), width, theme))
        .collect()
}
