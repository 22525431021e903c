//! Editing, deleting and reacting to one comment of a thread that may hold many.

use super::{App, menus, writing};
use crate::{
    model::{Posted, PullRequest, Reaction, ReplyKey, Request, Subject, Thread},
    tui::{
        overlay::{Choice, Dialog, Item, Note, Overlay, Picker, Purpose, pages},
        replies::emoji,
    },
};

pub use crate::tui::overlay::NoteIntent as Intent;

/// The comments of `thread` that `intent` can apply to. None stands for the first.
pub fn candidates(thread: &Thread, intent: Intent) -> Vec<Option<ReplyKey>> {
    let takes_first = match intent {
        Intent::Edit => thread.is_yours() || thread.posted.is_none(),
        Intent::Delete => thread.is_yours(),
        Intent::React => thread.posted.is_some(),
    };
    let replies = thread.replies.iter().filter(|reply| match intent {
        Intent::Edit | Intent::Delete => reply.is_yours(),
        Intent::React => reply.posted.is_some(),
    });
    takes_first.then_some(None).into_iter().chain(replies.map(|it| Some(it.key()))).collect()
}

/// Asks which comment is meant, if there is a choice. The latest is the likeliest.
pub fn choose(app: &mut App, intent: Intent) {
    let Some(placed) = app.current_thread().cloned() else { return };
    let thread = &placed.thread;
    let note = |reply| Note { intent, thread: thread.id, reply };
    match candidates(thread, intent)[..] {
        [] => {}
        [only] => act(app, note(only)),
        ref several => {
            let item = |reply: &Option<ReplyKey>| {
                let (author, text, _) = parts(thread, *reply)?;
                let start = text.lines().next().unwrap_or_default();
                Some(Item::new(start, author, Choice::Note(note(*reply))))
            };
            let title = match intent {
                Intent::Edit => "Edit which?",
                Intent::Delete => "Delete which?",
                Intent::React => "React to which?",
            };
            let items = several.iter().filter_map(item).collect();
            let is_likely = |reply: &Option<ReplyKey>| {
                let is_yours =
                    parts(thread, *reply).and_then(|it| it.2).is_some_and(|it| it.is_yours);
                !(is_yours && matches!(intent, Intent::React))
            };
            let likeliest = several.iter().rposition(is_likely).unwrap_or(0);
            let picker = Picker::new(title, Purpose::List, items, likeliest);
            app.overlays.push(Overlay::Picker(Box::new(picker)));
        }
    }
}

pub fn act(app: &mut App, Note { intent, thread, reply }: Note) {
    let placed = app.findings.get(thread).cloned();
    let Some((_, text, posted)) = placed.as_ref().and_then(|it| parts(&it.thread, reply)) else {
        return app.complain("that comment is gone");
    };
    match intent {
        Intent::Edit => writing::open_editor(
            app,
            reply.map_or(Subject::Edit(thread), |key| Subject::EditReply(thread, key)),
        ),
        Intent::Delete => {
            let title = if posted.is_some() {
                "Delete this from the forge?"
            } else {
                "Delete this comment?"
            };
            let request =
                reply.map_or(Request::Delete(thread), |key| Request::DeleteReply(thread, key));
            menus::show(app, Dialog::new(title, pages::message(text)).asking("delete", request));
        }
        Intent::React => {
            let you = app.pull.page.as_ref().and_then(|page| page.you.as_ref());
            let item = |name: &str| {
                let mut given = posted.iter().flat_map(|posted| &posted.reactions);
                let accounts = given.find(|it| it.emoji == name).map(|it| &it.accounts);
                let is_yours = accounts.zip(you).is_some_and(|(all, you)| all.contains(you));
                let react = PullRequest::React { thread, reply, emoji: name.to_owned() };
                Item::new(
                    format!("{} {name}", emoji(name)),
                    if is_yours { "take back" } else { "" },
                    Choice::Send(vec![Request::Pull(react)]),
                )
            };
            let picker = Picker::new("React", Purpose::List, Reaction::COMMON.map(item).into(), 0);
            app.overlays.push(Overlay::Picker(Box::new(picker)));
        }
    }
}

/// The author, text and forge link of one comment.
fn parts(thread: &Thread, key: Option<ReplyKey>) -> Option<(&str, String, Option<&Posted>)> {
    let Some(key) = key else {
        return Some((thread.origin.name(), thread.editable_text(), thread.posted.as_deref()));
    };
    let reply = thread.replies.iter().find(|reply| reply.key() == key)?;
    Some((reply.origin.name(), reply.body.clone(), reply.posted.as_deref()))
}
