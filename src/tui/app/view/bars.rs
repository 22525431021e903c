//! The header, the footer and the hints for a half-typed chord.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use crate::{
    model::{
        Subject, Whitespace,
        action::{
            Action, Context, Flow, General, Jump, Motion, Plans, Pulls, Run, Stats, Talk, Triage,
            View, Work, Write,
        },
        visible_line,
    },
    report::counted,
    tui::{
        app::{
            App,
            availability::{is_unresolvable, obstacle},
            plans, questions, talk, workflows,
        },
        card::line_counts,
        custom::{Hue, Key},
        frame::{Frame, clear},
        layout::Pane,
        overlay::{Matter, Overlay},
        pull,
        text::{clip, put, spread, wrap},
    },
};

const MOST_HINTS: usize = 9;
const SHORTEST_CLIPPED_BRANCH: usize = 10;

type Hint = (Action, &'static str);

pub fn draw_header(app: &App, buffer: &mut Buffer) {
    let (theme, document) = (&*app.look.theme, app.diff.document());
    let width = usize::from(app.areas.header.width);
    let mut right = app.run.status(theme);
    right.truncate(if width < 80 && app.run.progress.is_none() { 1 } else { 2 });
    if let Some(status) = workflows::status(app) {
        right.truncate(if width < 100 { 0 } else { 2 });
        right.splice(0..0, [status, Span::raw(if right.is_empty() { "" } else { "   " })]);
    }
    if let Some(page) = &app.pull.page {
        let has_room = width >= 120 || (width >= 80 && right.is_empty());
        let tally = app.pull.tally().filter(|_| has_room);
        let tally = tally.map(|words| Span::styled(format!("{words}  "), theme.ink(Hue::Accent)));
        // Apart from the review's status, or the two would read as "CI reviewed".
        let gap = if right.is_empty() { " " } else { "   " };
        let checks = pull::checks_mark(page)
            .map(|(symbol, hue)| Span::styled(format!("{symbol} CI{gap}"), theme.bold(hue)));
        right.splice(0..0, tally.chain(checks));
    }
    let open = app.findings.listed().iter().filter(|placed| placed.thread.state.is_open());
    if !app.areas.shows(Pane::Findings)
        && let count @ 1.. = open.count()
    {
        right.insert(0, Span::styled(format!("●{count} "), theme.bold(Hue::High)));
    }
    let badges = app.pull.page.iter().flat_map(|page| pull::badges(page, app.pull.is_behind()));
    let modes = [
        app.commits
            .shown()
            .map(|index| format!("commit {}/{}", index + 1, app.commits.list().len())),
        app.paused.then(|| "paused".to_owned()),
        app.look.only_new.then(|| "only new".to_owned()),
        (app.look.whitespace == Whitespace::Ignore).then(|| "no whitespace".to_owned()),
    ];
    right.splice(
        0..0,
        badges
            .map(str::to_owned)
            .chain(modes.into_iter().flatten())
            .chain(talk::badges(app))
            .map(|mode| Span::styled(format!("[{mode}] "), theme.ink(Hue::Medium))),
    );
    right.insert(0, Span::raw(" "));
    right.push(Span::raw(" "));

    let files = document.diff.files.len();
    let count = match app.diff.file() {
        Some(file) if files > 1 && !app.areas.shows(Pane::Files) => {
            format!("  file {}/{files} ", file + 1)
        }
        _ => format!("  {} ", counted(files, "file")),
    };
    let mut size = vec![Span::styled(count, theme.ink(Hue::Muted))];
    if document.totals.complete && files > 0 {
        size.extend(line_counts(document.totals.additions, document.totals.deletions, theme));
    }
    let name = Span::styled(if width < 80 { " " } else { " revdeck  " }, theme.bold(Hue::Accent));
    let room = width.saturating_sub(right.iter().chain([&name]).map(Span::width).sum());
    let for_label = room.saturating_sub(size.iter().map(Span::width).sum());
    if for_label < 16 {
        size.clear();
    }
    let room = if size.is_empty() { room } else { for_label };
    let label = Span::styled(clip(&document.diff.label, room), theme.bold(Hue::Text));
    let for_branch = room.saturating_sub(label.width() + 3);
    let branch = document.diff.branch.as_deref().map(visible_line);
    let branch = branch.filter(|name| name.len().min(SHORTEST_CLIPPED_BRANCH) <= for_branch);
    let branch = branch.map(|name| format!("{} · ", clip(&name, for_branch)));
    let branch = Span::styled(branch.unwrap_or_default(), theme.ink(Hue::Text));
    let left = [name, branch, label].into_iter().chain(size).collect();
    put(buffer, app.areas.header, 0, &spread(left, right, width).style(theme.fill(Hue::Bar)));
}

pub fn draw_footer(app: &App, buffer: &mut Buffer) {
    let (theme, area) = (&*app.look.theme, app.areas.footer);
    let width = usize::from(area.width);
    let context = app.context();
    let is_browsing =
        matches!(context, Context::Main | Context::Runs | Context::Plans | Context::Stats);
    if let Some(question) = app.workflows.questions.first()
        && is_browsing
        && app.notice.as_ref().is_none_or(|notice| !notice.is_error)
    {
        let key = app.keymap.hint(context, Flow::ShowQuestion);
        let key = key.unwrap_or_else(|| app.keymap.way_to(Flow::ShowQuestion));
        let left = vec![Span::raw(format!(" ? {}", questions::title(question)))];
        let line = spread(left, vec![Span::raw(format!(" {key} shows it "))], width);
        return put(buffer, area, 0, &line.style(theme.fill(Hue::Match)));
    }
    if let Some(notice) = app.notice.as_ref().filter(|notice| notice.is_error || is_browsing) {
        let (sign, hue) = if notice.is_error { (" ! ", Hue::High) } else { (" ", Hue::Text) };
        let (first, rest) =
            (Span::styled(sign, theme.bold(hue)), Span::raw(" ".repeat(sign.len())));
        let lines = wrap(&[Span::styled(&notice.text, theme.ink(hue))], width, &first, &rest);
        let height = (lines.len().min(100) as u16).min(app.screen.height.div_ceil(2));
        let area = Rect { y: app.screen.bottom() - height, height, ..app.screen };
        clear(buffer, area, theme);
        for (row, line) in lines.into_iter().enumerate() {
            put(buffer, area, row, &line.style(theme.fill(Hue::Bar)));
        }
        return;
    }
    let spell = |key: String, label: &str| {
        [
            Span::styled(format!(" {key}"), theme.bold(Hue::Accent)),
            Span::styled(format!(" {label} "), theme.ink(Hue::Muted)),
        ]
    };
    let spans = |(action, label): Hint| {
        let key = app
            .keymap
            .hint(context, action)
            .filter(|_| !is_browsing || obstacle(app, action).is_none())?;
        Some(spell(key, label))
    };
    let is_asking = matches!(app.overlays.last(), Some(Overlay::Editor(it)) if matches!(it.subject(), Subject::Question(_)));
    let search = app.diff.search_status().filter(|_| context == Context::Main);
    let mut left = Vec::from_iter(
        search.map(|status| Span::styled(format!(" {status} "), theme.bold(Hue::Medium))),
    );
    left.extend(is_asking.then(|| spell("Enter".to_owned(), "ask")).into_iter().flatten());
    let always = [(General::Palette.into(), "palette"), (General::Help.into(), "help")];
    let right: Vec<Span<'_>> =
        always.into_iter().skip(usize::from(width < 60)).filter_map(spans).flatten().collect();
    for hint in hints(app).into_iter().skip(is_asking.into()).filter_map(spans).take(MOST_HINTS) {
        if left.iter().chain(&hint).chain(&right).map(Span::width).sum::<usize>() <= width {
            left.extend(hint);
        }
    }
    put(buffer, area, 0, &spread(left, right, width));
}

pub fn draw_chord_hints(app: &App, buffer: &mut Buffer) {
    if app.chord.is_empty() {
        return;
    }
    let theme = &*app.look.theme;
    let line = |(keys, action): (&[Key], Action)| {
        let keys = Span::styled(format!(" {:<2} ", Key::spell(keys)), theme.bold(Hue::Accent));
        Line::from(vec![keys, Span::raw(action.about()), Span::raw(" ")])
    };
    let lines: Vec<Line<'_>> =
        app.keymap.continuations(app.context(), &app.chord).map(line).collect();
    let screen = app.areas.above_footer();
    let width = (lines.iter().map(Line::width).max().unwrap_or(0) as u16 + 2).min(screen.width);
    let height = (lines.len().min(200) as u16 + 2).min(screen.height);
    let area = Rect { x: screen.right() - width, y: screen.bottom() - height, width, height };
    let title = vec![Span::styled(format!("{} …", Key::spell(&app.chord)), theme.bold(Hue::Text))];
    let inner = Frame { title, focused: true, ..Frame::default() }.draw_popup(buffer, area, theme);
    for (row, line) in lines.iter().enumerate() {
        put(buffer, inner, row, line);
    }
}

/// The keys most likely to be wanted now, the likeliest first.
fn hints(app: &App) -> Vec<Hint> {
    macro_rules! hints {
        ($($action:expr => $label:expr),+) => { vec![$(($action.into(), $label)),+] };
    }
    let (close, closing) = if is_unresolvable(app) {
        (Triage::Dismiss, "dismiss")
    } else {
        (Triage::Resolve, "resolve")
    };
    let mut thread: Vec<Hint> = match app.current_thread().and_then(|it| it.thread.posted.as_ref())
    {
        Some(_) => hints![
            Triage::Accept => "accept", Triage::Reply => "reply", close => closing, Triage::Reopen => "reopen",
            Triage::Apply => "apply", Flow::Fix => "fix", Talk::Ask => "ask", Pulls::React => "react", Triage::Edit => "edit"
        ],
        None => hints![
            Triage::Accept => "accept", Triage::Edit => "edit", Triage::Dismiss => "dismiss", Triage::Apply => "apply", Flow::Fix => "fix",
            Talk::Ask => "ask", Triage::MakeRule => "make a rule", Triage::Reply => "reply", Triage::Delete => "delete"
        ],
    };
    let due = [
        (app.pull.unpublished, Pulls::Publish, "publish"),
        (app.pull.awaiting, Pulls::NextAwaiting, "awaiting"),
    ];
    let due: Vec<Hint> = due
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(_, it, label)| (it.into(), label))
        .collect();
    thread.splice(3..3, due.clone());
    let general: Vec<Hint> = hints![
        Run::StopReview => "stop", Run::Review => "review", Write::Comment => "comment", Pulls::ShowPull => "about", Jump::NextPane => "panes",
        Write::Select => "select", Jump::NextHunk => "hunk", Jump::NextFile => "file", Work::MarkHunk => "viewed",
        Jump::Search => "search", General::Quit => "quit"
    ];
    match (app.overlays.last(), app.panes.focus()) {
        (Some(Overlay::Editor(_)), _) => hints![General::Save => "save", General::Cancel => "keep draft", General::ExternalEditor => "$EDITOR"],
        (Some(Overlay::Picker(_)), _) => hints![General::Confirm => "choose", General::Cancel => "close"],
        (Some(Overlay::Form(_)), _) => hints![General::Confirm => "run", General::Cancel => "close", Motion::Down => "next"],
        (Some(Overlay::Inquiry(_)), _) => hints![General::Confirm => "answer", Motion::Down => "next", General::Cancel => "later"],
        (Some(Overlay::Plans), _) => plans::hints(app),
        (Some(Overlay::Stats), _) => hints![
            Stats::ReadComment => "read", Stats::NextPage => "page", Stats::ChangePeriod => "time", Stats::ChangeProject => "project",
            General::Cancel => "back", Motion::Down => "scroll"
        ],
        (None, _) if plans::annotated(app).is_some() => hints![
            Write::Comment => "comment", Flow::Fix => "work in", Plans::TogglePlans => "plan", Triage::Edit => "edit",
            Triage::Delete => "delete", Write::Select => "select", Work::EditFile => "$EDITOR", General::Quit => "quit"
        ],
        (Some(Overlay::Runs), _) => hints![
            General::Cancel => "back", Flow::CancelRun => "cancel", Flow::Rerun => "rerun", Flow::CopyOutput => "copy",
            Motion::Down => "node", Flow::OlderRun => "older", Motion::HalfPageUp => "scroll"
        ],
        (Some(Overlay::Dialog(dialog)), _) if let Some(Matter::Publish(publication, seal)) = dialog.matter() => {
            let send = dialog.verb().filter(|_| seal.is_some()).map(|verb| (General::Confirm.into(), verb));
            let whole = hints![Pulls::ChangeVerdict => "verdict", Pulls::WriteSummary => "summary"];
            let whole = whole.into_iter().filter(|_| publication.only.is_none());
            send.into_iter().chain(whole).chain(hints![General::Cancel => "cancel", Motion::Down => "scroll"]).collect()
        }
        (Some(Overlay::Dialog(dialog)), _) => match dialog.verb() {
            Some(verb) => {
                let is_asked = matches!(dialog.matter(), Some(Matter::Answer(_)));
                let mut hints: Vec<Hint> = hints![General::Confirm => verb, if is_asked { General::Refuse } else { General::Cancel } => if is_asked { "reject" } else { "cancel" }];
                if dialog.has_ticks() {
                    hints.extend::<Vec<Hint>>(hints![General::Tick => "tick", Jump::NextFile => "next"]);
                }
                hints.extend(is_asked.then_some((General::Cancel.into(), "later")));
                [hints, hints![Motion::Down => "scroll"]].concat()
            }
            None => hints![General::Cancel => "close", Motion::Down => "scroll", Motion::PageDown => "page"],
        },
        (None, Pane::Diff) if app.diff.has_selection() => hints![
            Write::Comment => "comment", Write::Suggest => "suggest", Talk::Ask => "ask", Write::Copy => "copy", Work::StageHunk => "stage", General::Cancel => "cancel"
        ],
        (None, Pane::Diff) if app.diff.can_open() => [hints![View::Open => "open"], general].concat(),
        (None, Pane::Diff) if app.current_thread().is_some() => [thread, hints![Jump::NextThread => "next"], general].concat(),
        (None, Pane::Diff) => [hints![Jump::NextMatch => "next match"], due, general].concat(),
        (None, Pane::Findings) => [thread, hints![View::Open => "code", Run::StopReview => "stop", Run::Review => "review", Jump::NextPane => "panes"]].concat(),
        (None, Pane::Talk) => talk::hints(app),
        (None, Pane::Files) => hints![View::Open => "open", Work::MarkFile => "viewed", Jump::FindFile => "find", Work::StageFile => "stage", Jump::NextPane => "panes"],
    }
}
