//! Actions that write or copy text, and the life of the comment editor.

use super::{App, Errand, publishing, talk};
use crate::{
    model::{Anchor, Draft, Placed, Request, Side, Subject, Thread, action::Write},
    report,
    tui::{
        layout::Pane,
        overlay::{Editor, Overlay},
    },
};

const NO_LINES: &str = "Move to a line of code first";

pub fn perform(app: &mut App, action: Write) {
    match action {
        Write::Select => {
            app.panes.set_focus(Pane::Diff);
            app.diff.toggle_selection();
        }
        Write::Comment | Write::Suggest if let Some(draft) = app.diff.draft() => {
            open_editor(app, draft.subject.clone())
        }
        Write::Comment => match app.diff.anchor() {
            Some(anchor) => open_editor(app, Subject::Comment(anchor)),
            None => app.complain(NO_LINES),
        },
        Write::CommentOnFile => {
            if let Some(path) = app.diff.path() {
                open_editor(app, Subject::Comment(Anchor::file(path.clone())));
            }
        }
        Write::Suggest => match app.diff.new_side_anchor() {
            Some(anchor) => {
                let code =
                    anchor.span.as_ref().map(|span| Thread::fence("suggestion", &span.quote()));
                start(app, Subject::Comment(anchor), code.unwrap_or_default());
            }
            None => app.complain("A suggestion replaces lines of the new file; move to one first"),
        },
        Write::ResumeDraft => {
            let latest = app.drafts.all().next_back().map(|draft| draft.subject.clone());
            latest.into_iter().for_each(|subject| resume(app, subject));
        }
        Write::Copy => copy(app),
        Write::CopyAll => {
            let open = app.findings.listed().iter().filter(|placed| placed.thread.state.is_open());
            let threads: Vec<Placed> = open.map(|placed| Placed::clone(placed)).collect();
            app.ask_for(Errand::Copy(report::export(&threads)));
        }
    }
}

/// Opens a draft with its code in view.
pub fn resume(app: &mut App, subject: Subject) {
    let anchor = match &subject {
        Subject::Comment(anchor) => Some(anchor),
        Subject::Summary(_) | Subject::Question(_) => None,
        Subject::Edit(id)
        | Subject::Reply(id)
        | Subject::EditReply(id, _)
        | Subject::Dismissal(id) => app.findings.get(*id).map(|placed| &placed.thread.anchor),
    };
    anchor.into_iter().for_each(|anchor| app.diff.go_to_anchor(anchor));
    open_editor(app, subject);
}

/// Opens the editor on the subject's draft, if it has one.
pub fn open_editor(app: &mut App, subject: Subject) {
    let blank = match &subject {
        Subject::Edit(id) => app.findings.get(*id).map(|placed| placed.thread.editable_text()),
        Subject::Dismissal(id) => {
            app.findings.get(*id).and_then(|placed| placed.thread.reason.clone())
        }
        Subject::EditReply(id, key) => app.findings.get(*id).and_then(|placed| {
            Some(placed.thread.replies.iter().find(|reply| reply.key() == *key)?.body.clone())
        }),
        Subject::Comment(_) | Subject::Reply(_) | Subject::Summary(_) | Subject::Question(_) => {
            None
        }
    };
    start(app, subject, blank.unwrap_or_default());
}

/// Stores the text as it stands. Called for every change, so that a crash loses nothing.
pub fn keep_draft(app: &mut App) {
    let Some(Overlay::Editor(editor)) = app.overlays.last() else { return };
    let draft = editor.draft();
    if !editor.is_worth_keeping() {
        discard(app, draft.subject);
    } else if app.drafts.get(&draft.subject).is_none_or(|kept| **kept != draft) {
        app.drafts.keep(draft.clone());
        app.send(Request::SaveDraft(draft));
    }
}

/// Takes the text that came back from the user's own editor.
pub fn replace_text(app: &mut App, text: &str) {
    if let Some(Overlay::Editor(editor)) = app.overlays.last_mut() {
        editor.set_text(text);
        keep_draft(app);
    }
}

pub fn close_editor(app: &mut App, editor: &Editor, save: bool) {
    let draft: Draft = editor.draft();
    let is_empty = draft.text.trim().is_empty() && !matches!(draft.subject, Subject::Dismissal(_));
    app.diff.clear_selection();
    app.notes_changed = true;
    if matches!(draft.subject, Subject::Summary(_)) {
        publishing::summary_written(app, if is_empty { String::new() } else { draft.text });
    } else if let (Subject::Question(topic), true) = (&draft.subject, save && !is_empty) {
        talk::submit(app, topic.clone(), draft.text);
    } else if save && !is_empty {
        app.drafts.forget(&draft.subject);
        app.send(Request::Submit(draft));
    } else if app.drafts.unsaved().any(|it| it.subject == draft.subject) {
        let way = app.keymap.way_to(Write::ResumeDraft);
        app.complain(format!(
            "This draft cannot be saved, and lasts until you quit: {way} opens it"
        ));
    } else if editor.is_worth_keeping() {
        app.say(format!(
            "Kept as a draft: {} goes on with it",
            app.keymap.way_to(Write::ResumeDraft)
        ));
    } else if save {
        app.say("There was nothing to save");
    }
}

/// The drafts that the store has refused, each under its heading.
pub fn unsaved_text(app: &App) -> String {
    let show = |draft: &Draft| format!("\n\n{}:\n{}", describe(app, &draft.subject), draft.text);
    app.drafts.unsaved().map(|draft| show(draft)).collect()
}

/// What a draft is for: `Reply on store.rs:42`.
pub fn describe(app: &App, subject: &Subject) -> String {
    let (what, id) = match subject {
        Subject::Comment(anchor) => return format!("Comment on {}", location(anchor)),
        Subject::Question(topic) => return talk::describe(app, topic),
        Subject::Summary(_) => return "Summary of your review".to_owned(),
        Subject::Edit(id) => ("Edit the thread", id),
        Subject::Reply(id) => ("Reply", id),
        Subject::EditReply(id, _) => ("Edit the reply", id),
        Subject::Dismissal(id) => ("Why dismiss the finding", id),
    };
    let on = app.findings.get(*id).map(|placed| format!(" on {}", location(&placed.thread.anchor)));
    format!("{what}{}", on.unwrap_or_default())
}

fn start(app: &mut App, subject: Subject, blank: String) {
    let draft = app.drafts.get(&subject).map(|draft| draft.text.as_str());
    let editor = Editor::new(subject.clone(), describe(app, &subject), blank, draft);
    app.overlays.push(Overlay::Editor(Box::new(editor)));
    app.notes_changed = true;
}

pub fn discard(app: &mut App, subject: Subject) {
    if app.drafts.get(&subject).is_some() {
        app.drafts.forget(&subject);
        app.send(Request::DiscardDraft(subject));
    }
}

pub fn location(anchor: &Anchor) -> String {
    if anchor.is_whole() {
        return "the whole change".to_owned();
    }
    let lines = anchor.span.as_ref().map(|span| {
        format!(":{}{}", span.lines, if span.side == Side::Old { " (old)" } else { "" })
    });
    format!("{}{}", anchor.path.name(), lines.unwrap_or_default())
}

fn copy(app: &mut App) {
    let means_thread = match app.panes.focus() {
        Pane::Diff => !app.diff.has_selection() && app.diff.thread().is_some(),
        Pane::Files => false,
        Pane::Findings | Pane::Talk => true,
    };
    let text = match app.current_thread().filter(|_| means_thread) {
        Some(placed) => Some(report::export(&[Placed::clone(placed)])),
        None => app.diff.anchor().map(|anchor| match &anchor.span {
            Some(span) => span.quote().into_owned(),
            None => anchor.path.to_string(),
        }),
    };
    app.diff.clear_selection();
    match text {
        Some(text) => app.ask_for(Errand::Copy(text)),
        None => app.complain(NO_LINES),
    }
}
