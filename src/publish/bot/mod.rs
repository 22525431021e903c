//! The unattended reviewer: what it posts, and what it remembers.
