//! When an action can run. The palette shows the reason, and the keys obey the same rule.

use std::rc::Rc;

use super::{
    App,
    notes::{self, Intent},
    talk,
};
use crate::model::{
    ForgeKind, Origin, Place, Placed, Revision, RunState, State, Whitespace,
    action::{Action, Flow, Jump, Pulls, Run, Talk, Triage, View, Work, Write},
};

/// Why `action` cannot run now.
pub fn obstacle(app: &App, action: Action) -> Option<&'static str> {
    let diff = &app.diff.document().diff;
    let unless = |condition: bool, why| (!condition).then_some(why);
    let needs_file = unless(app.diff.file().is_some(), "no file is shown");
    let is_running = app.run.progress.is_some();
    match action {
        _ if talk::meaning(app, action).is_some() => None,
        Action::Talk(Talk::PickConversation) => {
            unless(!app.talk.all().is_empty(), "nothing has been asked yet")
        }
        Action::Run(Run::Review | Run::ReviewAfresh | Run::RunChecks) => {
            unless(!is_running, "a review is running")
                .or(unless(!diff.files.is_empty(), "nothing has changed"))
        }
        Action::Run(Run::StopReview) => unless(is_running, "no review is running"),
        Action::Run(Run::ShowCoverage) => {
            unless(app.run.receipt.is_some(), "no review has run yet")
        }
        Action::Triage(Triage::AcceptAll | Triage::DismissAll) => unless(
            app.findings.listed().iter().any(|placed| placed.thread.state == State::Proposed),
            "no listed finding awaits a verdict",
        ),
        Action::Triage(Triage::Apply)
        | Action::Flow(Flow::Fix | Flow::FixListed)
        | Action::Work(Work::EditFile)
            if app.pull.is_elsewhere() =>
        {
            Some("check out the pull request's branch first")
        }
        Action::Triage(Triage::Resolve) if is_unresolvable(app) => {
            Some("Gitea's API cannot resolve a thread; dismiss it to put it aside here")
        }
        Action::Pulls(action) => for_pull(app, action),
        Action::Triage(action) => app
            .current_thread()
            .map_or(Some("no thread is selected"), |placed| for_thread(action, placed)),
        Action::Plans(action) => super::plans::obstacle(app, action),
        Action::Stats(action) => super::stats::obstacle(app, action),
        Action::Flow(action) => for_flow(app, action),
        Action::Write(Write::ResumeDraft) => {
            unless(app.drafts.all().next().is_some(), "there is no draft")
        }
        Action::Write(Write::CopyAll) => unless(
            app.findings.listed().iter().any(|placed| placed.thread.state.is_open()),
            "no open thread is listed",
        ),
        Action::Write(Write::Copy) if app.current_thread().is_some() => None,
        Action::Write(_)
        | Action::Work(Work::MarkHunk | Work::MarkFile)
        | Action::View(View::ToggleFold) => needs_file,
        Action::View(View::ExpandContext | View::ToggleWholeFile) => {
            unless(diff.new != Revision::Patch, "a patch has only its hunks").or(needs_file)
        }
        Action::View(View::SwitchSide) => {
            unless(app.look.is_split(), "only the split view has two sides")
        }
        Action::Jump(Jump::NextMatch | Jump::PreviousMatch) => {
            unless(app.diff.pattern().is_some(), "nothing is being searched for")
        }
        Action::Jump(Jump::NextCommit | Jump::PreviousCommit | Jump::PickCommit) => {
            unless(diff.new != Revision::Patch, "a patch has no commits")
        }
        Action::Work(Work::StageHunk | Work::UnstageHunk)
            if app.look.whitespace != Whitespace::Exact =>
        {
            Some("hunks cannot be staged while whitespace is ignored")
        }
        Action::Work(Work::StageHunk | Work::StageFile) => {
            unless(diff.new == Revision::Worktree, "only the working tree can be staged")
                .or(needs_file)
        }
        Action::Work(Work::UnstageHunk | Work::UnstageFile) => unless(
            matches!(diff.new, Revision::Worktree | Revision::Index),
            "only uncommitted work can be unstaged",
        )
        .or(needs_file),
        Action::Work(Work::EditFile) => {
            unless(app.root.is_some(), "there is no working tree").or(needs_file)
        }
        _ => None,
    }
}

/// Whether the current thread is one that its forge lets no client resolve.
pub fn is_unresolvable(app: &App) -> bool {
    let kind = app.pull.page.as_ref().map(|page| page.pull.repository.kind);
    let is_on_code = |it: &Rc<Placed>| it.thread.posted.is_some() && !it.thread.anchor.is_whole();
    kind == Some(ForgeKind::Gitea) && app.current_thread().is_some_and(is_on_code)
}

fn for_pull(app: &App, action: Pulls) -> Option<&'static str> {
    let thread = app.current_thread().map(|placed| &placed.thread);
    let (allowed, why) = match (action, &app.pull.page) {
        (Pulls::PickPull | Pulls::NextAwaiting, _) => return None,
        (_, None) => (false, "no pull request is open; /review edit opens this branch's"),
        (Pulls::PublishThread, _) => (
            thread.is_some_and(|thread| thread.unpublished() > 0),
            "select a thread with an accepted comment or a reply to publish",
        ),
        (Pulls::React, _) => (
            thread.is_some_and(|thread| thread.posted.is_some()),
            "select a thread that is on the forge",
        ),
        (Pulls::ToggleSinceReview, Some(page)) => {
            (page.is_since_review || page.reviewed.is_some(), "you have not reviewed this yet")
        }
        _ => return None,
    };
    (!allowed).then_some(why)
}

fn for_flow(app: &App, action: Flow) -> Option<&'static str> {
    let state = app.runs.selected().map(|run| run.state);
    let is_open = |placed: &Rc<Placed>| placed.thread.state.is_open();
    let (allowed, why) = match action {
        Flow::Fix | Flow::FixListed if app.root.is_none() => (false, "there is no working tree"),
        Flow::Fix if super::plans::annotated(app).is_some() => {
            (app.findings.listed().iter().any(is_open), "comment on the plan first")
        }
        Flow::Fix => match app.current_thread() {
            Some(placed) => (is_open(placed), "this thread is closed"),
            None => (false, "no thread is selected"),
        },
        Flow::FixListed => (app.findings.listed().iter().any(is_open), "no open thread is listed"),
        Flow::ShowQuestion => (!app.workflows.questions.is_empty(), "no run is asking anything"),
        Flow::OlderRun | Flow::NewerRun => (app.runs.all().len() > 1, "there is no other run"),
        Flow::CancelRun => (state.is_some_and(|state| !state.has_ended()), "this run is not going"),
        Flow::Rerun => {
            (state.is_some_and(RunState::fell_short), "only a run that fell short can be rerun")
        }
        Flow::CopyOutput => (!app.runs.text().is_empty(), "there is nothing to copy"),
        Flow::PickWorkflow | Flow::ToggleRuns => (true, ""),
    };
    (!allowed).then_some(why)
}

fn for_thread(action: Triage, Placed { thread, place }: &Placed) -> Option<&'static str> {
    let (is_own, is_posted) = (thread.origin == Origin::User, thread.posted.is_some());
    let has = |intent| !notes::candidates(thread, intent).is_empty();
    let (allowed, why) = match action {
        Triage::Accept | Triage::Dismiss if thread.replies.iter().any(|it| it.is_undecided) => {
            (true, "")
        }
        Triage::Accept if is_posted => (false, "this is on the forge already; reply or resolve"),
        Triage::Edit => (has(Intent::Edit), "nothing in this thread is yours to edit"),
        Triage::Delete if is_posted => (has(Intent::Delete), "nothing in this thread is yours"),
        Triage::Reopen if is_posted => (!thread.state.is_open(), "this thread is open"),
        Triage::Accept => (!is_own, "this is your own comment"),
        Triage::Dismiss | Triage::DismissWithReason => {
            (!is_own, "this is your own comment; resolve or delete it")
        }
        Triage::Delete => (has(Intent::Delete), "this is a finding; dismiss it"),
        Triage::Apply if thread.suggestion.is_none() => (false, "this thread has no suggestion"),
        Triage::Apply if thread.state == State::Fixed => {
            (false, "this suggestion has been applied")
        }
        Triage::Apply => (*place != Place::Outdated, "the code has changed since this suggestion"),
        Triage::Resolve => (thread.state.is_open(), "this thread is closed already"),
        Triage::Reopen => (
            thread.state != State::Proposed && !(is_own && thread.state.is_open()),
            "this thread is open",
        ),
        Triage::MakeRule => (thread.state == State::Dismissed, "this finding is not dismissed"),
        Triage::Reply | Triage::AcceptAll | Triage::DismissAll => (true, ""),
    };
    (!allowed).then_some(why)
}
