//! Actions that move through the change, alter how it is shown, or act on its files.

use std::path::Component;

use ratatui::layout::Position;

use super::{App, Effect, Errand, commits::Intent, menus, talk, triage, writing};
use crate::{
    model::{
        Place, Request, Staging, Whitespace,
        action::{Jump, Motion, View, Work},
    },
    tui::{
        layout::Pane,
        viewport::Direction::{self, Backward, Forward},
    },
};

pub fn apply(app: &mut App, pane: Pane, motion: Motion) {
    match pane {
        Pane::Diff => app.diff.apply(motion),
        Pane::Files => app.files.apply(motion, app.diff.document()),
        Pane::Findings => app.findings.apply(motion),
        Pane::Talk => app.talk.apply(motion),
    }
    // The wheel scrolls a pane without the others following.
    if pane == app.panes.focus()
        && !(pane == Pane::Files && matches!(motion, Motion::ScrollDown | Motion::ScrollUp))
    {
        lead(app, pane);
    }
}

pub fn click(app: &mut App, pane: Pane, at: Position) {
    let area = if pane == Pane::Findings {
        super::view::findings_list_area(app)
    } else {
        app.areas.inner(pane)
    };
    app.panes.set_focus(pane);
    if !area.contains(at) {
        return;
    }
    let y = at.y - area.y;
    match pane {
        Pane::Diff => {
            if app.diff.point(at.x - area.x, y, false) {
                app.diff.open();
            }
        }
        Pane::Files if app.files.point(y) => app.files.toggle_folder(app.diff.document()),
        Pane::Files => {}
        Pane::Findings => app.findings.point(y),
        Pane::Talk => talk::point(app, y),
    }
    lead(app, pane);
}

/// Makes the other panes show what is selected in `pane`.
pub fn lead(app: &mut App, pane: Pane) {
    match pane {
        Pane::Diff => app.diff.thread().into_iter().for_each(|thread| app.findings.select(thread)),
        Pane::Files => app.files.file().into_iter().for_each(|file| app.diff.go_to_file(file)),
        Pane::Talk => {}
        Pane::Findings => {
            let selected = app.findings.selected().map(|placed| &placed.thread);
            if let Some(thread) = selected
                && let Some(file) = app.diff.document().diff.position(&thread.anchor.path)
            {
                app.diff.go_to_thread(file, thread.id);
            }
        }
    }
}

pub fn jump(app: &mut App, action: Jump) {
    let direction = match action {
        Jump::PreviousHunk
        | Jump::PreviousFile
        | Jump::PreviousThread
        | Jump::PreviousMatch
        | Jump::PreviousPane
        | Jump::PreviousCommit => Backward,
        _ => Forward,
    };
    let moved = match action {
        Jump::NextHunk | Jump::PreviousHunk => app.diff.go_to_hunk(direction),
        Jump::NextFile | Jump::PreviousFile => app.diff.go_to_next_file(direction),
        Jump::NextThread | Jump::PreviousThread => go_to_thread(app, direction),
        Jump::NextMatch | Jump::PreviousMatch => {
            app.diff.go_to_match(direction);
            true
        }
        Jump::NextPane | Jump::PreviousPane => {
            app.panes.cycle(direction);
            if app.panes.focus() == Pane::Findings {
                lead(app, Pane::Findings);
            }
            return;
        }
        Jump::Search => return menus::open_search(app),
        Jump::FindFile => return menus::find_file(app),
        Jump::PickTarget => return menus::pick_target(app),
        Jump::PickCommit => return with_commits(app, Intent::Pick),
        Jump::NextCommit | Jump::PreviousCommit => {
            return with_commits(app, Intent::Step(direction));
        }
    };
    if moved {
        show_diff(app);
    } else {
        app.say(if direction == Forward {
            "There is none further down"
        } else {
            "There is none further up"
        });
    }
}

/// Follows a jump in the diff.
pub fn show_diff(app: &mut App) {
    app.panes.set_focus(Pane::Diff);
    lead(app, Pane::Diff);
}

pub fn use_commits(app: &mut App, intent: Intent) {
    match intent {
        _ if app.commits.list().is_empty() => {
            app.complain("This change has no commits to step through")
        }
        Intent::Pick => menus::pick_commit(app),
        Intent::Step(direction) => show_commit(app, app.commits.beside(direction)),
    }
}

pub fn show_commit(app: &mut App, commit: Option<usize>) {
    let target = app.commits.target(commit, &app.diff.document().diff.target);
    app.send(Request::Open(target));
}

pub fn change_view(app: &mut App, action: View) {
    match action {
        View::Open => open(app),
        View::ExpandContext => app.diff.expand_context(),
        View::ToggleWholeFile => app.diff.toggle_whole_file(),
        View::ToggleFold => app.diff.toggle_fold(),
        View::SwitchSide => app.diff.switch_side(),
        View::Center => app.diff.center(),
        View::ToggleSplit => {
            app.look.split = !app.look.split;
            app.reconcile();
            if app.look.split && !app.look.is_split() {
                app.say("The split view will show when the window is wider");
            }
        }
        View::ToggleWrap => app.look.wrap = !app.look.wrap,
        View::ToggleWhitespace => {
            let is_exact = app.look.whitespace == Whitespace::Exact;
            app.look.whitespace = if is_exact { Whitespace::Ignore } else { Whitespace::Exact };
        }
        View::ToggleOnlyNew => {
            app.look.only_new = !app.look.only_new;
            app.reconcile();
            app.files.rebuild(app.diff.document());
        }
        View::ToggleFiles => app.panes.toggle(Pane::Files, &app.areas),
        View::ToggleFindings => app.panes.toggle(Pane::Findings, &app.areas),
        View::Zoom => app.panes.toggle_zoom(),
        View::PickTheme => app.effects.push(Effect::ListThemes),
    }
}

pub fn work(app: &mut App, action: Work) {
    match action {
        Work::MarkHunk | Work::MarkFile => {
            let is_hunk = action == Work::MarkHunk && app.panes.focus() != Pane::Files;
            match if is_hunk { app.diff.toggle_hunk_mark() } else { app.diff.toggle_file_mark() } {
                Some((keys, viewed)) => app.send(Request::Mark { keys, viewed }),
                None => app.complain("This file is still being read"),
            }
            app.diff.file().into_iter().for_each(|file| app.files.follow(file));
        }
        Work::StageHunk | Work::UnstageHunk | Work::StageFile | Work::UnstageFile => {
            let is_file = matches!(action, Work::StageFile | Work::UnstageFile);
            let staging = if is_file {
                app.diff.path().cloned().map(Staging::File)
            } else {
                app.diff.staging()
            };
            let request = if matches!(action, Work::StageHunk | Work::StageFile) {
                Request::Stage
            } else {
                Request::Unstage
            };
            match staging {
                Some(staging) => app.send(request(staging)),
                None => app.complain("There are no changed lines here"),
            }
            app.diff.clear_selection();
        }
        Work::EditFile => {
            // A patch file can name any path.
            let path = app.diff.path().map(|path| path.to_path());
            let inside = path
                .filter(|path| path.components().all(|part| matches!(part, Component::Normal(_))));
            match app.root.as_ref().zip(inside).map(|(root, path)| root.join(path)) {
                Some(path) => app.ask_for(Errand::EditFile { path, line: app.diff.new_line() }),
                None => app.complain("This file is outside the working tree"),
            }
        }
        Work::Undo => triage::undo(app),
        Work::Reload => {
            app.send(Request::Reload);
            app.ask_for(Errand::Redraw);
        }
        Work::TogglePause => {
            app.paused = !app.paused;
            app.send(Request::Watch(!app.paused));
            if !app.paused {
                app.send(Request::Reload);
            }
        }
    }
}

/// Undoes one thing that is in effect: a selection, a search, focus in a side pane.
pub fn back_out(app: &mut App) {
    if app.diff.has_selection() {
        app.diff.clear_selection();
    } else if app.panes.focus() == Pane::Talk {
        app.panes.end_talk();
    } else if app.panes.focus() != Pane::Diff {
        app.panes.set_focus(Pane::Diff);
    } else if app.diff.pattern().is_some() {
        app.diff.clear_search();
    } else {
        super::plans::leave(app);
    }
}

fn open(app: &mut App) {
    match app.panes.focus() {
        Pane::Files if app.files.file().is_none() => app.files.toggle_folder(app.diff.document()),
        Pane::Findings
            if app.findings.selected().is_some_and(|placed| placed.place == Place::Elsewhere) =>
        {
            app.say("This thread is on no file of the diff");
        }
        pane @ (Pane::Files | Pane::Findings) => {
            lead(app, pane);
            app.panes.set_focus(Pane::Diff);
        }
        Pane::Talk => {}
        Pane::Diff if app.diff.open() => {}
        Pane::Diff => match (app.diff.draft(), app.diff.thread()) {
            (Some(draft), _) => writing::open_editor(app, draft.subject.clone()),
            (None, Some(thread)) => {
                app.findings.select(thread);
                app.panes.set_focus(Pane::Findings);
            }
            (None, None) => {}
        },
    }
}

/// Goes to the next thread in the order of the diff, going round at the end.
fn go_to_thread(app: &mut App, direction: Direction) -> bool {
    let Some(here) = app.diff.file() else { return false };
    let diff = &app.diff.document().diff;
    let threads = app.findings.listed().iter().filter_map(|placed| {
        let line = if let Place::Lines(_, lines) = placed.place { lines.end } else { 0 };
        Some((diff.position(&placed.thread.anchor.path)?, line, placed.thread.id))
    });
    let elsewhere = match direction {
        Forward => threads.min_by_key(|(file, line, _)| (*file <= here, *file, *line)),
        Backward => threads.max_by_key(|(file, line, _)| (*file < here, *file, *line)),
    };
    let next = app
        .diff
        .thread_beside(direction)
        .map(|id| (here, id))
        .or(elsewhere.map(|(file, _, id)| (file, id)));
    let go = |(file, id): &(usize, _)| {
        app.diff.go_to_thread(*file, *id);
        app.findings.select(*id);
    };
    next.inspect(go).is_some()
}

fn with_commits(app: &mut App, intent: Intent) {
    if app.commits.shown().is_some() {
        use_commits(app, intent);
    } else {
        app.commits.awaited = Some(intent);
        app.send(Request::ListCommits);
    }
}
