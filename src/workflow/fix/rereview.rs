//! Reviews a fix as a change of its own, so that whatever is new in that review is the fix's doing.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use crate::{
    model::{
        Diff, Locked, Origin, Place, Placed, RepoPath, ReviewOptions, Side, State, Text, Thread,
        ThreadId, Verification,
    },
    review::{self, Ending, Job, Update, checks, placing::place},
    workflow::writers::{Context, WriteError, charge_up_to},
    worktree,
};

pub struct Rereview {
    /// Open, and most important first.
    pub new: Vec<Thread>,
    /// The earlier threads that the reviewers found in the fixed code too.
    pub raised_again: Vec<ThreadId>,
    pub incomplete: Option<String>,
}

pub async fn run(
    cx: &Context,
    diff: &Diff,
    targets: &[Thread],
    known: &[Thread],
) -> Result<Rereview, WriteError> {
    cx.host.doing("reviewing the fix");
    // As fresh claims, so that a repeat of one is put to the verifier again.
    let reopened = targets.iter().map(|thread| Thread {
        state: if thread.severity.is_some() { State::Proposed } else { State::Accepted },
        verification: Verification::NotNeeded,
        ..thread.clone()
    });
    let is_other = |thread: &&Thread| targets.iter().all(|target| target.id != thread.id);
    let removed = as_removed(diff, targets);
    let earlier = reopened.chain(known.iter().filter(is_other).cloned()).chain(removed);
    let earlier = Vec::from_iter(earlier);
    let job = Job {
        diff: Arc::new(diff.clone()),
        repo: Some(cx.repo.clone()),
        config: cx.with_what_is_left(),
        options: ReviewOptions { model: cx.model.clone(), effort: cx.effort, ..Default::default() },
        existing: place(diff, earlier.clone()),
        cache: cx.cache.clone(),
    };
    let (count, threads) = (earlier.len(), Arc::new(Mutex::new(earlier)));
    let ending = review::run(job, listener(cx, threads.clone()), cx.cancel.clone()).await;
    if let Ok(Ending::Reviewed(receipt)) = &ending {
        cx.host.bill(&receipt.agents);
    }
    let receipt = match ending.map_err(WriteError::failed)? {
        _ if cx.cancel.is_cancelled() => return Err(WriteError::Cancelled),
        Ending::Reviewed(receipt) => receipt,
        Ending::TooCostly(_) => return Err(WriteError::failed("the review would cost too much")),
    };
    let threads = threads.locked();
    let raised = |among: &[Thread]| -> Vec<Thread> {
        let found = receipt.findings.iter().filter_map(|id| among.iter().find(|it| it.id == *id));
        found.filter(|thread| thread.state.is_open()).cloned().collect()
    };
    let mut new = raised(&threads[count..]);
    // The old side of the fix is no side of the change that the user has open.
    new.iter_mut().for_each(|it| drop(it.anchor.span.take_if(|span| span.side == Side::Old)));
    let raised_again = Vec::from_iter(raised(&threads[..count]).iter().map(|thread| thread.id));
    Ok(Rereview { new, raised_again, incomplete: receipt.incomplete })
}

/// Those of `targets` that a built-in check still finds. The review sees only what the fix added.
pub fn uncured(cx: &Context, targets: &[Thread], known: &[Thread]) -> Vec<ThreadId> {
    let is_check = |thread: &&Thread| matches!(thread.origin, Origin::Check { .. });
    let paths = BTreeSet::from_iter(targets.iter().filter(is_check).map(|it| &it.anchor.path));
    let in_file = |path: &RepoPath| {
        let text = Text::new(worktree::read(cx.repo.root(), path).ok()??);
        let threads =
            Vec::from_iter(targets.iter().chain(known).filter(|it| it.anchor.path == *path));
        let holding = checks::still_hold(path, &text, &threads);
        Some(Vec::from_iter(threads.iter().zip(holding).filter(|it| it.1).map(|it| it.0.id)))
    };
    paths.into_iter().filter_map(in_file).flatten().collect()
}

/// A closed copy of each of `threads` whose lines the fix has removed. A reviewer who quotes those
/// lines is describing the fault that was, and the copy takes that finding.
fn as_removed(diff: &Diff, threads: &[Thread]) -> Vec<Thread> {
    let on_old_side = |Placed { thread, place }| {
        let mut copy = Thread { id: ThreadId::random(), state: State::Dismissed, ..thread };
        copy.anchor.span.as_mut().filter(|span| span.side == Side::New)?.side = Side::Old;
        (place == Place::Outdated).then_some(copy)
    };
    let copies = place(diff, threads.to_vec()).into_iter().filter_map(on_old_side).collect();
    let found = place(diff, copies).into_iter().filter(|it| matches!(it.place, Place::Lines(..)));
    found.map(|placed| placed.thread).collect()
}

fn listener(
    cx: &Context,
    threads: Arc<Mutex<Vec<Thread>>>,
) -> impl Fn(Update) + Send + Sync + 'static {
    let (host, charged) = (cx.host.clone(), Mutex::default());
    move |update| match update {
        Update::Progress(progress) => charge_up_to(&*host, &charged, progress.usage),
        Update::Notice(notice) => host.output(&notice),
        update => _ = update.apply(&mut threads.locked()),
    }
}
