//! What a front end asks about conversations, and what the engine reports.

#[derive(Debug, Clone)]
pub enum TalkRequest {}

#[derive(Debug, Clone)]
pub enum TalkEvent {}
