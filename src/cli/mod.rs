//! Wiring: picks a front end and gives it an engine.
