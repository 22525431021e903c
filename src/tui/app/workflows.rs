//! Starting, following and stopping runs: workflows, fixes and the other verbs.

use std::sync::Arc;

use ratatui::text::Span;

use super::{App, Errand, menus, plans, questions, triage::Deed, writing};
use crate::{
    model::{
        Outcome, Question, Request, RunId, RunMode, RunOrder, RunState, State, ThreadId, Work,
        WorkflowInfo, WorkflowRun,
        action::{self, Flow},
    },
    report::counted,
    tui::{
        custom::Hue,
        overlay::{Dialog, Form, Matter, Overlay, pages},
        runs::mark,
        viewport::Direction,
    },
};

/// The most lines of a result that the notice of a run's end quotes.
const BRIEF_RESULT: usize = 8;

#[derive(Default)]
pub struct Workflows {
    /// Oldest first.
    pub questions: Vec<Question>,
    /// How many runs would stop if the cockpit closed.
    pub attached: usize,
    /// A run that ended out of sight. The header names it until the runs view opens.
    unseen: Option<RunId>,
    /// Kept so that a refused or closed form loses nothing.
    last_form: Option<Box<Form>>,
}

pub fn perform(app: &mut App, action: Flow) {
    let selected = app.runs.selected().map(|run| run.id);
    match action {
        Flow::Fix => {
            let thread = app.current_thread().map(|placed| placed.thread.id);
            fix(app, thread.as_slice());
        }
        Flow::FixListed => pick_threads(app),
        Flow::PickWorkflow => menus::pick_workflow(app),
        Flow::ShowQuestion => questions::open(app),
        Flow::ToggleRuns if app.shows_runs() => close_runs(app),
        Flow::ToggleRuns => {
            let going = app.runs.all().iter().find(|run| !run.state.has_ended()).map(|run| run.id);
            let wanted = unseen(app).map(|run| run.id).or(going);
            app.workflows.unseen = None;
            wanted.into_iter().for_each(|id| app.runs.select(id));
            open_runs(app);
        }
        Flow::OlderRun => app.runs.step(Direction::Forward),
        Flow::NewerRun => app.runs.step(Direction::Backward),
        Flow::CancelRun => selected.into_iter().for_each(|id| app.send(Request::CancelRun(id))),
        Flow::Rerun => {
            selected.into_iter().for_each(|id| launch(app, Request::Rerun(id, RunMode::Attended)))
        }
        Flow::CopyOutput => app.ask_for(Errand::Copy(app.runs.text().to_owned())),
    }
}

/// Whether `request` lasts as long as a run in this process.
pub fn is_attached(request: &Request) -> bool {
    matches!(
        request,
        Request::Start(RunOrder { mode, .. }) | Request::Rerun(_, mode)
            if *mode != RunMode::Background
    )
}

/// Sends `request`, and shows the run if it starts one here.
pub fn launch(app: &mut App, request: Request) {
    if !plans::prepare_for(app, &request) && is_attached(&request) {
        app.runs.is_awaiting = true;
        open_runs(app);
    }
    app.send(request);
}

/// Leaves the panes in view, so that triage can go on meanwhile.
pub fn fix(app: &mut App, threads: &[ThreadId]) {
    let what = match threads {
        _ if plans::annotated(app).is_some() => return plans::work_in_annotations(app),
        [] => return app.complain("nothing was ticked"),
        [only] if let Some(placed) = app.findings.get(*only) => {
            writing::location(&placed.thread.anchor)
        }
        all => counted(all.len(), "thread"),
    };
    app.say(format!("fixing {what}; {} shows the run", app.keymap.way_to(Flow::ToggleRuns)));
    app.send(Request::Start(RunOrder::attended(Work::fix(threads))));
}

pub fn open_form(app: &mut App, workflow: &WorkflowInfo) {
    let kept = app.workflows.last_form.take().filter(|form| form.workflow == *workflow);
    app.overlays.push(Overlay::Form(kept.unwrap_or_else(|| Box::new(Form::new(workflow.clone())))));
}

pub fn close_form(app: &mut App, mut form: Box<Form>, confirmed: bool) {
    match confirmed.then(|| form.order()) {
        Some(Err(why)) => {
            app.overlays.push(Overlay::Form(form));
            return app.complain(why);
        }
        Some(Ok(order)) => launch(app, Request::Start(order)),
        None => {}
    }
    app.workflows.last_form = Some(form);
}

pub fn close_runs(app: &mut App) {
    app.runs.is_awaiting = false;
    app.overlays.retain(|overlay| !matches!(overlay, Overlay::Runs));
}

pub fn receive(app: &mut App, run: Arc<WorkflowRun>) {
    let was = app.runs.get(run.id).map(|known| known.state);
    app.runs.insert(Arc::clone(&run));
    if was.is_none() && app.runs.is_awaiting && !run.is_detached {
        app.runs.select(run.id);
    }
    let is_watched = app.shows_runs() && app.runs.selected().is_some_and(|it| it.id == run.id);
    let has_just_ended = run.state.has_ended() && was.is_none_or(|was| !was.has_ended());
    if has_just_ended && !is_watched && !is_superseded(app, &run) {
        app.workflows.unseen = Some(run.id);
        announce(app, &run);
    }
}

/// The end of a run is announced as it arrives, so this is for a run that never started.
pub fn finish(app: &mut App, outcome: Outcome) {
    app.workflows.attached = app.workflows.attached.saturating_sub(1);
    let Outcome::Failed(why) = outcome else { return };
    if app.runs.is_awaiting {
        close_runs(app);
    } else if app.runs.all().iter().any(|run| run.error.as_ref() == Some(&why)) {
        return;
    }
    app.complain(why);
}

pub fn quit(app: &mut App) {
    let is_asking = matches!(app.overlays.last().and_then(Overlay::matter), Some(Matter::Quit));
    let (runs, drafts) = (app.workflows.attached, app.drafts.unsaved().count());
    if runs + drafts + app.publications == 0 || is_asking {
        return app.ask_for(Errand::Quit);
    }
    let stop = format!("stop {}", counted(runs, "run"));
    let lose = format!("lose {}", counted(drafts, "draft"));
    let costs = [
        (runs, stop, "Finished nodes are kept for a rerun, and applied edits stay."),
        (
            app.publications,
            "cut publishing short".to_owned(),
            "It gets three more seconds. Publishing again sends what is missing then.",
        ),
        (drafts, lose, "What you typed could not be saved. Quitting prints it, for you to copy."),
    ];
    let (deeds, notes): (Vec<_>, Vec<_>) =
        costs.into_iter().filter(|it| it.0 > 0).map(|(_, deed, note)| (deed, note)).unzip();
    let (title, page) =
        (format!("Quit and {}?", deeds.join(" and ")), pages::message(notes.join(" ")));
    app.overlays
        .push(Overlay::Dialog(Box::new(Dialog::new(title, page).deciding("quit", Matter::Quit))));
}

/// For the header.
pub fn status(app: &App) -> Option<Span<'static>> {
    let going = Vec::from_iter(app.runs.all().iter().filter(|run| !run.state.has_ended()));
    let (state, words) = match going[..] {
        [] => {
            let run = unseen(app)?;
            (run.state, format!("{:.24} {}", run.name, run.state.name()))
        }
        _ if !app.workflows.questions.is_empty() => (RunState::Waiting, "waiting for you".into()),
        [run] => {
            let done = run.nodes.iter().filter(|node| node.state.has_ended()).count();
            (run.state, format!("running {:.24} {done}/{}", run.name, run.nodes.len()))
        }
        _ => (RunState::Running, format!("{} runs going", going.len())),
    };
    let (symbol, hue) = mark(state);
    let hue = if state == RunState::Waiting { Hue::Medium } else { hue };
    Some(Span::styled(format!("{symbol} {words}"), app.look.theme.bold(hue)))
}

fn unseen(app: &App) -> Option<&WorkflowRun> {
    app.runs.get(app.workflows.unseen?).map(|run| &**run).filter(|run| !is_superseded(app, run))
}

/// Whether the same work has been started again since `run` ended.
fn is_superseded(app: &App, run: &WorkflowRun) -> bool {
    let mut later = app.runs.all().iter().filter(|it| it.id > run.id && it.name == run.name);
    later.any(|it| run.ended.is_some_and(|ended| ended <= it.started))
}

fn open_runs(app: &mut App) {
    if !app.shows_runs() {
        app.overlays.push(Overlay::Runs);
        app.send(Request::ListRuns);
    }
}

/// A short result is quoted whole: that of a fix says how each finding ended.
fn announce(app: &mut App, run: &WorkflowRun) {
    let mut text = format!("Run {}, {}: {}", run.id, run.name, run.state.name());
    text += &format!("; {} shows it", app.keymap.way_to(Flow::ToggleRuns));
    if matches!(app.history.last(), Some(Deed::Edit)) && !run.is_detached {
        text += &format!(", {} undoes the last edit", app.keymap.way_to(action::Work::Undo));
    }
    let result = Some(run.output.trim_end())
        .filter(|result| (1..=BRIEF_RESULT).contains(&result.lines().count()));
    if let Some(detail) = result.or(run.error.as_deref()) {
        text += &format!("\n{detail}");
    }
    match run.state {
        RunState::Succeeded | RunState::Cancelled | RunState::Rejected => app.say(text),
        _ => app.complain(text),
    }
}

/// Offers every listed open thread. If some are accepted, only those start ticked.
fn pick_threads(app: &mut App) {
    let listed = app.findings.listed().iter().map(|placed| &placed.thread);
    let open = Vec::from_iter(listed.filter(|thread| thread.state.is_open()));
    let is_triaged = open.iter().any(|thread| thread.state != State::Proposed);
    let parts = open.iter().map(|thread| {
        let text = format!("{}  {}", writing::location(&thread.anchor), thread.headline());
        (pages::message(text), !is_triaged || thread.state != State::Proposed)
    });
    let dialog = Dialog::checklist("Have an agent fix these?".to_owned(), parts.collect());
    let threads = open.iter().map(|thread| thread.id).collect();
    menus::show(app, dialog.deciding("fix", Matter::Fix(threads)));
}
