//! Threads with a latest-wins queue.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
};

use super::{Job, Product};
use crate::model::Locked;

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Normal,
    /// Gives way to drawing.
    Low,
}

pub struct Lane {
    shared: Arc<Shared>,
    /// Threads are started only when there is work for them.
    started: usize,
    limit: usize,
    priority: Priority,
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    deliver: Arc<dyn Fn(Product) + Send + Sync>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    /// A job stays here after it ends, until it is no longer asked for: its product may still be
    /// on the way.
    taken: Vec<Taken>,
    closed: bool,
}

struct Taken {
    job: Job,
    running: bool,
}

impl Lane {
    pub fn new(
        limit: usize,
        priority: Priority,
        deliver: Arc<dyn Fn(Product) + Send + Sync>,
    ) -> Self {
        let shared = Shared { queue: Mutex::default(), changed: Condvar::new(), deliver };
        Self { shared: Arc::new(shared), started: 0, limit, priority }
    }

    pub fn replace(&mut self, jobs: Vec<Job>) {
        let mut queue = self.shared.lock();
        queue.taken.retain(|taken| taken.running || jobs.iter().any(|job| job.repeats(&taken.job)));
        let is_new = |job: &Job| !queue.taken.iter().any(|taken| job.repeats(&taken.job));
        queue.waiting = jobs.into_iter().filter(is_new).collect();
        let running = queue.taken.iter().filter(|taken| taken.running).count();
        let waiting = queue.waiting.len();
        drop(queue);
        if waiting > 0 {
            self.shared.changed.notify_all();
        }
        while self.started < self.limit.min(running + waiting) {
            let (shared, priority) = (Arc::clone(&self.shared), self.priority);
            thread::spawn(move || shared.serve(priority));
            self.started += 1;
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.shared.lock().closed = true;
        self.shared.changed.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.locked()
    }

    fn serve(&self, priority: Priority) {
        if priority == Priority::Low {
            give_way();
        }
        while let Some(job) = self.take() {
            let outcome = catch_unwind(AssertUnwindSafe(|| job.run(&*self.deliver)));
            let product = outcome.unwrap_or_else(|_| job.fallback());
            for taken in self.lock().taken.iter_mut().filter(|taken| taken.job.repeats(&job)) {
                taken.running = false;
            }
            product.into_iter().for_each(&*self.deliver);
        }
    }

    fn take(&self) -> Option<Job> {
        let idle = |queue: &mut Queue| queue.waiting.is_empty() && !queue.closed;
        let mut queue =
            self.changed.wait_while(self.lock(), idle).unwrap_or_else(PoisonError::into_inner);
        let job = queue.waiting.pop_front().filter(|_| !queue.closed)?;
        queue.taken.push(Taken { job: job.clone(), running: true });
        Some(job)
    }
}

fn give_way() {
    // SAFETY: a system call that takes no pointers. Only Linux applies it to one thread.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 15);
    }
}
