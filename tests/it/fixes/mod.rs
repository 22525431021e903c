//! Fixes, gates, changelogs and descriptions.

mod baseline;
mod bash;
mod bench;
mod changelog;
mod commands;
mod describe;
mod editing;
mod gates;
mod rounds;
mod runners;
