//! Has an agent fix threads, and checks its work.
