//! Fitting, applying and undoing edits to the working tree.

mod applying;
mod fitting;
mod recovering;
