//! Fixes, gates, changelogs and descriptions.
