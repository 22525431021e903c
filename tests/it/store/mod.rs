//! Tests of `store`.

mod format;
mod projects;
