//! What a front end asks about ratings, and what the engine reports.

#[derive(Debug, Clone)]
pub enum StatsRequest {}

#[derive(Debug, Clone)]
pub enum StatsEvent {}
