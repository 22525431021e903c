//! Changelog entries and descriptions of a change.
