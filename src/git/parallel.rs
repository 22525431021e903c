//! Sharing work, and the handles that it needs, between threads.

use std::{
    sync::{Condvar, LazyLock, Mutex, PoisonError},
    thread,
};

use crate::model::Locked;

/// Beyond this, threads that read the disk mostly wait for each other in the kernel.
const MAX_THREADS: usize = 8;

/// Values that are costly to make and cannot be shared, kept for the next caller.
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T> Pool<T> {
    pub fn with<R, E>(
        &self,
        make: impl FnOnce() -> Result<T, E>,
        job: impl FnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        let idle = self.0.locked().pop();
        let mut value = idle.map_or_else(make, Ok)?;
        let result = job(&mut value);
        self.0.locked().push(value);
        result
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

/// How many threads `items` deserve, if one is worth starting for every `worth` of them.
pub fn threads_for(items: usize, worth: usize) -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
    if items <= worth { 1 } else { items.div_ceil(worth).min(*CORES) }
}

/// Runs `jobs`, last first, and the jobs that they add. Returns the state of each thread.
pub fn drain<J: Send, S: Default + Send>(
    jobs: Vec<J>,
    threads: usize,
    work: impl Fn(J, &mut S, &mut Vec<J>) + Sync,
) -> Vec<S> {
    let queue = Queue { state: Mutex::new(State { jobs, busy: 0, idle: 0 }), wake: Condvar::new() };
    let worker = || {
        let mut state = S::default();
        while let Some(job) = queue.take() {
            work(job, &mut state, &mut Turn { queue: &queue, added: Vec::new() }.added);
        }
        state
    };
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut states = vec![worker()];
        states.extend(helpers.into_iter().map(join));
        states
    })
}

/// Runs two jobs side by side.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, aside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let aside = scope.spawn(aside);
        (here(), join(aside))
    })
}

fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

struct Queue<J> {
    state: Mutex<State<J>>,
    wake: Condvar,
}

struct State<J> {
    jobs: Vec<J>,
    busy: usize,
    idle: usize,
}

/// One job in progress. It ends on drop, so that a panic does not leave the others waiting.
struct Turn<'a, J> {
    queue: &'a Queue<J>,
    added: Vec<J>,
}

impl<J> Queue<J> {
    fn take(&self) -> Option<J> {
        let mut state = self.state.locked();
        while state.jobs.is_empty() && state.busy > 0 {
            state.idle += 1;
            state = self.wake.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle -= 1;
        }
        let job = state.jobs.pop()?;
        state.busy += 1;
        Some(job)
    }
}

impl<J> Drop for Turn<'_, J> {
    fn drop(&mut self) {
        let mut state = self.queue.state.locked();
        state.jobs.append(&mut self.added);
        state.busy -= 1;
        // Waking costs a system call even when nobody waits.
        if state.idle > 0 && (state.busy == 0 || state.jobs.len() > 1) {
            self.queue.wake.notify_all();
        }
    }
}
