//! The headless front end: Events to text, Markdown and JSON.
