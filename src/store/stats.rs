//! Stored stats.
