//! The per-project SQLite database.
