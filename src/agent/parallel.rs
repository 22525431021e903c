//! Spreads blocking work over the processors.

use std::{
    num::NonZero,
    panic::resume_unwind,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// Starting a thread costs about as much as reading this many small files.
const ITEMS_PER_THREAD: usize = 8;

/// `items.iter().map(work)`, on every processor.
pub(crate) fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    map_until(items, || false, || &work)
}

/// Maps `items` in order until `enough` says to stop, so the result is always a prefix. Each thread
/// gets a mapper of its own from `mapper`.
pub(super) fn map_until<T: Sync, R: Send, M: FnMut(&T) -> R>(
    items: &[T],
    enough: impl Fn() -> bool + Sync,
    mapper: impl Fn() -> M + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut map, mut results) = (mapper(), Vec::new());
        while !enough() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            results.push((index, map(item)));
        }
        results
    };
    let threads = match items.len().div_ceil(ITEMS_PER_THREAD) {
        ..=1 => 1,
        useful => thread::available_parallelism().map_or(1, NonZero::get).min(useful),
    };
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
