//! The open pull request, and the actions that only make sense on one.

use std::sync::Arc;

use jiff::Timestamp;

use super::{App, Errand, menus, notes, publishing, reading};
use crate::{
    model::{
        Diff, Pull, PullEvent, PullName, PullPage, PullRequest, Request, Revision, Scope, Thread,
        action::{Pulls, Work},
    },
    tui::{
        findings::FindingsPane,
        layout::Pane,
        overlay::{Choice, Dialog, Item, Overlay, Picker, Purpose},
        pull,
        text::ago,
    },
};

#[derive(Default)]
pub struct PullState {
    pub page: Option<Arc<PullPage>>,
    /// The head that the diff was opened at.
    head: Option<String>,
    /// Counted when the threads change, not for each frame.
    pub awaiting: usize,
    pub unpublished: usize,
}

pub fn perform(app: &mut App, action: Pulls) {
    match (action, app.pull.page.clone()) {
        (Pulls::PickPull, _) => pick(app),
        (Pulls::NextAwaiting, _) => go_to_awaiting(app),
        (_, None) => {}
        (Pulls::ShowPull, Some(page)) => {
            let title = format!("{} {}", page.pull.repository.path, page.pull.reference());
            let lines = Box::new(move |width, theme: &_| pull::page(&page, width, theme));
            menus::show(app, Dialog::new(title, lines));
        }
        (Pulls::Publish, _) => publishing::start(app, None),
        (Pulls::PublishThread, _) => {
            let thread = app.current_thread().map(|placed| placed.thread.id);
            publishing::start(app, thread);
        }
        (Pulls::React, _) => notes::choose(app, notes::Intent::React),
        (Pulls::ToggleSinceReview, Some(page)) => {
            app.send(Request::Pull(PullRequest::Show { since_review: !page.is_since_review }));
        }
        (Pulls::RefreshPull, _) => app.send(Request::Pull(PullRequest::Refresh)),
        (Pulls::CopyLink, Some(page)) => {
            let posted = app.current_thread().and_then(|placed| placed.thread.posted.as_ref());
            let link = posted.and_then(|posted| posted.url.as_ref()).unwrap_or(&page.pull.url);
            app.ask_for(Errand::Copy(link.clone()));
        }
        (Pulls::ChangeVerdict | Pulls::WriteSummary, _) => {}
    }
}

pub fn receive(app: &mut App, event: PullEvent) {
    match event {
        PullEvent::Shown(page) => {
            let was_behind = app.pull.is_behind();
            (app.pull.page, app.notes_changed) = (Some(page), true);
            if app.pull.is_behind() && !was_behind {
                let way = app.keymap.way_to(Work::Reload);
                app.say(format!("New commits were pushed; {way} shows them"));
            }
        }
        PullEvent::Listed(pulls) => {
            if let Some(picker) = open_picker(app) {
                picker.replace(pulls.into_iter().map(item).collect(), "Nothing is open");
            }
        }
        PullEvent::Fetching(line) => app.say(line),
        PullEvent::Patches(..) => {}
        PullEvent::Preview(preview) => publishing::show(app, *preview),
    }
}

pub fn pick(app: &mut App) {
    let mut picker = Picker::new("Pull requests", Purpose::Pulls, Vec::new(), 0);
    picker.replace(Vec::new(), "Asking the forge…");
    app.overlays.push(Overlay::Picker(Box::new(picker)));
    app.send(Request::Pull(PullRequest::List));
}

/// A list from the store stays, since those may still open offline.
pub fn listing_failed(app: &mut App, why: String) {
    if let Some(picker) = open_picker(app) {
        picker.set_placeholder("Cannot list them");
        app.complain(why);
    }
}

impl PullState {
    /// Stepping through its commits stays in the pull request.
    pub fn opened(&mut self, diff: &Diff, is_stepping: bool) {
        match (&diff.target.scope, &diff.new) {
            (Scope::Pull(_), Revision::Commit(head)) => self.head = Some(head.clone()),
            _ if is_stepping => {}
            _ => *self = Self::default(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.head.is_some()
    }

    pub fn is_behind(&self) -> bool {
        let both = self.page.as_ref().zip(self.head.as_ref());
        both.is_some_and(|(page, head)| page.pull.head.commit != *head)
    }

    /// Whether the working tree holds other code than the diff.
    pub fn is_elsewhere(&self) -> bool {
        self.page.as_ref().is_some_and(|page| !page.is_checked_out)
    }

    pub fn recount(&mut self, threads: &FindingsPane) {
        if let Some(page) = self.page.as_deref() {
            let listed = threads.listed().iter();
            self.awaiting = listed.filter(|placed| placed.thread.awaits_you(Some(page))).count();
            self.unpublished = threads.all().map(|placed| placed.thread.unpublished()).sum();
        }
    }

    /// For the header: `2 await you`, `3 to publish`.
    pub fn tally(&self) -> impl Iterator<Item = String> {
        let awaiting = match self.awaiting {
            0 => None,
            1 => Some("1 awaits you".to_owned()),
            count => Some(format!("{count} await you")),
        };
        let unpublished =
            (self.unpublished > 0).then(|| format!("{} to publish", self.unpublished));
        awaiting.into_iter().chain(unpublished)
    }
}

fn open_picker(app: &mut App) -> Option<&mut Picker> {
    match app.overlays.last_mut() {
        Some(Overlay::Picker(picker)) if picker.purpose() == Purpose::Pulls => Some(picker),
        _ => None,
    }
}

fn item((pull, awaits_you): (Pull, bool)) -> Item {
    let draft = if pull.is_draft { " [draft]" } else { "" };
    let label = format!("{} {}{draft} · {}", pull.reference(), pull.title, pull.author);
    let detail =
        if awaits_you { "awaits you".to_owned() } else { ago(pull.updated, Timestamp::now()) };
    let open = Request::Open(Scope::Pull(PullName::Url(pull.url)).into());
    Item::new(label, detail, Choice::Send(vec![open]))
}

fn go_to_awaiting(app: &mut App) {
    let page = app.pull.page.clone();
    let is_on_one = app.panes.focus() == Pane::Findings || app.diff.thread().is_some();
    let awaits = |thread: &Thread| thread.awaits_you(page.as_deref());
    if !app.findings.listed().iter().any(|placed| awaits(&placed.thread)) {
        return app.say("No listed thread awaits you");
    }
    app.findings.select_next(!is_on_one, awaits);
    app.panes.set_focus(Pane::Findings);
    reading::lead(app, Pane::Findings);
}
