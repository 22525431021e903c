//! Tunes the allocator for a program that stays open all day.

/// By default glibc keeps a pool for every thread, and keeps the room of the largest file that was
/// ever read. Call this before starting threads.
pub fn keep_small() {
    // SAFETY: `mallopt` takes two integers and only changes how later allocations are served.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}
