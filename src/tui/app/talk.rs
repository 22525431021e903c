//! Asking an agent, reading its answers, and choosing the mode.

use std::{slice, sync::Arc};

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::text::{Line, Span};

use super::{App, Errand, menus, overlays, reading, triage::Deed, writing};
use crate::{
    command,
    model::{
        Anchor, Diff, Draft, FileEdit, Outcome, RepoPath, Request, Subject,
        action::{Action, Flow, General, Jump, Run, Talk, Triage, View, Work, Write},
        talk::{Ask, Exchange, ExchangeId, Headway, ModeInfo, TalkEvent, TalkRequest, Topic},
    },
    report::counted,
    tui::{
        card,
        custom::{Hue, Key},
        layout::Pane,
        overlay::{Choice, Dialog, Item, Matter, Overlay, Picker, Purpose, pages},
        talk::{Link, excerpt},
        text::clip,
        viewport::Direction,
    },
};

/// The most lines of a selection that head its conversation.
const QUOTED_LINES: usize = 3;

/// What an action means while the conversation has the focus.
pub enum Meaning {
    Step(Direction),
    Open(Link),
    Stop(ExchangeId),
    Copy(Arc<Exchange>),
    Forget(Topic),
}

pub fn perform(app: &mut App, action: Talk) {
    match action {
        Talk::Ask => ask_about(app, topic_here(app)),
        Talk::AskAboutChange => ask_about(app, Topic::Code(Anchor::whole())),
        Talk::PickConversation => pick_conversation(app),
        Talk::PickMode => send(app, TalkRequest::ListModes { with_skills: true }),
    }
}

/// None where `action` has its usual meaning.
pub fn meaning(app: &App, action: Action) -> Option<Meaning> {
    let pane = Some(&app.talk).filter(|_| app.panes.focus() == Pane::Talk)?;
    let mut latest_first = pane.conversation().rev();
    Some(match action {
        Action::Jump(Jump::NextHunk) => pane.link().and(Some(Meaning::Step(Direction::Forward)))?,
        Action::Jump(Jump::PreviousHunk) => {
            pane.link().and(Some(Meaning::Step(Direction::Backward)))?
        }
        Action::View(View::Open) => Meaning::Open(pane.link()?),
        Action::Triage(Triage::Apply) => {
            Meaning::Open(Link::Offer(latest_first.find(|it| it.has_open_offer())?.id))
        }
        Action::Run(Run::StopReview) => Meaning::Stop(pane.answering()?.id),
        Action::Write(Write::Copy) => {
            Meaning::Copy(Arc::clone(latest_first.find(|it| !it.answer.is_empty())?))
        }
        Action::Triage(Triage::Delete) => Meaning::Forget(latest_first.next()?.topic.clone()),
        _ => return None,
    })
}

pub fn act(app: &mut App, meaning: Meaning) {
    match meaning {
        Meaning::Step(direction) => {
            let is_code_shown = app.areas.shows(Pane::Diff);
            if let Some(Link::Citation(id, nth)) = app.talk.step(direction, is_code_shown)
                && let Some(citation) = app.talk.get(id).and_then(|it| it.citations.get(nth))
            {
                app.diff.go_to_code(&citation.anchor);
            }
        }
        Meaning::Open(Link::Offer(id)) => send(app, TalkRequest::LoadOffer(id)),
        Meaning::Open(Link::Citation(id, nth)) => {
            let cited = app.talk.get(id).and_then(|it| it.citations.get(nth).cloned());
            match cited {
                Some(citation) if app.diff.go_to_code(&citation.anchor) => reading::show_diff(app),
                Some(citation) => {
                    let title = format!("{}:{}", citation.anchor.path, citation.lines());
                    menus::show(app, Dialog::new(title, excerpt(citation)));
                }
                None => {}
            }
        }
        Meaning::Stop(id) => send(app, TalkRequest::Stop(id)),
        Meaning::Copy(exchange) => app.ask_for(Errand::Copy(exchange.answer.clone())),
        Meaning::Forget(topic) => {
            let questions = counted(app.talk.conversation().count(), "question");
            let page = pages::message(format!("{questions} about {}", name(app, &topic)));
            let request = Request::Talk(TalkRequest::Forget(topic));
            menus::show(
                app,
                Dialog::new("Delete this conversation?", page).asking("delete", request),
            );
        }
    }
}

/// In a question Enter sends, as in any chat, and Ctrl-J breaks the line. Returns whether `key`
/// was one of them.
pub fn type_key(app: &mut App, key: Key) -> bool {
    let Some(Overlay::Editor(editor)) = app.overlays.last() else { return false };
    if !matches!(editor.subject(), Subject::Question(_)) {
        return false;
    } else if key == Key::new(KeyCode::Char('j'), KeyModifiers::CONTROL) {
        overlays::paste(app, "\n");
    } else if key == Key::new(KeyCode::Enter, KeyModifiers::NONE) {
        overlays::perform(app, General::Save.into());
    } else {
        return false;
    }
    true
}

pub fn apply(app: &mut App, exchange: ExchangeId, files: Vec<RepoPath>) {
    send(app, TalkRequest::Apply { exchange, files: Some(files) });
}

/// A click in the pane.
pub fn point(app: &mut App, y: u16) {
    app.talk.point(y).into_iter().for_each(|link| act(app, Meaning::Open(link)));
}

pub fn submit(app: &mut App, topic: Topic, question: String) {
    let subject = Subject::Question(topic.clone());
    let verb = question.trim().strip_prefix('/').filter(|it| it.split(' ').next() == Some("mode"));
    if let Some(Ok(requests)) = verb.and_then(command::verb) {
        writing::discard(app, subject);
        return requests.into_iter().for_each(|request| app.send(request));
    }
    app.drafts.forget(&subject);
    show(app, topic.clone());
    send(app, TalkRequest::Ask(Ask::attended(topic, question)));
}

pub fn show(app: &mut App, topic: Topic) {
    app.talk.turn_to(topic);
    app.panes.set_focus(Pane::Talk);
}

/// Another change may belong to another review, and an undo puts edits on offer again.
pub fn opened(app: &mut App, diff: &Diff) {
    let mut offers = app.talk.all().iter().flat_map(|exchange| &exchange.offer);
    if offers.any(|offer| !offer.applied.is_empty()) || diff.label != app.diff.document().diff.label
    {
        send(app, TalkRequest::Load);
    }
}

pub fn receive(app: &mut App, event: TalkEvent) {
    match event {
        TalkEvent::Mode(mode) => app.talk.mode = mode,
        TalkEvent::Modes(modes) => pick_mode(app, modes),
        TalkEvent::Exchanges(exchanges) => {
            let had_any = app.talk.conversation().next().is_some();
            app.talk.replace_all(exchanges);
            if had_any && app.talk.conversation().next().is_none() {
                app.panes.end_talk();
            }
        }
        TalkEvent::Exchange(exchange) => {
            announce(app, &exchange);
            app.talk.replace(exchange);
        }
        TalkEvent::Spoke { exchange, kept, text } => app.talk.hear(exchange, kept, &text),
        TalkEvent::Doing(id, doing) => app.talk.set_doing(id, doing),
        TalkEvent::Offer(id, edits) => offer(app, id, &edits),
    }
}

pub fn finish(app: &mut App, request: TalkRequest, outcome: Outcome) {
    match (request, outcome) {
        (TalkRequest::Ask(ask), Outcome::Failed(why)) => {
            app.drafts.keep(Draft { subject: Subject::Question(ask.topic), text: ask.question });
            let way = app.keymap.way_to(Write::ResumeDraft);
            app.complain(format!("{why}. Your question is still here: {way} opens it"));
        }
        (TalkRequest::Apply { .. }, Outcome::Finished(news)) => {
            app.history.push(Deed::Edit);
            let way = app.keymap.way_to(Work::Undo);
            app.say(format!("{}; {way} undoes it", news.unwrap_or_default()));
        }
        // Whatever keeps the store from being read has been said about the threads.
        (TalkRequest::Load, _) => {}
        (_, Outcome::Failed(why)) => app.complain(why),
        (_, Outcome::Finished(Some(news))) => app.say(news),
        (_, Outcome::Finished(None) | Outcome::Cancelled) => {}
    }
}

pub fn resize(app: &mut App) {
    let Some(topic) = app.talk.topic().cloned() else { return };
    let (theme, findings) = (&app.look.theme, &app.findings);
    let muted =
        |text: &str, width| Line::from(Span::styled(clip(text, width), theme.ink(Hue::Muted)));
    app.talk.resize(app.areas.inner(Pane::Talk), theme, |width| match &topic {
        Topic::Thread(id) => match findings.get(*id) {
            Some(placed) => card::brief(placed, width, &app.look).into(),
            None => vec![muted("This thread was deleted, or is on another branch.", width)],
        },
        Topic::Code(anchor) => {
            let quote = anchor.span.as_ref().map(|span| span.quote()).unwrap_or_default();
            let lines = quote.lines().map(str::trim).filter(|line| !line.is_empty());
            lines.take(QUOTED_LINES).map(|line| muted(&format!("│ {line}"), width)).collect()
        }
    });
}

/// The pane's title, and what goes in its corner.
pub fn title(app: &App) -> (Vec<Span<'static>>, Vec<Span<'static>>) {
    let theme = &*app.look.theme;
    let about = app.talk.topic().map(|topic| name(app, topic)).unwrap_or_default();
    let usage = Some(app.talk.usage()).filter(|usage| usage.tokens() > 0);
    let corner = if app.talk.has_more_below() {
        Some("↓ more".into())
    } else {
        usage.map(|it| it.brief())
    };
    (
        vec![Span::styled(format!("Ask · {about}"), theme.bold(Hue::Text))],
        corner.map(|words| Span::styled(words, theme.ink(Hue::Muted))).into_iter().collect(),
    )
}

/// For the header.
pub fn badges(app: &App) -> impl Iterator<Item = String> {
    let is_unseen =
        !app.areas.shows(Pane::Talk) && app.talk.all().iter().any(|it| it.is_answering());
    app.talk.mode.clone().into_iter().chain(is_unseen.then(|| "answering…".to_owned()))
}

/// For the footer, the likeliest first.
pub fn hints(app: &App) -> Vec<(Action, &'static str)> {
    let open =
        if matches!(app.talk.link(), Some(Link::Offer(_))) { "review edits" } else { "code" };
    let own: [(Action, _); 3] = [
        (Run::StopReview.into(), "stop"),
        (View::Open.into(), open),
        (Jump::NextHunk.into(), "next"),
    ];
    let mut hints = Vec::from_iter(own.into_iter().filter(|(it, _)| meaning(app, *it).is_some()));
    hints.insert(0, (Talk::Ask.into(), "ask"));
    hints.extend([
        (General::Cancel.into(), "close"),
        (Triage::Accept.into(), "accept"),
        (Triage::Dismiss.into(), "dismiss"),
        (Flow::Fix.into(), "fix"),
        (Talk::PickMode.into(), "mode"),
    ]);
    hints.extend(meaning(app, Write::Copy.into()).map(|_| (Write::Copy.into(), "copy")));
    hints
}

/// The editor's title.
pub fn describe(app: &App, topic: &Topic) -> String {
    let whom = app.talk.mode.as_ref().map(|mode| format!(" {mode}")).unwrap_or_default();
    let what = if topic.thread().is_some() { "the thread on " } else { "" };
    format!("Ask{whom} about {what}{}", name(app, topic))
}

fn name(app: &App, topic: &Topic) -> String {
    match topic {
        Topic::Code(anchor) => writing::location(anchor),
        Topic::Thread(id) => {
            app.findings.get(*id).map_or(id.to_string(), |it| writing::location(&it.thread.anchor))
        }
    }
}

fn send(app: &mut App, request: TalkRequest) {
    app.send(Request::Talk(request));
}

fn topic_here(app: &App) -> Topic {
    let file = || app.diff.path().cloned().map(Anchor::file);
    let anchor = match (app.panes.focus(), app.talk.topic(), app.current_thread()) {
        (Pane::Talk, Some(topic), _) => return topic.clone(),
        (Pane::Files, ..) => file(),
        (Pane::Diff, ..) if app.diff.has_selection() => app.diff.anchor(),
        (_, _, Some(placed)) => return Topic::Thread(placed.thread.id),
        _ => app.diff.anchor().or_else(file),
    };
    let anchor = anchor.unwrap_or_else(Anchor::whole);
    let text = app.diff.text_of(&anchor.path);
    Topic::at(anchor, text, app.talk.all())
}

/// A first question is written with its code in view, and a later one with the answers.
fn ask_about(app: &mut App, topic: Topic) {
    if app.panes.focus() != Pane::Talk && app.talk.all().iter().any(|it| it.topic == topic) {
        show(app, topic.clone());
    }
    writing::open_editor(app, Subject::Question(topic));
}

fn announce(app: &mut App, exchange: &Exchange) {
    if app.talk.get(exchange.id).is_none_or(|known| !known.is_answering()) {
        return;
    }
    let subject = Subject::Question(exchange.topic.clone());
    if exchange.is_fruitless() && app.drafts.get(&subject).is_none() {
        // Asking again then takes two keys.
        app.drafts.keep(Draft { subject, text: exchange.question.clone() });
    }
    if !app.areas.shows(Pane::Talk) || app.talk.topic() != Some(&exchange.topic) {
        let (about, way) = (name(app, &exchange.topic), app.keymap.way_to(Talk::PickConversation));
        match &exchange.progress {
            Headway::Failed(why) => app.complain(format!("No answer about {about}: {why}")),
            _ => app.say(format!("The answer about {about} is here: {way} shows it")),
        }
    }
}

fn offer(app: &mut App, id: ExchangeId, edits: &[FileEdit]) {
    let speaker = app.talk.get(id).map(|exchange| exchange.speaker()).unwrap_or_default();
    let files = edits.iter().map(|edit| (pages::edits(slice::from_ref(edit)), true));
    let dialog = Dialog::checklist(format!("Apply the edits of {speaker}?"), files.collect());
    let paths = edits.iter().map(|edit| edit.path.clone()).collect();
    menus::show(app, dialog.deciding("apply", Matter::Offer(id, paths)));
}

fn pick_conversation(app: &mut App) {
    let mut topics: Vec<&Topic> = Vec::new();
    let mut items = Vec::new();
    for exchange in app.talk.all().iter().rev() {
        if !topics.contains(&&exchange.topic) {
            topics.push(&exchange.topic);
            let label = exchange.question.lines().next().unwrap_or_default();
            items.push(Item::new(
                label,
                name(app, &exchange.topic),
                Choice::Talk(exchange.topic.clone()),
            ));
        }
    }
    let picker = Picker::new("Conversations, latest first", Purpose::List, items, 0);
    app.overlays.push(Overlay::Picker(Box::new(picker)));
}

fn pick_mode(app: &mut App, modes: Vec<ModeInfo>) {
    let item = |name: Option<String>, label| {
        let detail = if name == app.talk.mode { "current" } else { "" };
        Item::new(label, detail, Choice::Send(vec![Request::Talk(TalkRequest::SetMode(name))]))
    };
    let named = modes
        .into_iter()
        .map(|it| item(Some(it.name.clone()), format!("{:<13} {}", it.name, it.description)));
    let usual =
        item(None, format!("{:<13} No mode: answers questions, and edits nothing", "reset"));
    let items = Vec::from_iter(named.chain([usual]));
    let selected = items.iter().position(|item| !item.detail.is_empty()).unwrap_or(0);
    app.overlays
        .insert(0, Overlay::Picker(Box::new(Picker::new("Mode", Purpose::List, items, selected))));
}
