//! Agent definitions, their models and their tools.

mod commands;
mod definitions;
mod models;
mod tools;
