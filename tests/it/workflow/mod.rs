//! Workflows, from their files to their results.
