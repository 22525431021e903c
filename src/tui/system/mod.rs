//! The real terminal, and the programs that borrow it.

pub mod clipboard;
pub mod editor;
pub mod input;
pub mod memory;
mod painter;
mod terminal;

pub use terminal::{Terminal, size};
