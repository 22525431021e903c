//! What runs ask. A question never takes the keyboard by itself: it waits in the footer until its
//! own key opens it, so that no key meant for something else can answer it.

use super::App;
use crate::{
    model::{Consent, Decision, Question, QuestionId, Request, action::Motion},
    tui::{
        overlay::{Dialog, Matter, Overlay, pages},
        plans::InquiryBox,
    },
};

pub fn title(question: &Question) -> String {
    match &question.about {
        Consent::Patch(patch) => format!("Apply the {}?", patch.title),
        Consent::Review(_) => "Start the review?".to_owned(),
        Consent::Choice(inquiry) => inquiry.question.clone(),
        Consent::Command(_) => "Run this command for the agent?".to_owned(),
        Consent::Gates { authors, .. } if authors.is_empty() => "Run these gates?".to_owned(),
        Consent::Gates { .. } => "Run the gates on code by someone else?".to_owned(),
    }
}

/// Opens the oldest question.
pub fn open(app: &mut App) {
    let Some(question) = app.workflows.questions.first() else { return };
    let title = title(question);
    let (verb, dialog) = match &question.about {
        Consent::Patch(patch) => {
            let files =
                patch.edits.iter().map(|edit| (pages::edits(std::slice::from_ref(edit)), true));
            ("apply", Dialog::checklist(title, files.collect()))
        }
        Consent::Choice(inquiry) => {
            let asked = InquiryBox::new(question.id, inquiry.clone());
            return app.overlays.push(Overlay::Inquiry(Box::new(asked)));
        }
        Consent::Review(estimate) => ("review", Dialog::new(title, pages::estimate(estimate))),
        Consent::Command(command) => {
            let why = "It runs in a shell, with your rights.".to_owned();
            ("run", Dialog::new(title, pages::commands(why, vec![command.clone()])))
        }
        Consent::Gates { authors, commands, .. } if authors.is_empty() => {
            let why = "They come from this project's files and run with your rights. A yes is \
                       remembered until those files change.";
            ("run", Dialog::new(title, pages::commands(why.to_owned(), commands.clone())))
        }
        Consent::Gates { head, authors, commands } => {
            let why = format!(
                "Up to {head:.8} there are commits by {}. These commands run that code, with \
                 your rights.",
                authors.join(", ")
            );
            ("run", Dialog::new(title, pages::commands(why, commands.clone())))
        }
    };
    let dialog = dialog.deciding(verb, Matter::Answer(question.id));
    app.overlays.push(Overlay::Dialog(Box::new(dialog)));
}

pub fn answer(app: &mut App, id: QuestionId, mut dialog: Box<Dialog>, confirmed: bool) {
    let Some(question) = app.workflows.questions.iter().find(|question| question.id == id) else {
        return;
    };
    let decision = match &question.about {
        _ if !confirmed => Decision::No,
        Consent::Patch(patch) => match dialog.ticked(&patch.edits) {
            all if all.len() == patch.edits.len() => Decision::Yes,
            none if none.is_empty() => Decision::No,
            some => Decision::Files(some.into_iter().map(|edit| edit.path.clone()).collect()),
        },
        // No part of a command runs unseen.
        _ if dialog.has_more_below() => {
            dialog.apply(Motion::PageDown);
            return app.overlays.push(Overlay::Dialog(dialog));
        }
        _ => Decision::Yes,
    };
    forget(app, id);
    app.send(Request::Answer(id, decision));
}

/// Closes the question, if it is open.
pub fn forget(app: &mut App, id: QuestionId) {
    app.workflows.questions.retain(|question| question.id != id);
    app.overlays.retain(|overlay| !matches!(overlay, Overlay::Inquiry(asked) if asked.id == id));
    app.overlays
        .retain(|overlay| !matches!(overlay.matter(), Some(Matter::Answer(open)) if *open == id));
}
