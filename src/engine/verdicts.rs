//! What people and the pipeline say about threads, and whose word counts.

use jiff::Timestamp;

use super::{
    failure::{Failure, Result},
    view::View,
};
use crate::{
    model::{
        Draft, Origin, Reply, ReplyKey, Severity, State, Subject, Thread, ThreadId, Verification,
    },
    store::{Author, Store},
};

pub(super) fn submit(view: &View, store: &Store, draft: &Draft) -> Result<()> {
    let (text, author) = (draft.text.as_str(), Author::Draft(&draft.subject));
    if !matches!(draft.subject, Subject::Dismissal(_)) {
        check_text(text)?;
    }
    let changed = match &draft.subject {
        Subject::Comment(anchor) => {
            let thread = Thread::comment(anchor.clone(), text, Timestamp::now());
            store.add_comment(&view.review, &thread, &draft.subject)?;
            vec![thread]
        }
        Subject::Edit(id) => store.change_threads(&[*id], author, |it, _| it.rewrite(text))?,
        Subject::Reply(id) => store.change_threads(&[*id], author, |thread, _| {
            thread.replies.push(Reply::new(Origin::User, text, Timestamp::now()));
        })?,
        Subject::EditReply(id, key) => {
            store.change_threads(&[*id], author, |thread, _| rewrite_reply(thread, *key, text))?
        }
        Subject::Summary(_) | Subject::Question(_) => {
            return Ok(store.save_draft(&view.review, draft)?);
        }
        Subject::Dismissal(id) => store.change_threads(&[*id], author, |thread, _| {
            set_state(thread, State::Dismissed, Some(text));
        })?,
    };
    view.show(store, changed);
    Ok(())
}

pub(super) fn check_text(text: &str) -> Result<()> {
    if text.trim().is_empty() { Err(Failure::new("there is no text to save")) } else { Ok(()) }
}

pub(super) fn rewrite_reply(thread: &mut Thread, key: ReplyKey, text: &str) {
    for reply in thread.replies.iter_mut().filter(|reply| reply.key() == key) {
        text.trim().clone_into(&mut reply.body);
        reply.is_undecided = false;
    }
}

pub(super) fn delete_reply(view: &View, store: &Store, id: ThreadId, key: ReplyKey) -> Result<()> {
    let forget = |thread: &mut Thread, _| thread.replies.retain(|reply| reply.key() != key);
    view.show(store, store.change_threads(&[id], Author::Program, forget)?);
    Ok(())
}

/// Returns a line for the user when there are several threads.
pub(super) fn decide(
    view: &View,
    store: &Store,
    ids: &[ThreadId],
    state: State,
    reason: Option<&str>,
) -> Result<Option<String>> {
    let changed =
        store.change_threads(ids, Author::Person, |it, _| set_state(it, state, reason))?;
    view.show(store, changed);
    Ok((ids.len() > 1).then(|| format!("{} threads {}", ids.len(), state.name())))
}

/// Applies the pipeline's view of a thread. Once a person has `decided`, it only adds whether the
/// finding could be verified.
pub(super) fn judge(
    thread: &mut Thread,
    decided: bool,
    (verification, severity, dropped): (Verification, Severity, Option<&str>),
) {
    thread.verification = verification;
    if decided || !matches!(thread.state, State::Proposed | State::Dropped) {
        if dropped.is_some() && verification != Verification::NotNeeded {
            thread.verification = Verification::Unverified;
        }
        return;
    }
    thread.judge(verification, severity, dropped.map(str::to_owned));
}

pub(super) fn set_state(thread: &mut Thread, state: State, reason: Option<&str>) {
    if state == State::Accepted {
        thread.replies.iter_mut().for_each(|reply| reply.is_undecided = false);
    }
    // Nobody needs to give a verdict on their own comment.
    let is_own = thread.origin == Origin::User;
    let state = match (state, thread.posted.is_some()) {
        (State::Accepted, true) if thread.state != State::Dismissed => thread.state,
        (State::Proposed | State::Accepted, true) => State::Published,
        (State::Proposed, false) if is_own => State::Accepted,
        _ => state,
    };
    let reason = reason.map(str::trim).filter(|reason| !reason.is_empty()).map(str::to_owned);
    thread.reason = reason.or(thread.reason.take().filter(|_| thread.state == state));
    thread.merged_into = thread.merged_into.filter(|_| state == State::Dropped);
    thread.state = state;
}
