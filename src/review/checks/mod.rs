//! Built-in checks that need no model.
