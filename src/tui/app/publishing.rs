//! The preview of a review, its verdict and summary, and sending it.

use super::{App, writing};
use crate::{
    model::{
        Outcome, Preview, Publication, PullRequest, Request, State, Subject, ThreadId, Verdict,
        action::Pulls,
    },
    report::counted,
    tui::{
        overlay::{Dialog, Matter, Overlay},
        pull,
    },
};

/// With a thread, only that is published, and there is no verdict or summary.
pub fn start(app: &mut App, only: Option<ThreadId>) {
    let summary = summary_subject(app).and_then(|subject| app.drafts.get(&subject));
    let summary = summary.filter(|_| only.is_none()).map(|draft| draft.text.clone());
    let only = only.map(|thread| vec![thread]);
    ask(app, Publication { summary: summary.unwrap_or_default(), only, ..Publication::default() });
}

/// Fills the dialog that asked for this, if it is still there and still wants it.
pub fn show(app: &mut App, preview: Preview) {
    let is_waiting = |overlay: &Overlay| matches!(overlay.matter(), Some(Matter::Publish(asked, _)) if *asked == preview.publication);
    if let Some(index) = app.overlays.iter().position(is_waiting) {
        app.overlays[index] = dialog(app, preview.publication.clone(), Some(preview));
    }
}

pub fn perform(app: &mut App, action: Pulls) {
    let Some(publication) = open(app).filter(|it| it.only.is_none()).cloned() else { return };
    match action {
        Pulls::ChangeVerdict => {
            let mut after = Verdict::ALL.into_iter().skip_while(|it| *it != publication.verdict);
            app.overlays.pop();
            ask(app, Publication { verdict: after.nth(1).unwrap_or_default(), ..publication });
        }
        Pulls::WriteSummary => {
            summary_subject(app).into_iter().for_each(|it| writing::open_editor(app, it));
        }
        _ => {}
    }
}

/// The summary stays a draft until it is published. Returns to the preview that it was opened from.
pub fn summary_written(app: &mut App, summary: String) {
    match open(app).cloned() {
        Some(publication) if publication.summary == summary => {}
        Some(publication) => {
            app.overlays.pop();
            ask(app, Publication { summary, ..publication });
        }
        None => {
            app.say(format!("Summary kept; {} publishes it", app.keymap.way_to(Pulls::Publish)))
        }
    }
}

pub fn send(app: &mut App, publication: Publication, seal: u64) {
    app.say("Publishing…");
    app.publications += 1;
    app.send(Request::Pull(PullRequest::Publish { publication, seal: Some(seal) }));
}

pub fn preview_failed(app: &mut App, asked: &Publication, why: String) {
    app.overlays
        .retain(|it| !matches!(it.matter(), Some(Matter::Publish(open, _)) if open == asked));
    app.complain(why);
}

pub fn finish(app: &mut App, sent: &Publication, outcome: Outcome) {
    app.publications = app.publications.saturating_sub(1);
    // Its warning no longer holds.
    app.overlays.retain(|it| !matches!(it.matter(), Some(Matter::Quit)));
    match outcome {
        Outcome::Finished(news) => {
            let is_sent =
                |it: &Subject| app.drafts.get(it).is_some_and(|it| it.text == sent.summary);
            if let Some(subject) = summary_subject(app).filter(is_sent) {
                writing::discard(app, subject);
            }
            app.say(news.unwrap_or_else(|| "Published".to_owned()));
        }
        Outcome::Failed(why) => app.complain(format!(
            "{why}. Nothing is lost: {} sends what is still missing",
            app.keymap.way_to(Pulls::Publish)
        )),
        Outcome::Cancelled => {}
    }
}

fn ask(app: &mut App, publication: Publication) {
    app.overlays.push(dialog(app, publication.clone(), None));
    app.send(Request::Pull(PullRequest::Preview(publication)));
}

fn open(app: &App) -> Option<&Publication> {
    match app.overlays.last()?.matter()? {
        Matter::Publish(publication, _) => Some(publication),
        _ => None,
    }
}

fn summary_subject(app: &App) -> Option<Subject> {
    Some(Subject::Summary(app.pull.page.as_ref()?.pull.url.clone()))
}

fn dialog(app: &App, publication: Publication, preview: Option<Preview>) -> Overlay {
    let reference = app.pull.page.as_ref().map(|page| page.pull.reference()).unwrap_or_default();
    let title = match &preview {
        Some(Preview { items, .. }) if !items.is_empty() => {
            format!("Publish {} on {reference}?", counted(items.len(), "comment"))
        }
        _ => format!("Publish on {reference}?"),
    };
    let is_whole = publication.only.is_none();
    let undecided = app.findings.count(|thread| {
        thread.state == State::Proposed || thread.replies.iter().any(|reply| reply.is_undecided)
    });
    let left_out = match undecided {
        1.. if is_whole => format!("Not sent: {} with no verdict.", counted(undecided, "thread")),
        _ => String::new(),
    };
    let seal = preview.as_ref().filter(|it| it.obstacle.is_none()).map(|preview| preview.seal);
    let verb = match publication.verdict {
        Verdict::Comment => "publish",
        verdict => verdict.name(),
    };
    let page = pull::preview(is_whole.then_some(publication.verdict), preview, left_out);
    Overlay::Dialog(Box::new(
        Dialog::new(title, page).deciding(verb, Matter::Publish(publication, seal)),
    ))
}
