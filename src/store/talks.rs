//! Stored talks.
