//! What a front end asks about plans, and what the engine reports.

#[derive(Debug, Clone)]
pub enum PlanRequest {}

#[derive(Debug, Clone)]
pub enum PlanEvent {}
