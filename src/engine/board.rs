//! What the front end has been shown. The worker and a running review both write here, so that a
//! finding appears at once and a list of threads made a moment earlier cannot take it away.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use crate::model::{Diff, Event, Locked, Place, Placed, Thread, ThreadId, Verification};

pub(super) struct Board {
    sink: Box<dyn Fn(Event) + Send + Sync>,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    diff: Option<Arc<Diff>>,
    review: String,
    /// Placed in `diff`.
    threads: HashMap<ThreadId, Placed>,
    /// Findings that the store does not have yet, with the name of their review.
    unsaved: HashMap<ThreadId, (String, Thread)>,
    last_warning: String,
}

impl Board {
    pub fn new(sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { sink: Box::new(sink), shown: Mutex::default() }
    }

    pub fn emit(&self, event: Event) {
        (self.sink)(event);
    }

    /// Sends a notice, unless it repeats the last one: a full disk fails every write alike.
    pub fn warn(&self, warning: String) {
        let mut shown = self.shown.locked();
        if shown.last_warning != warning {
            tracing::warn!("{warning}");
            shown.last_warning.clone_from(&warning);
            self.emit(Event::Notice(warning));
        }
    }

    pub fn open(&self, diff: Arc<Diff>, root: Option<PathBuf>) {
        let mut shown = self.shown.locked();
        shown.diff = Some(diff.clone());
        shown.threads.clear();
        self.emit(Event::Opened { diff, root });
    }

    /// Names the review that the open diff belongs to.
    pub fn set_review(&self, name: &str) {
        name.clone_into(&mut self.shown.locked().review);
    }

    /// Shows a finding that `review` has just anchored in `found_in`. `save` queues it for the
    /// store first, so that a verdict on it cannot get there ahead of it.
    pub fn found(
        &self,
        review: &str,
        found_in: &Arc<Diff>,
        thread: Thread,
        save: impl FnOnce(Thread),
    ) {
        let open = self.shown.locked().diff.clone().unwrap_or_else(|| found_in.clone());
        let placed = match open.file(&thread.anchor.path) {
            None => Placed { thread, place: Place::Elsewhere },
            Some(_) if Arc::ptr_eq(&open, found_in) => Placed::as_anchored(thread),
            Some(file) => Placed { place: thread.anchor.place(&open.load(file)), thread },
        };
        let mut shown = self.shown.locked();
        shown.unsaved.insert(placed.thread.id, (review.to_owned(), placed.thread.clone()));
        save(placed.thread.clone());
        // After a reload the place is stale; the worker shows the finding when it stores it.
        if shown.review == review && shown.diff.as_ref().is_some_and(|it| Arc::ptr_eq(it, &open)) {
            self.show_one(&mut shown, placed);
        }
    }

    pub fn unsaved(&self, review: &str) -> Vec<Thread> {
        let shown = self.shown.locked();
        let here = shown.unsaved.values().filter(|(name, _)| name == review);
        here.map(|(_, thread)| thread.clone()).collect()
    }

    /// Changes a finding that could not be stored, and returns it. None for any other thread.
    pub fn change_unsaved(&self, id: ThreadId, change: impl FnOnce(&mut Thread)) -> Option<Thread> {
        let mut shown = self.shown.locked();
        let (_, thread) = shown.unsaved.get_mut(&id)?;
        change(thread);
        Some(thread.clone())
    }

    pub fn thread_count(&self) -> usize {
        self.shown.locked().threads.len()
    }

    /// Whether `count` threads are shown, `threads` among them, and none waits for the verifier.
    pub fn is_settled_with(&self, count: usize, threads: &[Thread]) -> bool {
        let shown = &self.shown.locked().threads;
        shown.len() == count
            && threads.iter().all(|it| shown.get(&it.id).is_some_and(|shown| shown.thread == *it))
            && shown.values().all(|it| it.thread.verification != Verification::Checking)
    }

    pub fn saved(&self, id: ThreadId) {
        self.shown.locked().unsaved.remove(&id);
    }

    /// Where this thread is, if it has been placed in the open diff with this same anchor.
    pub fn known_place(&self, thread: &Thread) -> Option<Place> {
        let shown = self.shown.locked();
        let known = shown.threads.get(&thread.id)?;
        (known.thread.anchor == thread.anchor).then_some(known.place)
    }

    /// Sends each of `threads` that is new or changed.
    pub fn show(&self, threads: Vec<Placed>) {
        let mut shown = self.shown.locked();
        threads.into_iter().for_each(|placed| self.show_one(&mut shown, placed));
    }

    /// Sends all of the review's threads, if `always` or if any differs from what was shown.
    pub fn show_all(&self, mut threads: Vec<Placed>, always: bool) {
        let mut shown = self.shown.locked();
        let mut by_id: HashMap<_, _> =
            threads.iter().map(|it| (it.thread.id, it.clone())).collect();
        for (id, (review, _)) in &shown.unsaved {
            let is_missing = *review == shown.review && !by_id.contains_key(id);
            if let Some(just_found) = shown.threads.get(id).filter(|_| is_missing) {
                threads.push(just_found.clone());
                by_id.insert(*id, just_found.clone());
            }
        }
        if always || by_id != shown.threads {
            shown.threads = by_id;
            self.emit(Event::Threads(threads));
        }
    }

    fn show_one(&self, shown: &mut Shown, placed: Placed) {
        if shown.threads.get(&placed.thread.id) != Some(&placed) {
            shown.threads.insert(placed.thread.id, placed.clone());
            self.emit(Event::Thread(Box::new(placed)));
        }
    }
}
