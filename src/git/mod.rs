//! Reads the repository: targets, changed files, blobs and history.
