//! A project's format check, lint and tests.
