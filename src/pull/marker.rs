//! Hidden text in our own comments, which makes the forge the memory.
