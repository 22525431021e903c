//! Actions on threads: verdicts, suggestions and filters.

use super::{App, Effect, menus, notes, reading, writing};
use crate::{
    model::{
        Draft, Origin, Request, State, Subject, Thread, ThreadId,
        action::{self, Pulls, Triage, Work},
    },
    report::counted,
    tui::{
        findings::{Criterion, Filter, States},
        layout::Pane,
        overlay::{Dialog, Note, pages},
    },
};

/// Something done in this cockpit that the undo key can take back.
pub enum Deed {
    Verdict { threads: Vec<ThreadId>, before: State, reason: Option<String> },
    Edit,
}

pub fn perform(app: &mut App, action: Triage) {
    let thread = match (action, app.current_thread()) {
        (Triage::AcceptAll, _) => return decide_all(app, "accept", State::Accepted),
        (Triage::DismissAll, _) => return decide_all(app, "dismiss", State::Dismissed),
        (_, Some(placed)) => placed.thread.clone(),
        (_, None) => return,
    };
    let state = match action {
        Triage::Dismiss if let Some(drafted) = thread.replies.iter().find(|it| it.is_undecided) => {
            let (intent, reply) = (notes::Intent::Delete, Some(drafted.key()));
            return notes::act(app, Note { intent, thread: thread.id, reply });
        }
        Triage::Accept => State::Accepted,
        Triage::Dismiss => State::Dismissed,
        Triage::Resolve => State::Resolved,
        Triage::Reopen if thread.posted.is_some() => State::Published,
        Triage::Reopen if thread.origin == Origin::User => State::Accepted,
        Triage::Reopen => State::Proposed,
        Triage::Edit => return notes::choose(app, notes::Intent::Edit),
        Triage::Reply => return writing::open_editor(app, Subject::Reply(thread.id)),
        Triage::DismissWithReason => {
            return writing::open_editor(app, Subject::Dismissal(thread.id));
        }
        Triage::Apply => return app.send(Request::ProposeSuggestion(thread.id)),
        Triage::MakeRule => return app.send(Request::ProposeRule(thread.id)),
        Triage::Delete => return notes::choose(app, notes::Intent::Delete),
        Triage::AcceptAll | Triage::DismissAll => return,
    };
    app.send(Request::Decide { threads: vec![thread.id], state, reason: None });
    if thread.posted.is_none() {
        announce(app, &thread, if action == Triage::Reopen { "reopened" } else { state.name() });
    }
    if (app.panes.focus() == Pane::Findings || app.diff.is_on_card())
        && action != Triage::Reopen
        && thread.state == State::Proposed
    {
        app.findings.select(thread.id);
        app.findings.select_next(false, |thread| thread.state == State::Proposed);
        reading::lead(app, Pane::Findings);
    }
}

/// A verdict on a posted thread is announced only once the forge has taken it.
pub fn decided(app: &mut App, id: ThreadId) {
    if let Some(placed) = app.findings.get(id).filter(|it| it.thread.posted.is_some()).cloned() {
        let thread = &placed.thread;
        match thread.state {
            State::Published if thread.unpublished() > 0 => {
                app.say(format!("{} publishes the reply", app.keymap.way_to(Pulls::Publish)))
            }
            State::Published => announce(app, thread, "reopened"),
            state => announce(app, thread, state.name()),
        }
    }
}

fn announce(app: &mut App, thread: &Thread, verb: &str) {
    let (place, way) = (writing::location(&thread.anchor), app.keymap.way_to(Work::Undo));
    app.say(format!("{verb} {place}; {way} takes it back"));
}

/// What undoing `request` will need, if it gives a verdict. A bulk verdict's threads are alike.
pub fn verdict_in(app: &App, request: &Request) -> Option<Deed> {
    let threads = match request {
        Request::Decide { threads, .. } => threads.clone(),
        Request::Submit(Draft { subject: Subject::Dismissal(thread), .. }) => vec![*thread],
        _ => return None,
    };
    let first = &app.findings.get(*threads.first()?)?.thread;
    Some(Deed::Verdict { threads, before: first.state, reason: first.reason.clone() })
}

/// Takes back the latest verdict or edit. The store also knows the edits of earlier runs.
pub fn undo(app: &mut App) {
    // A fix goes on to test and judge the patch that it applied.
    let is_going = app.workflows.attached > 0
        && app.runs.all().iter().any(|run| !run.state.has_ended() && !run.is_detached);
    if is_going && !matches!(app.history.last(), Some(Deed::Verdict { .. })) {
        return app.complain("a run is going; cancel it or let it end before you undo an edit");
    }
    let Some(Deed::Verdict { threads, before, reason }) = app.history.pop() else {
        return app.send(Request::Undo);
    };
    threads.iter().take(1).for_each(|thread| app.findings.select(*thread));
    app.say(format!("{} {} again", counted(threads.len(), "thread"), before.name()));
    app.effects.push(Effect::Send(Request::Decide { threads, state: before, reason }.into()));
}

pub fn filter(app: &mut App, action: action::Filter) {
    let current = app.findings.filter();
    let dropped = States::Only(State::Dropped);
    match action {
        action::Filter::ToggleDropped => {
            let states = if current.states == dropped { States::Current } else { dropped };
            set_filter(app, current.with(Criterion::States(states)));
        }
        action::Filter::ClearFilters => set_filter(app, Filter::default()),
        action::Filter::FilterState => menus::pick_filter(app, "State", Criterion::states()),
        action::Filter::FilterSeverity => {
            menus::pick_filter(app, "Severity", Criterion::severities())
        }
        action::Filter::FilterOrigin => menus::pick_filter(app, "Origin", Criterion::origins()),
    }
}

pub fn set_filter(app: &mut App, filter: Filter) {
    app.findings.set_filter(filter);
    app.notes_changed = true;
    app.panes.prefer(Pane::Findings);
    app.reconcile();
    if !app.areas.shows(Pane::Findings) {
        app.panes.set_focus(Pane::Findings);
    }
}

/// Asks first. Only the findings listed now are decided, not those that arrive meanwhile.
fn decide_all(app: &mut App, verb: &'static str, state: State) {
    let undecided = app
        .findings
        .listed()
        .iter()
        .map(|placed| &placed.thread)
        .filter(|thread| thread.state == State::Proposed);
    let (threads, lines): (Vec<_>, Vec<_>) =
        undecided.map(|thread| (thread.id, format!("• {}", thread.headline()))).unzip();
    let title = format!("Mark {} as {}?", counted(threads.len(), "finding"), state.name());
    let dialog = Dialog::new(title, pages::message(lines.join("\n")));
    menus::show(app, dialog.asking(verb, Request::Decide { threads, state, reason: None }));
}
