//! What the engine reports, and how each request ended.

use super::{
    App, OPENING,
    menus::{self, agent_item},
    plans, publishing, pulls, questions, reading, talk,
    triage::{self, Deed},
    workflows,
};
use crate::{
    model::{
        Event, Origin, Outcome, PullRequest, Request, ReviewOptions, State, Thread,
        action::{Jump, Run, Work, Write},
        plan::PlanRequest,
    },
    tui::{
        layout::Pane,
        overlay::{Choice, Dialog, Item, Overlay, Purpose, pages},
        work::Product,
    },
};

pub fn receive(app: &mut App, event: Event) {
    match event {
        Event::Opened { diff, root } => {
            plans::opening(app, &diff);
            app.commits.opened(&diff.target);
            app.pull.opened(&diff, app.commits.shown().is_some());
            app.notice.take_if(|notice| notice.text == OPENING);
            talk::opened(app, &diff);
            app.diff.replace(diff);
            app.files.rebuild(app.diff.document());
            (app.root, app.run.is_reloaded, app.notes_changed) = (root, true, true);
        }
        Event::Threads(threads) => {
            let had_none = app.findings.listed().is_empty();
            if had_none && threads.iter().any(|placed| placed.thread.state.is_open()) {
                app.panes.prefer_if_shown(Pane::Findings);
            }
            app.findings.clear();
            threads.into_iter().for_each(|placed| app.findings.insert(placed));
            app.notes_changed = true;
        }
        Event::Thread(placed) => {
            app.findings.insert(*placed);
            app.notes_changed = true;
        }
        Event::Marks(marks) => app.diff.set_marks(marks),
        Event::Drafts(drafts) => {
            let way = app.keymap.way_to(Write::ResumeDraft);
            match app.drafts.merge(drafts) {
                0 => {}
                1 => app.say(format!("You left a draft: {way} goes on with it")),
                count => app.say(format!("You left {count} drafts: {way} goes on with the latest")),
            }
            app.notes_changed = true;
        }
        Event::Commits(commits) => {
            app.commits.set_list(commits);
            if let Some(intent) = app.commits.awaited.take() {
                reading::use_commits(app, intent);
            }
        }
        Event::Agents(agents) => {
            if let Some(Overlay::Picker(picker)) = app.overlays.last_mut()
                && picker.purpose() == Purpose::Palette
            {
                picker.extend(agents.into_iter().map(agent_item));
            }
        }
        Event::Estimate(estimate) => app.run.estimate = Some(estimate),
        Event::Progress(progress) => app.run.progress = app.run.progress.take().and(Some(progress)),
        Event::Reviewed(receipt) => {
            (app.run.receipt, app.run.is_reloaded, app.run.is_stale) = (Some(receipt), false, false)
        }
        Event::Unreviewed(last) => {
            // The one in hand may be another branch's.
            app.run.receipt = app.run.receipt.take().and(last);
            (app.run.is_reloaded, app.run.is_stale) = (true, true);
        }
        Event::Proposed(patch) => {
            let dialog =
                Dialog::new(format!("Apply the {}?", patch.title), pages::edits(&patch.edits));
            menus::show(app, dialog.asking("apply", Request::Apply(patch)));
        }
        Event::Workflows(workflows) => {
            menus::offer_workflows(app, workflows.into_iter().map(menus::workflow_item).collect())
        }
        Event::Runs(runs) => runs.into_iter().for_each(|run| app.runs.insert(run)),
        Event::Run(run) => {
            plans::receive_run(app, &run);
            workflows::receive(app, run);
        }
        Event::Plan(event) => plans::receive(app, event),
        Event::Question(question) => app.workflows.questions.push(question),
        Event::Withdrawn(id) => questions::forget(app, id),
        Event::Edited => app.history.push(Deed::Edit),
        Event::Offered(target) => {
            workflows::close_runs(app);
            app.send(Request::Open(target));
        }
        Event::Notice(text) => app.say(text),
        Event::Talk(event) => talk::receive(app, event),
        Event::Pull(event) => pulls::receive(app, event),
        Event::Stats(event) => super::stats::receive(app, event),
        Event::Posted(_) | Event::Envelope(_) | Event::Done { .. } => {}
    }
}

pub fn receive_product(app: &mut App, product: Product) {
    // The checks need no model, so what they find is raised unasked, but never twice and never
    // over the receipt of a review that still holds.
    if let Product::Surveyed { faults: faults @ 1.., .. } = product
        && let is_check = (|thread: &Thread| matches!(thread.origin, Origin::Check { .. }))
        && let ever = faults + app.findings.count(|it| is_check(it) && it.state == State::Fixed)
        && ever > app.findings.count(is_check).max(app.run.faults_raised)
        && app.run.progress.is_none()
        && (app.run.receipt.is_none() || app.run.is_reloaded)
    {
        app.run.faults_raised = ever;
        app.send(Request::Review(ReviewOptions { checks_only: true, ..ReviewOptions::default() }));
    }
    app.diff.receive(product);
}

pub fn finish(app: &mut App, request: Request, outcome: Outcome) {
    if let Request::Open(opened) = &request
        && let Some((_, rest)) = app.once_open.take_if(|(target, _)| target == opened)
        && matches!(outcome, Outcome::Finished(_))
    {
        rest.into_iter().for_each(|request| workflows::launch(app, request));
    }
    if let Request::SaveDraft(draft) = &request {
        app.drafts.note_saving(draft, matches!(outcome, Outcome::Failed(_)));
    }
    match (request, outcome) {
        (Request::Review(options), outcome) => finish_review(app, options, outcome),
        (Request::Talk(request), outcome) => talk::finish(app, request, outcome),
        // The palette opens often, and a broken agent file is reported when a review needs it.
        (Request::ListAgents, _) => {}
        (Request::ListWorkflows, Outcome::Failed(why)) => {
            let item = Item::new("No workflows", "workflow", Choice::Send(Vec::new()));
            menus::offer_workflows(app, vec![Item { obstacle: Some(why), ..item }]);
        }
        (request, outcome) if workflows::is_attached(&request) => workflows::finish(app, outcome),
        (Request::Pull(PullRequest::List), Outcome::Failed(why)) => pulls::listing_failed(app, why),
        (Request::Pull(PullRequest::Preview(asked)), Outcome::Failed(why)) => {
            publishing::preview_failed(app, &asked, why)
        }
        (Request::Pull(PullRequest::Publish { publication, .. }), outcome) => {
            publishing::finish(app, &publication, outcome)
        }
        (Request::Plan(PlanRequest::Load(_) | PlanRequest::Init(_)), outcome) => {
            plans::finish(app, outcome)
        }
        (Request::Submit(draft), Outcome::Failed(why)) => {
            app.drafts.keep(draft);
            app.notes_changed = true;
            app.complain(format!(
                "{why}. Your text is still here: {} opens it",
                app.keymap.way_to(Write::ResumeDraft)
            ));
        }
        (Request::Apply(_), Outcome::Finished(news)) => {
            app.history.push(Deed::Edit);
            app.say(format!(
                "{}; {} undoes it",
                news.unwrap_or_default(),
                app.keymap.way_to(Work::Undo)
            ));
        }
        (Request::Decide { threads, .. }, Outcome::Finished(_)) if threads.len() == 1 => {
            triage::decided(app, threads[0])
        }
        (_, Outcome::Failed(why)) => app.complain(why),
        (_, Outcome::Finished(Some(news))) => app.say(news),
        (_, Outcome::Finished(None) | Outcome::Cancelled) => {}
    }
}

fn finish_review(app: &mut App, options: ReviewOptions, outcome: Outcome) {
    app.run.progress = None;
    if let Some(estimate) = app.run.estimate.take() {
        let request = Request::Review(ReviewOptions { ask_above: None, ..options });
        return menus::show(
            app,
            Dialog::new("Start the review?", pages::estimate(&estimate)).asking("review", request),
        );
    }
    let incomplete = app.run.receipt.as_ref().and_then(|receipt| receipt.incomplete.clone());
    match (outcome, incomplete) {
        (Outcome::Failed(why), _) => {
            app.run.failure = Some(why.clone());
            app.complain(why);
        }
        (Outcome::Cancelled, _) => {
            app.say(format!("Review stopped; {} resumes it", app.keymap.way_to(Run::Review)))
        }
        (Outcome::Finished(Some(elsewhere)), _) => app.say(elsewhere),
        (Outcome::Finished(_), Some(_)) if app.areas.shows(Pane::Findings) => {}
        (Outcome::Finished(_), Some(why)) => app.complain(why),
        (Outcome::Finished(_), None) => {
            let found = app
                .run
                .receipt
                .iter()
                .flat_map(|receipt| &receipt.findings)
                .filter_map(|id| app.findings.get(*id));
            let undecided = found.filter(|placed| placed.thread.state == State::Proposed).count();
            if undecided > 0 && !app.areas.shows(Pane::Findings) {
                // The list is out of sight, and may have been left on someone's comment.
                app.findings.select_next(true, |thread| thread.state == State::Proposed);
            }
            let news = match undecided {
                0 => format!(
                    "No findings to decide; {} shows what was covered",
                    app.keymap.way_to(Run::ShowCoverage)
                ),
                1 => {
                    format!("1 finding to decide; {} goes to it", app.keymap.way_to(Jump::NextPane))
                }
                count => format!(
                    "{count} findings to decide; {} goes to them",
                    app.keymap.way_to(Jump::NextPane)
                ),
            };
            app.say(news);
        }
    }
}
