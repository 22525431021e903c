//! Stored pulls.
