//! The plan view's keys, and a plan or one of its phases as the open change.

use std::sync::Arc;

use super::{App, Errand, menus, questions, workflows};
use crate::{
    command,
    model::{
        Decision, Diff, Outcome, Request, RunMode, RunOrder, Scope, Target, Work, WorkflowRun,
        action::{Action, General, Plans, Write},
        plan::{PlanEvent, PlanOrder, PlanRequest, PlanStatus},
    },
    tui::{
        layout::Pane,
        overlay::{Dialog, Overlay, pages},
        plans::{InquiryBox, PlansPane},
        viewport::Direction,
    },
};

#[derive(Default)]
pub struct PlanState {
    pub pane: PlansPane,
    /// A verb has been started here, and its plan is to be shown.
    is_awaiting: bool,
    /// The plan that the engine last sent.
    latest: Option<String>,
    /// The change that was open before a plan or a phase took its place.
    before: Option<Target>,
}

pub fn perform(app: &mut App, action: Plans) {
    let selected = app.plans.pane.selected().cloned();
    let plan = selected.as_ref().map(|plan| plan.id.clone()).unwrap_or_default();
    let go = PlanOrder::Go { plan: plan.clone(), commits: None };
    match action {
        Plans::TogglePlans if is_shown(app) => close(app),
        Plans::TogglePlans => {
            if let Scope::Plan { plan, .. } = &app.diff.document().diff.target.scope {
                app.plans.pane.select(plan);
            }
            open(app);
        }
        Plans::PlanHelp => app.overlays.push(Overlay::Dialog(Box::new(help()))),
        Plans::NewPlan => type_verb(app, "plan new "),
        Plans::OlderPlan => app.plans.pane.step(Direction::Forward),
        Plans::NewerPlan => app.plans.pane.step(Direction::Backward),
        Plans::OpenPhase | Plans::Annotate => {
            let phase = app.plans.pane.phase().filter(|_| action == Plans::OpenPhase);
            let phase = phase.map(|phase| phase.id.clone());
            workflows::launch(app, Request::Open(Scope::Plan { plan, phase }.into()));
        }
        Plans::EditPlan => {
            let line = app.plans.pane.line();
            selected
                .into_iter()
                .for_each(|it| app.ask_for(Errand::EditFile { path: it.path.clone(), line }));
        }
        Plans::UpdatePlan => type_verb(app, &format!("plan update {plan} ")),
        Plans::FinalizePlan => start(app, PlanOrder::Finalize { plan }, RunMode::Attended),
        Plans::GoPlan => start(app, go, RunMode::Attended),
        // Nobody could be asked there whether to commit.
        Plans::GoInBackground if selected.is_some_and(|plan| plan.commits.is_none()) => {
            type_verb(app, &format!("plan go {plan} --bg --no-commit"));
        }
        Plans::GoInBackground => start(app, go, RunMode::Background),
        Plans::StopPlan => {
            let run = run(app).map(|run| run.id);
            run.into_iter().for_each(|id| app.send(Request::CancelRun(id)));
        }
    }
}

pub fn obstacle(app: &App, action: Plans) -> Option<&'static str> {
    let (allowed, why) = match (action, app.plans.pane.selected()) {
        (Plans::TogglePlans | Plans::PlanHelp | Plans::NewPlan, _) => return None,
        (_, None) => (false, "there is no plan"),
        (Plans::OlderPlan | Plans::NewerPlan, _) => {
            (app.plans.pane.count() > 1, "there is no other plan")
        }
        (Plans::OpenPhase, _) => (
            app.plans.pane.phase().is_none_or(|it| it.commit.is_some() || !it.files.is_empty()),
            "this phase has changed nothing yet",
        ),
        (Plans::Annotate | Plans::EditPlan, _) => return None,
        (Plans::StopPlan, _) => (run(app).is_some(), "nothing in this working tree is running it"),
        (_, Some(plan)) if plan.running => (false, "this plan is running"),
        (_, Some(plan)) if plan.status == PlanStatus::Completed => {
            (false, "this plan is completed")
        }
        (Plans::UpdatePlan, _) => return None,
        (Plans::FinalizePlan, Some(plan)) => (
            plan.status == PlanStatus::Draft
                || !plan.annotations.is_empty()
                || !plan.questions.is_empty(),
            "this plan has been finalized",
        ),
        (Plans::GoPlan | Plans::GoInBackground, Some(plan)) => {
            (plan.status != PlanStatus::Draft, "this plan is a draft; finalize it first")
        }
    };
    (!allowed).then_some(why)
}

/// The footer leaves out those that have an obstacle.
pub fn hints(app: &App) -> Vec<(Action, &'static str)> {
    let diff = app.plans.pane.phase().map(|_| (Plans::OpenPhase, "diff"));
    let verbs = [
        (Plans::StopPlan, "stop"),
        (Plans::GoPlan, "go"),
        (Plans::Annotate, "annotate"),
        (Plans::FinalizePlan, "finalize"),
        (Plans::UpdatePlan, "update"),
        (Plans::EditPlan, "edit"),
        (Plans::NewPlan, "new"),
        (Plans::OlderPlan, "older"),
    ];
    let verbs = diff.into_iter().chain(verbs).map(|(action, label)| (action.into(), label));
    [(General::Cancel.into(), "back")].into_iter().chain(verbs).collect()
}

/// Shows the plan view if `request` is about a plan, and tells whether it is.
pub fn prepare_for(app: &mut App, request: &Request) -> bool {
    match request {
        Request::Start(RunOrder { work: Work::Plan(_), .. }) => {
            app.plans.is_awaiting = true;
            open(app);
        }
        Request::Plan(_) => open(app),
        Request::Open(Target { scope: Scope::Plan { .. }, .. }) => close(app),
        _ => return false,
    }
    true
}

pub fn receive(app: &mut App, event: PlanEvent) {
    match event {
        PlanEvent::All(plans) => app.plans.pane.replace(plans),
        PlanEvent::One(plan) => {
            app.plans.latest = Some(plan.id.clone());
            app.plans.pane.insert(plan);
        }
    }
}

pub fn receive_run(app: &mut App, run: &WorkflowRun) {
    let is_new = app.plans.is_awaiting && app.runs.get(run.id).is_none();
    if let Some(plan) = plan_of(run).filter(|_| is_new) {
        app.plans.is_awaiting = false;
        app.plans.pane.select(plan);
    }
}

/// Selects the plan that `show` or `init` was about.
pub fn finish(app: &mut App, outcome: Outcome) {
    match outcome {
        Outcome::Failed(why) => app.complain(why),
        Outcome::Finished(news) => {
            app.plans.latest.take().into_iter().for_each(|id| app.plans.pane.select(&id));
            news.into_iter().for_each(|news| app.say(news));
        }
        Outcome::Cancelled => {}
    }
}

/// Before `next` takes the place of the open change.
pub fn opening(app: &mut App, next: &Diff) {
    let now = &app.diff.document().diff.target;
    let is_plan = |target: &Target| matches!(target.scope, Scope::Plan { .. });
    match (is_plan(now), is_plan(&next.target)) {
        (false, true) => {
            app.plans.before = Some(now.clone());
            app.panes.set_focus(Pane::Diff);
        }
        (_, false) => app.plans.before = None,
        (true, true) => {}
    }
}

/// Goes back from a plan or a phase to the plan view, and to the change that was open.
pub fn leave(app: &mut App) {
    if let Some(before) = app.plans.before.take() {
        app.send(Request::Open(before));
        open(app);
    }
}

/// The plan whose text is the open change.
pub fn annotated(app: &App) -> Option<&str> {
    match &app.diff.document().diff.target.scope {
        Scope::Plan { plan, phase: None } => Some(plan),
        _ => None,
    }
}

/// On a plan's text, to fix is to have the planner work the annotations in.
pub fn work_in_annotations(app: &mut App) {
    let words = Vec::from_iter(annotated(app).map(str::to_owned));
    if app.drafts.all().next().is_some() {
        let way = app.keymap.way_to(Write::ResumeDraft);
        return app.complain(format!("a comment is still a draft; {way} goes on with it"));
    }
    start(app, PlanOrder::Update { words, branch: None }, RunMode::Attended);
}

pub fn answer(app: &mut App, asked: Box<InquiryBox>, confirmed: bool) {
    match asked.answer() {
        // The question stays in the footer.
        _ if !confirmed => {}
        Some(answer) => {
            questions::forget(app, asked.id);
            app.send(Request::Answer(asked.id, Decision::Text(answer)));
        }
        None => app.overlays.push(Overlay::Inquiry(asked)),
    }
}

/// The run that is working on the selected plan.
pub fn run(app: &App) -> Option<&WorkflowRun> {
    let plan = app.plans.pane.selected()?;
    let mut going = app.runs.all().iter().map(Arc::as_ref).filter(|run| !run.state.has_ended());
    going.find(|run| plan_of(run) == Some(&plan.id))
}

pub fn is_shown(app: &App) -> bool {
    app.overlays.iter().any(|overlay| matches!(overlay, Overlay::Plans))
}

pub fn close(app: &mut App) {
    app.overlays.retain(|overlay| !matches!(overlay, Overlay::Plans));
}

fn open(app: &mut App) {
    workflows::close_runs(app);
    if !is_shown(app) {
        app.overlays.push(Overlay::Plans);
    }
    app.send(Request::Plan(PlanRequest::Watch));
}

fn start(app: &mut App, order: PlanOrder, mode: RunMode) {
    workflows::launch(
        app,
        Request::Start(RunOrder { mode, ..RunOrder::attended(Work::Plan(order)) }),
    );
}

/// Opens the palette with a verb to complete.
fn type_verb(app: &mut App, text: &str) {
    menus::open_palette(app);
    if let Some(Overlay::Picker(picker)) = app.overlays.last_mut() {
        picker.set_text(text);
    }
}

fn plan_of(run: &WorkflowRun) -> Option<&str> {
    run.nodes.first().filter(|_| run.name.starts_with("plan ")).map(|node| node.does.as_str())
}

fn help() -> Dialog {
    Dialog::new("Plans", pages::message(command::plan::help()))
}
